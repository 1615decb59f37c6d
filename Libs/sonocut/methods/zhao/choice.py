"""Picks the nodule from a partition. The paper leaves that to the reader's eye."""

from collections.abc import Iterator

import numpy as np

from sonocut.methods.regions import adjacency, border_lengths, totals


def unions(labels: np.ndarray, grey: np.ndarray) -> Iterator[np.ndarray]:
    """Each region, then each union made by joining the two neighbours of nearest mean grey, short of the whole.

    A union is a flag for each region. A large nodule is often cut into several.
    """
    area, light, touching = totals(labels).astype(float), totals(labels, grey), adjacency(labels)
    members = np.eye(len(area), dtype=bool)
    yield from members.copy()
    for _ in range(len(area) - 2):
        gaps = np.where(touching, np.abs(np.subtract.outer(light / area, light / area)), np.inf)
        kept, gone = np.unravel_index(gaps.argmin(), gaps.shape)
        for table in (area, light, members, touching, touching.T):
            table[kept] += table[gone]
        touching[gone] = touching[:, gone] = touching[kept, kept] = False
        yield members[kept].copy()


def pick_nodule(labels: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """The union that best fills the middle of the box, keeps off its border, is like an ellipse and differs from the
    rest.
    """
    rows, cols = np.meshgrid(*(np.linspace(-1, 1, side) for side in labels.shape), indexing="ij")
    area, light, border = totals(labels), totals(labels, grey), border_lengths(labels)
    middle = totals(labels, np.clip((1 - np.hypot(rows, cols)) / 0.55, 0, 1))
    moments = np.array([totals(labels, values) for values in (rows, cols, rows**2, cols**2, rows * cols)])

    def score(union: np.ndarray) -> float:
        size, shared = area[union].sum(), middle[union].sum()
        step = abs(light[union].sum() / size - light[~union].sum() / max(area[~union].sum(), 1))
        clear = 1 - border[union].sum() / border.sum()
        y, x, yy, xx, xy = moments[:, union].sum(1) / size
        ellipse = np.pi * labels.size * np.sqrt(max((yy - y * y) * (xx - x * x) - (xy - x * y) ** 2, 0))
        whole = 4 if clear == 1 else clear**2
        return float(shared / (size + middle.sum() - shared) * whole * (size / max(ellipse, size)) ** 4 * (1 + step))

    return np.asarray(max(unions(labels, grey), key=score)[labels])
