"""What each stage of `ncut` adds, and Xu's own experiments."""

import dataclasses

import numpy as np

from sonocut import NoOutlineError, phantoms
from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey, to_levels
from sonocut.kinds import Method, Organ
from sonocut.methods.finish import to_mask
from sonocut.methods.ncut import fitted
from sonocut.methods.ncut.cut import corrected
from sonocut.methods.ncut.pipeline import Seen
from sonocut.methods.regions import areas, totals
from sonocut.methods.xu.graph import build_graph
from sonocut.methods.xu.pipeline import region_counts
from sonocut.prompt import Prompt
from sonocut.result import Finding
from sonocut.settings import XuChoice, XuGraph
from sonocut.task import checked_task
from Testing.benchmarks.common import KINDS, Case, iou, table, val_cases, with_interval
from Training.ncut.examples import middle_of_largest_error, section_of_solid

_STAGES = ("The cut alone", "The radial outline alone", "Both (`ncut`)")
_RADIAL = 1
_HOLLOW_SECTIONS = 60
_XUS_IMAGES = 42


def _stage_masks(case, prompt):
    """The outline of each of `_STAGES`."""
    task = checked_task(case.organ, Method.NCUT, case.image, prompt, spacing=None, expected_area=None, settings={})
    seen = Seen.of(task)
    weights = fitted.CUTS[case.organ]
    chance = seen.radial_chance(fitted.TIGHT_BOX if task.tight else fitted.ANY_BOX)
    cut = seen.cut(chance, weights.pull)
    chances = (cut.is_inside, chance, corrected(chance, cut, weights))
    return [to_mask(Finding(task.box.slices, seen.field(each)), task) for each in chances]


def _with_a_click(case, prompt):
    """The prompt with one point, in the middle of the radial outline's largest error."""
    point = middle_of_largest_error(_stage_masks(case, prompt)[_RADIAL], case.mask)
    return dataclasses.replace(prompt, **{"inside" if case.mask[point] else "outside": [point]})


def _curved_cases():
    """Sections through curved solids. The two papers' graphs take turns."""
    cases = []
    for seed in range(_HOLLOW_SECTIONS):
        image, mask = section_of_solid(seed, phantoms.Solid.CURVED)
        box = phantoms.box_round(mask, "loose", np.random.default_rng(seed))
        cases.append(Case("ddti" if seed % 2 else "", str(seed), image, mask, {"loose": box}, None))
    return cases


def _stage_row(name, cases, prompt_of):
    scores = np.array([[iou(mask, case.mask) for mask in _stage_masks(case, prompt_of(case))] for case in cases])
    return name, *scores.mean(0), with_interval(scores[:, -1] - scores[:, _RADIAL], cases)


def stages(options):
    real = val_cases(options)

    def in_box(kind):
        return lambda case: Prompt(case.boxes[kind])

    trials = [(kind, real, in_box(kind)) for kind in KINDS]
    trials += [
        ("tight, exact", real, lambda case: Prompt(Box.around(case.mask), tight=True)),
        ("calipers", real, lambda case: Prompt(**case.prompts["calipers"])),
        ("loose, and one click", real, lambda case: _with_a_click(case, Prompt(case.boxes["loose"]))),
        (f"loose, on {_HOLLOW_SECTIONS} curved phantoms", _curved_cases(), in_box("loose")),
    ]
    table("Stages of ncut (IoU)", ["Prompt", *_STAGES, "Gain from the cut"], (_stage_row(*trial) for trial in trials))


def _best_f(case):
    """The IoU of the best single region over every F that the adaptive search may try, chosen with the truth."""
    where = Box(case.boxes["loose"]).slices
    graph = build_graph(to_levels(to_grey(case.image[where])), XuGraph())
    try:
        counts = region_counts(graph, XuChoice())
    except NoOutlineError:
        return 0.0
    area = areas(graph.labels)
    area_in_lesion = totals(graph.labels, case.mask[where])
    best = 0.0
    for region_of in graph.cuts(counts):
        shared = np.bincount(region_of, area_in_lesion)
        union = np.bincount(region_of, area) + case.mask.sum() - shared
        best = max(best, (shared / union).max())
    return best


def _xu_rows(name, cases):
    def by_paper(kind, **settings):
        return lambda case: iou(case.outline(kind, method=Method.PAPER, **settings), case.mask)

    trials = {
        "As published, loose": by_paper("loose"),
        "χ² in place of Quadratic-Chi": by_paper("loose", distance="chi-squared"),
        "Best F and region, chosen with the truth": _best_f,
        "As published, wide": by_paper("wide"),
    }
    for trial, score in trials.items():
        scores = np.array([score(case) for case in cases])
        is_found = scores > 0
        yield name, trial, with_interval(scores, cases), f"{is_found.mean():.0%}", scores[is_found].mean()


def _hifu_case(seed):
    scans = {kind: phantoms.hifu_frame(seed, kind) for kind in ("loose", "wide")}
    boxes = {kind: scan.box for kind, scan in scans.items()}
    return Case("hifu", str(seed), scans["loose"].image, scans["loose"].mask, boxes, None)


def xu(options):
    real = [case for case in val_cases(options) if case.organ == Organ.FIBROID]
    simulated = [_hifu_case(seed) for seed in range(_XUS_IMAGES)]
    rows = [
        *_xu_rows(f"{len(real)} real, not thyroid", real),
        *_xu_rows(f"{len(simulated)} simulated HIFU", simulated),
    ]
    table("Xu's experiments", ["Cases", "Trial", "IoU", "Found", "IoU where found"], rows)
