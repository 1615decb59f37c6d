"""From a method's field to a mask that is in one piece and obeys every correction point."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.result import Finding, Task

_PATCH_WIDTH = 0.1
"""How far a patch that reaches a point is wider than a line, as a share of the outline's size."""
_SPARED = 0.05
"""A patch keeps this far from the points of the other side, as a share of the outline's size."""
_JUST_UNDER = 1e-6


def filled(mask: np.ndarray, keep_open: np.ndarray | None = None) -> np.ndarray:
    """Fill the holes of a mask, except those that hold one of the points `keep_open`."""
    gaps, count = ndimage.label(np.pad(~mask, 1, constant_values=True))
    if count == 1:
        return mask
    surroundings = 1  # the padding holds the first pixel, so it is labelled first
    is_filled = np.ones(count + 1, bool)
    is_filled[surroundings] = False
    if keep_open is not None:
        is_filled[gaps[tuple(keep_open.T + 1)]] = False
    without_padding = (slice(1, -1),) * mask.ndim
    return np.asarray(mask | is_filled[gaps[without_padding]])


def largest(mask: np.ndarray, count: int = 1) -> np.ndarray:
    """The largest connected pieces of a mask."""
    pieces, found = ndimage.label(mask)
    if found <= count:
        return mask
    sizes = np.bincount(pieces.ravel())[1:]
    is_kept = np.zeros(found + 1, bool)
    is_kept[np.argsort(-sizes, kind="stable")[:count] + 1] = True
    return np.asarray(is_kept[pieces])


def size_of(mask: np.ndarray, steps: Sequence[float]) -> float:
    """The side of a square or a cube that is as large as the mask."""
    return float((np.count_nonzero(mask) * np.prod(steps)) ** (1 / mask.ndim))


def distances_from(point: np.ndarray, shape: Sequence[int], steps: Sequence[float]) -> np.ndarray:
    """From a point to each pixel of an array."""
    axes = np.ogrid[tuple(slice(side) for side in shape)]
    squares = [((axis - at) * step).astype(np.float32) ** 2 for axis, at, step in zip(axes, point, steps, strict=True)]
    return np.asarray(np.sqrt(sum(squares)))


def within(points: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The points that lie on an array."""
    return np.asarray(points[((points >= 0) & (points < shape)).all(axis=1)])


def _patch_to(
    point: np.ndarray, region: np.ndarray, spared: np.ndarray, size: float, steps: Sequence[float]
) -> np.ndarray:
    """An ellipse that joins a point to the nearest pixel of a region, less the surroundings of the `spared` points."""
    from_point = distances_from(point, region.shape, steps)
    nearest = point
    if region.any():
        nearest = np.array(np.unravel_index(np.where(region, from_point, np.inf).argmin(), region.shape))
    gap = float(from_point[tuple(nearest)])
    from_nearest = distances_from(nearest, region.shape, steps)
    patch = from_point + from_nearest <= gap + max(_PATCH_WIDTH * size, 2 * max(steps))
    for other in spared:
        clearance = min(_SPARED * size, float(from_point[tuple(other)]) / 2)
        patch &= distances_from(other, region.shape, steps) > clearance
    return np.asarray(patch)


def obeying(mask: np.ndarray, inside: np.ndarray, outside: np.ndarray, steps: Sequence[float]) -> np.ndarray:
    """The mask, with a patch added or taken away for each point that lies on its wrong side."""
    size = size_of(mask, steps)
    for point in inside:
        if not mask[tuple(point)]:
            mask = mask | _patch_to(point, mask, outside, size, steps)
    for point in outside:
        if mask[tuple(point)]:
            mask = mask & ~_patch_to(point, ~mask, inside, size, steps)
    return mask


def to_mask(finding: Finding, task: Task) -> np.ndarray:
    """The finding as a mask of the whole image. It is never empty: a field that is nowhere positive gives its peak."""
    threshold = min(0, float(finding.field.max()) - _JUST_UNDER)
    part = finding.field > threshold
    corner = [axis.start for axis in finding.where]
    inside = task.inside - corner
    outside = within(task.outside - corner, part.shape)
    part = filled(largest(part, finding.pieces), outside)
    if task.has_points:
        part = obeying(part, inside, outside, task.steps)
    mask = np.zeros(task.image.shape[: part.ndim], bool)
    mask[finding.where] = part
    return mask
