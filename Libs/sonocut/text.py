"""Figures and names as text. Slicer imports this file at start-up, so it needs the standard library only."""

import math
from collections.abc import Iterable

Row = tuple[str, float | str | None, str]
"""A figure's label, value and unit."""

NOT_KNOWN = "not known"

_FINE_UNITS = ("", "ml")
"""These get two decimals, and all others one."""
_SMALL_VOLUME_ML = 0.1
"""Below it a volume gets three decimals: a nodule of 4 mm has 0.034 ml."""
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_CONTROL_STARTS = ("\t", "\r")
_NUMBER_CHARACTERS = "0123456789.,:/-+eE% "


def shown(value: float | str | None, unit: str = "") -> str:
    """A value as people read it; empty when it is unknown."""
    if value is None:
        return ""
    if isinstance(value, str | int):
        return str(value)
    if unit == "ml" and 0 < abs(value) < _SMALL_VOLUME_ML:
        return f"{value:.3f}"
    return f"{value:z.2f}" if unit in _FINE_UNITS else f"{value:z.1f}"


def with_unit(value: float | str | None, unit: str) -> str:
    """A value and its unit, or that it is not known."""
    if value is None:
        return NOT_KNOWN
    gap = "" if unit in ("", "°") else " "
    return f"{shown(value, unit)}{gap}{unit}"


def whole_percent(share: float, threshold: float) -> int:
    """A share in percent. It is never rounded up to a threshold that it misses, so a verdict agrees with it.

    >>> whole_percent(0.497, threshold=0.5), whole_percent(0.5, threshold=0.5), whole_percent(0.397, threshold=0.5)
    (49, 50, 40)
    """
    percent = round(100 * share)
    return percent - 1 if percent == round(100 * threshold) and not reaches(share, threshold) else percent


def reaches(value: float, threshold: float) -> bool:
    """Whether a figure is at a threshold or above, whatever the arithmetic has done to its last digits."""
    return value >= threshold or math.isclose(value, threshold)


def listed(words: Iterable[str]) -> str:
    """Words as a sentence lists them.

    >>> listed(["bowel", "scar", "sacrum"])
    'bowel, scar and sacrum'
    """
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    """A number of things.

    >>> counted(1, "spot"), counted(30, "spot")
    ('1 spot', '30 spots')
    """
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula or a number: those get a leading apostrophe."""
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(_CONTROL_STARTS)
    has_digit = any(character.isdigit() for character in text)
    is_number = has_digit and not text.strip(_NUMBER_CHARACTERS)
    return f"'{text}" if is_formula or is_number else text
