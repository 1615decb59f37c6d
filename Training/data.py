"""A table of cases as a pool of training lesions."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np

from sonocut import SonoCutError, read_scan
from sonocut.crop.grey import to_grey, to_levels
from sonocut.read.cases import Case, read_cases
from sonocut.read.masks import read_outline, read_outlines
from Training.marks import erase_marks
from Training.pool import Pool
from Training.samples import Lesion, introduce
from Training.simulated import simulated_lesions

_PHANTOM_SHARE = 0.14
_LEAST_SLICE_SHARE = 0.25
"""Of a volume or a cine, the slices are used that hold at least this share of the lesion's largest section."""

_read_scan = functools.lru_cache(maxsize=4)(read_scan)


@functools.lru_cache(maxsize=4)
def _frames(path: Path, frame: int) -> list[np.ndarray]:
    """A frame in 8 bits, as it was saved and with its calipers erased."""
    pixels = _read_scan(path).frame(frame)
    grey = to_grey(pixels)
    levels = (grey.round() if pixels.dtype == np.uint8 else to_levels(grey)).astype(np.uint8)
    return [levels, erase_marks(levels)]


def _lesions_of(case: Case) -> list[Lesion]:
    """The lesion that a row names or boxes, or else each segment of its mask but for structures to avoid."""
    scan = _read_scan(case.path("image"))
    frame = case.whole_number("frame")
    if case.box() is not None or case.text("segment"):
        segments = [read_outline(case.path("mask"), scan, frame, case.box(), case.text("segment"))]
    else:
        segments = [segment for segment in read_outlines(case.path("mask"), scan, frame) if segment.role is None]
    if not segments:
        raise SonoCutError(f"Line {case.line}: the mask is empty.")
    lesions = []
    for segment in segments:
        masks = segment.by_slice(scan.shape)
        largest = max(np.count_nonzero(mask) for mask in masks.values())
        for index, mask in masks.items():
            if np.count_nonzero(mask) >= _LEAST_SLICE_SHARE * largest:
                lesions.append(Lesion.of(_frames(case.path("image"), index), mask))
    return lesions


def load_pool(table: Path, encoding: str, without: Collection[str], phantom_count: int) -> Pool:
    """The table's `train` rows (all rows, if it has no split column) and some phantoms.

    The sets named in `without` are left out. Of the rest, the lesions of a small set are drawn more often.
    """
    lesions: list[Lesion] = []
    sets: list[str] = []
    by_frame: dict[tuple[Path, int | None], list[Lesion]] = defaultdict(list)
    for case in read_cases(table, encoding):
        is_for_training = case.cells.get("split", "train").lower() == "train"
        if case.has_failed or not is_for_training or case.text("set") in without:
            continue
        found = _lesions_of(case)
        lesions += found
        sets += [case.text("set")] * len(found)
        by_frame[case.path("image"), case.whole_number("frame")] += found
    if not lesions:
        raise SonoCutError(f"The table {table} has no rows to train on.")
    for neighbours in by_frame.values():
        introduce(neighbours)

    sizes = Counter(sets)
    weights = np.array([sizes[name] ** -0.5 for name in sets])
    real_shares = (1 - _PHANTOM_SHARE) * weights / weights.sum()
    simulated = simulated_lesions(phantom_count)
    simulated_shares = np.full(phantom_count, _PHANTOM_SHARE) / phantom_count
    return Pool(lesions + simulated, np.concatenate([real_shares, simulated_shares]))
