"""Picks the nodule from a partition. The paper leaves that to the reader's eye.

A large nodule is often cut into several regions, so unions of regions are judged. A union is a flag for each region.
"""

from collections.abc import Iterator

import numpy as np

from sonocut.methods.regions import adjacency, areas, border_lengths, totals

_MIDDLE_FADE = 0.55
"""The box's middle fades out over this share of the way from its centre to its sides."""
_CLEAR_BONUS = 4
"""A union that keeps wholly off the box's border scores this many times more."""
_ELLIPSE_POWER = 4


def unions(labels: np.ndarray, grey: np.ndarray) -> Iterator[np.ndarray]:
    """Each region, then each union made by joining the two neighbours of nearest mean grey, short of the whole."""
    area = areas(labels).astype(float)
    total_grey = totals(labels, grey)
    is_touching = adjacency(labels)
    members = np.eye(len(area), dtype=bool)
    yield from members.copy()
    for _ in range(len(area) - 2):
        mean_grey = total_grey / area
        gaps = np.where(is_touching, np.abs(np.subtract.outer(mean_grey, mean_grey)), np.inf)
        kept, joined = np.unravel_index(gaps.argmin(), gaps.shape)
        area[kept] += area[joined]
        total_grey[kept] += total_grey[joined]
        members[kept] |= members[joined]
        is_touching[kept, :] |= is_touching[joined, :]
        is_touching[:, kept] |= is_touching[:, joined]
        is_touching[joined, :] = False
        is_touching[:, joined] = False
        is_touching[kept, kept] = False
        yield members[kept].copy()


class _Judge:
    """Scores the unions of one partition, from sums over its regions."""

    def __init__(self, labels: np.ndarray, grey: np.ndarray) -> None:
        height, width = labels.shape
        y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
        middle = np.clip((1 - np.hypot(y, x)) / _MIDDLE_FADE, 0, 1)
        self._pixels = labels.size
        self._area = areas(labels)
        self._total_grey = totals(labels, grey)
        self._border_length = border_lengths(labels)
        self._middle = totals(labels, middle)
        self._moments = np.array([totals(labels, values) for values in (y, x, y**2, x**2, y * x)])

    def score(self, union: np.ndarray) -> float:
        """Higher is more like a nodule."""
        place = self._centrality(union) * self._clearance(union)
        return place * self._ellipse_fill(union) ** _ELLIPSE_POWER * (1 + self._contrast(union))

    def _centrality(self, union: np.ndarray) -> float:
        """Its overlap with the box's middle, as intersection over union."""
        shared = self._middle[union].sum()
        return float(shared / (self._area[union].sum() + self._middle.sum() - shared))

    def _clearance(self, union: np.ndarray) -> float:
        """How well it keeps off the box's border."""
        free_share = 1 - self._border_length[union].sum() / self._border_length.sum()
        return _CLEAR_BONUS if free_share == 1 else float(free_share**2)

    def _ellipse_fill(self, union: np.ndarray) -> float:
        """Its area over that of the ellipse with the same second moments, up to 1."""
        area = self._area[union].sum()
        y, x, yy, xx, xy = self._moments[:, union].sum(1) / area
        determinant = (yy - y * y) * (xx - x * x) - (xy - x * y) ** 2
        ellipse_area = np.pi * self._pixels * np.sqrt(max(determinant, 0))
        return float(area / max(ellipse_area, area))

    def _contrast(self, union: np.ndarray) -> float:
        """How far its mean grey is from that of the rest."""
        inside = self._total_grey[union].sum() / self._area[union].sum()
        outside = self._total_grey[~union].sum() / max(self._area[~union].sum(), 1)
        return float(abs(inside - outside))


def pick_nodule(labels: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The mask of the union that is most central, clear of the border, elliptic and distinct.

    `labels` and `grey` have shape (rows, cols). Grey is in units of its own spread.
    """
    best = max(unions(labels, grey), key=_Judge(labels, grey).score)
    return np.asarray(best[labels])
