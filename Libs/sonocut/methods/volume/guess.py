"""The lesion's rough shape, from up to three guesses that the method judges.

The learned method starts with the guess of its 3D network, and needs no other if that is sure. The second is an
ellipsoid through the method's outlines on the box's middle planes. It suits a lesion that hardly differs in grey from
its surroundings. The third is whatever stands out in grey, and may have any shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sonocut.abilities import abilities
from sonocut.crop.block import AXES, Block
from sonocut.crop.box import Box
from sonocut.methods.learned.looks import UNCLEAR
from sonocut.methods.volume import stacks
from sonocut.methods.volume.depth import BAND, depth_of
from sonocut.methods.volume.extent import Ends
from sonocut.methods.volume.fusion import agreement, ellipsoid_through, fused
from sonocut.methods.volume.grey_guess import GreyGuess, grey_guess
from sonocut.methods.volume.learned_guess import LearnedGuess, learned_guess
from sonocut.methods.volume.masses import Masses, pieces_holding, without_specks
from sonocut.methods.volume.sections import Cutter, Outliner, Section, is_stack, usable_axes
from sonocut.result import Task

DONE_AFTER_GUESS = 0.4
_TRIAL_PLANES = 6
_CLARITIES = (0.7, 0.9)
_CLARITY_BONUSES = (0.0, 0.2)
_CLARITY_REACHES = (2 * BAND, 2.0)
_CLARITY_DENTS = (2 * BAND, 1.0)
"""As the grey guess gets clearer, its agreement gets a bonus, and the outline may stray less far out of it or into it.

Methods for frames favour round outlines, so they bear out an ellipsoid over a hollow shape, however clear that is.
"""
_GREY_AGREEMENTS = (0.6, 0.8)
_GREY_LEADS = (0.0, 0.1)
"""Trust in the grey edge rises from none to full between these agreements of the grey guess, or these leads of it."""
_LEAST_SHARE_IN_GREY = 0.3
_LEAST_FURTHER_SHARE = 0.1
"""Grey must find the first share of the round guess, and a further mass must have the second share of its volume."""
_LEAST_RECENTRING = 2.0
"""A further mass must bring the lesion's middle this much nearer to the box's."""
_LEAST_FURTHER_AGREEMENT = 0.4
_HOPELESS, _DOUBTED, _SURE = 0.5, 0.68, 0.78
"""Certainties of the network. Its guess is dropped below the first, and the outline needs review below the second."""
_SURE_AGREEMENT = 0.8
"""From the third on, and with this agreement, no other guess is made."""
_CERTAINTIES = (0.6, 0.86)
_CERTAINTY_BONUSES = (-0.05, 0.25)
_CERTAINTY_SHARES = (0.3, 0.9)
_CERTAINTY_TRUSTS = (0.0, 0.5)
"""As the network gets surer, so rise a bonus to its agreement, its share in the outline, and the trust in grey."""
_CRISP = 0.94
"""Speckle keeps the certainty below this. The networks allow for the pulse's blur, and overshoot an edge without it."""
_FAINT = 0.88
"""Below this certainty, speckle can hide a gap between two masses."""
_THINNEST_FAINT_NECK, _THINNEST_CLEAR_NECK = 0.25, 0.05
"""Masses that the network joins by less than this share of their thickness are held apart."""
_MOST_GROWTHS = 4
_LEAST_KEPT = 0.7
_AGREEMENT_SLACK = 0.05
"""The guess in a grown box must hold the first share of the last guess, and lose no more agreement than the second."""

FAINT_NECK = "The outline joins two faint masses at a neck. Check that no normal tissue lies between them."


@dataclass(frozen=True)
class Guess:
    """A rough shape, and what it says about the final outline."""

    block: Block
    mask: np.ndarray
    agreement: float
    """How well the method bears it out."""
    trust_in_grey: float
    """From 0 to 1. Many real lesions are as grey as their surroundings in part, and grey would lead them astray."""
    floor: np.ndarray
    """The least depth that each cell may have."""
    ceiling: np.ndarray
    """The greatest depth that each cell may have. It is negative in gaps, and in masses that are not the lesion."""
    own_depth: np.ndarray | None = None
    """The network's guess has a surface that is worth keeping. The others only say where to look."""
    own_share: float = 0.0
    """What that surface counts for against the method's sections, from 0 to 1."""
    doubt: str = ""
    """A reason to review the outline."""
    is_crisp: bool = False
    """Whether the lesion's edge is so sharp that grey alone places it."""


