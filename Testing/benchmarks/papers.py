"""What each stage of `ncut` adds, and Xu's own experiments."""

import numpy as np

from sonocut import phantoms
from sonocut.crop.box import slices
from sonocut.crop.grey import to_grey, to_levels
from sonocut.crop.window import Window, resize
from sonocut.methods.ncut.boundary import boundary, to_field, to_polar
from sonocut.methods.ncut.candidates import SIZE, best_candidate
from sonocut.methods.regions import areas, totals
from sonocut.methods.xu.graph import build_graph
from sonocut.result import Task
from sonocut.settings import XuGraph, resolve
from Testing.benchmarks.common import KINDS, Case, iou, table, val_cases, with_interval

_NONE = np.zeros((0, 2))


def _stage_scores(case, kind):
    box = case.boxes[kind]
    levels = to_levels(Window.around(box, 1).sample(case.image, SIZE))
    task = Task(case.organ, "ncut", case.image, box, (1, 1), _NONE, _NONE, (), resolve(case.organ, "ncut", {}))
    candidate, stages = best_candidate(levels, task, None)
    neutral = np.full(levels.shape, 0.5)
    pairs = ((levels * 0, neutral), (levels, neutral), (stages["filtered"], neutral), (stages["filtered"], candidate))
    for field in (
        candidate - 0.5,
        *(to_field(boundary(to_polar(grey), to_polar(prior), (_NONE, _NONE), None, 1), SIZE) for grey, prior in pairs),
    ):
        mask = np.zeros_like(case.mask)
        mask[slices(box)] = resize(field, mask[slices(box)].shape) > 0
        yield iou(mask, case.mask)


def stages(options):
    names = [
        "Best Ncut candidate alone",
        "Shape prior alone",
        "Boundary on the unfiltered image",
        "Boundary on the filtered image",
        "The same with the candidate (`ncut`)",
    ]
    scores = [np.mean([list(_stage_scores(case, kind)) for case in val_cases(options)], 0) for kind in KINDS]
    table("Stages of ncut (IoU)", ["Stage", *KINDS], zip(names, *scores, strict=True))


def _best_f(case):
    """The best single region over every F that the adaptive search may try, chosen with the truth."""
    where = slices(case.boxes["loose"])
    graph, best = build_graph(to_levels(to_grey(case.image[where])), XuGraph()), 0.0
    area, shared = areas(graph.labels), totals(graph.labels, case.mask[where])
    for regions in graph.cuts(range(2, min(len(area), 61))) if len(area) > 2 else ():
        inside = np.bincount(regions, shared)
        best = max(best, (inside / (np.bincount(regions, area) + case.mask.sum() - inside)).max())
    return best


def _xu_rows(name, cases):
    trials = {
        "As published, loose": lambda case: iou(case.outline("loose", method="paper"), case.mask),
        "χ² in place of Quadratic-Chi": lambda case: iou(
            case.outline("loose", method="paper", distance="chi-squared"), case.mask
        ),
        "Best F and region, chosen with the truth": _best_f,
        "As published, wide": lambda case: iou(case.outline("wide", method="paper"), case.mask),
    }
    for trial, score in trials.items():
        scores = np.array([score(case) for case in cases])
        yield name, trial, with_interval(scores, cases), f"{np.mean(scores > 0):.0%}", scores[scores > 0].mean()


def xu(options):
    real = [case for case in val_cases(options) if case.organ == "fibroid"]
    scans = [[phantoms.hifu_frame(seed, kind) for kind in KINDS] for seed in range(42)]
    simulated = [
        Case(
            "hifu",
            str(seed),
            s[0].image,
            s[0].mask,
            {kind: scan.box for kind, scan in zip(KINDS, s, strict=True)},
            _NONE,
        )
        for seed, s in enumerate(scans)
    ]
    rows = (
        row
        for name, cases in ((f"{len(real)} mmotu and busi", real), ("42 simulated HIFU", simulated))
        for row in _xu_rows(name, cases)
    )
    table("Xu's experiments", ["Cases", "Trial", "IoU", "Found", "IoU where found"], rows)
