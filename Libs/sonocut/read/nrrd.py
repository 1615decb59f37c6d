"""What the axes of an NRRD file mean, and where they lie."""

import enum
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocut.crop.checks import MAX_CHANNELS
from sonocut.errors import SonoCutError
from sonocut.read import plus
from sonocut.read.nrrd_data import Header, read_header, read_values
from sonocut.read.problems import damaged
from sonocut.read.raster import NO_SPACING, UNKNOWN_UNIT, Axes, Raster, mm_in_unit

_DOMAIN_KINDS = ("domain", "space", "list", "", "???", "none")
_OTHER_COLOUR_SPACES = ("hsv-color", "xyz-color")
_TIME_UNITS = ("s", "ms", "us", "sec", "msec", "second", "seconds", "millisecond", "milliseconds", "frame", "frames")
_TIME_LABELS = ("t", "time", "frame")
_TO_LPS = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
"""By the start of the space's name. Slicer takes any other space for LPS."""
_SPACE_DIMENSIONS = 3


class _Meaning(enum.Enum):
    ITEMS = enum.auto()
    SPACE = enum.auto()
    CHANNELS = enum.auto()


@dataclass(frozen=True)
class _Axis:
    """What the header says of one axis."""

    size: int
    kind: str
    label: str
    unit: str
    spacing: float
    """NaN if it is not stated."""
    direction: np.ndarray | None


def _quoted(header: Header, name: str, count: int) -> list[str]:
    words = re.findall(r'"([^"]*)"', header.fields.get(name, ""))
    return (words + [""] * count)[:count]


def _vectors(text: str) -> list[np.ndarray | None]:
    """Each `(x,y,z)` of a field, and None for each `none`."""
    vectors: list[np.ndarray | None] = []
    for inside in re.findall(r"\(([^)]*)\)|none", text):
        vector = np.array(inside.split(","), float) if inside else np.array(math.nan)
        vectors.append(vector if np.isfinite(vector).all() else None)
    return vectors


def _axes(header: Header) -> list[_Axis]:
    count = len(header.sizes)
    if min(header.sizes) < 1 or count != int(header.fields.get("dimension", count)):
        raise ValueError("its sizes are not those of its dimensions.")
    kinds = header.fields.get("kinds", "").lower().split() or [""] * count
    spacings = [float(word) for word in header.fields.get("spacings", "").split()] or [math.nan] * count
    directions = _vectors(header.fields.get("spacedirections", "")) or [None] * count
    labels, units = _quoted(header, "labels", count), _quoted(header, "units", count)
    return [_Axis(*facts) for facts in zip(header.sizes, kinds, labels, units, spacings, directions, strict=True)]


def _is_time(axis: _Axis) -> bool:
    steps_in_time_only = axis.direction is not None and len(axis.direction) > 3 and not axis.direction[:3].any()
    is_named_so = axis.unit.lower() in _TIME_UNITS or axis.label.lower() in _TIME_LABELS
    # PLUS calls a reconstructed volume's slices a list, but then gives them a measured step in space.
    has_step = axis.direction is not None and np.linalg.norm(axis.direction[:3]) not in (0, 1)
    return axis.kind == "time" or (axis.kind == "list" and not has_step) or is_named_so or steps_in_time_only


def _meanings(header: Header, axes: list[_Axis]) -> list[_Meaning]:
    """What each axis is, the fastest first."""
    has_directions = any(axis.direction is not None for axis in axes)
    meanings: list[_Meaning] = []
    for index, axis in enumerate(axes):
        if axis.kind in _OTHER_COLOUR_SPACES:
            raise SonoCutError(f"The file {header.path} holds {axis.kind} pixels. Save it as grey or RGB.")
        is_outside_space = has_directions and axis.direction is None
        is_unnamed_colour = index == 0 and len(axes) > 2 and axis.size in (3, 4) and not axis.kind
        if _is_time(axis):
            meanings.append(_Meaning.ITEMS)
        elif axis.kind not in _DOMAIN_KINDS or (is_unnamed_colour and axis.direction is None):
            meanings.append(_Meaning.CHANNELS if axis.size <= MAX_CHANNELS else _Meaning.ITEMS)
        elif is_outside_space or meanings.count(_Meaning.SPACE) == _SPACE_DIMENSIONS:
            meanings.append(_Meaning.ITEMS)
        else:
            meanings.append(_Meaning.SPACE)
    if plus.is_recording(header.pairs):
        meanings[-1] = _Meaning.ITEMS
    if meanings.count(_Meaning.SPACE) < 2:
        raise SonoCutError(f"The file {header.path} has fewer than two axes in space, so it is no image.")
    return meanings


