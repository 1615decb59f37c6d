"""From a method's field to a mask that is in one piece and obeys every correction point."""

import numpy as np
from scipy import ndimage

from sonocut.result import Finding, Task


def filled(mask: np.ndarray, keep_open: np.ndarray | None = None) -> np.ndarray:
    """Fill the holes of a mask, except those that hold one of the points `keep_open`."""
    gaps, count = ndimage.label(np.pad(~mask, 1, constant_values=True))
    if count == 1:
        return mask
    is_open = np.zeros(count + 1, bool)
    is_open[1] = True
    if keep_open is not None:
        is_open[gaps[tuple(keep_open.T + 1)]] = True
    is_open[0] = False
    return np.asarray(~is_open[gaps[(slice(1, -1),) * mask.ndim]])


def largest(mask: np.ndarray, count: int = 1) -> np.ndarray:
    """The largest connected pieces of a mask."""
    pieces, found = ndimage.label(mask)
    if found <= count:
        return mask
    return np.isin(pieces, np.argsort(-np.bincount(pieces.ravel())[1:], kind="stable")[:count] + 1)


def _obey(mask: np.ndarray, inside: np.ndarray, outside: np.ndarray, steps: tuple[float, ...]) -> np.ndarray:
    """Reach from the outline to each point on its wrong side, sparing the surroundings of opposite points."""
    grid = np.ogrid[tuple(slice(side) for side in mask.shape)]
    size = (mask.sum() * np.prod(steps)) ** (1 / mask.ndim)

    def distance(point: np.ndarray) -> np.ndarray:
        return np.sqrt(
            sum(np.float32((axis - at) * step) ** 2 for axis, at, step in zip(grid, point, steps, strict=True))
        )

    for wanted, points, opposite in ((True, inside, outside), (False, outside, inside)):
        for point in points:
            if mask[tuple(point)] == wanted:
                continue
            away = distance(point)
            nearest = np.array(np.unravel_index(np.where(mask == wanted, away, np.inf).argmin(), mask.shape))
            gap = float(away[tuple(nearest)])
            # An ellipse with the point and the nearest pixel of its own side as foci.
            patch = away + distance(nearest) <= gap + max(0.1 * size, 2 * max(steps))
            for other in opposite:
                patch &= distance(other) > min(0.05 * size, float(away[tuple(other)]) / 2)
            mask = mask | patch if wanted else mask & ~patch
    return mask


def to_mask(finding: Finding, task: Task) -> np.ndarray:
    """The finding as a mask of the whole image."""
    part = finding.field > min(0, float(finding.field.max()) - 1e-6)
    corner = [axis.start for axis in finding.where]
    inside, outside = task.inside - corner, task.outside - corner
    outside = outside[((outside >= 0) & (outside < part.shape)).all(1)]
    part = filled(largest(part, finding.pieces), outside)
    if len(inside) + len(outside):
        part = _obey(part, inside, outside, task.steps)
    mask = np.zeros(task.image.shape[: part.ndim], bool)
    mask[finding.where] = part
    return mask
