"""SLIC superpixels (equations 3 to 5), with the paper's rule for orphaned pixels."""

import numpy as np
from skimage.measure import label
from skimage.segmentation import slic

from sonocut.methods.regions import neighbours, renumbered, totals

_ROUNDS = 3
_FIRST_GAP = 11.0
_LEAST_SHARE = 0.6


def adopt_orphans(clusters: np.ndarray, grey: np.ndarray, least_area: float = 0) -> np.ndarray:
    """Keep each cluster's largest piece; join every other piece to the adjacent cluster of nearest mean grey.

    The closest matches join first. Otherwise a cluster would spread over an edge into whatever orphans lie next to it.
    A cluster with no piece of `least_area` has no main part, and is all orphans.
    """
    pieces = label(clusters, background=-1, connectivity=1) - 1
    area = totals(pieces)
    mean = totals(pieces, grey) / area
    cluster = np.empty(len(area), int)
    cluster[pieces.ravel()] = clusters.ravel()
    largest = np.zeros(cluster.max() + 1, int)
    np.maximum.at(largest, cluster, area)
    tied = np.flatnonzero(area == largest[cluster])
    main = tied[np.unique(cluster[tied], return_index=True)[1]]
    main = main[area[main] >= min(least_area, area.max())]
    owner = np.full(len(area), -1)
    owner[main] = main
    piece, beside = neighbours(pieces)
    allowed = _FIRST_GAP
    while (owner < 0).any():
        waiting = np.flatnonzero((owner < 0)[piece])
        piece, beside = piece[waiting], beside[waiting]
        offered = np.where(owner < 0, np.inf, mean[owner])
        gap, least = np.abs(mean[piece] - offered[beside]), np.full(len(area), np.inf)
        close = np.flatnonzero(gap <= allowed)
        orphan, gap = piece[close], gap[close]
        np.minimum.at(least, orphan, gap)
        best = close[gap == least[orphan]]
        owner[piece[best]] = owner[beside[best]]
        allowed *= 1.15
    return np.asarray(renumbered(owner)[pieces])


def superpixels(grey: np.ndarray, area: float, compactness: float) -> np.ndarray:
    """Connected superpixels of about `area` pixels, numbered from 0."""
    clusters = slic(
        grey,
        n_segments=max(round(grey.size / area), 1),
        compactness=compactness / (float(np.ptp(grey)) or 1),  # slic rescales grey to a range of 1
        max_num_iter=_ROUNDS,
        enforce_connectivity=False,
        start_label=0,
        channel_axis=None,
    )
    # Scraps have erratic histograms, which would set the scale of equation 17 and bridge the tumour's border.
    return adopt_orphans(adopt_orphans(clusters, grey), grey, _LEAST_SHARE * area)
