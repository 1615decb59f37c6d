"""The distance from each of many places to the nearest of many points."""

import numpy as np

_POINTS_IN_A_LEAF = 32


def nearest_distances(places: np.ndarray, points: np.ndarray, bound: float) -> np.ndarray:
    """One distance for each place. It is infinite where no point is nearer than `bound`."""
    from scipy.spatial import KDTree  # slow to import, and only a HIFU plan needs it

    tree = KDTree(points, leafsize=_POINTS_IN_A_LEAF, compact_nodes=False, balanced_tree=False)  # quickest to build
    distances, _ = tree.query(places, distance_upper_bound=bound)
    return distances