def depth_from(task: Task, block: Block, guessed: np.ndarray, sections: Sequence[Section]) -> np.ndarray:
    """The lesion's depth, given the sections of a guessed mask."""
    if is_stack(block):
        return stacks.stacked(block, stacks.from_end_to_end(block, sections, block.cells_of(task.inside)))
    return fused(block, guessed, sections)


def _trust_in_grey(grey_agreement: float, round_agreement: float) -> float:
    by_agreement = np.interp(grey_agreement, _GREY_AGREEMENTS, (0, 1))
    by_lead = np.interp(grey_agreement - round_agreement, _GREY_LEADS, (0, 1))
    return float(max(by_agreement, by_lead))


def _grey_ceiling(task: Task, block: Block, grey: GreyGuess, is_in_drawn_box: np.ndarray) -> np.ndarray:
    """The ceiling that a grey guess sets. An inside point may lie where grey shows nothing, so it lifts the reach."""
    masses = Masses(block, grey.mask, is_in_drawn_box, task.steps)
    is_barred = masses.gaps() | masses.rejected(block.cells_of(task.inside), block.cells_of(task.outside))
    ceiling = depth_of(~is_barred, block.cell_length)
    if len(task.inside):
        return ceiling
    reach = float(np.interp(grey.clarity, _CLARITIES, _CLARITY_REACHES))
    return np.asarray(np.minimum(ceiling, depth_of(grey.mask, block.cell_length) + reach))


def _grey_floor(task: Task, block: Block, grey: GreyGuess) -> np.ndarray:
    """The floor that a grey guess sets. An outside point overrules the grey, so it takes the floor away."""
    dent = float(np.interp(0 if len(task.outside) else grey.clarity, _CLARITIES, _CLARITY_DENTS))
    return depth_of(grey.mask, block.cell_length) - dent


def _off_centre(block: Block, mask: np.ndarray) -> float:
    """How far the middle of a mask's bounds is from that of the box."""
    offset = Box.around(mask).centre - (block.low + block.high) / 2
    return float(np.linalg.norm(offset * block.cell_length))


def _further_masses(block: Block, cutter: Cutter, lesion: np.ndarray, grey: GreyGuess) -> np.ndarray:
    """The pieces of the grey guess that the round guess has missed, having settled on one of several masses.

    They count if grey finds the first mass too, the box is drawn round them all, and the method bears them out.
    """
    further = grey.mask & ~pieces_holding(grey.mask, grey.mask & lesion)
    volume = np.count_nonzero(lesion)
    finds_first = np.count_nonzero(grey.mask & lesion) > _LEAST_SHARE_IN_GREY * volume
    if finds_first and np.count_nonzero(further) > _LEAST_FURTHER_SHARE * volume:
        is_boxed_with_it = _off_centre(block, lesion | further) < _off_centre(block, lesion) - _LEAST_RECENTRING
        if is_boxed_with_it:
            sections = list(cutter.sections(further, len(AXES)))
            if agreement(further, sections) > _LEAST_FURTHER_AGREEMENT:
                return further
    return np.zeros_like(lesion)


def _round_or_grey(task: Task, block: Block, cutter: Cutter, is_in_drawn_box: np.ndarray) -> Guess:
    """The better of the two guesses that need no network."""
    mask = ellipsoid_through(block, [cutter.middle(axis) for axis in usable_axes(block)])
    sections = list(cutter.sections(mask, _TRIAL_PLANES))
    round_agreement = agreement(mask, sections)
    ceiling = np.full(block.shape, BAND, np.float32)
    floor = -ceiling
    task.progress(DONE_AFTER_GUESS / 2)

    grey = grey_guess(block, is_in_drawn_box, task.steps)
    grey_sections = list(cutter.sections(grey.mask, _TRIAL_PLANES))
    bonus = float(np.interp(grey.clarity, _CLARITIES, _CLARITY_BONUSES))
    grey_agreement = agreement(grey.mask, grey_sections) + bonus
    if grey_agreement > round_agreement:
        mask, sections = grey.mask, grey_sections
        floor = _grey_floor(task, block, grey)
        ceiling = _grey_ceiling(task, block, grey, is_in_drawn_box)

    improved = depth_from(task, block, mask, sections) > 0
    if grey_agreement <= round_agreement and improved.any():
        further = _further_masses(block, cutter, improved, grey)
        if further.any():
            improved |= further
            ceiling = _grey_ceiling(task, block, GreyGuess(improved, clarity=0), is_in_drawn_box)
    if block.box != task.box:
        is_neighbour = Masses(block, improved, is_in_drawn_box, task.steps).neighbours()
        ceiling = np.minimum(ceiling, depth_of(~is_neighbour, block.cell_length))
    improved &= ceiling > 0
    if improved.any():
        mask, _ = without_specks(improved)
    trust_in_grey = _trust_in_grey(grey_agreement, round_agreement)
    return Guess(block, mask, max(grey_agreement, round_agreement), trust_in_grey, floor, ceiling)


