"""What the user asks for, in groups. The command line and a table's row both fill these.

Positions are as the user types them: X Y [Z], the reverse of array order.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from sonocut.kinds import Method, Organ, Plane
from sonocut.plain import from_plain
from sonocut.read.cells import DEFAULT_ENCODING
from sonocut.settings import GROUPS, declared

Numbers = tuple[float, ...]
Group = TypeVar("Group")

ALL_SETTINGS = {name: setting for organ in GROUPS for name, setting in declared(organ).items()}


@dataclass(frozen=True)
class ImageOptions:
    """Which image, and what its file cannot tell."""

    file: Path
    series: int | None = None
    time: int | None = None
    data_type: str | None = None
    slice_spacing: float | None = None
    spacing: Numbers = ()
    scale_line: Numbers = ()
    beam: Numbers = ()


@dataclass(frozen=True)
class PromptOptions:
    """Where the lesion is."""

    frame: int | None = None
    box: Numbers = ()
    roi: Path | None = None
    tight: bool = False
    calipers: Numbers = ()
    mask: Path | None = None
    segment: str = ""
    """Which segment of `mask`, if it has several."""
    inside: tuple[Numbers, ...] = ()
    outside: tuple[Numbers, ...] = ()
    track: bool = False


@dataclass(frozen=True)
class MarkOptions:
    """What is marked round the lesion."""

    skin: Numbers = ()
    entry: Numbers = ()
    trachea: Path | None = None
    trachea_box: Numbers = ()
    vessel_box: tuple[Numbers, ...] = ()
    avoid: tuple[Path, ...] = ()
    avoid_box: tuple[Numbers, ...] = ()
    avoid_name: tuple[str, ...] = ()
    """What to call the masks of `avoid`, and then the boxes."""
    non_perfused: Path | None = None
    non_perfused_box: Numbers = ()

    @property
    def asks_for_a_plan(self) -> bool:
        """Whether anything is marked that only a plan has a use for."""
        structures = (self.trachea, self.trachea_box, self.vessel_box, self.avoid, self.avoid_box)
        return bool(self.skin or self.entry or any(structures))


@dataclass(frozen=True)
class LesionOptions:
    """What is known of the lesion."""

    organ: Organ = Organ.LESION
    name: str = ""
    location: str = ""
    plane: Plane | None = None
    known_size: Numbers = ()
    expected_area: Numbers = ()
    biopsy: bool = False


@dataclass(frozen=True)
class ProtocolOptions:
    """A HIFU device's protocol: a file, typed numbers, or a file with some of its numbers replaced."""

    protocol: Path | None = None
    protocol_name: str = ""
    safety_margin: float | None = None
    spot: Numbers = ()
    spot_spacing: Numbers = ()
    avoid_distance: float | None = None
    aperture: float | None = None
    focal_length: float | None = None
    max_tilt: float | None = None
    tilt: Numbers = ()


@dataclass(frozen=True)
class OutputOptions:
    """What to write and print for one image."""

    output: Path | None = None
    overlay: Path | None = None
    csv: Path | None = None
    report: Path | None = None
    text: Path | None = None
    dicom_seg: Path | None = None
    spots: Path | None = None
    treatment: Path | None = None
    save_protocol: Path | None = None
    title: str = ""
    json: bool = False

    @property
    def paths(self) -> list[Path]:
        """Every file that is to be written."""
        return [value for value in vars(self).values() if isinstance(value, Path)]


@dataclass(frozen=True)
class TableOptions:
    """A table of cases, and what holds for the rows that do not say otherwise."""

    cases: Path
    encoding: str = DEFAULT_ENCODING
    split: str = ""
    organ: Organ | None = None
    tight: bool = False
    calipers: bool = False
    """A row's calipers count, and not its box."""
    track: bool = False
    masks: str = ""
    """The column of the outlines to start from."""
    jobs: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class BatchOptions:
    """All that `batch` takes."""

    table: TableOptions
    output: Path
    method: Method
    boxes: str
    """The column of the boxes, if the user named one."""
    weights_digest: str
    """Of the user's own weights, if any."""


@dataclass(frozen=True)
class ExamOptions:
    """All that `exam` takes."""

    table: TableOptions
    protocol: ProtocolOptions
    output: Path | None
    previous: Path | None
    method: Method
    boxes: str
    title: str
    date: str
    json: bool


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The methods' settings that were named on the command line."""
    values = {name: getattr(arguments, name, None) for name in ALL_SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def group_of(kind: type[Group], arguments: argparse.Namespace) -> Group:
    """One group of the parsed arguments. A field has the name of its option, and keeps its default without one."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    return from_plain(kind, given | {"settings": given_settings(arguments)})
