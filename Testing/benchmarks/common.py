"""The val cases, timing, and tables."""

import functools
import time
import zlib
from dataclasses import dataclass

import numpy as np

from sonocut import NoOutlineError, phantoms, read_scan
from sonocut.crop.grey import to_grey
from sonocut.read.cases import read_cases
from sonocut.read.masks import read_mask
from sonocut.segment import SEGMENTERS

KINDS = ("snug", "loose", "wide")


@dataclass
class Case:
    set: str
    group: str
    image: np.ndarray
    mask: np.ndarray
    boxes: dict
    others: np.ndarray
    """The snug boxes of all lesions on this frame."""

    @property
    def organ(self):
        return "nodule" if self.set == "ddti" else "fibroid"

    @property
    def grey(self):
        return to_grey(self.image).round().astype(np.uint8)

    def segment(self, box, **options):
        return SEGMENTERS[self.organ](self.image, self.boxes.get(box, box), **options)

    def outline(self, box, **options):
        """Xu's method is told the true area. No result is an empty mask."""
        if (self.organ, options.get("method")) == ("fibroid", "paper"):
            options.setdefault("expected_area", self.mask.sum())
        try:
            return self.segment(box, **options).mask
        except NoOutlineError:
            return np.zeros_like(self.mask)


@functools.cache
def _load(table, every):
    rows, cases = list(read_cases(table)), []
    for row in [row for row in rows if row.cells["split"] == "val"][::every]:
        image = read_scan(row.path("image")).frame()
        mask = read_mask(row.path("mask"), image.shape[:2])
        uneven = phantoms.box_round(mask, "uneven", np.random.default_rng(zlib.crc32(row.name.encode())))
        others = np.array([other.box("snug") for other in rows if other.cells["image"] == row.cells["image"]])
        cases.append(
            Case(
                row.cells["set"],
                row.cells["group"],
                image,
                mask,
                {kind: row.box(kind) for kind in KINDS} | {"uneven": uneven},
                others,
            )
        )
    return cases


def val_cases(options):
    return _load(options.cases, options.every)


def iou(mask, truth):
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)


def with_interval(values, cases, digits=3):
    """The mean of the known values, and half its 95% interval from resampling patients."""
    values, patient = (
        np.array(values, float),
        np.unique([f"{case.set} {case.group}" for case in cases], return_inverse=True)[1],
    )
    sums, counts = np.bincount(patient, np.nan_to_num(values)), np.bincount(patient, ~np.isnan(values))
    drawn = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = np.percentile(sums[drawn].sum(1) / counts[drawn].sum(1).clip(1), (2.5, 97.5))
    return f"{sums.sum() / max(counts.sum(), 1):.{digits}f} ± {(high - low) / 2:.{digits}f}"


def milliseconds(work, repeats=15):
    """The median time, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times[1:]))


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
