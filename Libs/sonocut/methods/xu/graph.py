"""The splitting half: from a crop to a weighted graph of superpixels, which can be cut for any F."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sonocut.methods.normalized_cut import discretise, eigenvectors
from sonocut.methods.regions import adjacency
from sonocut.methods.xu.bilateral import bilateral
from sonocut.methods.xu.superpixels import superpixels
from sonocut.methods.xu.texture import histograms, textons
from sonocut.methods.xu.weights import BIN_SIMILARITIES, link_weights, quadratic_chi
from sonocut.result import Progress, no_progress
from sonocut.settings import XuGraph

_DONE_AFTER_FILTER = 0.2
_DONE_AFTER_SUPERPIXELS = 0.5


@dataclass(frozen=True)
class Graph:
    """Superpixels and the links between them."""

    filtered: np.ndarray
    """The crop after the bilateral filter, with shape (rows, cols)."""
    labels: np.ndarray
    """Each pixel's superpixel, with shape (rows, cols)."""
    weights: np.ndarray
    """Equation 17, with shape (superpixels, superpixels)."""

    @property
    def size(self) -> int:
        """The number of superpixels, the paper's M."""
        return len(self.weights)

    def cuts(self, counts: Sequence[int]) -> Iterator[np.ndarray]:
        """For each F in `counts`, the region of each superpixel. Each piece of a cluster is a region of its own."""
        vectors = eigenvectors(self.weights, max(counts))
        row, col = np.nonzero(self.weights)
        for count in counts:
            cluster = discretise(vectors[:, :count])
            is_uncut = cluster[row] == cluster[col]
            ends = (row[is_uncut], col[is_uncut])
            uncut_links = sparse.csr_array((np.ones(is_uncut.sum()), ends), self.weights.shape)
            _, region_of = connected_components(uncut_links, directed=False)
            yield region_of

    def stages(self, region_of: np.ndarray) -> dict[str, np.ndarray]:
        """The images to show for one cut."""
        return {"filtered": self.filtered, "superpixels": self.labels, "partition": region_of[self.labels]}


def _texture_distances(levels: np.ndarray, labels: np.ndarray, settings: XuGraph) -> np.ndarray:
    """How unlike the textures of each two superpixels are, with shape (superpixels, superpixels)."""
    texton_of, centres = textons(levels, settings.texture_radius, settings.textons)
    texture = histograms(labels, texton_of, settings.texture_radius, settings.textons)
    similarity = BIN_SIMILARITIES[settings.distance](centres)
    return quadratic_chi(texture, similarity)


def build_graph(levels: np.ndarray, settings: XuGraph, progress: Progress = no_progress) -> Graph:
    """The graph of a crop of levels 0 to 255. Superpixels come from the filtered crop, textons from the unfiltered."""
    filtered = bilateral(levels, settings.filter_size, settings.sigma_space, settings.sigma_range)
    progress(_DONE_AFTER_FILTER)
    labels = superpixels(filtered, settings.superpixel_area, settings.compactness)
    progress(_DONE_AFTER_SUPERPIXELS)
    distances = _texture_distances(levels, labels, settings)
    is_linked = adjacency(labels) | np.eye(len(distances), dtype=bool)
    return Graph(filtered, labels, link_weights(distances, is_linked, settings.sigma_weight))
