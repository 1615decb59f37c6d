"""Lesions in boxes, as the `ncut` method sees them."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from sonocut import SonoCutError, phantoms, read_scan
from sonocut.crop.box import Box
from sonocut.kinds import Method, Organ
from sonocut.methods.finish import largest
from sonocut.methods.ncut.pipeline import Seen
from sonocut.methods.ncut.rays import SIZE
from sonocut.prompt import Prompt
from sonocut.read.cases import read_cases
from sonocut.read.masks import read_mask
from sonocut.task import box_with_room, checked_task

_ANY_BOXES = ("snug", "loose", "snug", "wide", "snug", "loose", "uneven")
"""Lesions take turns at these kinds of box."""
_TIGHT_EVERY = 3
_SNUG_EVERY = 3
"""One lesion in the first many also gets a tight box, and one of those in the second many is snug and not exact."""
_FIRST_SEED = 1000
"""Tests and benchmarks use lower seeds."""
_HOLLOW_SHAPES = (phantoms.Solid.CURVED, phantoms.Solid.LOBED, phantoms.Solid.TOUCHING)
_TWO_SLICES = ((2, 192, 192), (48.0, 0.5, 0.5))
"""The shape and spacing of a cube whose second slice passes through its middle."""


@dataclass(frozen=True)
class Lesion:
    """An outline on a frame, and whose paper makes its graph."""

    image: np.ndarray
    mask: np.ndarray
    organ: Organ


@dataclass(frozen=True)
class Example:
    """A lesion in one box."""

    seen: Seen
    truth: np.ndarray
    """The share of each of the view's cells that the lesion covers."""


def real_lesions(table: Path) -> Iterator[Lesion]:
    """The table's `train` rows, or all rows if it has no split column. Those of the kind "nodule" use Zhao's graph."""
    cases = [case for case in read_cases(table) if case.cells.get("split", "train").lower() == "train"]
    if not cases:
        raise SonoCutError(f"The table {table} has no rows to train on.")
    for case in cases:
        scan = read_scan(case.path("image"))
        organ = Organ.NODULE if case.text("kind") == Organ.NODULE else Organ.FIBROID
        yield Lesion(scan.frame(), read_mask(case.path("mask"), scan), organ)


def section_of_solid(seed: int, shape: phantoms.Solid) -> tuple[np.ndarray, np.ndarray]:
    """A frame through the middle of a solid, and the mask of its largest piece there."""
    scan = phantoms.solid(seed, shape, *_TWO_SLICES)
    return scan.image[1], largest(scan.mask[1])


def simulated_lesions(count: int) -> Iterator[Lesion]:
    """Real sets hold few lesions that are bright or hollow. Every third of these is a section through a solid."""
    for seed in range(_FIRST_SEED, _FIRST_SEED + count):
        organ = (Organ.FIBROID, Organ.NODULE)[seed % 2]
        if seed % 3:
            scan = phantoms.varied_lesion(seed)
            yield Lesion(scan.image, scan.mask, organ)
        else:
            image, mask = section_of_solid(seed, _HOLLOW_SHAPES[seed // 3 % len(_HOLLOW_SHAPES)])
            yield Lesion(image, mask, organ)


def _example(lesion: Lesion, box: Box, is_tight: bool) -> Example:
    prompt = Prompt(box_with_room(box, 0, lesion.mask.shape), is_tight)
    task = checked_task(lesion.organ, Method.NCUT, lesion.image, prompt, spacing=None, expected_area=None, settings={})
    seen = Seen.of(task)
    without_image = dataclasses.replace(task, image=np.zeros((0, 0)))  # thousands of frames would fill the memory
    return Example(dataclasses.replace(seen, task=without_image), seen.window.cover(lesion.mask, SIZE))


def examples_of(lesions: Iterator[Lesion]) -> list[Example]:
    """Each lesion in a seeded box of any kind, and some in a tight box too."""
    rng = np.random.default_rng(0)
    examples = []
    for index, lesion in enumerate(lesions):
        box = phantoms.box_round(lesion.mask, _ANY_BOXES[index % len(_ANY_BOXES)], rng)
        examples.append(_example(lesion, box, is_tight=False))
        if rng.integers(_TIGHT_EVERY) == 0:
            is_snug = rng.integers(_SNUG_EVERY) == 0
            box = phantoms.box_round(lesion.mask, "snug", rng) if is_snug else Box.around(lesion.mask)
            examples.append(_example(lesion, box, is_tight=True))
    return examples


def middle_of_largest_error(mask: np.ndarray, truth: np.ndarray) -> tuple[int, int]:
    """Where a user would click to correct a mask."""
    depth_in_error = ndimage.distance_transform_edt(np.pad(mask != truth, 1))[1:-1, 1:-1]
    row, col = np.unravel_index(depth_in_error.argmax(), mask.shape)
    return int(row), int(col)


def clicked(example: Example, is_outlined: np.ndarray) -> Example:
    """The example with one correction point, in the middle of the largest error of an outline on its view."""
    is_lesion = example.truth > 0.5
    cell = middle_of_largest_error(is_outlined, is_lesion)
    window, task = example.seen.window, example.seen.task
    point = (window.corner + np.add(cell, 0.5) / SIZE * window.size).astype(int)[None]
    task = dataclasses.replace(task, inside=point) if is_lesion[cell] else dataclasses.replace(task, outside=point)
    return Example(dataclasses.replace(example.seen, task=task), example.truth)
