"""Telling whether two images are of one patient, without keeping who that is."""

import hashlib

_NOBODY = ("", "0", "anon", "anonymous", "anonymized", "anonymised", "unknown", "none", "na", "noid", "noname")
"""What stands in for an identifier or a name that was removed or never entered."""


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
