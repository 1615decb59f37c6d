"""CSV that a spreadsheet opens as it is meant."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sonocut.text import as_text

_DECIMALS = 5


class Numerals(str):
    """Text that is known to be plain numbers, and so is written without a leading apostrophe."""

    __slots__ = ()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, _DECIMALS)
    if isinstance(value, str) and not isinstance(value, Numerals):
        return as_text(value)
    return value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to UTF-8, with the mark that Excel needs to see that."""
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)


def write_facts(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows that have the same names, which become the header."""
    header = list(rows[0]) if rows else []
    write_table(path, header, ([row[name] for name in header] for row in rows))
