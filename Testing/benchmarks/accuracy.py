"""Accuracy on the val split."""

import dataclasses
import functools
import time

import numpy as np
from scipy import ndimage

from sonocut import compare, measure
from sonocut.crop.box import bounds, slices
from sonocut.settings import METHODS
from Testing.benchmarks import peers
from Testing.benchmarks.common import KINDS, iou, table, val_cases, with_interval
from Training.marks import draw_calipers, erase_marks
from Training.samples import plain_box


def _method_rows(name, run, cases):
    scores, seconds = [], []
    for case in cases:
        start = time.perf_counter()
        masks = [run(case, KINDS[0])]
        seconds.append(time.perf_counter() - start)
        masks += [run(case, kind) for kind in KINDS[1:]]
        scores.append([dataclasses.astuple(compare(mask, case.mask)) for mask in masks])
    scores, thyroid = np.array(scores), [case.set == "ddti" for case in cases]
    for index, kind in enumerate(KINDS):
        values = scores[:, index].T
        intervals = [with_interval(column, cases, digits) for column, digits in zip(values, (3, 3, 1, 3), strict=True)]
        yield (
            name,
            kind,
            *intervals,
            values[0, thyroid].mean(),
            int(np.isnan(values[2]).sum()),
            "" if index else f"{1000 * np.median(seconds):.0f}",
        )


def compare_methods(options):
    cases = val_cases(options)
    methods = {
        name: lambda case, kind, name=name: case.outline(kind, method=name) for name in METHODS
    } | peers.CLASSICAL
    methods["SAM 2.1 tiny"] = lambda case, kind: peers.sam()(case.image, case.boxes[kind])
    wanted = [
        name
        for name in methods
        if name.startswith(tuple(options.methods or [""])) and ("SAM" not in name or peers.sam())
    ]
    rows = (row for name in wanted for row in _method_rows(name, methods[name], cases))
    table(
        f"Methods on {len(cases)} val cases",
        ["Method", "Box", "IoU", "Dice", "HD (px)", "NormHD", "ddti IoU", "No result", "ms"],
        rows,
    )


def clicked(case, count=3, **options):
    """IoU before and after each click at the centre of the largest error."""
    points, scores = {"inside": [], "outside": []}, []
    for _ in range(count + 1):
        mask = case.outline("loose", **points, **options)
        scores.append(iou(mask, case.mask))
        box = bounds(mask | case.mask, 1)
        missed, extra = (ndimage.label(error[slices(box)])[0] for error in (case.mask & ~mask, mask & ~case.mask))
        errors = np.where(extra, extra + missed.max(), missed)
        depth = ndimage.distance_transform_edt(np.pad(errors == np.bincount(errors.ravel())[1:].argmax() + 1, 1))
        point = tuple(np.add(np.unravel_index(depth.argmax(), depth.shape), box[:2]) - 1)
        points["inside" if case.mask[point] else "outside"].append(point)
    return scores


def _by_set(options, cases):
    sets, reviews = np.array([case.set for case in cases]), []
    for kind in (*KINDS, "uneven"):
        results = [case.segment(kind, weights=options.weights) for case in cases]
        scores = np.array([iou(result.mask, case.mask) for result, case in zip(results, cases, strict=True)])
        reviews.append((scores, np.array([result.needs_review for result in results])))
        sizes = [
            measure(r.mask, None).max_diameter_px / measure(c.mask, None).max_diameter_px
            for r, c in zip(results, cases, strict=True)
        ]
        poor = reviews[-1][1][scores < 0.6]
        yield (
            kind,
            scores.mean(),
            *(scores[sets == name].mean() for name in ("ddti", "mmotu", "busi")),
            f"{np.mean(scores < 0.5):.1%}",
            f"{np.median(np.abs(np.subtract(sizes, 1))):.1%}",
            f"{reviews[-1][1].mean():.0%}",
            f"{poor.sum()} of {len(poor)}",
        )


def _conditions(options, cases):
    rng = np.random.default_rng(0)
    changes = {
        "true area given": lambda case, _kind: (case, {"expected_area": case.mask.sum()}),
        "area given 20% off": lambda case, _kind: (case, {"expected_area": case.mask.sum() * rng.choice([0.8, 1.2])}),
        "calipers erased": lambda case, _kind: (dataclasses.replace(case, image=erase_marks(case.grey)), {}),
        "misleading calipers drawn": lambda case, kind: (
            dataclasses.replace(case, image=draw_calipers(case.grey, np.array(case.boxes[kind]), rng)),
            {},
        ),
    }

    def score(change, case, kind):
        changed, more = change(dataclasses.replace(case, set="any"), kind)
        return iou(changed.outline(kind, weights=options.weights, **more), case.mask)

    for name, change in changes.items():
        yield name, *(np.mean([score(change, case, kind) for case in cases]) for kind in KINDS[:2])


def learned(options):
    cases = val_cases(options)
    header = ["Box", "IoU", "ddti", "mmotu", "busi", "Below 0.5", "Diameter error", "Flagged", "Flagged below 0.6"]
    table("The learned method", header, _by_set(options, cases))
    if options.weights:
        return
    table("Known areas and calipers", ["Condition", "snug", "loose"], _conditions(options, cases))
    rng = np.random.default_rng(0)
    plain = [(case, box) for case in cases if (box := plain_box(case.grey, case.others, rng)) is not None]

    def corrections(method):
        flagged = np.mean([case.segment(tuple(box), method=method).needs_review for case, box in plain])
        return method, *np.mean(list(map(functools.partial(clicked, method=method), cases)), 0), f"{flagged:.0%}"

    table(
        "Corrections on loose boxes, and doubt",
        ["Method", "0 clicks", "1", "2", "3", f"Of {len(plain)} plain boxes, flagged"],
        map(corrections, METHODS[:2]),
    )
