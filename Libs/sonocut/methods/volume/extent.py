"""Where a lesion ends: whether it runs on past its box, casts a shadow, or is cut off."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.block import AXES, BEAM_AXIS, Block, other_axes
from sonocut.crop.box import Box

_RING_CELLS = (2, 7)
"""The tissue round a section is read between these many cells from it."""
_NEAR_SIDE = 0.2
"""Only a lesion that comes within this share of the box of a side may run on through it."""
_END_SECTION = 0.15
"""What lies beyond a side is compared under the lesion's section at this share of its length from that end."""
_BROAD = 0.35
_BROAD_AT = 0.1
"""It must also have the first share of its largest section, at the second share of the box inside that side."""
_BEYOND = (0.03, 0.1)
"""The grey beyond a side is read between these shares of the box from it."""
_LEAST_CONTRAST = 0.5
"""A lesion with less contrast than this share of the spread of the grey cannot be told beyond the box."""
_KEPT_CONTRAST = 0.55
"""A lesion runs on where it keeps this share of its contrast."""
_SHADOW_CONTRAST = 0.8
"""A shadow with this share of the lesion's contrast hides where the lesion ends."""
_SHADOW_PROBES = np.arange(0, 1.6, 0.25)
"""A shadow is looked for at these shares of the box below it."""
_GROWTH = 0.4
_MOST_OVERRUN = 0.1
_FLAT_END = 0.3
"""An end is flat if it has this share of the largest section, plus what thick slices account for."""

RUNS_PAST = "The lesion runs past the box, and the outline follows it. Check its ends, or enlarge the box."
ENDS_FLAT = "The outline ends flat: the lesion may run past the box or the volume."
SHADOW = "The lesion or its shadow runs on below the box. Enlarge the box if it is the lesion."


def contrast(grey: np.ndarray, section: np.ndarray, within: np.ndarray | None = None) -> float:
    """On one plane of cells, the mean grey in a section less that of a ring round it, or round a mask `within`."""
    distance = ndimage.distance_transform_edt(~section if within is None else ~(section | within))
    is_ring = (distance > _RING_CELLS[0]) & (distance <= _RING_CELLS[1])
    if not (section.any() and is_ring.any()):
        return 0.0
    return float(grey[section].mean() - grey[is_ring].mean())


def keeps_contrast(found: float, usual: float, share: float) -> bool:
    """Whether a contrast has the sign of the lesion's usual one, and more than a share of its size."""
    return found * usual > share * usual**2


@dataclass(frozen=True)
class _Side:
    """One of a box's six sides."""

    axis: int
    outwards: int
    """-1 for the side at the lower index, and 1 for that at the higher."""


_SIDES = [_Side(axis, outwards) for axis in AXES for outwards in (-1, 1)]
_DEEP_SIDE = _Side(BEAM_AXIS, 1)


class Ends:
    """Looks beyond the sides of a block's box for more of a lesion."""

    def __init__(self, block: Block, lesion: np.ndarray, volume_shape: tuple[int, ...]) -> None:
        self._block = block
        self._lesion = lesion
        self._volume_shape = volume_shape
        self._has_shadow = self._runs_on(_DEEP_SIDE) and self._has_no_end(_DEEP_SIDE)

    def shadow_doubt(self) -> str:
        """A reason to review a lesion whose shadow hides where it ends, or ""."""
        is_hidden = self._has_shadow and self._runs_on(_DEEP_SIDE, share=_SHADOW_CONTRAST)
        return SHADOW if is_hidden else ""

    def grown_box(self) -> Box:
        """The box, pushed outwards on each side that the lesion runs on through."""
        box = self._block.box
        low, high = box.low, box.high
        for side in _SIDES:
            is_shadow = self._has_shadow and side == _DEEP_SIDE
            if not is_shadow and self._is_broad_at(side) and self._runs_on(side):
                corner = high if side.outwards > 0 else low
                corner[side.axis] += side.outwards * int(np.ceil(_GROWTH * box.size[side.axis]))
        return Box.from_corners(low, high).clipped(self._volume_shape)

    def _section_areas(self, axis: int) -> np.ndarray:
        return np.asarray(np.count_nonzero(self._lesion, axis=tuple(other_axes(axis))))

    def _is_broad_at(self, side: _Side) -> bool:
        low, high = self._block.low[side.axis], self._block.high[side.axis]
        share_along_box = 1 - _BROAD_AT if side.outwards > 0 else _BROAD_AT
        areas = self._section_areas(side.axis)
        return bool(areas[int(low + share_along_box * (high - low))] > _BROAD * areas.max())

    def _has_no_end(self, side: _Side) -> bool:
        """Whether the contrast goes on as far as there is a volume to look at, as a shadow's does."""
        return all(self._runs_on(side, distance) for distance in _SHADOW_PROBES if self._slices_beyond(side, distance))

    def _slices_beyond(self, side: _Side, distance: float) -> range:
        """The volume's slices, if any, a little past a side and a further `distance`, as a share of the box."""
        box = self._block.box
        size = box.size[side.axis]
        nearest = int((distance + _BEYOND[0]) * size)
        farthest = max(int((distance + _BEYOND[1]) * size), nearest + 1)
        if side.outwards > 0:
            first, stop = box.high[side.axis] + nearest, box.high[side.axis] + farthest
        else:
            first, stop = box.low[side.axis] - farthest, box.low[side.axis] - nearest
        return range(max(first, 0), min(stop, self._volume_shape[side.axis]))

    def _runs_on(self, side: _Side, distance: float = 0, share: float = _KEPT_CONTRAST) -> bool:
        """Whether the lesion comes near a side, and a share of its contrast shows beyond it."""
        block, axis = self._block, side.axis
        areas = self._section_areas(axis)
        from_side_inwards = np.flatnonzero(areas)[:: -side.outwards]
        position = block.high[axis] if side.outwards > 0 else block.low[axis]
        room = side.outwards * (position - from_side_inwards[0] - 0.5) * block.cell_length[axis]
        beyond = self._slices_beyond(side, distance)
        if not beyond or room > _NEAR_SIDE * block.box_length:
            return False
        end = from_side_inwards[int(_END_SECTION * len(from_side_inwards))]
        broadest = int(areas.argmax())
        broadest_section = self._lesion.take(broadest, axis)
        grey = block.grey.take(broadest, axis)
        usual = contrast(grey, broadest_section)
        if abs(usual) < _LEAST_CONTRAST * grey.std():
            return False
        grey_beyond = block.slab(axis, beyond.start, beyond.stop)
        found = contrast(grey_beyond, self._lesion.take(end, axis), within=broadest_section)
        return keeps_contrast(found, usual, share)


def overrun(mask: np.ndarray, part: Box, drawn: Box) -> str:
    """A reason to review a mask of a `part` of the volume that passes the drawn box or ends flat, or ""."""
    if not mask.any():
        return ""
    bounds = Box.around(mask)
    before = drawn.low - (part.low + bounds.low)
    after = (part.low + bounds.high) - drawn.high
    if (np.maximum(before, after) > _MOST_OVERRUN * drawn.size + 1).any():
        return RUNS_PAST
    for axis in AXES:
        areas = np.count_nonzero(mask[bounds.slices], axis=tuple(other_axes(axis)))
        round_end = 2 / len(areas)  # the share that a ball has on its last slice, on average
        if max(areas[0], areas[-1]) > (_FLAT_END + round_end) * areas.max():
            return ENDS_FLAT
    return ""
