"""Figures and names as text. Slicer imports this file at start-up, so it needs the standard library only."""

Row = tuple[str, float | str | None, str]
"""A figure's label, value and unit."""


def shown(value: float | str | None, unit: str = "") -> str:
    """A value as people read it; empty when it is unknown."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int):
        return str(value)
    return f"{value:.2f}" if unit in ("", "ml") else f"{value:.1f}"


def with_unit(value: float | str | None, unit: str) -> str:
    """A value and its unit, or that it is not known."""
    return "not known" if value is None else f"{shown(value, unit)} {unit}".rstrip()


def as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula or a number: those get a leading apostrophe."""
    first = text.lstrip()[:1]
    is_number = any(map(str.isdigit, text)) and not text.strip("0123456789.,:/-+eE% ")
    return f"'{text}" if (first and first in "=+-@＝＋－＠") or text[:1] in ("\t", "\r") or is_number else text
