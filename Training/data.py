"""A table of cases as a pool of training lesions."""

import argparse
import functools
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from sonocut import SonoCutError, phantoms, read_scan
from sonocut.crop.grey import to_grey, to_levels
from sonocut.read.cases import read_cases
from sonocut.read.masks import read_mask
from Training.fit import Pool
from Training.marks import erase_marks
from Training.samples import Lesion

_PHANTOM_SHARE = 0.08
_FIRST_SEED = 1000
"""Tests and benchmarks use lower seeds."""


@functools.lru_cache(maxsize=4)
def _frames(path: Path, frame: int | None) -> list[np.ndarray]:
    pixels = read_scan(path).frame(frame)
    grey = to_grey(pixels)
    levels = (grey.round() if pixels.dtype == np.uint8 else to_levels(grey)).astype(np.uint8)
    return [levels, erase_marks(levels)]


def _phantom(seed: int) -> Lesion:
    scan = phantoms.hifu_frame(seed) if seed % 3 == 0 else phantoms.varied_lesion(seed, (64 + seed * 37 % 256,) * 2)
    return Lesion.of([scan.image], scan.mask)


def load_pool(options: argparse.Namespace) -> Pool:
    """The table's `train` rows (all rows, if it has no split column) and some phantoms.

    Small sets are drawn more often.
    """
    lesions, sets, by_frame = [], [], defaultdict(list)
    for case in read_cases(options.cases, options.encoding):
        if case.cells.get("split", "train").lower() == "train" and case.cells.get("set") not in options.without:
            frame = None if (number := case.number("frame")) is None else int(number)
            frames = _frames(case.path("image"), frame)
            if not (mask := read_mask(case.path("mask"), frames[0].shape, frame)).any():
                raise SonoCutError(f"Line {case.line}: the mask is empty.")
            lesions.append(Lesion.of(frames, mask))
            sets.append(case.cells.get("set", ""))
            by_frame[case.path("image"), frame].append(lesions[-1])
    if not lesions:
        raise SonoCutError(f"The table {options.cases} has no rows to train on.")
    for together in by_frame.values():
        boxes = np.concatenate([lesion.others for lesion in together])
        for lesion in together:
            lesion.others = boxes
    sizes = Counter(sets)
    shares = np.array([sizes[name] ** -0.5 for name in sets])
    simulated = [_phantom(_FIRST_SEED + index) for index in range(options.phantoms)]
    phantom_shares = [_PHANTOM_SHARE / options.phantoms for _ in simulated]
    return Pool(lesions + simulated, np.r_[shares * (1 - _PHANTOM_SHARE) / shares.sum(), phantom_shares])
