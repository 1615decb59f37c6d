"""From the scene's nodes to the model of `sonocut`. Nothing here changes the scene."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

import numpy as np

from sonocut.calibration import Calibration, same_spacing
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.kinds import Provenance
from sonocut.model.image import Frame, Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.prompt import Prompt
from sonocut.workflow.following import largest_frame
from sonocut.workflow.outlining import edited
from sonocut_slicer.images.base import Positions, SceneImage
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView
from sonocut_slicer.store.records import EnteredSpacing, OutlineRecord, Points, PromptRecord, StructureRecord, asArray

Value = TypeVar("Value")

NO_OUTLINE = "There is no outline on this image or frame yet."


class _ByFrame(Mapping[Frame, Value], Generic[Value]):
    """A value for each frame that has a patch, made when it is asked for: a long cine's masks are large."""

    def __init__(self, image: SceneImage, positions: list[int], make: Callable[[int], Value]) -> None:
        self._positions = {image.frameAt(position): position for position in positions}
        self._make = make
        self._last: tuple[Frame, Value] | None = None

    def __getitem__(self, frame: Frame) -> Value:
        if self._last is None or self._last[0] != frame:
            self._last = (frame, self._make(self._positions[frame]))
        return self._last[1]

    def __contains__(self, frame: object) -> bool:
        return frame in self._positions

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


def _positionsSeenFrom(image: SceneImage, patches: Mapping[int, Patch], position: int) -> list[int]:
    """Those with a patch that are frames of the same image in the model."""
    ofOneImage = image.positionsWith(position)
    return [other for other in patches if other in ofOneImage]


def _pointsOrNone(points: Points, ndim: int) -> np.ndarray | None:
    array = asArray(points, ndim)
    return array if len(array) else None


def imageOf(stored: StoredImage) -> SceneImage:
    """The image that a record is kept for."""
    volume = stored.volume if stored.node else None
    if volume is None:
        raise SonoCutError("The image has been deleted.")
    return openImage(volume, stored)


def readStructure(image: SceneImage, record: StructureRecord, position: int) -> Structure:
    """A structure to avoid. One that cannot be read says why, and so goes on counting."""
    node = image.stored.segmentationOf(record)
    try:
        patches = image.readSegment(node, record.segmentId) if node else {}
    except SonoCutError as error:
        return Structure(record.name, record.role, {}, str(error))
    positions = _positionsSeenFrom(image, patches, position)
    masks = _ByFrame(image, positions, lambda at: patches[at].expanded(image.shape))
    problem = "" if positions else "its segment is deleted, empty or off the image"
    return Structure(record.name, record.role, masks, problem)


def _enteredSpacing(image: SceneImage) -> EnteredSpacing | None:
    """The spacing that the user gave, unless they have since typed another into the Volumes module."""
    entered = image.stored.record.spacing
    return entered if entered and same_spacing(entered.nodeSpacing, image.grid.volume.GetSpacing()) else None


def scaleLineMm(image: SceneImage) -> float | None:
    """The true length of the scale line, if the image's spacing comes from that."""
    entered = _enteredSpacing(image)
    return entered.lineMm if entered else None


def calibrationInMiddle(image: SceneImage, model: Image, ndim: int | None = None) -> Calibration:
    """An image's scale where no outline or box says which part of it is meant."""
    middle = np.array(image.grid.shape[-(ndim or image.ndim) :]) // 2
    return model.calibration(Box.from_corners(middle, middle + 1))


def bestSpacing(image: SceneImage, model: Image) -> tuple[float, ...]:
    """The true spacing, or else Slicer's: good for a direction, but never for a length."""
    return calibrationInMiddle(image, model).spacing or image.grid.spacing[-image.ndim :]


def readImage(image: SceneImage, position: int) -> Image:
    """The image that a position belongs to, with everything that is said of it and marked on it."""
    image = image.at(position)
    record, entered = image.stored.record, _enteredSpacing(image)
    model = Image(
        image.volume.GetName(),
        image.scan(),
        entered.mm if entered else None,
        skin=_pointsOrNone(record.skin, image.ndim),
        structures=tuple(readStructure(image, structure, position) for structure in record.structures),
    )
    beamLine = asArray(record.beam, image.ndim)
    if len(beamLine) != 2:
        return model
    direction = (beamLine[1] - beamLine[0]) * bestSpacing(image, model)
    return dataclasses.replace(model, entered_beam=tuple(direction.tolist()))


