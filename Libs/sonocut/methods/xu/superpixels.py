"""SLIC superpixels (equations 3 to 5), with the paper's rule for orphaned pixels.

Nothing else in SonoCut needs scikit-image. It is imported on use, since a fresh Slicer lacks it.
"""

from types import ModuleType

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.methods.regions import areas, neighbours, renumbered, totals

_SLIC_ROUNDS = 3
_FIRST_GAP = 11.0
"""In the first round of adoption, an orphan joins a cluster whose mean grey is within this many levels."""
_GAP_GROWTH = 1.15
"""Each round allows this many times the gap of the last."""
_LEAST_SHARE = 0.6
"""A superpixel with less than this share of the intended area is a scrap."""
_NO_OWNER = -1


def _scikit_image() -> ModuleType:
    try:
        import skimage
    except ImportError:
        raise SonoCutError(
            "This method uses Xu's superpixels, which need scikit-image. Install it with: pip install scikit-image"
        ) from None
    return skimage


def _main_pieces(pieces: np.ndarray, clusters: np.ndarray, area: np.ndarray, least_area: float) -> np.ndarray:
    """The numbers of the pieces that are the largest of their cluster, and have at least `least_area` if any has."""
    cluster_of = np.empty(len(area), int)
    cluster_of[pieces.ravel()] = clusters.ravel()
    largest_area = np.zeros(cluster_of.max() + 1, int)
    np.maximum.at(largest_area, cluster_of, area)
    largest = np.flatnonzero(area == largest_area[cluster_of])
    _, first_of_ties = np.unique(cluster_of[largest], return_index=True)
    main = largest[first_of_ties]
    return np.asarray(main[area[main] >= min(least_area, area.max())])


def _best_offers(orphan: np.ndarray, gap: np.ndarray, allowed_gap: float, count: int) -> np.ndarray:
    """Which edges offer their orphan its least gap in grey, within the allowed gap. `count` is that of all pieces."""
    close = np.flatnonzero(gap <= allowed_gap)
    close_orphan = orphan[close]
    close_gap = gap[close]
    least_gap = np.full(count, np.inf)
    np.minimum.at(least_gap, close_orphan, close_gap)
    return np.asarray(close[close_gap == least_gap[close_orphan]])


def adopt_orphans(clusters: np.ndarray, grey: np.ndarray, least_area: float = 0) -> np.ndarray:
    """Keep each cluster's largest piece, and join every other piece to the adjacent cluster of nearest mean grey.

    The closest matches join first. Otherwise a cluster would spread over an edge into whatever orphans lie next to it.

    Parameters
    ----------
    clusters : (rows, cols) array of labels from 0. A cluster may be in many pieces.
    grey : (rows, cols) array of levels from 0 to 255.
    least_area : A cluster with no piece of this many pixels is all orphans.

    Returns
    -------
    (rows, cols) array of connected regions, numbered from 0.
    """
    pieces = _scikit_image().measure.label(clusters, background=-1, connectivity=1) - 1
    area = areas(pieces)
    mean_grey = totals(pieces, grey) / area
    main = _main_pieces(pieces, clusters, area, least_area)
    owner = np.full(len(area), _NO_OWNER)
    owner[main] = main

    piece, neighbour = neighbours(pieces)
    allowed_gap = _FIRST_GAP
    while (is_orphan := owner == _NO_OWNER).any():
        open_edges = np.flatnonzero(is_orphan[piece])
        piece = piece[open_edges]
        neighbour = neighbour[open_edges]
        owner_grey = np.where(is_orphan, np.inf, mean_grey[owner])
        gap = np.abs(mean_grey[piece] - owner_grey[neighbour])
        taken = _best_offers(piece, gap, allowed_gap, len(area))
        owner[piece[taken]] = owner[neighbour[taken]]
        allowed_gap *= _GAP_GROWTH
    return np.asarray(renumbered(owner)[pieces])


def superpixels(grey: np.ndarray, area: float, compactness: float) -> np.ndarray:
    """Split an image of levels 0 to 255 into connected superpixels of about `area` pixels, numbered from 0."""
    grey_range = float(np.ptp(grey)) or 1
    clusters = _scikit_image().segmentation.slic(
        grey,
        n_segments=max(round(grey.size / area), 1),
        compactness=compactness / grey_range,  # slic rescales grey to a range of 1
        max_num_iter=_SLIC_ROUNDS,
        enforce_connectivity=False,  # its rule for orphans is not the paper's
        start_label=0,
        channel_axis=None,
    )
    connected = adopt_orphans(clusters, grey)
    # Scraps have erratic histograms, which would set the scale of equation 17 and bridge the tumour's border.
    return adopt_orphans(connected, grey, least_area=_LEAST_SHARE * area)
