"""Telling whether two images are of one patient, without keeping who that is, and of one day."""

import hashlib

_NOBODY = ("", "0", "anon", "anonymous", "anonymized", "anonymised", "unknown", "none", "na", "noid", "noname")
"""What stands in for an identifier or a name that was removed or never entered."""
_DATE_DIGITS = len("YYYYMMDD")


def _meaningful(text: str) -> str:
    """The letters and digits of a value in one case, or nothing if it only stands in for one."""
    plain = "".join(filter(str.isalnum, text.casefold()))
    return "" if plain in _NOBODY else plain


def patient_digest(identifier: str, name: str, birth_date: str) -> str:
    """The same for all of one patient's files, and empty if these values do not tell. `name` is in DICOM's form.

    It is made of the identifier and the family name, since a scanner's stand-by identifier serves many patients.
    Without an identifier it is made of the whole name and the birth date.
    """
    in_letters = name.partition("=")[0]
    if _meaningful(identifier):
        facts = ("identifier", _meaningful(identifier), _meaningful(in_letters.partition("^")[0]))
    elif _meaningful(in_letters):
        facts = ("name", _meaningful(in_letters), _meaningful(birth_date))
    else:
        return ""
    return hashlib.sha256("|".join(facts).encode(errors="replace")).hexdigest()


def study_date(text: str) -> str:
    """DICOM's Study Date as its eight digits, or empty if it is no date. Old scanners put points between them.

    >>> study_date("1994.11.05"), study_date("00000000"), study_date("94.11.05")
    ('19941105', '', '')
    """
    digits = "".join(filter(str.isdecimal, text))
    return digits if len(digits) == _DATE_DIGITS and int(digits) else ""