def promptOf(record: PromptRecord, ndim: int) -> Prompt:
    """What the user has placed, as a prompt."""
    return Prompt(
        box=record.box,
        tight=record.tight,
        calipers=_pointsOrNone(record.calipers, ndim),
        inside=asArray(record.inside, ndim),
        outside=asArray(record.outside, ndim),
    )


def outlineOf(record: OutlineRecord | None, patch: Patch, shape: tuple[int, ...]) -> Outline:
    """A segment's mask with its record. If the two no longer agree, the user has edited it."""
    mask = patch.expanded(shape)
    if record is None:
        return Outline(mask, Provenance.EDITED)
    corrects = record.corrects.unpacked(shape) if record.corrects else None
    prompt = dataclasses.replace(promptOf(record.prompt, len(shape)), mask=corrects)
    outline = Outline(mask, record.provenance, prompt, record.method, record.settings, record.doubt, record.isAccepted)
    if record.digest == patch.digest:
        return outline
    doubted = record.doubted.unpacked(shape) if record.doubted else None
    return edited(outline if doubted is None else dataclasses.replace(outline, mask=doubted), mask)


def outlinePatches(view: StoredView, image: SceneImage) -> dict[int, Patch]:
    """A view's mask at each position where it has one."""
    node = view.part(Part.SEGMENTATION)
    return image.readSegment(node, view.record.segmentId) if node else {}


def nonPerfusedPatches(view: StoredView, image: SceneImage) -> dict[int, Patch]:
    """The mask of a view's non-perfused part at each position where it has one."""
    node = view.part(Part.SEGMENTATION)
    return image.readSegment(node, view.record.nonPerfusedId) if node else {}


def measuredPosition(view: StoredView, patches: Mapping[int, Patch]) -> int | None:
    """The position whose figures stand for a view; None if it has no outline."""
    chosen = view.record.measuredPosition
    if chosen in patches:
        return chosen
    return largest_frame({position: patch.area for position, patch in patches.items()}) if patches else None


def readView(view: StoredView, image: SceneImage, model: Image, patches: Mapping[int, Patch], position: int) -> View:
    """A view as it is at one position. `model` is from `readImage`, and `patches` from `outlinePatches`."""
    if position not in patches:
        raise SonoCutError(NO_OUTLINE)
    records, positions = view.outlines(), _positionsSeenFrom(image, patches, position)
    outlines = _ByFrame(image, positions, lambda at: outlineOf(records.get(at), patches[at], image.shape))
    entries = _pointsOrNone(view.record.entry, image.ndim)
    nonPerfused = nonPerfusedPatches(view, image).get(position)
    return View(
        model,
        outlines,
        image.frameAt(position),
        view.record.plane,
        None if entries is None else entries[-1],
        nonPerfused.expanded(image.shape) if nonPerfused else None,
    )


def lesionWith(lesion: StoredLesion, views: list[View], earlier: Lesion | None = None) -> Lesion:
    """A lesion's entries with these views."""
    record = lesion.record
    return Lesion(
        record.name,
        record.organ,
        tuple(views),
        record.location,
        record.worksheet,
        record.knownSize,
        record.wantsBiopsy,
        record.protocol,
        earlier.tracking_id if earlier else record.trackingId,
        earlier,
    )


class ExamReader:
    """Reads lesions afresh. Those that lie on one image share one `Image`."""

    def __init__(self) -> None:
        self._images: dict[tuple[StoredImage, Positions], Image] = {}
        self._lesions: dict[StoredLesion, Lesion | None] = {}

    def view(self, view: StoredView) -> View | None:
        """A view at its measured position; None if it has no outline."""
        image = imageOf(view.image)
        patches = outlinePatches(view, image)
        position = measuredPosition(view, patches)
        if position is None:
            return None
        key = (view.image, image.positionsWith(position))
        if key not in self._images:
            self._images[key] = readImage(image, position)
        return readView(view, image, self._images[key], patches, position)

    def lesion(self, lesion: StoredLesion) -> Lesion | None:
        """A lesion with each view at its measured position; None if it has no outline."""
        if lesion not in self._lesions:
            views = [view for view in map(self.view, lesion.views()) if view]
            earlier = self.lesion(lesion.earlier) if lesion.earlier else None
            self._lesions[lesion] = lesionWith(lesion, views, earlier) if views else None
        return self._lesions[lesion]
