"""A batch's table of results. It keeps the input's columns, so that `evaluate` and Training take it as it stands."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from sonocut.cli.batch.record import Record, mask_name, overlay_name
from sonocut.cli.options import BatchOptions
from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.measurement import Measurements
from sonocut.read.cases import FAILED, Case, Header
from sonocut.write.table import Numerals

_STATUS_COLUMNS = ("case", "line", "status", "error", "mask", "overlay")
_FACT_COLUMNS = (
    *("method", "needs_review", "review_reason", "uncalibrated_reason"),
    *Measurements().figures(),
    *("edited", "measured_frame", "outlined_frames", "lost"),
)
_OWN_COLUMNS = (*_STATUS_COLUMNS, *_FACT_COLUMNS)
_SHARED_COLUMNS = ("case", "method")
"""The input and the results mean the same by these."""
_ADDED_COLUMNS = ("organ", "frame", "tight")
"""What options and defaults said of a row is written down, since a later reader does not have them."""
_NUMBER_COLUMNS = (
    *("x0", "y0", "z0", "x1", "y1", "z1", "box", "snug", "loose", "wide", "calipers", "inside", "outside"),
    *("frame", "spacing", "slice_spacing", "scale_line", "beam", "expected_area", "known_size"),
)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
"""A spreadsheet keeps this as it is: it has no leading zeros, and no more digits than a float holds."""
_RENAMED = "input_"


@dataclass(frozen=True)
class Task:
    """A row to do."""

    case: Case
    stem: str
    """What its files are called."""


@dataclass(frozen=True)
class Outcome:
    """A row's record, or why it has none."""

    task: Task
    record: Record | None = None
    error: str = ""


class Results:
    """Lays out the table for an input with this header."""

    def __init__(self, header: Header, options: BatchOptions) -> None:
        self._options = options
        self._folder = options.output.resolve()
        self._titles = _kept_titles(header)
        # A column of boxes that only --boxes names would be unknown to a later reader.
        has_own_box = "box" in header.columns or "x0" in header.columns
        self._adds_box = bool(options.boxes) and not has_own_box
        for column in (*_ADDED_COLUMNS, *["box"] * self._adds_box):
            self._titles.setdefault(column, column)

    @property
    def header(self) -> list[str]:
        """The results' own columns, then the input's."""
        return [*_OWN_COLUMNS, *self._titles.values()]

    def row(self, outcome: Outcome) -> list[object]:
        """The cells under `header`."""
        case, record = outcome.task.case, outcome.record
        kept = {column: self._kept_cell(case, column) for column in self._titles}
        own: dict[str, object]
        if record is None:
            own = {"status": FAILED, "error": outcome.error, "method": case.written("method")}
        else:
            own = _own_cells(record)
            kept |= self._added_cells(case, record)
        own_cells = {"case": case.name, "line": case.line, **own}
        return [*(own_cells.get(column) for column in _OWN_COLUMNS), *kept.values()]

    def _kept_cell(self, case: Case, column: str) -> str:
        text = case.written(column)
        if text and column in ("image", "mask", self._options.table.masks):
            return _seen_from(self._folder, case.beside_table(text))
        if column in (*_NUMBER_COLUMNS, self._options.boxes):
            return _with_decimal_points(case, column)
        if case.header.delimiter == ";" and _PLAIN_NUMBER.fullmatch(text.replace(",", ".")):
            return Numerals(text.replace(",", "."))
        return Numerals(text) if _PLAIN_NUMBER.fullmatch(text) else text

    def _added_cells(self, case: Case, record: Record) -> dict[str, str]:
        added: dict[str, str] = {}
        if record.organ is not Organ.LESION:
            added["organ"] = record.organ
        if record.outlined_frames > 1 or record.prompt_frame:
            added["frame"] = Numerals(record.prompt_frame)
        if self._options.table.tight:
            added["tight"] = "yes"
        if self._adds_box and not (self._options.table.calipers or self._options.table.masks):
            box = case.box(self._options.boxes)
            added["box"] = _numerals([*box.low[::-1], *box.high[::-1]]) if box else ""
        return {column: cell for column, cell in added.items() if not case.text(column)}


def _own_cells(record: Record) -> dict[str, object]:
    return {
        "status": "ok",
        "mask": mask_name(record.stem),
        "overlay": overlay_name(record.stem),
        **record.facts,
        "edited": record.is_edited,
        "measured_frame": record.measured_frame,
        "outlined_frames": record.outlined_frames,
        "lost": record.lost,
    }


def _kept_titles(header: Header) -> dict[str, str]:
    """The title in the results of each of the input's columns. One that the results have too gets a prefix."""
    titles = {}
    for column, title in zip(header.columns, header.titles, strict=True):
        if column and column not in _SHARED_COLUMNS:
            prefix = ""
            while prefix + column in _OWN_COLUMNS or (prefix and prefix + column in header.columns):
                prefix += _RENAMED
            titles[column] = prefix + column if prefix or column == "image" else title
    return titles


def _seen_from(folder: Path, file: Path) -> str:
    """A file's path as a table in this resolved folder must give it."""
    whole = file.parent.resolve() / file.name
    try:
        return Path(os.path.relpath(whole, folder)).as_posix()
    except ValueError:  # on another drive
        return str(whole)


def _with_decimal_points(case: Case, column: str) -> str:
    """A cell of numbers as a table with commas must write it. One that cannot be read stays as it was."""
    try:
        return _numerals(case.numbers(column))
    except SonoCutError:
        return case.written(column)


def _numerals(numbers: list[float]) -> str:
    text = " ".join(f"{number:.15g}" for number in numbers)
    # Several numbers that start with a minus would be taken for a formula.
    return text if len(numbers) > 1 and numbers[0] < 0 else Numerals(text)
