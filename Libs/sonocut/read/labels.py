"""Which segments a file of masks holds, before they are placed on an image."""

import itertools
import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.read.problems import damaged
from sonocut.read.raster import Raster
from sonocut.read.segments import FRAME_TAG, NAME_TAG, SPACING_TAG, term_of
from sonocut.terms import Term

_MAX_LABELS = 32
"""More values than this are shades of one soft-edged mask, and values up to this are labels."""
_TYPE_PART, _REGION_PART = 2, 5
"""Where Slicer's terminology entry has these codes, among its parts."""
_ALPHA = 3


@dataclass(frozen=True)
class Label:
    """One value of one layer, and what the file says of it."""

    value: int
    name: str
    term: Term | None = None
    spacing: tuple[float, ...] | None = None
    frame: int | None = None
    """The frame of a sequence that it belongs to, if it says."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A labelmap of slices, rows and columns. Segments that overlap are in different layers."""

    values: np.ndarray
    labels: tuple[Label, ...]


def _term(entry: str) -> Term | None:
    codes = [(*part.split("^"), "")[1] for part in entry.split("~")]
    if len(codes) <= _TYPE_PART:
        return None
    return term_of(codes[_TYPE_PART], codes[_REGION_PART] if len(codes) > _REGION_PART else "")


def _label(fields: Mapping[str, str], index: int) -> Label:
    """One segment of Slicer's header."""
    prefix = f"Segment{index}_"
    pairs = (tag.partition(":") for tag in fields.get(f"{prefix}Tags", "").split("|"))
    tags = {key: value for key, _, value in pairs}
    name = fields.get(f"{prefix}Name") or fields[f"{prefix}ID"]
    spacing = tuple(float(word) for word in reversed(tags.get(SPACING_TAG, "").split()))
    return Label(
        int(fields.get(f"{prefix}LabelValue", 1)),
        urllib.parse.unquote(tags[NAME_TAG]) if NAME_TAG in tags else name,
        _term(tags.get("TerminologyEntry", "")),
        spacing or None,
        int(tags[FRAME_TAG]) if FRAME_TAG in tags else None,
    )


def _slicers_layers(raster: Raster) -> list[Layer]:
    """Slicer's early files have a layer for each segment, and name neither layers nor values."""
    fields = raster.fields
    stored = raster.decode()
    arrays = [np.ascontiguousarray(item[..., channel]) for item in stored for channel in range(raster.axes.channels)]
    labels: list[list[Label]] = [[] for _ in arrays]
    for index in itertools.takewhile(lambda index: f"Segment{index}_ID" in fields, itertools.count()):
        try:
            layer = int(fields.get(f"Segment{index}_Layer", index if len(arrays) > 1 else 0))
            labels[layer].append(_label(fields, index))
        except (ValueError, IndexError):
            raise damaged(raster.path, f"its header misdescribes segment {index + 1}.") from None
    return [_with_unlisted(values, listed) for values, listed in zip(arrays, labels, strict=True)]


def _with_unlisted(values: np.ndarray, listed: list[Label]) -> Layer:
    """A layer that another program has edited may hold values that the header does not list. They count too."""
    present = np.unique(values[values > 0]).tolist()
    known = {label.value for label in listed}
    unlisted = [Label(value, f"Label {value}") for value in present if value not in known]
    return Layer(values, (*listed, *unlisted))


def _has_interior(region: np.ndarray) -> bool:
    """Whether some pixel has four neighbours of its own value, as no pixel of a soft edge does."""
    part = region[Box.around(region).slices]
    middle = part[:, 1:-1, 1:-1]
    return bool((middle & part[:, :-2, 1:-1] & part[:, 2:, 1:-1] & part[:, 1:-1, :-2] & part[:, 1:-1, 2:]).any())


def _one_value_a_pixel(values: np.ndarray) -> np.ndarray:
    """A mask in colour as shades. One that is drawn on a transparent ground is where it is opaque."""
    if values.shape[-1] == 1:
        return values[..., 0]
    if values.shape[-1] > _ALPHA and not values[..., _ALPHA].all():
        grey = to_grey(values, 3)
        is_opaque = values[..., _ALPHA] > values[..., _ALPHA].max() / 2
        return np.asarray(np.where(is_opaque, np.ceil(grey).clip(min=1), 0))
    return np.asarray(np.ceil(to_grey(values, 3)))


def _plain_layer(stored: np.ndarray, name: str, is_lossy: bool) -> Layer:
    """Each value is a segment, unless the values are the shades of one: a soft edge, a probability or noise."""
    values = _one_value_a_pixel(stored)
    present = np.unique(values[values > 0])
    if len(present) <= 1:
        return Layer((values > 0).view(np.uint8), (Label(1, name),))
    may_be_labels = not is_lossy and len(present) <= _MAX_LABELS and (present == present.round()).all()
    if may_be_labels and (present[-1] <= _MAX_LABELS or all(_has_interior(values == value) for value in present)):
        labels = tuple(
            Label(int(value), f"{name}, label {int(value)}" if name else f"Label {int(value)}") for value in present
        )
        return Layer(values, labels)
    return Layer((values > present[-1] / 2).view(np.uint8), (Label(1, name),))


def has_named_segments(raster: Raster) -> bool:
    """Whether the file is a segmentation in Slicer's format."""
    return "Segment0_ID" in raster.fields


def layers_of(raster: Raster, items_are_frames: bool) -> list[Layer]:
    """A file's layers. Its items are layers too, unless they are the frames of a cine."""
    if has_named_segments(raster):
        return _slicers_layers(raster)
    stored = raster.decode()
    if items_are_frames:
        return [_plain_layer(stored[:, 0], "", raster.is_lossy)]
    if len(stored) == 1:
        return [_plain_layer(stored[0], "", raster.is_lossy)]
    return [_plain_layer(item, f"Layer {index + 1}", raster.is_lossy) for index, item in enumerate(stored)]
