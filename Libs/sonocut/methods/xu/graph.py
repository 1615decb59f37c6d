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
from sonocut.methods.xu.weights import bin_similarity, link_weights, quadratic_chi
from sonocut.result import Progress, no_progress
from sonocut.settings import XuGraph


@dataclass(frozen=True)
class Graph:
    """Superpixels and the links between them."""

    filtered: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def cuts(self, counts: Sequence[int]) -> Iterator[np.ndarray]:
        """For each F, the connected region that each superpixel falls in."""
        vectors = eigenvectors(self.weights, max(counts))
        row, col = np.nonzero(self.weights)
        for count in counts:
            cluster = discretise(vectors[:, :count])
            same = cluster[row] == cluster[col]
            links = sparse.csr_array((np.ones(same.sum()), (row[same], col[same])), self.weights.shape)
            yield connected_components(links, directed=False)[1]

    def stages(self, regions: np.ndarray) -> dict[str, np.ndarray]:
        """The images to show for one cut."""
        return {"filtered": self.filtered, "superpixels": self.labels, "partition": regions[self.labels]}


def build_graph(levels: np.ndarray, settings: XuGraph, progress: Progress = no_progress) -> Graph:
    """Superpixels come from the filtered crop and textons from the unfiltered one."""
    filtered = bilateral(levels, settings.filter_size, settings.sigma_space, settings.sigma_range)
    progress(0.2)
    labels = superpixels(filtered, settings.superpixel_area, settings.compactness)
    progress(0.5)
    texton_of, centres = textons(levels, settings.texture_radius, settings.textons)
    similarity = bin_similarity(centres) if settings.distance == "quadratic-chi" else np.eye(settings.textons)
    distances = quadratic_chi(histograms(labels, texton_of, settings.texture_radius, settings.textons), similarity)
    adjacent = adjacency(labels) | np.eye(len(distances), dtype=bool)
    return Graph(filtered, labels, link_weights(distances, adjacent, settings.sigma_weight))
