"""The part of a fibroid that keeps its distance from the fibroid's edge and from other structures."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sonocut.crop.box import Box

_ROUNDING = 1e-9
"""Pixels. A centre that lies just at the distance keeps it."""


def _gap(offset: int, step: float) -> float:
    """From a pixel's centre to the near face of the pixel this many places away."""
    return max(abs(offset) - 0.5, 0) * step


def _reach(distance: float, step: float) -> int:
    """The largest offset whose gap is less than the distance."""
    return math.ceil(distance / step + 0.5 - _ROUNDING) - 1


def _shifts_by_width(source: Box, target: Box, steps: list[float], distance: float) -> dict[int, list[tuple]]:
    """Each shift of whole rows that brings the source near the target, by how far it then reaches along the rows.

    A shift is a pair of indices: the rows of the target that it fills, and the rows of the source that fill them.
    """
    by_axis = []
    for axis, step in enumerate(steps[:-1]):
        low, high = source[axis], source[axis + source.ndim]
        target_low, target_high = target[axis], target[axis + target.ndim]
        reach = _reach(distance, step)
        shifts = []
        for offset in range(max(-reach, target_low - high + 1), min(reach + 1, target_high - low)):
            start, stop = max(low + offset, target_low), min(high + offset, target_high)
            filled = slice(start - target_low, stop - target_low)
            filling = slice(start - offset - low, stop - offset - low)
            shifts.append((_gap(offset, step) ** 2, filled, filling))
        by_axis.append(shifts)
    by_width = defaultdict(list)
    for combination in itertools.product(*by_axis):
        squared_gaps, filled_rows, filling_rows = zip(*combination, strict=True)
        squared_rest = distance**2 - sum(squared_gaps)
        if squared_rest > 0:
            by_width[_reach(math.sqrt(squared_rest), steps[-1])].append((filled_rows, filling_rows))
    return by_width


def near(mask: np.ndarray, steps: np.ndarray, distance: float, target: Box) -> np.ndarray:
    """Which pixels of the box `target` lie in a mask, or have their centre nearer than `distance` to its pixels' boxes.

    This is a dilation by a ball, done a row at a time on packed bits. In a large volume it is many times quicker than
    a distance transform, which also measures to the wrong place: the centres of thick voxels.
    """
    if distance == 0:
        return mask[target.slices]
    around = target.widened(np.array([_reach(distance, step) for step in steps])).clipped(mask.shape)
    if not mask[around.slices].any():
        return np.zeros(target.size, bool)
    occupied = Box.around(mask[around.slices])
    source = Box.from_corners(around.low + occupied.low, around.low + occupied.high)
    widened = mask[(*source.slices[:-1], around.slices[-1])].copy()
    columns = slice(target.low[-1] - around.low[-1], target.high[-1] - around.low[-1])

    packed_result = np.packbits(np.zeros(target.size, bool), axis=-1)
    width = 0
    for wanted_width, shifts in sorted(_shifts_by_width(source, target, steps.tolist(), distance).items()):
        while width < min(wanted_width, widened.shape[-1]):
            widened[..., 1:] |= widened[..., :-1]
            widened[..., :-1] |= widened[..., 1:]
            width += 1
        packed = np.packbits(widened[..., columns], axis=-1)
        for filled_rows, filling_rows in shifts:
            packed_result[filled_rows] |= packed[filling_rows]
    return np.unpackbits(packed_result, axis=-1, count=target.size[-1]).view(bool)


def treatment_region(
    fibroid: np.ndarray, steps: np.ndarray, margin_mm: float, structures: Iterable[np.ndarray], avoid_mm: float
) -> np.ndarray:
    """The pixels that lie `margin_mm` inside a fibroid, and `avoid_mm` from every structure."""
    box = Box.around(fibroid)
    region = np.zeros(fibroid.shape, bool)
    if 2 * margin_mm > (box.size * steps).min():
        return region
    outside = ~np.pad(fibroid[box.slices], 1)
    kept = ~near(outside, steps, margin_mm, Box.whole(outside.shape).widened(-1))
    for structure in structures:
        kept &= ~near(structure, steps, avoid_mm, box)
    region[box.slices] = kept
    return region
