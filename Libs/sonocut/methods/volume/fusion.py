"""Joins outlines on planes into one surface."""

from collections.abc import Sequence

import numpy as np

from sonocut.crop.block import AXES, Block, interpolation, other_axes
from sonocut.crop.box import Box
from sonocut.methods.volume.depth import depth_of
from sonocut.methods.volume.sections import Section

_UNSEEN_FILL = 0.8
"""On an axis that no section shows, the lesion is taken to span this share of the box."""
_NORMAL_BLUR = 1.5
_SURFACE_BLUR = 1.5
_TINY = 1e-3


def ellipsoid(block: Block, centre: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The mask of an ellipsoid whose axes are the block's. Its centre and radii are in cells."""
    squares = [((position - centre[axis]) / radii[axis]) ** 2 for axis, position in enumerate(block.centres())]
    return np.asarray(sum(squares) < 1)


def ellipsoid_through(block: Block, sections: Sequence[Section]) -> np.ndarray:
    """The mask of the ellipsoid that reaches as far along each axis as the sections do."""
    reached: dict[int, list[float]] = {axis: [] for axis in AXES}
    for section in sections:
        if section.mask.any():
            bounds = Box.around(section.mask)
            for axis, low, high in zip(other_axes(section.axis), bounds.low, bounds.high, strict=True):
                reached[axis] += [low, high]

    centre = (block.low + block.high) / 2
    radii = _UNSEEN_FILL * (block.high - centre)
    for axis in AXES:
        if reached[axis]:
            centre[axis] = (min(reached[axis]) + max(reached[axis])) / 2
            radii[axis] = max(reached[axis]) - centre[axis]
    return ellipsoid(block, centre, radii)


def agreement(guess: np.ndarray, sections: Sequence[Section]) -> float:
    """How well the method bears a guess out: intersection over union on its sections, less where it sees no lesion."""
    shared = covered = 0.0
    for section in sections:
        guessed = guess.take(section.cell, section.axis)
        shared += section.presence * np.count_nonzero(guessed & section.mask)
        covered += np.count_nonzero(guessed | section.mask)
    return shared / max(covered, 1)


def _squareness(block: Block, depth: np.ndarray) -> list[np.ndarray]:
    """For each axis, how squarely its planes cut the nearest surface: 1 at right angles, and 0 where they graze it."""
    smooth = block.blurred(depth, _NORMAL_BLUR)
    squared_slopes = [np.square(np.gradient(smooth, float(block.cell_length[axis]), axis=axis)) for axis in AXES]
    total = sum(squared_slopes) + _TINY
    return [1 - squared / total for squared in squared_slopes]


def _correction(block: Block, guess: np.ndarray, axis: int, sections: Sequence[Section]) -> np.ndarray:
    """How far the sections across one axis move the guess's border outwards, interpolated between their planes."""
    cells = [section.cell for section in sections]
    cell_length = block.cell_length[other_axes(axis)]
    outlined = depth_of(np.array([section.mask for section in sections]), cell_length)
    guessed = depth_of(np.moveaxis(guess, axis, 0)[cells], cell_length)
    place_among_sections = np.interp(np.arange(block.shape[axis]), cells, np.arange(len(cells)))
    shares = interpolation(place_among_sections, len(cells))
    shares[~guess.any(tuple(other_axes(axis)))] = 0  # past its ends the guess has no border to move
    between_planes = np.tensordot(shares, outlined - guessed, 1)
    return np.moveaxis(between_planes, 0, axis)


def fused(block: Block, guess: np.ndarray, sections: Sequence[Section]) -> np.ndarray:
    """The depth of the guess, moved to meet the sections. Between their planes the guess gives the shape.

    Each part of the surface listens most to the planes that cut it squarely.
    """
    depth = depth_of(guess, block.cell_length)
    squareness = _squareness(block, depth)
    weighted_corrections = np.zeros_like(depth)
    total_weight = np.full_like(depth, _TINY)
    for axis in AXES:
        across_axis = [section for section in sections if section.axis == axis and section.is_found]
        if across_axis:
            # A border that moves within an oblique plane moves the surface by less.
            correction = _correction(block, guess, axis, across_axis) * np.sqrt(squareness[axis])
            weight = np.square(squareness[axis])
            weighted_corrections += weight * correction
            total_weight += weight
    return block.blurred(depth + weighted_corrections / total_weight, _SURFACE_BLUR)
