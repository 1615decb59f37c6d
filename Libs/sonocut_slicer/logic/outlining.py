"""From the handles to a segment. All the computing comes first, so an error or a cancel leaves the scene as it was."""

import dataclasses
from dataclasses import dataclass

from slicer import vtkMRMLMarkupsROINode, vtkMRMLSegmentationNode

from sonocut.errors import CancelledError, SonoCutError
from sonocut.kinds import Method, Provenance
from sonocut.model.image import Frame, Image
from sonocut.model.view import Outline, View
from sonocut.result import Progress, Result, no_progress
from sonocut.settings import declared
from sonocut.workflow import following
from sonocut.workflow.outlining import Outlined, Recipe, outline_again
from sonocut.workflow.treated import outline_non_perfused
from sonocut_slicer.display import handles, stages
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.logic.parameters import camelCase
from sonocut_slicer.logic.selection import NO_LESION, Selection
from sonocut_slicer.mrml import markups, segments
from sonocut_slicer.mrml.nodes import inScene
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, writing
from sonocut_slicer.store.owners import Part, StoredLesion, StoredView


@dataclass(frozen=True, eq=False)
class _Request:
    """What to outline, read from the scene once."""

    image: SceneImage
    model: Image
    view: StoredView | None
    """None for a ROI that is no lesion's box yet."""
    roi: vtkMRMLMarkupsROINode | None
    output: vtkMRMLSegmentationNode | None
    marked: handles.Marked
    current: Outline | None
    recipe: Recipe

    @property
    def isOutlined(self) -> bool:
        """Whether the frame's outline was made with the handles where they are."""
        return self.current is not None and writing.promptRecord(self.current.prompt) == self.marked.prompt

    def guarded(self, progress: Progress) -> Progress:
        """Showing progress lets the user act, so the work stops if they have deleted what it rests on."""
        needed = (self.image.volume, self.roi, self.output, self.view.node if self.view else None)

        def tell(share: float) -> None:
            progress(share)
            if not all(inScene(node) for node in needed if node is not None):
                raise CancelledError("A node was deleted while the work ran; nothing was changed.")

        return tell


def _isHandwork(current: Outline) -> bool:
    """Whether an outline holds work that no box could bring back."""
    isCorrection = current.prompt is not None and current.prompt.mask is not None
    return isCorrection or current.provenance in (Provenance.EDITED, Provenance.IMPORTED)


