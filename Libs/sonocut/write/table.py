"""CSV that a spreadsheet opens as it is meant."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from sonocut.calibration import Calibration
from sonocut.write.text import as_text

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
    write_table(path, header, (row.values() for row in rows))


def write_spots(path: Path, indices: np.ndarray, calibration: Calibration, to_world: np.ndarray, system: str) -> None:
    """Focal spots, given as (slice, row, col), in mm; each row names the coordinate system.

    That is the world `system` if `to_world` (3 x 4) gives true millimetres, and otherwise the image's own.
    """
    if calibration.agrees(np.linalg.norm(to_world[:, :3], axis=0).tolist()):
        places = indices @ to_world[:, :3].T + to_world[:, 3]
    else:
        places = indices[:, ::-1] * (*(calibration.spacing or ())[::-1], 0)[:3]
        system = "image: x right and y down from the centre of the first pixel; z through the slices"
    header = ["spot", "x_mm", "y_mm", "z_mm", "coordinate_system"]
    write_table(path, header, ([number, *place, system] for number, place in enumerate(places.tolist(), 1)))
