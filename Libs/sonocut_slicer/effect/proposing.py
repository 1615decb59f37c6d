"""What the selected segment should become. Nothing here changes the scene."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from slicer.i18n import tr as _

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.kinds import Provenance
from sonocut.model.view import Outline
from sonocut.prompt import Prompt
from sonocut.workflow.outlining import edited, outline, outline_again
from sonocut_slicer.effect.target import Target
from sonocut_slicer.scene import reading

_SAME_LESION_OVERLAP = 0.5
"""A piece and a new outline are of one lesion if they share this much of the smaller one..."""
_SAME_LESION_WIDTH = 2
"""...and the piece is at most this many times as wide. A wider one, such as a painted gland, is something else."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """The segment as it should be on one frame, or in the volume."""

    outline: Outline
    drawn: np.ndarray
    """What the mark puts in, and so may take from other segments."""
    erased: np.ndarray


def _withoutEarlierTries(before: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A segment without the pieces that a new outline of the same lesion replaces."""
    box = Box.around(before)
    pieces, _count = ndimage.label(before[box.slices], np.ones((3,) * before.ndim))
    sizes = np.bincount(pieces.ravel())
    overlaps = np.bincount(pieces[new[box.slices]], minlength=len(sizes))
    newSize = np.count_nonzero(new)
    isReplaced = overlaps >= _SAME_LESION_OVERLAP * np.minimum(sizes, newSize)
    isReplaced &= sizes <= _SAME_LESION_WIDTH**before.ndim * newSize
    kept = before.copy()
    kept[box.slices] &= ~isReplaced[pieces]
    return kept


def _outlined(target: Target, prompt: Prompt) -> Proposal:
    image, before = target.image, target.outline
    model = reading.readImage(image, target.position)
    new = outline(model, image.frameAt(target.position), prompt, target.recipe)
    if before is None:
        return Proposal(new, new.mask, np.zeros_like(new.mask))
    kept = _withoutEarlierTries(before.mask, new.mask)
    whole = new
    if kept.any():
        doubt = new.doubt or edited(before, kept).review_reason
        whole = dataclasses.replace(new, mask=new.mask | kept, provenance=Provenance.EDITED, doubt=doubt)
    return Proposal(whole, new.mask, before.mask & ~whole.mask)


def _corrected(target: Target, click: Prompt) -> Proposal:
    image, before = target.image, target.outline
    if before is None:
        raise SonoCutError(_("The segment is empty here, so there is nothing to correct. Drag a box first."))
    # Taken as edited, an outline is corrected as it stands. A lesion's box or calipers stay with it.
    shape = before.prompt or Prompt()
    shape = Prompt(shape.box, shape.tight, shape.calipers)
    current = dataclasses.replace(edited(before, before.mask), prompt=shape, doubt=before.review_reason)
    marked = dataclasses.replace(shape, inside=click.inside, outside=click.outside)
    model = reading.readImage(image, target.position)
    after = outline_again(model, image.frameAt(target.position), current, marked, target.recipe).outline
    return Proposal(after, after.mask & ~before.mask, before.mask & ~after.mask)


def propose(target: Target, prompt: Prompt) -> Proposal:
    """A box or calipers outline a lesion afresh, and leave the segment's other pieces. A point corrects it."""
    isClick = prompt.box is None and prompt.calipers is None
    return _corrected(target, prompt) if isClick else _outlined(target, prompt)