class Outlining:
    """Outlines the chosen lesion."""

    def __init__(self, selection: Selection, lesions: Lesions) -> None:
        self._selection = selection
        self._lesions = lesions

    def recipe(self, method: Method | None = None) -> Recipe:
        """The module's method, or another, with its settings and the chosen lesion's known size."""
        parameters, organ = self._selection.parameters, self._selection.organ
        method = method or Method(parameters.method)
        settings = {name: getattr(parameters, camelCase(name)) for name in declared(organ, method)}
        return Recipe(organ, method, settings, self._selection.entries().knownSize)

    def _request(self) -> _Request:
        parameters, image, view = self._selection.parameters, self._selection.image(), self._selection.choice.view
        roi = view.part(Part.BOX) if view else inScene(parameters.inputROI)
        marked = handles.readPrompt(view, roi, image, parameters.tightBox)
        current = None
        if view and (patch := reading.outlinePatches(view, image).get(marked.position)):
            current = reading.outlineOf(view.outlineAt(marked.position), patch, image.shape)
        if current and current.prompt and (current.provenance is Provenance.FOLLOWED or _isHandwork(current)):
            # Only a box that the user drew for this outline can be said to be tight.
            marked = handles.Marked(marked.position, dataclasses.replace(marked.prompt, tight=current.prompt.tight))
        if current is None and not marked.prompt.hasShape:
            raise SonoCutError(NO_LESION if roi is None else "The ROI is not placed yet. Draw it round the lesion.")
        output = inScene(parameters.outputSegmentation)
        if output is not None and not writing.canHold(output, image):
            output = None
        if output is not None:
            segments.checkWritable(output)
        model = reading.readImage(image, marked.position)
        return _Request(image, model, view, roi, output, marked, current, self.recipe())

    def _compute(self, request: _Request, progress: Progress) -> Outlined:
        image, marked = request.image, request.marked
        prompt = reading.promptOf(marked.prompt, image.ndim)
        frame = image.frameAt(marked.position)
        return outline_again(request.model, frame, request.current, prompt, request.recipe, request.guarded(progress))

    def _commit(self, request: _Request, outlines: dict[int, Outline], result: Result | None) -> None:
        image, position = openImage(request.image.volume, request.image.stored), request.marked.position
        lesion = request.view.lesion if request.view else StoredLesion.absent()
        with self._selection.changing(lesion):
            view = request.view or self._lesions.addTo(lesion, image)
            if request.roi is not None:
                view.setBox(request.roi)
            if request.output is not None and request.output is not view.part(Part.SEGMENTATION):
                writing.useSegmentation(view, image, request.output)
            if image.position != position:
                image.goTo(position)
            self._keepHandwork(request, view, image, outlines.get(position))
            writing.writeOutlines(view, image, outlines)
            if result is not None and self._selection.parameters.showStages:
                stages.showStages(view, image, result)
            self._selection.selectView(view)

    @staticmethod
    def _keepHandwork(request: _Request, view: StoredView, image: SceneImage, new: Outline | None) -> None:
        startsAfresh = new is not None and new.prompt is not None and new.prompt.mask is None
        if startsAfresh and request.current and _isHandwork(request.current):
            writing.keepCopy(view, image, request.current.mask)

    def process(self, progress: Progress = no_progress) -> Result:
        """Outline the frame in view, or the volume."""
        request = self._request()
        outlined = self._compute(request, progress)
        self._commit(request, {request.marked.position: outlined.outline}, outlined.result)
        return outlined.result

    def followHandles(self, progress: Progress = no_progress) -> None:
        """Outline again if the handles have moved to where they give another prompt."""
        request = self._request()
        if not request.isOutlined:
            outlined = self._compute(request, progress)
            self._commit(request, {request.marked.position: outlined.outline}, outlined.result)

    def track(self, progress: Progress = no_progress) -> str:
        """Follow the lesion through a cine, both ways. Returns a sentence on how far that went."""
        request = self._request()
        image, position = request.image, request.marked.position
        if not image.canBeFollowed:
            raise SonoCutError("Only a cine loop of 2D frames can be followed.")
        new = {} if request.isOutlined else {position: self._compute(request, no_progress).outline}
        known: dict[Frame, Outline] = {}
        if stored := request.view:
            for at, patch in reading.outlinePatches(stored, image).items():
                known[at] = reading.outlineOf(stored.outlineAt(at), patch, image.shape)
        known.update(new.items())
        view = View(request.model, known, position)
        followed = following.follow(view, request.recipe, request.guarded(progress))
        new |= {frame: followed.view.outlines[frame] for frame in followed.new_frames}
        self._commit(request, new, None)
        done = len(followed.view.outlines)
        return " ".join((f"Followed through {done} of {image.count} frames.", *followed.lost))

    def accept(self) -> None:
        """Take the outline in view as it is, so that it no longer asks for a review."""
        view, image = self._selection.view(), self._selection.image()
        patch = reading.outlinePatches(view, image).get(image.position)
        if patch is None:
            raise SonoCutError(reading.NO_OUTLINE)
        current = reading.outlineOf(view.outlineAt(image.position), patch, image.shape)
        with self._selection.changing(view.lesion):
            view.setOutlineAt(image.position, writing.acceptedRecord(current, patch))

    def prepareForPainting(self) -> tuple[vtkMRMLSegmentationNode, str]:
        """The node and the ID of the chosen view's segment, which is made if this frame has none."""
        view, image = self._selection.view(), self._selection.image()
        with self._selection.follower.paused():
            slot = writing.outlineSlot(view, image)
            if slot.node.GetSegmentation().GetSegment(slot.segmentId) is None:
                image.writeSegment(slot, {image.position: None})
        return slot.node, slot.segmentId

    def outlineNonPerfused(self, roi: vtkMRMLMarkupsROINode, progress: Progress = no_progress) -> None:
        """After treatment, outline the part of the chosen fibroid that takes up no contrast."""
        view, image = self._selection.view(), self._selection.image()
        if not markups.isPlaced(roi):
            raise SonoCutError("The ROI is not placed yet. Draw it round the non-perfused part.")
        model, frame = reading.readImage(image, image.position), image.frameAt(image.position)
        mask = outline_non_perfused(model, frame, image.boxOf(roi), progress)
        with self._selection.changing(view.lesion):
            writing.writePatches(image, writing.nonPerfusedSlot(view, image), {image.position: Patch.of(mask)})