def _in_3d(vector: np.ndarray) -> np.ndarray:
    return np.r_[vector, 0, 0][:_SPACE_DIMENSIONS]


def _steps(space: list[_Axis]) -> np.ndarray:
    """The step along columns, rows and slices, as a matrix's columns. One that is not stated is 0."""
    steps = np.zeros((_SPACE_DIMENSIONS, _SPACE_DIMENSIONS))
    for index, axis in enumerate(space):
        if axis.direction is not None:
            steps[:, index] = _in_3d(axis.direction)
        elif math.isfinite(axis.spacing):
            steps[index, index] = axis.spacing
    return steps


def _placement(header: Header, steps: np.ndarray) -> np.ndarray:
    """Where Slicer puts the grid. A step that is not stated is 1."""
    matrix = np.eye(4)
    is_stated = np.linalg.norm(steps, axis=0) > 0
    matrix[:3, :3][:, is_stated] = steps[:, is_stated]
    if not is_stated[2]:
        normal = np.cross(matrix[:3, 0], matrix[:3, 1])
        matrix[:3, 2] = normal / (np.linalg.norm(normal) or 1)
    if np.linalg.matrix_rank(matrix) < 4:
        raise ValueError("its axes do not span a grid.")
    origin = next(iter(_vectors(header.fields.get("spaceorigin", ""))), None)
    if origin is not None:
        matrix[:3, 3] = _in_3d(origin)
    space = header.fields.get("space", "").lower()
    signs = next((signs for name, signs in _TO_LPS.items() if space.startswith(name)), (1, 1, 1))
    return np.asarray(np.diag([*signs, 1]) @ matrix)


def _raster(header: Header) -> Raster:
    axes = _axes(header)
    meanings = _meanings(header, axes)
    indices = {wanted: [index for index, meaning in enumerate(meanings) if meaning is wanted] for wanted in _Meaning}
    space = [axes[index] for index in indices[_Meaning.SPACE]]
    items, channels = (
        math.prod(axes[index].size for index in indices[meaning]) for meaning in (_Meaning.ITEMS, _Meaning.CHANNELS)
    )
    cols, rows, slices = [*(axis.size for axis in space), 1][:3]
    shape = Axes(items, slices, rows, cols, channels)
    stored_order = [len(axes) - 1 - index for meaning in _Meaning for index in reversed(indices[meaning])]

    steps = _steps(space)
    space_units = np.array([mm_in_unit(name) for name in _quoted(header, "spaceunits", _SPACE_DIMENSIONS)])
    axis_units = np.array([*(mm_in_unit(axis.unit) for axis in space), 1.0][:3])
    true_steps = steps * space_units[:, None] * axis_units
    in_unknown_unit = ((steps != 0) & (true_steps == 0)).any(axis=0)
    spacing = np.where(in_unknown_unit, 0, np.linalg.norm(true_steps, axis=0))
    return Raster(
        header.path,
        shape,
        lambda: read_values(header).transpose(stored_order).reshape(shape),
        _placement(header, steps),
        tuple(spacing[::-1].tolist()),
        UNKNOWN_UNIT if in_unknown_unit.any() else NO_SPACING,
        is_placed=bool(steps.any()),
        is_flat=len(space) == 2 and (space[0].direction is None or len(space[0].direction) == 2),
        is_sequence=len(space) == _SPACE_DIMENSIONS,
        unit_mm=float(space_units[0] * axis_units[0]) or 1.0,
        fields=header.fields | header.pairs,
        parts=header.data_files,
    )


def open_nrrd(path: Path) -> Raster:
    """Read the header of an .nrrd or .nhdr file."""
    try:
        return _raster(read_header(path))
    except ValueError as error:
        raise damaged(path, error) from None
