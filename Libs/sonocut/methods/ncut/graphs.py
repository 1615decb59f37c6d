"""Each paper's filters and graph, on the view of a box. The view is half their size, so their lengths are halved."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sonocut.crop.grey import to_levels
from sonocut.crop.window import resize, resize_labels
from sonocut.kinds import Organ
from sonocut.methods.ncut.rays import WIDENING
from sonocut.methods.xu.graph import build_graph
from sonocut.methods.zhao.graph import grouped
from sonocut.methods.zhao.pipeline import enhance
from sonocut.settings import XuGraph, Zhao, group_of

_SUPERPIXELS_FINER = 8
"""Halving the lengths makes superpixels a quarter of the area, and a closer outline needs half of that."""
_LEAST_SUPERPIXEL = 16
_XU_NCUT_LIMIT = Zhao.ncut_limit
"""Xu has no threshold on Ncut, so Zhao's serves."""
_LEAST_RADIUS = 2
_CELLS_A_SIDE = 20


@dataclass(frozen=True)
class ViewGraph:
    """A graph whose nodes are patches of the view."""

    filtered: np.ndarray
    """The view after the paper's filters, as levels from 0 to 255."""
    nodes: np.ndarray
    """Each cell's node, with the view's shape."""
    weights: sparse.coo_array
    ncut_limit: float
    """What a cut's Ncut is judged against."""


def _xu(levels: np.ndarray, settings: Mapping[str, Any]) -> ViewGraph:
    paper = group_of(XuGraph, settings)
    halved = dataclasses.replace(
        paper,
        filter_size=paper.filter_size // 4 * 2 + 1,
        sigma_space=paper.sigma_space / 2,
        superpixel_area=max(paper.superpixel_area // _SUPERPIXELS_FINER, _LEAST_SUPERPIXEL),
        texture_radius=(paper.texture_radius + 1) // 2,
    )
    graph = build_graph(levels, halved)
    return ViewGraph(graph.filtered, graph.labels, sparse.coo_array(graph.weights), _XU_NCUT_LIMIT)


def _zhao(levels: np.ndarray, settings: Mapping[str, Any]) -> ViewGraph:
    paper = group_of(Zhao, settings)
    halved = dataclasses.replace(
        paper,
        iterations=paper.iterations // 4,  # diffusion spreads with the root of time
        gradient_scale=paper.gradient_scale / 2,
        radius=max(paper.radius / 2, _LEAST_RADIUS),
    )
    side = round(paper.crop_size / 2 * WIDENING)
    enhanced = enhance(resize(levels, (side, side)), halved)
    groups = grouped(enhanced, halved, cell=max(side // _CELLS_A_SIDE, 1))
    filtered = resize(to_levels(enhanced), levels.shape)
    return ViewGraph(filtered, resize_labels(groups.labels, levels.shape), groups.weights, paper.ncut_limit)


@dataclass(frozen=True)
class Paper:
    """How one organ's graph is made."""

    graph: Callable[[np.ndarray, Mapping[str, Any]], ViewGraph]
    """From the view's levels and the settings."""
    node_stage: str | None
    """The name of the stage that shows the nodes, if they are shown."""


PAPERS = {Organ.FIBROID: Paper(_xu, "superpixels"), Organ.NODULE: Paper(_zhao, None)}
