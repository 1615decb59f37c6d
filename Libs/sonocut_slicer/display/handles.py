"""The markups that the user drags. They show what the records hold for the frame in view, and are read back."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from slicer import vtkMRMLMarkupsNode, vtkMRMLMarkupsROINode

from sonocut.errors import SonoCutError
from sonocut_slicer.display.styles import addMarkup, markupOf
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import markups
from sonocut_slicer.store.owners import Owner, Part, StoredView
from sonocut_slicer.store.records import Points, PromptRecord, asArray, asPoints

CALIPERS = (Part.FIRST_CALIPER, Part.SECOND_CALIPER)
PROMPT_PARTS = (Part.BOX, *CALIPERS, Part.INSIDE, Part.OUTSIDE)
NO_CALIPERS_IN_VOLUME = "Calipers outline a lesion on one frame. In a volume, draw a box."

_CALIPER_POINTS = 4
_OFF_THE_FRAME = 0.01
"""Pixels."""


def readPoints(node: vtkMRMLMarkupsNode | None, image: SceneImage) -> Points:
    """A markup's points as indices of an image."""
    return asPoints(image.toIndices(markups.placedPoints(node)))


def showPoints(owner: Owner, part: Part, points: Points, image: SceneImage) -> None:
    """Put an owner's markup on these indices. It is not made just to be empty."""
    world = image.toWorld(asArray(points, image.ndim))
    if not len(world) and owner.part(part) is None:
        return
    node = markupOf(owner, part)
    present = markups.placedPoints(node)
    tolerance = _OFF_THE_FRAME * min(image.grid.spacing)
    if present.shape != world.shape or not np.allclose(present, world, rtol=0, atol=tolerance):
        markups.setPoints(node, world)


@dataclass(frozen=True)
class Marked:
    """A prompt as the handles give it, and the frame that it is on."""

    position: int
    prompt: PromptRecord


def _caliperEnds(view: StoredView | None) -> np.ndarray:
    ends = [markups.placedPoints(view.part(part)) for part in CALIPERS] if view else []
    return np.concatenate([np.zeros((0, 3)), *ends])


def _readShape(view: StoredView | None, roi: vtkMRMLMarkupsROINode | None, image: SceneImage, tight: bool) -> Marked:
    ends = _caliperEnds(view)
    if len(ends) == _CALIPER_POINTS:
        if image.ndim == 3:
            raise SonoCutError(NO_CALIPERS_IN_VOLUME)
        return Marked(image.positionOf(ends[0]), PromptRecord(calipers=asPoints(image.toIndices(ends))))
    if roi is not None and markups.isPlaced(roi):
        centre, _edges = markups.extentOf(roi)
        return Marked(image.positionOf(centre), PromptRecord(image.boxOf(roi), tight))
    return Marked(image.position, PromptRecord())


def readPrompt(view: StoredView | None, roi: vtkMRMLMarkupsROINode | None, image: SceneImage, tight: bool) -> Marked:
    """What the user has placed for a view, or with a ROI that has no view yet."""
    shape = _readShape(view, roi, image, tight)
    if view is None:
        return shape
    inside, outside = (markups.placedPoints(view.part(part)) for part in (Part.INSIDE, Part.OUTSIDE))
    positions = [image.positionOf(point) for point in (*inside, *outside)]
    position = next((other for other in positions if other != shape.position), shape.position)
    prompt = shape.prompt
    if position != shape.position:  # a point on another slice of a stack corrects that slice's own outline
        record = view.outlineAt(position)
        prompt = record.prompt if record else prompt

    def onThatFrame(world: np.ndarray) -> Points:
        isThere = [image.positionOf(point) == position for point in world]
        return asPoints(image.toIndices(world[isThere]))

    withPoints = dataclasses.replace(
        prompt, inside=prompt.inside + onThatFrame(inside), outside=prompt.outside + onThatFrame(outside)
    )
    return Marked(position, withPoints)


def showBox(view: StoredView, prompt: PromptRecord, image: SceneImage) -> None:
    """Lay a view's ROI on a prompt's box."""
    if prompt.box is None or prompt.box.ndim != image.ndim:
        return
    if view.part(Part.BOX) is None:
        view.setBox(addMarkup(Part.BOX))
    image.placeROI(view.part(Part.BOX), prompt.box)


def _isShown(view: StoredView, prompt: PromptRecord, image: SceneImage) -> bool:
    try:
        return readPrompt(view, view.part(Part.BOX), image, prompt.tight) == Marked(image.position, prompt)
    except SonoCutError:
        return False


def showPrompt(view: StoredView, prompt: PromptRecord, image: SceneImage) -> None:
    """Put a view's handles where a prompt has them, unless they say just that already."""
    if _isShown(view, prompt, image):
        return
    showBox(view, prompt, image)
    showPoints(view, Part.FIRST_CALIPER, prompt.calipers[:2], image)
    showPoints(view, Part.SECOND_CALIPER, prompt.calipers[2:], image)
    showPoints(view, Part.INSIDE, prompt.inside, image)
    showPoints(view, Part.OUTSIDE, prompt.outside, image)


class MarkBinding:
    """Keeps one markup, such as the skin, and its field of a record the same. Whichever changed last wins."""

    def __init__(self, owner: Owner, part: Part, field: str) -> None:
        self.owner = owner
        self.part = part
        self.node: vtkMRMLMarkupsNode | None = owner.part(part)
        self.wasMoved = False
        self._field = field
        self._shown: object = None

    def movedPoints(self, image: SceneImage) -> dict[str, Points]:
        """The change to make to the record, if the user has moved or deleted the markup."""
        node = self.owner.part(self.part)
        wasDeleted = node is None and self.node is not None
        isNew = node is not None and node is not self.node
        wasMoved, self.wasMoved, self.node = self.wasMoved, False, node
        if not (wasMoved or wasDeleted or isNew):
            return {}
        points = readPoints(node, image)
        self._shown = self._stamp(points, image)
        return {} if points == getattr(self.owner.record, self._field) else {self._field: points}

    def show(self, image: SceneImage) -> None:
        """Put the markup where the record has it."""
        points = getattr(self.owner.record, self._field)
        stamp = self._stamp(points, image)
        if stamp != self._shown:
            self._shown = stamp
            showPoints(self.owner, self.part, points, image)
            self.node = self.owner.part(self.part)

    @staticmethod
    def _stamp(points: Points, image: SceneImage) -> object:
        return (points, image.position, image.grid.toWorld.tobytes())
