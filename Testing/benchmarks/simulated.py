"""Accuracy where the truth is made: phantoms, and real frames moved by a known motion."""

import time

import numpy as np

from sonocut import phantoms, segment_fibroid, segment_nodule, track
from sonocut.crop.box import bounds
from sonocut.settings import METHODS
from Testing.benchmarks.common import Case, iou, table, val_cases
from Testing.samples import moved


def _mean(scans, organ, **options):
    cases = [Case("ddti" if organ == "nodule" else "", "", scan.image, scan.mask, {}, None) for scan in scans]
    return np.mean([iou(case.outline(scan.box, **options), scan.mask) for case, scan in zip(cases, scans, strict=True)])


def _trachea(neck):
    labels = segment_nodule(neck.image, bounds(neck.parts["view"]), method="paper").stage("partition")
    return iou(labels == labels[200, 270], neck.parts["trachea"] & neck.parts["view"])


def frames(_options):
    seeds = range(10)
    sets = [
        ("Fibroid, -10 dB", "fibroid", list(map(phantoms.fibroid, seeds))),
        ("Nodule, -10 dB", "nodule", list(map(phantoms.nodule, seeds))),
    ]
    sets += [("Nodule in the neck", "nodule", list(map(phantoms.neck, seeds)))]
    sets += [
        (f"HIFU guidance, {kind} (60 seeds)", "fibroid", [phantoms.hifu_frame(seed, kind) for seed in range(60)])
        for kind in ("snug", "loose", "wide")
    ]
    rows = [(name, *(_mean(scans, organ, method=method) for method in METHODS)) for name, organ, scans in sets]
    for kind in phantoms.THREE_TUMOUR_KINDS:
        scans = [phantoms.three_tumours(seed, kind) for seed in seeds]
        rows.append(
            (
                f"Three tumours at F = 4: {kind}",
                "",
                "",
                _mean(scans, "fibroid", method="paper", regions=4, tumours=3, expected_area=None),
            )
        )
    rows.append(("The trachea's region", "", "", np.mean([_trachea(phantoms.neck(seed)) for seed in seeds])))
    table("Phantoms (IoU, ten seeds)", ["Phantom", *METHODS], rows)


def volumes(_options):
    grids = [((128, 128, 128), (0.5, 0.5, 0.5)), ((64, 160, 160), (1.0, 0.4, 0.4)), ((192, 192, 192), (0.4, 0.4, 0.4))]
    scores = {"snug": [], "loose": []}
    for seed in range(24):
        scan = phantoms.varied_lesion(seed, *grids[seed % 3])
        for kind, found in scores.items():
            mask = segment_fibroid(
                scan.image, phantoms.box_round(scan.mask, kind, np.random.default_rng(seed)), spacing=scan.spacing
            ).mask
            found.append((iou(mask, scan.mask), abs(mask.sum() / scan.mask.sum() - 1)))
    rows = [
        (kind, np.mean(found, 0)[0], np.min(found, 0)[0], f"{np.mean(found, 0)[1]:.1%}", f"{np.max(found, 0)[1]:.0%}")
        for kind, found in scores.items()
    ]
    table("24 varied 3D phantoms", ["Box", "IoU", "Worst", "Mean volume error", "Worst"], rows)


def cine(options):
    scores, rates, rng = [], [], np.random.default_rng(0)
    for case in val_cases(options)[::8]:
        centre, drift, zoom = np.argwhere(case.mask).mean(0), rng.uniform(-30, 30, 2), rng.uniform(-0.15, 0.15)
        motion = [(centre, drift * step / 40 + 4 * np.sin(step / 3), 1 + zoom * step / 40) for step in range(41)]
        grey = case.grey
        pictures = [moved(grey, *how) for how in motion]
        start = time.perf_counter()
        results = list(track(pictures, case.boxes["loose"], segment_fibroid))
        rates.append(len(results) / (time.perf_counter() - start))
        last = iou(results[40].mask, moved(case.mask, *motion[40], order=0)) if len(results) == 41 else 0.0
        scores.append((iou(results[0].mask, case.mask), last))
    first, last = np.transpose(scores)
    row = (
        len(scores),
        first.mean(),
        last.mean(),
        f"{np.mean(first - last <= 0.02):.0%}",
        int((last == 0).sum()),
        f"{np.median(rates):.0f}",
    )
    table(
        "Real frames in known motion",
        ["Cases", "First IoU", "After 40 frames", "Lose at most 0.02", "Lost", "Frames a second"],
        [row],
    )
