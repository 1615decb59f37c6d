"""Undo and redo. A step keeps how its owners were before it, and undoing writes that back."""

import contextlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import slicer
from slicer import vtkMRMLNode

from sonocut.errors import SonoCutError
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml.nodes import allLinked, inScene, link
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, removing, writing
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView
from sonocut_slicer.store.records import StructureRecord

_MOST_STEPS = 50

Patches = dict[int, Patch]


def _attributesOf(node: vtkMRMLNode) -> dict[str, str]:
    return {name: node.GetAttribute(name) for name in node.GetAttributeNames()}


def _restoreNode(node: vtkMRMLNode, attributes: dict[str, str]) -> None:
    for name in {*node.GetAttributeNames(), *attributes}:
        node.SetAttribute(name, attributes.get(name))
    if not inScene(node):
        node.RemoveNodeReferenceIDs(None)  # their IDs may since have gone to other nodes
        slicer.mrmlScene.AddNode(node)


def _differences(now: Patches, wanted: Patches) -> dict[int, Patch | None]:
    """What to write so that a segment's masks become the wanted ones."""
    changes: dict[int, Patch | None] = dict.fromkeys(now.keys() - wanted.keys())
    for position, patch in wanted.items():
        if position not in now or now[position].digest != patch.digest:
            changes[position] = patch
    return changes


def _readable(stored: StoredImage) -> SceneImage | None:
    with contextlib.suppress(SonoCutError):
        return reading.imageOf(stored)
    return None


class _ViewState:
    """One view's record and masks."""

    def __init__(self, view: StoredView) -> None:
        self.view = view
        self._image = view.image
        self._attributes = _attributesOf(view.node)
        self._segmentation = view.part(Part.SEGMENTATION)
        self._masks: tuple[Patches, Patches] | None = None
        if image := _readable(view.image):
            with contextlib.suppress(SonoCutError):
                self._masks = (reading.outlinePatches(view, image), reading.nonPerfusedPatches(view, image))

    def restoreRecord(self) -> None:
        _restoreNode(self.view.node, self._attributes)
        self.view.setImage(self._image)
        if inScene(self._segmentation):
            self.view.setPart(Part.SEGMENTATION, self._segmentation)

    def restoreMasks(self) -> None:
        image = _readable(self._image)
        if image is None or self._masks is None:
            return
        outlines, nonPerfused = self._masks
        if changes := _differences(reading.outlinePatches(self.view, image), outlines):
            writing.writePatches(image, writing.outlineSlot(self.view, image), changes)
        if changes := _differences(reading.nonPerfusedPatches(self.view, image), nonPerfused):
            writing.writePatches(image, writing.nonPerfusedSlot(self.view, image), changes)


class _LesionState:
    """One lesion with its views, or that it is not in the scene."""

    def __init__(self, lesion: StoredLesion) -> None:
        self._lesion = lesion
        self._existed = lesion.exists
        self._attributes = _attributesOf(lesion.node)
        self._earlier = lesion.earlier if self._existed else None
        self._views = [_ViewState(view) for view in lesion.views()] if self._existed else []

    def restore(self) -> None:
        lesion = self._lesion
        if not self._existed:
            if lesion.exists:
                removing.removeLesion(lesion)
            return
        _restoreNode(lesion.node, self._attributes)
        lesion.setEarlier(self._earlier if self._earlier and self._earlier.exists else None)
        wanted = [state.view for state in self._views]
        for view in lesion.views():
            if view not in wanted:
                removing.removeView(view)
        for state in self._views:
            state.restoreRecord()
        lesion.setViews(wanted)
        for state in self._views:
            state.restoreMasks()


class _ImageState:
    """What is said of one image and marked on it."""

    def __init__(self, stored: StoredImage) -> None:
        self._stored = stored
        self._record = stored.record
        self._links = allLinked(stored.node)
        self._outlined: dict[StructureRecord, Patches] = {}
        own, image = stored.part(Part.STRUCTURES), _readable(stored)
        for structure in stored.record.structures:
            if image and own and stored.segmentationOf(structure) is own:
                self._outlined[structure] = image.readSegment(own, structure.segmentId)

    def restore(self) -> None:
        stored = self._stored
        wanted = {structure.key for structure in self._record.structures}
        for structure in stored.record.structures:
            if structure.key not in wanted:
                removing.removeStructure(stored, structure)
        stored.change(**vars(self._record))
        for role, node in self._links.items():
            if inScene(node):
                link(stored.node, role, node)
        for structure, patches in self._outlined.items():
            image, node = _readable(stored), stored.segmentationOf(structure)
            now = image.readSegment(node, structure.segmentId) if image and node else {}
            if image and (changes := _differences(now, patches)):
                writing.writeStructureAgain(image, structure, changes)


Changed = StoredLesion | StoredImage


@dataclass
class _Step:
    """The owners that one action changed, as they were before it."""

    owners: tuple[Changed, ...]
    gesture: Hashable = None
    states: list[_LesionState | _ImageState] = field(init=False)

    def __post_init__(self) -> None:
        self.states = [
            _LesionState(owner) if isinstance(owner, StoredLesion) else _ImageState(owner) for owner in self.owners
        ]

    def restore(self) -> None:
        for state in self.states:
            state.restore()


class History:
    """The steps that can be undone and redone. It is not saved with the scene."""

    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._gesture: Hashable = None
        self._depth = 0

    @property
    def canUndo(self) -> bool:
        """Whether there is a step to undo."""
        return bool(self._done)

    @property
    def canRedo(self) -> bool:
        """Whether there is a step to redo."""
        return bool(self._undone)

    def beginGesture(self) -> None:
        """Until `endGesture`, steps that change the same owners are one: a drag is undone as a whole."""
        self._gesture = object()

    def endGesture(self) -> None:
        """Let each step stand alone again."""
        self._gesture = None

    @contextlib.contextmanager
    def step(self, *owners: Changed) -> Iterator[None]:
        """Change some owners as one step. If that fails, they are put back as they were."""
        last = self._done[-1] if self._done else None
        continuesGesture = last and self._gesture and (last.gesture, last.owners) == (self._gesture, owners)
        if self._depth or continuesGesture:
            yield
            return
        step = _Step(owners, self._gesture)
        self._depth += 1
        try:
            yield
        except BaseException:
            step.restore()
            raise
        finally:
            self._depth -= 1
        self._done = [*self._done[-_MOST_STEPS + 1 :], step]
        self._undone.clear()

    def undo(self) -> tuple[Changed, ...]:
        """Undo the last step, and return the owners that it changed."""
        return self._move(self._done, self._undone)

    def redo(self) -> tuple[Changed, ...]:
        """Do again the step that was undone last, and return the owners that it changed."""
        return self._move(self._undone, self._done)

    def clear(self) -> None:
        """Forget all steps, once the nodes that they rest on are gone."""
        self._done.clear()
        self._undone.clear()

    def _move(self, source: list[_Step], target: list[_Step]) -> tuple[Changed, ...]:
        if not source:
            return ()
        step = source.pop()
        target.append(_Step(step.owners))
        step.restore()
        return step.owners
