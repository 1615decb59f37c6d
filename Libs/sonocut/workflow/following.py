"""Carrying a lesion's outline through a cine."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.kinds import Provenance
from sonocut.model.image import Frame
from sonocut.model.view import Outline, View
from sonocut.organs import ORGANS
from sonocut.prompt import Prompt
from sonocut.result import Progress, no_progress
from sonocut.segment import SEGMENTERS
from sonocut.workflow.outlining import Recipe, outline_of


@dataclass(frozen=True, eq=False)
class Followed:
    """What following gave."""

    view: View
    """With every outline, old and new. Its frame is the one where the lesion is largest."""
    new_frames: tuple[int, ...]
    lost: tuple[str, ...]
    """A sentence for each place where the lesion ended before the cine did."""


def largest_frame(areas: Mapping[int, int]) -> int:
    """The frame to measure, given the lesion's area on each: the first of the largest."""
    return max(sorted(areas), key=areas.__getitem__)


def follow(view: View, recipe: Recipe, progress: Progress = no_progress) -> Followed:
    """Outline the other frames of a cine, from each that the user outlined, corrected or accepted.

    Those frames stay as they are, and so does any that an earlier run reached and this one does not. If there is no
    such frame, it starts from `view.frame`.
    """
    from sonocut import tracking  # slow to load, and most runs follow nothing

    if view.frame is None:
        raise SonoCutError("Only a cine loop of 2D frames can be followed.")
    outlines: dict[Frame, Outline] = dict(view.outlines)
    anchors = {
        frame: outline.mask
        for frame, outline in outlines.items()
        if frame is not None and (outline.provenance is not Provenance.FOLLOWED or outline.is_accepted)
    }
    anchors = anchors or {view.frame: view.mask}
    frames = view.image.scan.frames
    segment = SEGMENTERS[ORGANS[recipe.organ].outlined_as]
    sweep = tracking.follow(frames, anchors, segment, **recipe.options(view.calibration().spacing))
    new_frames = []
    for frame, result in sweep:
        outlines[frame] = outline_of(result, Prompt(box=Box(result.box)), Provenance.FOLLOWED)
        new_frames.append(frame)
        progress((len(anchors) + len(new_frames)) / len(frames))
    areas = {frame: int(np.count_nonzero(outline.mask)) for frame, outline in outlines.items() if frame is not None}
    followed = dataclasses.replace(view, outlines=outlines, frame=largest_frame(areas))
    return Followed(followed, tuple(new_frames), tuple(sweep.lost))
