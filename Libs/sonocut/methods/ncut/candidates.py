"""Runs a paper's pipeline on a box resampled to a fixed size, and picks the best region that it offers."""

import dataclasses

import numpy as np

from sonocut.crop.window import resize
from sonocut.methods.regions import areas, border_lengths, totals
from sonocut.result import Task
from sonocut.settings import XuGraph, Zhao, group_of

SIZE = 112
"""Side of the resampled box: about half of Xu's."""
_MOST_REGIONS = 12
_RADIUS = np.hypot.outer(*[np.linspace(-1, 1, SIZE)] * 2)


def _best(partitions: list[np.ndarray], grey: np.ndarray, area: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Of each partition's regions, joined from the middle outwards: the best union, and its partition."""
    reach = 0.78 if area is None else np.sqrt(area * 4 / np.pi)
    middle = np.clip((reach - _RADIUS) / 0.4 + 0.5, 0, 1)
    scored = []
    for labels in partitions:
        size, central = areas(labels), totals(labels, middle)
        order = np.argsort(-central / size, kind="stable")
        size, central, light, border = (
            np.cumsum(values[order]) for values in (size, central, totals(labels, grey), border_lengths(labels))
        )
        step = np.abs(light / size - (light[-1] - light) / np.maximum(size[-1] - size, 1)) / (grey.std() or 1)
        score = central / (size + central[-1] - central) * (1 - 0.5 * border / border[-1]) * (1 + 0.15 * step)
        scored.append((score.max(), np.isin(labels, order[: score.argmax() + 1]), labels))
    return max(scored, key=lambda entry: entry[0])[1:]


def _xu(levels: np.ndarray, paper: XuGraph) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    from sonocut.methods.xu.graph import build_graph

    graph = build_graph(
        levels,
        dataclasses.replace(
            paper,
            filter_size=paper.filter_size // 4 * 2 + 1,
            sigma_space=paper.sigma_space / 2,
            superpixel_area=max(paper.superpixel_area // 8, 16),
            texture_radius=(paper.texture_radius + 1) // 2,
        ),
    )
    counts = range(min(2, len(graph.weights)), min(_MOST_REGIONS, len(graph.weights)) + 1)
    return [regions[graph.labels] for regions in graph.cuts(counts)], {
        "filtered": graph.filtered,
        "superpixels": graph.labels,
    }


def _zhao(levels: np.ndarray, paper: Zhao) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    from sonocut.crop.grey import to_levels
    from sonocut.crop.window import resize_labels
    from sonocut.methods.zhao.graph import partition
    from sonocut.methods.zhao.pipeline import enhance

    half = dataclasses.replace(
        paper,
        iterations=paper.iterations // 4,
        gradient_scale=paper.gradient_scale / 2,
        radius=max(paper.radius / 2, 2),
        ncut_limit=paper.ncut_limit * 2,
    )
    enhanced = enhance(resize(levels, (paper.crop_size // 2,) * 2), half)
    labels = resize_labels(partition(enhanced, half), levels.shape)
    return [np.unique(labels, return_inverse=True)[1]], {"filtered": resize(to_levels(enhanced), levels.shape)}


def best_candidate(levels: np.ndarray, task: Task, area: float | None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The likeliest lesion in the resampled box, and the stages. `area` is a known share of the box."""
    if task.organ == "fibroid":
        partitions, stages = _xu(levels, group_of(XuGraph, task.settings))
    else:
        partitions, stages = _zhao(levels, group_of(Zhao, task.settings))
    mask, labels = _best(partitions, stages["filtered"], area)
    return mask, {**stages, "partition": labels}
