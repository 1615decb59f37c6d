"""Outlines a lesion in a volume.

1. `guess` finds its rough shape, and follows it where it runs past the box.
2. The method outlines many `sections` of the guess, each piece in a box of its own, and `fusion` moves the guess to
   meet them. In one of the `stacks` of frames, every frame is a section. A guess by the 3D network is then mixed in, as
   far as that network is sure of it.
3. As far as grey told the lesion in step 1, `snap` moves the surface onto the grey edge.
"""

import statistics
from collections.abc import Sequence

import numpy as np

from sonocut.crop.block import Block
from sonocut.crop.box import Box
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.methods.doubt import area_mismatch
from sonocut.methods.volume import extent, stacks
from sonocut.methods.volume.guess import DONE_AFTER_GUESS, Guess, depth_from, guess_lesion
from sonocut.methods.volume.masses import without_specks
from sonocut.methods.volume.prompts import bent_to_points, far_from_errors, stretched_to_box, towards_ellipsoid
from sonocut.methods.volume.sections import Cutter, FrameFinder, Outliner, Section, is_stack, usable_axes
from sonocut.methods.volume.snap import snapped
from sonocut.result import Finding, Task

_PLANES = 15
_LEAST_FOUND = 0.25
"""A method must find the lesion on this share of the planes."""
_PAPER_BOX_PIXELS = 240
"""The papers' methods are given boxes of about Xu's size."""
_BOX_SLACK = 0.04
"""A box that is not tight may cut off this share of its length."""
_DONE_AFTER_SECTIONS = 0.9


def _outline_sections(task: Task, block: Block, mask: np.ndarray, outliner: Outliner) -> list[Section]:
    """The final sections of a guess, or an error if the method finds too few."""
    sections = []
    for section in Cutter(task, block, outliner).sections(mask, _PLANES):
        sections.append(section)
        task.progress(float(np.interp(len(sections), (0, _PLANES), (DONE_AFTER_GUESS, _DONE_AFTER_SECTIONS))))
    failures = [section.doubt for section in sections if not section.is_found]
    if len(failures) > (1 - _LEAST_FOUND) * len(sections):
        raise NoOutlineError(f"Most planes through the volume gave no outline. In one of them: {failures[0]}")
    return sections


def _surface(task: Task, guess: Guess, outliner: Outliner) -> tuple[np.ndarray, list[Section]]:
    """Steps 2 and 3: the lesion's depth, and the sections that it comes from."""
    block, mask = guess.block, guess.mask
    if is_stack(block):
        mask = stacks.lengthened(block, mask, usable_axes(block)[0])
    sections = _outline_sections(task, block, mask, outliner)
    depth = depth_from(task, block, mask, sections)
    inside, outside = block.cells_of(task.inside), block.cells_of(task.outside)
    if guess.own_depth is not None:  # the sections know of the points, and the guess does not
        own_share = guess.own_share * far_from_errors(block, guess.own_depth, inside, outside)
        depth = depth + own_share * (guess.own_depth - depth)
    if task.tight:
        depth = stretched_to_box(block, depth)
        if guess.own_depth is None and not guess.trust_in_grey:
            depth = towards_ellipsoid(block, depth)

    slack = 0 if task.tight else _BOX_SLACK * block.box_length
    ceiling = np.minimum(guess.ceiling, block.depth_in_box + slack)
    depth = np.minimum(np.maximum(depth, guess.floor), ceiling)
    if guess.trust_in_grey:
        move = snapped(block, depth, guess.is_crisp) - depth
        depth = np.minimum(depth + guess.trust_in_grey * move, ceiling)
    return bent_to_points(block, depth, inside, outside), sections


def _part_holding(block: Block, mask: np.ndarray, inside: np.ndarray) -> Box:
    """The voxels round a mask of cells and round the inside points."""
    cells = Box.around(mask).widened(1)
    low = block.region.low + np.floor(cells.low * block.voxels_a_cell)
    high = block.region.low + np.ceil(cells.high * block.voxels_a_cell)
    low = np.maximum(np.vstack([low, inside]).min(0), block.region.low)
    high = np.minimum(np.vstack([high, inside + 1]).max(0), block.region.high)
    return Box.from_corners(low, high)


def _several_masses(count: int) -> str:
    if count <= 1:
        return ""
    return f"The box holds {count} separate masses, and the outline has them all. Give each a box of its own."


def _commonest_doubt(sections: Sequence[Section]) -> str:
    """If most of the outlined planes are doubted, for whatever reasons, the commonest one."""
    found = [section for section in sections if section.is_found]
    doubts = [section.doubt for section in found if section.doubt]
    return statistics.mode(doubts) if 2 * len(doubts) > len(found) else ""


def find(task: Task, outline_frame: FrameFinder, guide: FrameFinder | None = None) -> Finding:
    """Outline the lesion in a volume with a method for frames.

    A paper's method may find nothing and cannot say which way to look, so it needs a `guide` to make the guesses.
    """
    if len(task.areas) > 1 or task.settings.get("tumours", 1) > 1:
        raise SonoCutError("In a volume, each tumour needs a box of its own.")
    outliner = Outliner(outline_frame)
    if guide is not None:
        outliner = Outliner(outline_frame, keeps_to_box=False, box_pixels=_PAPER_BOX_PIXELS)
    guess = guess_lesion(task, Outliner(guide or outline_frame))
    depth, sections = _surface(task, guess, outliner)

    block = guess.block
    mask, masses = without_specks(depth >= min(0, depth.max()), block.cells_of(task.inside))
    part = _part_holding(block, mask, task.inside)
    field = block.to_voxels(depth, part)
    outline = field > 0
    largest_slice = float(np.count_nonzero(outline, axis=(1, 2)).max())
    shadow_doubt = extent.Ends(block, mask, task.shape).shadow_doubt() if guess.trust_in_grey else ""
    doubt = (
        extent.overrun(outline, part, task.box)
        or shadow_doubt
        or _several_masses(masses)
        or _commonest_doubt(sections)
        or guess.doubt
        or area_mismatch(largest_slice, task.areas)
    )
    return Finding(part.slices, field, doubt, pieces=masses)
