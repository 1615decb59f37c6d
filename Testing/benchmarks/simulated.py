"""Accuracy where the truth is made: phantoms, and real frames moved by a known motion."""

import time

import numpy as np

from sonocut import NoOutlineError, phantoms, segment_fibroid, segment_nodule, track
from sonocut.abilities import abilities
from sonocut.crop.box import Box
from sonocut.kinds import Method, Organ
from sonocut.segment import SEGMENTERS
from Testing.benchmarks.common import KINDS, iou, table, val_cases
from Testing.samples import moved

_SEEDS = range(10)
_HIFU_SEEDS = range(60)
_IN_TRACHEA = (200, 270)
_VOLUME_SEEDS = range(24)
_SOLID_SEEDS = range(200, 216)
"""The volume method was tuned on seeds 100 to 185, and on solids below 36."""
_ROUND_GRIDS = (
    ((128, 128, 128), (0.5, 0.5, 0.5)),
    ((64, 160, 160), (1.0, 0.4, 0.4)),
    ((192, 192, 192), (0.4, 0.4, 0.4)),
)
_SOLID_GRIDS = (((160, 160, 160), (0.5, 0.5, 0.5)), ((80, 176, 176), (1.0, 0.45, 0.45)))
_CINE_FRAMES = 40
_CINE_EVERY = 8
_MOST_DRIFT_PX = 30
_MOST_ZOOM = 0.15
_WOBBLE_PX = 4
_SMALL_LOSS = 0.02


def _score(scan, organ, method, **settings):
    """No result counts as 0. A method that needs the area is told the true one."""
    if abilities(organ, method).needs_area and not settings:
        settings = {"expected_area": scan.mask.sum()}
    try:
        return iou(SEGMENTERS[organ](scan.image, scan.box, method=method, **settings).mask, scan.mask)
    except NoOutlineError:
        return 0.0


def _methods_row(name, organ, scans):
    return name, *(np.mean([_score(scan, organ, method) for scan in scans]) for method in Method)


def _three_tumours_row(kind):
    scans = [phantoms.three_tumours(seed, kind) for seed in _SEEDS]
    scores = [_score(scan, Organ.FIBROID, Method.PAPER, regions=4, tumours=3) for scan in scans]
    return f"Three tumours at F = 4: {kind}", "", "", np.mean(scores)


def _trachea(neck):
    labels = segment_nodule(neck.image, Box.around(neck.parts["view"]), method=Method.PAPER).stage("partition")
    return iou(labels == labels[_IN_TRACHEA], neck.parts["trachea"] & neck.parts["view"])


def _frame_rows():
    necks = [phantoms.neck(seed) for seed in _SEEDS]
    yield _methods_row("Fibroid, -10 dB", Organ.FIBROID, [phantoms.fibroid(seed) for seed in _SEEDS])
    yield _methods_row("Nodule, -10 dB", Organ.NODULE, [phantoms.nodule(seed) for seed in _SEEDS])
    yield _methods_row("Nodule in the neck", Organ.NODULE, necks)
    for kind in KINDS:
        scans = [phantoms.hifu_frame(seed, kind) for seed in _HIFU_SEEDS]
        yield _methods_row(f"HIFU guidance, {kind} ({len(scans)} seeds)", Organ.FIBROID, scans)
    yield from map(_three_tumours_row, phantoms.THREE_TUMOUR_KINDS)
    yield "The trachea's region", "", "", np.mean([_trachea(neck) for neck in necks])


def frames(_options):
    table("Phantoms (IoU, ten seeds)", ["Phantom", *Method], _frame_rows())


def _round(kind):
    for seed in _VOLUME_SEEDS:
        scan = phantoms.varied_lesion(seed, *_ROUND_GRIDS[seed % len(_ROUND_GRIDS)])
        yield scan, phantoms.box_round(scan.mask, kind, np.random.default_rng(seed))


def _snug_or_loose(seed):
    return ("snug", "loose")[seed // 2 % 2]


def _solids(shape):
    for seed in _SOLID_SEEDS:
        # A loose box would hold most of a neighbour too, and so mean both masses.
        kind = "snug" if shape is phantoms.Solid.NEIGHBOUR else _snug_or_loose(seed)
        scan = phantoms.solid(seed, shape, *_SOLID_GRIDS[seed % len(_SOLID_GRIDS)], box=kind)
        yield scan, scan.box


def _stacks():
    for seed in _VOLUME_SEEDS:
        scan = phantoms.stack(seed, box=_snug_or_loose(seed))
        yield scan, scan.box


def volume_cases():
    """For each kind of phantom, its scans, each with a box."""
    solids = {shape.capitalize(): _solids(shape) for shape in phantoms.Solid}
    return {"Round, snug": _round("snug"), "Round, loose": _round("loose"), **solids, "Frames 5 mm apart": _stacks()}


def _volume_row(name, cases, weights):
    scores, volume_errors, is_flagged = [], [], []
    for scan, box in cases:
        result = segment_fibroid(scan.image, box, spacing=scan.spacing, weights=weights)
        scores.append(iou(result.mask, scan.mask))
        volume_errors.append(abs(np.count_nonzero(result.mask) / np.count_nonzero(scan.mask) - 1))
        is_flagged.append(result.needs_review)
    return name, len(scores), np.mean(scores), min(scores), f"{np.mean(volume_errors):.1%}", sum(is_flagged)


def volumes(options):
    rows = (_volume_row(name, cases, options.weights) for name, cases in volume_cases().items())
    header = ["Phantom", "Seeds", "IoU", "Worst", "Mean volume error", "Flagged"]
    table("3D phantoms", header, rows)


def _motion(case, rng):
    """For each frame: the centre to zoom about, the shift and the zoom."""
    centre = np.argwhere(case.mask).mean(0)
    drift = rng.uniform(-_MOST_DRIFT_PX, _MOST_DRIFT_PX, 2)
    zoom = rng.uniform(-_MOST_ZOOM, _MOST_ZOOM)
    motion = []
    for frame in range(_CINE_FRAMES + 1):
        done = frame / _CINE_FRAMES
        wobble = _WOBBLE_PX * np.sin(frame / 3)
        motion.append((centre, drift * done + wobble, 1 + zoom * done))
    return motion


def _followed(case, rng, weights):
    """The IoU on the first frame and on the last, and the frames a second."""
    motion = _motion(case, rng)
    grey = case.grey
    pictures = [moved(grey, *how) for how in motion]
    start = time.perf_counter()
    results = list(track(pictures, case.boxes["loose"], segment_fibroid, weights=weights))
    rate = len(results) / (time.perf_counter() - start)
    is_lost = len(results) < len(pictures)
    last = 0.0 if is_lost else iou(results[-1].mask, moved(case.mask, *motion[-1], order=0))
    return iou(results[0].mask, case.mask), last, rate


def cine(options):
    rng = np.random.default_rng(0)
    cases = val_cases(options)[::_CINE_EVERY]
    first, last, rates = np.transpose([_followed(case, rng, options.weights) for case in cases])
    row = {
        "Cases": len(cases),
        "First IoU": first.mean(),
        f"After {_CINE_FRAMES} frames": last.mean(),
        f"Lose at most {_SMALL_LOSS}": f"{np.mean(first - last <= _SMALL_LOSS):.0%}",
        "Lost": np.count_nonzero(last == 0),
        "Frames a second": f"{np.median(rates):.0f}",
    }
    table("Real frames in known motion", list(row), [row.values()])
