"""Simulated lesions to train on: frames, and planes through volumes."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from scipy import ndimage

from sonocut import phantoms
from sonocut.phantoms.shapes import blob
from sonocut.phantoms.solids import Solid
from Training.samples import Lesion, introduce

_FIRST_SEED = 1000
"""Tests and benchmarks use lower seeds."""
_LEAST_FRAME_SIDE = 64
_SMALL_FRAME_SIDES = 96
_LARGE_FRAME_SIDES = 256

_CRISP_SHARE = 0.25
_CRISP_SIDES = (64, 320)
_CRISP_RADII = (0.14, 0.26)
_CRISP_LOBES = (0.0, 0.1)
_CRISP_GREYS = (90, 220)
_CRISP_RATIOS = (0.05, 0.7)
_CRISP_DARK_CHANCE = 0.8
_CRISP_NOISES = (0.0, 0.4)
_CRISP_BLURS_PX = (0, 0, 0.7, 1.5)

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


def _crisp(seed: int) -> Lesion:
    """Two flat greys with a sharp edge, as a cyst or a test object has, and with any noise down to none."""
    rng = np.random.default_rng(seed)
    side = int(rng.integers(*_CRISP_SIDES))
    radii = side * rng.uniform(*_CRISP_RADII, 2)
    mask = blob(np.indices((side, side)), (side / 2, side / 2), radii, rng, rng.uniform(*_CRISP_LOBES)) < 1
    bright = rng.uniform(*_CRISP_GREYS)
    dark = bright * rng.uniform(*_CRISP_RATIOS)
    is_dark = mask if rng.random() < _CRISP_DARK_CHANCE else ~mask
    flat = np.where(is_dark, dark, bright)
    noise = rng.normal(0, rng.uniform(*_CRISP_NOISES), flat.shape)
    frame = ndimage.gaussian_filter(flat * (1 + noise), rng.choice(_CRISP_BLURS_PX))
    return Lesion.of([frame.clip(0, 255).astype(np.uint8)], mask)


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
    """Some have crisp edges. Of the rest, half are frames, and half are planes through volumes of many shapes."""
    crisp = [_crisp(_FIRST_SEED + index) for index in range(int(_CRISP_SHARE * total))]
    rest = total - len(crisp)
    frames = [_frame(_FIRST_SEED + index) for index in range(rest - rest // 2)]
    planes = (lesion for seed in count(_FIRST_SEED) for lesion in _planes(seed))
    return crisp + frames + list(islice(planes, rest // 2))
