"""CSV that a spreadsheet opens as it is meant."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

Row = tuple[str, float | str | None, str]
"""A figure's label, value and unit."""


def shown(value: float | str | None, unit: str = "") -> str:
    """A value as people read it; empty when it is unknown."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int):
        return str(value)
    return f"{value:.2f}" if unit in ("", "ml") else f"{value:.1f}"


def as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula or a number: those get a leading apostrophe."""
    first = text.lstrip()[:1]
    is_number = any(map(str.isdigit, text)) and not text.strip("0123456789.,:/-+eE% ")
    return f"'{text}" if (first and first in "=+-@＝＋－＠") or text[:1] in ("\t", "\r") or is_number else text


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 5)
    return as_text(value) if isinstance(value, str) else value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to UTF-8 with the mark that Excel needs to see that."""
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)


def write_spots(path: Path, places: np.ndarray, system: str) -> None:
    """Focal spots in mm, each row naming the coordinate system."""
    header = ["spot", "x_mm", "y_mm", "z_mm", "coordinate_system"]
    write_table(path, header, ([number, *place, system] for number, place in enumerate(places.tolist(), 1)))
