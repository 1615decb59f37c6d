"""The val cases, timing, and tables."""

import functools
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from sonocut import NoOutlineError, phantoms, read_scan
from sonocut.abilities import abilities
from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.kinds import Organ
from sonocut.read.cases import read_cases
from sonocut.read.masks import read_mask
from sonocut.segment import SEGMENTERS
from sonocut.settings import DEFAULT_METHOD
from Training.prompts import CALIPER_NOISE, border_of, placed_calipers

KINDS = ("snug", "loose", "wide")
"""The boxes that the table of cases holds."""
THYROID_SETS = ("ddti", "tn3k")
_RESAMPLINGS = 2000


@dataclass
class Case:
    """One lesion with its expert's outline."""

    set: str
    group: str
    image: np.ndarray
    mask: np.ndarray
    boxes: dict
    others: np.ndarray
    """The snug boxes of all lesions on this frame."""
    prompts: dict = field(default_factory=dict)
    """The keywords of each prompt that is not a plain box, by name."""

    @property
    def organ(self):
        return Organ.NODULE if self.set in THYROID_SETS else Organ.FIBROID

    @property
    def grey(self):
        return to_grey(self.image).round().astype(np.uint8)

    def segment(self, prompt, **options):
        """`prompt` is a box, or the name of one of `boxes` or `prompts`."""
        keywords = self.prompts.get(prompt) or {"box": self.boxes.get(prompt, prompt)}
        return SEGMENTERS[self.organ](self.image, **keywords, **options)

    def outline(self, prompt, **options):
        """The mask, which is empty if there is no result. A method that needs the area is told the true one."""
        if abilities(self.organ, options.get("method", DEFAULT_METHOD)).needs_area:
            options.setdefault("expected_area", self.mask.sum())
        try:
            return self.segment(prompt, **options).mask
        except NoOutlineError:
            return np.zeros_like(self.mask)


def _case_of(row, others):
    scan = read_scan(row.path("image"))
    mask = read_mask(row.path("mask"), scan)
    rng = np.random.default_rng(zlib.crc32(row.name.encode()))
    boxes = {kind: row.box(kind) for kind in KINDS} | {"uneven": phantoms.box_round(mask, "uneven", rng)}
    border = border_of(mask)
    prompts = {
        "calipers": {"calipers": placed_calipers(border, rng) - 0.5},
        "calipers, twice the noise": {"calipers": placed_calipers(border, rng, 2 * CALIPER_NOISE) - 0.5},
        "tight, exact": {"box": Box.around(mask), "tight": True},
        "tight, snug": {"box": boxes["snug"], "tight": True},
    }
    return Case(row.text("set"), row.text("group"), scan.frame(), mask, boxes, np.array(others), prompts)


@functools.cache
def load_cases(path, every=1):
    """Every n-th lesion of a table's val split."""
    rows = list(read_cases(path))
    snug_boxes = defaultdict(list)
    for row in rows:
        snug_boxes[row.text("image")].append(row.box("snug"))
    val_rows = [row for row in rows if row.text("split") == "val"]
    return [_case_of(row, snug_boxes[row.text("image")]) for row in val_rows[::every]]


def val_cases(options):
    return load_cases(options.cases, options.every)


def iou(mask, truth):
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)


def with_interval(values, cases, digits=3):
    """The mean of the known values, and half its 95% interval from resampling patients."""
    values = np.array(values, float)
    _names, patients = np.unique([f"{case.set} {case.group}" for case in cases], return_inverse=True)
    sums = np.bincount(patients, np.nan_to_num(values))
    counts = np.bincount(patients, ~np.isnan(values))
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLINGS, len(sums)))
    means = sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1).clip(1)
    low, high = np.percentile(means, (2.5, 97.5))
    return f"{sums.sum() / max(counts.sum(), 1):.{digits}f} ± {(high - low) / 2:.{digits}f}"


def milliseconds(work, repeats=15):
    """The median time, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times))


def _print_row(cells):
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def table(title, header, rows):
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n")
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)