def _from_network(task: Task, block: Block, cutter: Cutter, is_in_drawn_box: np.ndarray, seen: LearnedGuess) -> Guess:
    """The network's guess, with the bounds that its masses and their gaps set."""
    mask, _ = without_specks(seen.depth > 0)
    masses = Masses(block, mask, is_in_drawn_box, task.steps)
    is_faint = seen.certainty < _FAINT
    is_crisp = seen.certainty >= _CRISP
    is_barred = masses.gaps(_THINNEST_FAINT_NECK if is_faint else _THINNEST_CLEAR_NECK)
    is_barred |= masses.rejected(block.cells_of(task.inside), block.cells_of(task.outside))
    if block.box != task.box:
        is_barred |= masses.neighbours()
    ceiling = depth_of(~is_barred, block.cell_length)
    if (mask & ~is_barred).any():
        mask = mask & ~is_barred

    def by_certainty(values: tuple[float, float]) -> float:
        return float(np.interp(seen.certainty, _CERTAINTIES, values))

    borne_out = agreement(mask, list(cutter.sections(mask, _TRIAL_PLANES)))
    return Guess(
        block,
        mask,
        agreement=borne_out + by_certainty(_CERTAINTY_BONUSES),
        trust_in_grey=1.0 if is_crisp else by_certainty(_CERTAINTY_TRUSTS),
        floor=np.full(block.shape, -BAND, np.float32),
        ceiling=ceiling,
        own_depth=seen.depth,
        own_share=by_certainty(_CERTAINTY_SHARES),
        doubt=FAINT_NECK if is_faint and masses.are_joined(is_barred) else "",
        is_crisp=is_crisp,
    )


def _guess_in(box: Box, task: Task, outliner: Outliner) -> Guess:
    """The guess in the user's box, or in one that has grown."""
    block = Block(task.image, box)
    cutter = Cutter(task, block, outliner)
    is_in_drawn_box = block.depth_in(block.to_cells(task.box.low), block.to_cells(task.box.high)) > 0
    if not abilities(task.organ, task.method).uses_network:
        return _round_or_grey(task, block, cutter, is_in_drawn_box)

    seen = learned_guess(block)
    guesses = []
    if seen.certainty >= _HOPELESS:
        from_network = _from_network(task, block, cutter, is_in_drawn_box, seen)
        if seen.certainty >= _SURE and from_network.agreement >= _SURE_AGREEMENT:
            return from_network
        guesses.append(from_network)
    guesses.append(_round_or_grey(task, block, cutter, is_in_drawn_box))
    best = max(guesses, key=lambda guess: guess.agreement)
    return replace(best, doubt=UNCLEAR) if seen.certainty < _DOUBTED else best


def _is_more_of(longer: Guess, guess: Guess) -> bool:
    """Whether the guess in a grown box is the same lesion, and the method bears it out about as well."""
    voxels = guess.block.region.low + ((np.argwhere(guess.mask) + 0.5) * guess.block.voxels_a_cell).astype(int)
    share_kept = np.count_nonzero(longer.mask[tuple(longer.block.cells_of(voxels).T)]) / len(voxels)
    return bool(share_kept > _LEAST_KEPT and longer.agreement > guess.agreement - _AGREEMENT_SLACK)


def guess_lesion(task: Task, outliner: Outliner) -> Guess:
    """Guess in the user's box. While the lesion runs on through a side, push that side out and guess again."""
    guess = _guess_in(task.box, task, outliner)
    if task.tight:
        return guess
    for _ in range(_MOST_GROWTHS):
        grown = Ends(guess.block, guess.mask, task.shape).grown_box()
        if grown == guess.block.box:
            break
        longer = _guess_in(grown, task, outliner)
        if not _is_more_of(longer, guess):
            break
        guess = longer
    return guess
