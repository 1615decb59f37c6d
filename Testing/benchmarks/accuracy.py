"""Accuracy on the val split."""

import dataclasses
import functools

import numpy as np
from scipy import ndimage

from sonocut import compare, measure
from sonocut.crop.box import Box
from sonocut.kinds import Method
from Testing.benchmarks import peers
from Testing.benchmarks.common import KINDS, THYROID_SETS, iou, table, val_cases, with_interval
from Training.marks import draw_calipers, erase_marks
from Training.samples import plain_box

PROMPTS = ("calipers", "calipers, twice the noise", "tight, exact", "tight, snug", *KINDS, "uneven")
_SAM = "SAM 2.1 tiny"
_POOR_IOU = 0.6
_CLICKS = 3


def _method_rows(name, outline, cases):
    """`outline` gives the mask for a case and a kind of box."""
    scores = [[compare(outline(case, kind), case.mask) for kind in KINDS] for case in cases]
    is_thyroid = [case.set in THYROID_SETS for case in cases]
    for kind, of_kind in zip(KINDS, zip(*scores, strict=True), strict=True):
        ious, dices, distances, relative_distances = np.array([dataclasses.astuple(each) for each in of_kind]).T
        yield (
            name,
            kind,
            with_interval(ious, cases),
            with_interval(dices, cases),
            with_interval(distances, cases, digits=1),
            with_interval(relative_distances, cases),
            ious[is_thyroid].mean(),
            int(np.isnan(distances).sum()),
        )


def _by_method(method, case, kind):
    return case.outline(kind, method=method)


def _by_sam(case, kind):
    return peers.sam()(case.image, case.boxes[kind])


def compare_methods(options):
    cases = val_cases(options)
    methods = {method.value: functools.partial(_by_method, method) for method in Method}
    methods |= {_SAM: _by_sam} | peers.CLASSICAL
    wanted = [name for name in methods if name.startswith(tuple(options.methods or [""]))]
    if _SAM in wanted and peers.sam() is None:
        wanted.remove(_SAM)
    rows = (row for name in wanted for row in _method_rows(name, methods[name], cases))
    header = ["Method", "Box", "IoU", "Dice", "HD (px)", "NormHD", "Thyroid IoU", "No result"]
    table(f"Methods on {len(cases)} val cases", header, rows)


def _centre_of_largest_error(mask, truth):
    box = Box.around(mask | truth)
    missed, missed_count = ndimage.label((truth & ~mask)[box.slices])
    extra, _count = ndimage.label((mask & ~truth)[box.slices])
    errors = np.where(extra, extra + missed_count, missed)
    largest = errors == np.bincount(errors.ravel())[1:].argmax() + 1
    depth = ndimage.distance_transform_edt(np.pad(largest, 1))[1:-1, 1:-1]
    return tuple(box.low + np.unravel_index(depth.argmax(), depth.shape))


def clicked(case, prompt, **options):
    """IoU before and after each click at the centre of the largest error."""
    points = {"inside": [], "outside": []}
    scores = []
    for _ in range(_CLICKS + 1):
        mask = case.outline(prompt, **points, **options)
        scores.append(iou(mask, case.mask))
        point = _centre_of_largest_error(mask, case.mask)
        points["inside" if case.mask[point] else "outside"].append(point)
    return scores


def _diameter_error(mask, truth):
    return abs(measure(mask, None).max_diameter_px / measure(truth, None).max_diameter_px - 1)


def _set_names(cases):
    return sorted({case.set for case in cases})


def _means_by_set(scores, cases):
    sets = np.array([case.set for case in cases])
    return [np.mean(np.array(scores)[sets == name]) for name in _set_names(cases)]


def _prompt_row(prompt, cases, weights):
    scores, is_flagged, diameter_errors = [], [], []
    for case in cases:
        result = case.segment(prompt, weights=weights)
        scores.append(iou(result.mask, case.mask))
        is_flagged.append(result.needs_review)
        diameter_errors.append(_diameter_error(result.mask, case.mask))
    poor_flags = np.array(is_flagged)[np.array(scores) < _POOR_IOU]
    return (
        prompt,
        with_interval(scores, cases),
        *_means_by_set(scores, cases),
        f"{np.median(diameter_errors):.1%}",
        f"{np.mean(is_flagged):.0%}",
        f"{poor_flags.sum()} of {len(poor_flags)}",
    )


def _shape_row(prompt, cases):
    scores = [iou(peers.shape_of(case.prompts[prompt], case.mask.shape), case.mask) for case in cases]
    return f"no image: {prompt}", with_interval(scores, cases), *_means_by_set(scores, cases), "", "", ""


def learned(options):
    cases = val_cases(options)
    header = ["Prompt", "IoU", *_set_names(cases), "Diameter error", "Flagged", f"Flagged below {_POOR_IOU}"]
    rows = [_prompt_row(prompt, cases, options.weights) for prompt in PROMPTS]
    rows += [_shape_row(prompt, cases) for prompt in ("calipers", "tight, exact")]
    table("The learned method", header, rows)


def conditions(options):
    rng = np.random.default_rng(0)

    def with_area(case, kind, errors=(1.0,)):
        as_fibroid = dataclasses.replace(case, set="")
        return as_fibroid.outline(kind, expected_area=case.mask.sum() * rng.choice(errors), weights=options.weights)

    def with_marks_erased(case, kind):
        return dataclasses.replace(case, image=erase_marks(case.grey)).outline(kind, weights=options.weights)

    def with_false_marks(case, kind):
        marked = draw_calipers(case.grey, np.array(case.boxes[kind]), rng)
        return dataclasses.replace(case, image=marked).outline(kind, weights=options.weights)

    trials = {
        "true area given": with_area,
        "area given 20% off": functools.partial(with_area, errors=(0.8, 1.2)),
        "burned-in calipers erased": with_marks_erased,
        "misleading calipers burned in": with_false_marks,
    }
    kinds = ("snug", "loose")
    rows = (
        (name, *(np.mean([iou(outline(case, kind), case.mask) for case in val_cases(options)]) for kind in kinds))
        for name, outline in trials.items()
    )
    table("Known areas and burned-in calipers", ["Condition", *kinds], rows)


def _with_outline_to_correct(case):
    """The outline is that of another method, so it has errors that the network did not make."""
    existing = case.outline("loose", method=Method.NCUT)
    return dataclasses.replace(case, prompts={"existing": {"mask": existing}})


def corrections(options):
    cases = val_cases(options)
    learned_options = {"weights": options.weights}
    existing = [_with_outline_to_correct(case) for case in cases]
    trials = {
        "learned, loose box": (cases, "loose", learned_options),
        "learned, calipers": (cases, "calipers", learned_options),
        "ncut, loose box": (cases, "loose", {"method": Method.NCUT}),
        "learned, existing outline": (existing, "existing", learned_options),
        "other methods, existing outline": (existing, "existing", {"method": Method.NCUT}),
    }
    rows = (
        (name, *np.mean([clicked(case, prompt, **more) for case in some], axis=0))
        for name, (some, prompt, more) in trials.items()
    )
    table("Corrections", ["Start", "0 clicks", *map(str, range(1, _CLICKS + 1))], rows)

    rng = np.random.default_rng(0)
    plain = [(case, box) for case in cases if (box := plain_box(case.grey, case.others, rng)) is not None]
    rows = (
        (method, f"{np.mean([case.segment(Box(box), method=method).needs_review for case, box in plain]):.0%}")
        for method in (Method.LEARNED, Method.NCUT)
    )
    table(f"{len(plain)} boxes on plain tissue", ["Method", "Flagged"], rows)
