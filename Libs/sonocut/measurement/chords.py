"""The edge of a mask to a fraction of a pixel, its longest chords, and its perimeter."""

import functools

import numpy as np
from scipy import ndimage

_SMOOTHING = 0.75
"""Pixels. Enough to take the staircase out of a contour, and little enough to keep its corners."""
_PADDING = 2
_LEAST_LEVEL = 0.1
"""Smoothing moves the contour between two pixels, and this keeps it from moving past either."""
_MAX_CANDIDATES = 3000
"""Of more points than this that could end the longest chord, only an even sample is tried."""
_SLAB_PIXELS = 1.2
"""A chord's two ends are sought within a slab this thick, which is sure to hold points of both sides."""
_SLAB_KEY = 1 << 20
"""More than there are slabs along one direction, so that two directions' numbers make one key."""
_TURNS = 30
"""How many directions are tried for a volume's second diameter."""
_LINE_DIRECTIONS = 16
_STRIDE_PIXELS = 3.2
"""Strides of about this length are the shortest that come near all those directions."""
_REMEMBERED_SPACINGS = 8
_PROPORTION_DECIMALS = 9
"""A pixel's proportions count to this many decimals, so that rounding in the spacing does not decide a tie."""
_SAME_LENGTH = 1e-5
"""A share. Lengths that differ by less are one length, rounded differently."""


def _crossings(level: np.ndarray, inside: np.ndarray, axis: int) -> np.ndarray:
    """The places where `level` passes through 0 between neighbours along an axis."""
    changes = np.diff(inside, axis=axis)
    cells = np.transpose(np.unravel_index(np.flatnonzero(changes), changes.shape))
    step = np.eye(level.ndim, dtype=int)[axis]
    here = np.where(inside[tuple(cells.T)], 1, -1) * level[tuple(cells.T)]
    there = np.where(inside[tuple(cells.T)], -1, 1) * level[tuple((cells + step).T)]
    here, there = np.maximum(here, _LEAST_LEVEL), np.maximum(there, _LEAST_LEVEL)
    return np.asarray(cells + np.outer(here / (here + there), step))


def edge_points(mask: np.ndarray) -> np.ndarray:
    """Points all round a mask's edge, as fractional indices."""
    inside = np.pad(mask, _PADDING)
    level = ndimage.gaussian_filter(inside.astype(np.float32), _SMOOTHING, radius=_PADDING) - 0.5
    return np.concatenate([_crossings(level, inside, axis) for axis in range(mask.ndim)]) - _PADDING


def _farthest_pair(points: np.ndarray) -> np.ndarray:
    """The positions in `points` of the two that lie farthest apart."""
    if points.shape[1] == 1:
        return np.array([points.argmin(), points.argmax()])
    middle = (points.min(0) + points.max(0)) / 2
    radii = np.linalg.norm(points - middle, axis=1)
    known_length = np.linalg.norm(points - points[radii.argmax()], axis=1).max()
    could_end_longer = radii + radii.max() >= known_length * (1 - _SAME_LENGTH)
    candidates = np.flatnonzero(could_end_longer)
    outermost_first = candidates[np.argsort(-radii[candidates], kind="stable")]
    tried = outermost_first[:: len(candidates) // _MAX_CANDIDATES + 1]
    centred = (points[tried] - points[tried].mean(0)).astype(np.float32)
    squares = (centred**2).sum(1)
    squared_lengths = squares[:, None] + squares - 2 * centred @ centred.T
    first, second = np.unravel_index(squared_lengths.argmax(), squared_lengths.shape)
    return np.asarray(tried[[first, second]])


def _widest_slab(points: np.ndarray, fixed: np.ndarray, free: np.ndarray, thickness: float) -> np.ndarray:
    """Of the thin slabs across the `fixed` directions, the points of the one that is widest along the `free` ones."""
    turns = np.linspace(0, np.pi, _TURNS, endpoint=False)
    directions = free if len(free) == 1 else np.c_[np.cos(turns), np.sin(turns)] @ free
    slab_numbers = np.floor((points - points.min(0)) @ fixed.T / thickness).astype(int)
    slabs = slab_numbers @ _SLAB_KEY ** np.arange(len(fixed))
    order = np.argsort(slabs, kind="stable")
    starts = np.r_[0, np.flatnonzero(np.diff(slabs[order])) + 1]
    along = (directions @ points[order].T).astype(np.float32)
    spans = np.maximum.reduceat(along, starts, axis=1) - np.minimum.reduceat(along, starts, axis=1)
    widest = slabs[order[starts[spans.max(0).argmax()]]]
    return np.asarray(points[slabs == widest])


def _longest_across(points: np.ndarray, chords: list[np.ndarray], thickness: float) -> np.ndarray:
    """The ends of the longest chord at right angles to those found so far."""
    basis = np.linalg.svd(np.array([end - start for start, end in chords])).Vh
    fixed, free = basis[: len(chords)], basis[len(chords) :]
    slab = _widest_slab(points, fixed, free, thickness)
    ends = slab[_farthest_pair(slab @ free.T)]
    slant = (ends - ends.mean(0)) @ fixed.T @ fixed
    return np.asarray(ends - slant)


def longest_chords(edge: np.ndarray, steps: np.ndarray) -> list[np.ndarray]:
    """The ends, as indices, of the longest chord and of each longest one at right angles to those before."""
    proportions = np.round(steps / steps.min(), _PROPORTION_DECIMALS)
    points = edge * proportions
    chords = [points[_farthest_pair(points)]]
    while len(chords) < len(steps):
        chords.append(_longest_across(points, chords, _SLAB_PIXELS * proportions.max()))
    return [chord / proportions for chord in chords]


@functools.lru_cache(maxsize=_REMEMBERED_SPACINGS)
def _line_families(*spacing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each direction: the stride in pixels along it, its share of the angles, and the gap between its lines."""
    steps = np.array(spacing)
    wanted_angles = np.linspace(0, np.pi, _LINE_DIRECTIONS, endpoint=False)
    wanted = np.c_[np.sin(wanted_angles), np.cos(wanted_angles)]
    strides = np.round(wanted * _STRIDE_PIXELS * steps.max() / steps).astype(int)
    strides //= np.gcd(*strides.T)[:, None]
    angles = np.unwrap(np.arctan2(*(strides * steps).T))
    angle_shares = (np.roll(angles, -1) - np.roll(angles, 1)) % np.pi / 2
    line_gaps = steps.prod() / np.linalg.norm(strides * steps, axis=1)
    return strides, angle_shares, line_gaps


def perimeter(mask: np.ndarray, steps: np.ndarray) -> float:
    """Crofton's formula: count how often lines of many directions cross the edge. A staircase does not inflate it."""
    strides, angle_shares, line_gaps = _line_families(*steps.tolist())

    # With room at the end of each row, a stride is one offset in the flattened mask.
    padded = np.pad(mask, ((0, 0), (0, np.abs(strides[:, 1]).max())))
    flat = padded.ravel()
    offsets = np.abs(strides @ (padded.shape[1], 1))
    staying_inside = np.array([np.count_nonzero(flat[offset:] & flat[:-offset]) for offset in offsets])
    entering = np.count_nonzero(mask) - staying_inside
    return float((angle_shares * entering * line_gaps).sum())
