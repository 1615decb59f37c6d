"""Tables of cases, as Excel, R and people save them in any locale."""

import contextlib
import csv
import itertools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from sonocut.crop.box import Box
from sonocut.errors import RowError, SonoCutError
from sonocut.read.cells import DEFAULT_ENCODING, column_of, is_missing, parse_flag, parse_numbers
from sonocut.text import as_text

FAILED = "failed"
"""The status that `batch` gives a row without an outline."""

_DELIMITERS = (",", ";", "\t", "|")
_ALIASES = {"file": "image", "path": "image", "name": "case", "id": "case"}
_HEADER_WITHIN_LINES = 20
_PAIRS = re.compile(r"\d+,\d+([\s;]+\d+,\d+)*")
_FRAME_CORNERS = ("x0", "y0", "x1", "y1")
_VOLUME_CORNERS = ("x0", "y0", "z0", "x1", "y1", "z1")


@dataclass(frozen=True)
class Header:
    """A table's first line."""

    delimiter: str
    columns: tuple[str, ...]
    """In lower case with underscores, and by their usual names."""
    titles: tuple[str, ...]
    """As the user wrote them."""


@dataclass(frozen=True)
class Case:
    """One row. A cell is parsed when it is asked for, so that a bad cell fails its own case only."""

    table: Path
    line: int
    header: Header
    cells: dict[str, str]
    """By column, as they are written."""
    has_extra_cells: bool = False

    @property
    def name(self) -> str:
        """What to call the case."""
        file = PureWindowsPath(self.written("image"))  # Windows' rules know both kinds of slash
        return self.written("case") or file.stem or f"line {self.line}"

    @property
    def has_failed(self) -> bool:
        """Whether this is a row of `batch`'s table that got no outline, and so is no labelled case."""
        return self.written("status") == FAILED and not self.written("mask")

    def written(self, column: str) -> str:
        """A cell without the apostrophe that SonoCut's own tables put before text that looks like a formula."""
        cell = self.cells.get(column, "")
        return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell

    def text(self, column: str) -> str:
        """A cell, or "" if it has no value."""
        if self.has_extra_cells:
            raise RowError(
                f"Line {self.line} has more cells than the header. "
                f"Quote any cell that holds a {self.header.delimiter!r}."
            )
        cell = self.written(column)
        return "" if is_missing(cell) else cell

    def path(self, column: str) -> Path:
        """A file, relative to the table."""
        if not self.text(column):
            raise RowError(f"Line {self.line} names no {column}.")
        return self.beside_table(self.text(column))

    def parts(self, column: str) -> list[str]:
        """Any number of names in a cell, which semicolons separate."""
        return [part.strip() for part in self.text(column).split(";") if part.strip()]

    def paths(self, column: str) -> list[Path]:
        """Any number of files."""
        return [self.beside_table(name) for name in self.parts(column)]

    def beside_table(self, name: str) -> Path:
        """The file that a cell names. A Mac spells accented letters otherwise than Windows and Linux do."""
        typed = name.replace("\\", "/")
        spellings = dict.fromkeys([typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)])
        paths = [self.table.parent / spelling for spelling in spellings]
        return next(filter(os.path.exists, paths), paths[0])

    def flag(self, column: str) -> bool:
        """A cell's yes or no."""
        text = self.text(column)
        with self._naming(column):
            return parse_flag(text)

    def numbers(self, column: str) -> list[float]:
        """A cell's numbers."""
        text = self.text(column)
        with self._naming(column):
            return parse_numbers(text, self.header.delimiter)

    def points(self, column: str) -> list[float]:
        """The coordinates of a cell's points, one after another."""
        text = self.text(column)
        if _PAIRS.fullmatch(text):
            raise RowError(
                f"Line {self.line}: {column} is {text!r}, whose commas may part X from Y or start decimals. "
                "Put spaces between the numbers, and points before decimals."
            )
        return self.numbers(column)

    def number(self, column: str) -> float | None:
        """A cell's one number, or None if it is empty."""
        values = self.numbers(column)
        if len(values) > 1:
            raise RowError(f"Line {self.line}: {column} is {self.text(column)!r}, which is not one number.")
        return values[0] if values else None

    def whole_number(self, column: str) -> int | None:
        """A cell's one whole number, or None if it is empty."""
        value = self.number(column)
        if value is not None and not value.is_integer():
            raise RowError(f"Line {self.line}: the {column} must be a whole number.")
        return None if value is None else int(value)

    def box(self, column: str = "") -> Box | None:
        """The box in array order: from `column`, which is in that order, or else from the X, Y and Z of the command."""
        values = self.numbers(column) if column else self.numbers("box") or self._corner_cells()
        if not values and not column:
            return None
        if len(values) not in (len(_FRAME_CORNERS), len(_VOLUME_CORNERS)):
            raise self._no_whole_box()
        box = Box(round(value) for value in values)
        return box if column else Box.from_corners(box.low[::-1], box.high[::-1])

    def _corner_cells(self) -> list[float]:
        columns = _VOLUME_CORNERS if self.text("z0") or self.text("z1") else _FRAME_CORNERS
        values = [self.number(column) for column in columns]
        given = [value for value in values if value is not None]
        if 0 < len(given) < len(columns):
            raise self._no_whole_box()
        return given

    def _no_whole_box(self) -> RowError:
        return RowError(f"Line {self.line}: the box needs four numbers, or six for a volume.")

    @contextlib.contextmanager
    def _naming(self, column: str) -> Iterator[None]:
        """Say where the cell is that an error is about."""
        try:
            yield
        except SonoCutError as error:
            raise RowError(f"Line {self.line}: {column} is {error}") from None


def _as_header(line: str) -> Header | None:
    """The header that a line is, if it has an image column."""
    for delimiter in _DELIMITERS:
        titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        columns = [column_of(title) for title in titles]
        for alias, usual_name in _ALIASES.items():
            if alias in columns and usual_name not in columns:
                columns[columns.index(alias)] = usual_name
        if "image" in columns and len(columns) > 1:
            return Header(delimiter, tuple(columns), tuple(title.strip() for title in titles))
    return None


def _find_header(table: Path, lines: Iterable[str]) -> tuple[int, Header]:
    """The header and its line number. The lines above it are a title or notes."""
    for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_LINES), 1):
        header = _as_header(line)
        if header is None:
            continue
        for column in header.columns:
            if column and header.columns.count(column) > 1:
                raise SonoCutError(f"The table {table} has the column {column} twice.")
        return number, header
    raise SonoCutError(f"The table {table} has no header line with an image column.")


def _cases_in(table: Path, lines: Iterator[str]) -> Iterator[Case]:
    header_line, header = _find_header(table, lines)
    width = len(header.columns)
    rows = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells):
            by_column = dict(itertools.zip_longest(header.columns, cells[:width], fillvalue=""))
            yield Case(table, header_line + rows.line_num, header, by_column, has_extra_cells=any(cells[width:]))


def read_cases(table: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[Case]:
    """Stream a table's rows. Its header is the first line with an `image` column; empty rows are passed over."""
    try:
        with table.open(encoding=encoding, newline="") as lines:
            yield from _cases_in(table, lines)
    except OSError as error:
        raise SonoCutError(f"The table {table} cannot be opened: {error.strerror}.") from None
    except UnicodeError:
        raise SonoCutError(
            f'The table {table} is not {encoding.removesuffix("-sig")} text. In Excel, save it as "CSV UTF-8"; '
            "or name its encoding, as in --encoding cp1252."
        ) from None
    except (csv.Error, LookupError) as error:
        raise SonoCutError(f"The table {table} cannot be read: {error}.") from None
