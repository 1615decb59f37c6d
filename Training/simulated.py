"""Simulated lesions to train on: frames, and planes through volumes."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from scipy import ndimage

from sonocut import phantoms
from sonocut.phantoms.solids import Solid
from Training.samples import Lesion, introduce

_FIRST_SEED = 1000
"""Tests and benchmarks use lower seeds."""
_LEAST_FRAME_SIDE = 64
_SMALL_FRAME_SIDES = 96
_LARGE_FRAME_SIDES = 256

_SOLIDS = (Solid.LOBED, Solid.CURVED, Solid.LONG, Solid.TOUCHING, Solid.APART)
_SOLID_SIDES = (80, 144)
_PLANES_AN_AXIS = 2
_THICKEST_PLANE = 3
"""A plane is the mean of up to this many slices."""
_LEAST_PIECE_SHARE = 0.15
"""Of the largest section across that axis."""
_LEAST_PIECE_PX = 40


def _frame(seed: int) -> Lesion:
    """Every sixth is a HIFU frame. Every other one is small, as the ends of a sweep are."""
    side = _LEAST_FRAME_SIDE + seed * 37 % (_SMALL_FRAME_SIDES if seed % 2 else _LARGE_FRAME_SIDES)
    scan = phantoms.hifu_frame(seed) if seed % 6 == 0 else phantoms.varied_lesion(seed, (side, side))
    return Lesion.of([scan.image], scan.mask)


def _pieces(frame: np.ndarray, mask: np.ndarray, least_area: float) -> list[Lesion]:
    """Each piece of a plane's mask that is large enough, as a lesion of its own."""
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels[mask])
    lesions = [Lesion.of([frame], labels == label) for label in np.flatnonzero(areas >= least_area)]
    if lesions:
        introduce(lesions)
    return lesions


def _planes(seed: int) -> Iterator[Lesion]:
    """The lesions on a few planes across each axis of one volume."""
    rng = np.random.default_rng(seed)
    side = int(rng.integers(*_SOLID_SIDES))
    scan = phantoms.solid(seed, _SOLIDS[seed % len(_SOLIDS)], (side, side, side))
    beam_down_the_rows = ((0, 1, 2), (2, 1, 0))
    across_the_beam = (1, 0, 2)
    for order in (*beam_down_the_rows, across_the_beam):
        image = scan.image.transpose(order)
        mask = scan.mask.transpose(order)
        areas = np.count_nonzero(mask, axis=(1, 2))
        least_area = max(_LEAST_PIECE_SHARE * areas.max(), _LEAST_PIECE_PX)
        for index in rng.permutation(np.flatnonzero(areas >= least_area))[:_PLANES_AN_AXIS]:
            thickness = rng.integers(1, _THICKEST_PLANE + 1)
            first = max(index - thickness // 2, 0)
            frame = image[first : first + thickness].mean(axis=0).round().astype(np.uint8)
            yield from _pieces(frame, mask[index], least_area)


def simulated_lesions(total: int) -> list[Lesion]:
    """Half are frames, and half are planes through volumes of many shapes."""
    frames = [_frame(_FIRST_SEED + index) for index in range(total - total // 2)]
    planes = (lesion for seed in count(_FIRST_SEED) for lesion in _planes(seed))
    return frames + list(islice(planes, total // 2))
