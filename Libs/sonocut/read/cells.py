"""Numbers and choices as people and their programs write them in a table's cells."""

import re
import unicodedata

from sonocut.errors import SonoCutError

DEFAULT_ENCODING = "utf-8-sig"
LARGEST_NUMBER = 1e9
"""No position, length or area comes near it, and arithmetic on it cannot overflow."""

_MISSING = ("na", "nan", "n/a", "#n/a", "<na>", "null")
"""How R, pandas, Excel and databases write that there is no value."""
_YES = ("yes", "y", "true", "t", "1", "1.0", "x")
_NO = ("no", "n", "false", "f", "0", "0.0", "")

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED_BY_A_SIGN = re.compile(r"[1-9]\d{0,2}([\xa0\u202f'’])\d{3}([.,]\d+)?")
"""As in 1'204."""
_GROUPED_BEFORE_DECIMALS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?!\1)[.,]\d{1,2}")
"""As in 1.204,5."""
_GROUPING_MARKS = {",": ",", ";": "."}
"""What may group thousands in a table with this delimiter. With any other, both marks may."""
_COMMAS_IN_A_LIST = 3
"""A cell with this many commas and no spaces between numbers is a list, such as a box, and has no decimal commas."""


def column_of(title: str) -> str:
    """What a column is called, however its title is spaced and capitalised."""
    return re.sub(r"[\s-]+", "_", title.strip().lower())


def is_missing(text: str) -> bool:
    """Whether a cell says that it has no value."""
    return text.lower() in _MISSING


def parse_flag(text: str) -> bool:
    """Yes or no. An empty cell is no."""
    if text.lower() not in (*_YES, *_NO):
        raise SonoCutError(f"{text!r}, which is neither yes nor no.")
    return text.lower() in _YES


def parse_numbers(text: str, delimiter: str) -> list[float]:
    """The numbers of a cell, which spaces separate. The decimal mark may be a point or a comma.

    >>> parse_numbers("0,13 0.2", ";")
    [0.13, 0.2]
    """
    grouped = _GROUPED_BY_A_SIGN.fullmatch(text) or _GROUPED_BEFORE_DECIMALS.fullmatch(text)
    if grouped:
        text = text.replace(grouped[1], "")
    text = unicodedata.normalize("NFKC", text).replace("−", "-")

    grouping_marks = _GROUPING_MARKS.get(delimiter, ",.")
    numbers = []
    for word in _words(text):
        if re.fullmatch(rf"[1-9]\d{{0,2}}[{grouping_marks}]\d{{3}}", word):
            raise SonoCutError(
                f"{word!r}, whose mark may group thousands or start decimals. "
                "Write it without grouping, or with another number of decimals."
            )
        if not _NUMBER.fullmatch(word):
            raise SonoCutError(f"{text!r}, which is not a plain number.")
        number = float(word.replace(",", "."))
        if abs(number) > LARGEST_NUMBER:
            raise SonoCutError(f"{word!r}, which is too large.")
        numbers.append(number)
    return numbers


def _words(text: str) -> list[str]:
    """The parts of a cell that should each be one number."""
    words = [word for word in re.split(r"[\s;]+|,\s+", text.strip("[]() ")) if word]
    if any(word.count(",") >= _COMMAS_IN_A_LIST for word in words):
        return [part for word in words for part in word.split(",")]
    return words
