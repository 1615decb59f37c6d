"""Tables of cases, as Excel saves them in any locale."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError

_DELIMITERS = (",", ";", "\t", "|")
_ALIASES = {"file": "image", "path": "image", "name": "case", "id": "case"}
_HEADER_WITHIN = 20
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([\xa0\u202f'’])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d{1,2})")
"""Thousands that cannot be mistaken, as in 1'204 or 1.204,5."""


@dataclass(frozen=True)
class Case:
    """One row. A cell is parsed when it is asked for, so that a bad cell fails its own case only."""

    table: Path
    line: int
    cells: dict[str, str]
    delimiter: str
    overflow: bool = False

    def text(self, column: str) -> str:
        """A cell, or "" without one."""
        if self.overflow:
            raise SonoCutError(
                f"Line {self.line} has more cells than the header. Quote any cell that holds a {self.delimiter!r}."
            )
        return self.cells.get(column, "")

    @property
    def name(self) -> str:
        """What to call the case."""
        return (
            self.cells.get("case") or Path(self.cells.get("image", "").replace("\\", "/")).stem or f"line {self.line}"
        )

    def path(self, column: str) -> Path:
        """A file, relative to the table."""
        if not (text := self.text(column)):
            raise SonoCutError(f"Line {self.line} names no {column}.")
        return self.table.parent / text.replace("\\", "/")

    def numbers(self, column: str) -> list[float]:
        """A cell's numbers, which spaces separate. The decimal mark may be a point or a comma."""
        text = self.text(column)
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[2], "")
        text = unicodedata.normalize("NFKC", text)
        words = re.split(r"[ ;]+|,\s+" if text.count(",") < 3 else r"[ ;,]+", text) if text else []
        grouping = {",": ",", ";": "."}.get(self.delimiter, ",.")
        for word in words:
            if re.fullmatch(rf"[1-9]\d{{0,2}}[{grouping}]\d{{3}}", word):
                raise SonoCutError(
                    f"Line {self.line}: {column} is {word!r}, whose mark may group thousands or start decimals. "
                    "Write it without grouping, or with another number of decimals."
                )
            if not re.fullmatch(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", word):
                raise SonoCutError(f"Line {self.line}: {column} is {text!r}, which is not a plain number.")
        return [float(word.replace(",", ".").replace("−", "-")) for word in words]

    def number(self, column: str) -> float | None:
        """A cell's one number, or None if it is empty."""
        values = self.numbers(column)
        if len(values) > 1:
            raise SonoCutError(f"Line {self.line}: {column} is {self.text(column)!r}, which is not one number.")
        return values[0] if values else None

    def box(self, column: str = "") -> Box | None:
        """The box in array order: from `column`, which is in that order, or else from the X, Y and Z of the command."""
        if column:
            values = self.numbers(column)
        else:
            names = (
                ["x0", "y0", "z0", "x1", "y1", "z1"] if self.text("z0") or self.text("z1") else ["x0", "y0", "x1", "y1"]
            )
            values = self.numbers("box") or [value for name in names if (value := self.number(name)) is not None]
            if not values:
                return None
            half = len(values) // 2
            values = values[:half][::-1] + values[half:][::-1] if self.text("box") or len(values) == len(names) else []
        if len(values) not in (4, 6):
            raise SonoCutError(f"Line {self.line}: the box needs four numbers, or six for a volume.")
        return tuple(round(value) for value in values)


def _column(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip().lower())


def _header(line: str) -> tuple[str, list[str]] | None:
    for delimiter in _DELIMITERS:
        names = [_column(title) for title in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
        for alias, name in _ALIASES.items():
            if alias in names and name not in names:
                names[names.index(alias)] = name
        if "image" in names and len(names) > 1:
            return delimiter, names
    return None


def read_cases(table: Path, encoding: str = "utf-8-sig") -> Iterator[Case]:
    """Stream a table's rows. Its header is the first line with an `image` column; empty rows are passed over."""
    try:
        with table.open(encoding=encoding, newline="") as stream:
            headers = enumerate(map(_header, itertools.islice(stream, _HEADER_WITHIN)), 1)
            start, header = next((entry for entry in headers if entry[1]), (0, None))
            if header is None:
                raise SonoCutError(f"The table {table} has no header line with an image column.")
            delimiter, names = header
            if repeated := {name for name in names if name and names.count(name) > 1}:
                raise SonoCutError(f"The table {table} has the column {min(repeated)} twice.")
            rows = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
            for row in rows:
                if any(cells := [cell.strip() for cell in row]):
                    named = dict(itertools.zip_longest(names, cells[: len(names)], fillvalue=""))
                    yield Case(table, start + rows.line_num, named, delimiter, any(cells[len(names) :]))
    except OSError as error:
        raise SonoCutError(f"The table {table} cannot be opened: {error.strerror}.") from None
    except UnicodeError:
        raise SonoCutError(
            f'The table {table} is not {encoding.removesuffix("-sig")} text. In Excel, save it as "CSV UTF-8"; '
            "or name its encoding, as in --encoding cp1252."
        ) from None
    except (csv.Error, LookupError) as error:
        raise SonoCutError(f"The table {table} cannot be read: {error}.") from None
