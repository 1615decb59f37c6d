"""Owners as they were at one moment.

Going back to a snapshot takes back only what differs in a second one, made after the step. Whatever was done since by
other means, such as painting in Segment Editor, stays.
"""

import contextlib

import slicer
from slicer import vtkMRMLNode

from sonocut.errors import SonoCutError
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml.nodes import allLinked, inScene, link
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.scene import reading, removing, writing
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView
from sonocut_slicer.store.records import StructureRecord

Patches = dict[int, Patch]
Attributes = dict[str, str]


def _attributesOf(node: vtkMRMLNode) -> Attributes:
    return {name: node.GetAttribute(name) for name in node.GetAttributeNames()}


def _restoreNode(node: vtkMRMLNode, before: Attributes, after: Attributes) -> None:
    for name in before.keys() | after.keys():
        if before.get(name) != after.get(name):
            node.SetAttribute(name, before.get(name))
    if not inScene(node):
        node.RemoveNodeReferenceIDs(None)  # their IDs may since have gone to other nodes
        slicer.mrmlScene.AddNode(node)


def _masksToWrite(before: Patches, after: Patches) -> dict[int, Patch | None]:
    """The earlier mask at each position where a step changed it."""
    changes: dict[int, Patch | None] = dict.fromkeys(after.keys() - before.keys())
    for position, patch in before.items():
        if position not in after or after[position].digest != patch.digest:
            changes[position] = patch
    return changes


def _readable(stored: StoredImage) -> SceneImage | None:
    with contextlib.suppress(SonoCutError):
        return reading.imageOf(stored)
    return None


class _ViewSnapshot:
    """One view's record and masks."""

    def __init__(self, view: StoredView) -> None:
        self.view = view
        self._image = view.image
        self._attributes = _attributesOf(view.node)
        self._segmentation = view.part(Part.SEGMENTATION)
        self._outlines: Patches = {}
        self._nonPerfused: Patches = {}
        self._hasMasks = False
        with contextlib.suppress(SonoCutError):
            image = reading.imageOf(view.image)
            self._outlines = reading.outlinePatches(view, image)
            self._nonPerfused = reading.nonPerfusedPatches(view, image)
            self._hasMasks = True

    def restoreRecord(self, after: "_ViewSnapshot | None") -> None:
        """`after` is None if the step removed the view."""
        _restoreNode(self.view.node, self._attributes, after._attributes if after else _attributesOf(self.view.node))
        self.view.setImage(self._image)
        if inScene(self._segmentation):
            self.view.setPart(Part.SEGMENTATION, self._segmentation)

    def restoreMasks(self, after: "_ViewSnapshot | None") -> None:
        """Once the record is restored, and the view is its lesion's again."""
        view, image = self.view, _readable(self._image)
        if image is None or not self._hasMasks:
            return
        if after is None and view.record.isAdopted and reading.outlinePatches(view, image):
            return  # the user's own segment outlived the view
        if changes := _masksToWrite(self._outlines, after._outlines if after else {}):
            writing.writePatches(image, writing.outlineSlot(view, image), changes)
        if changes := _masksToWrite(self._nonPerfused, after._nonPerfused if after else {}):
            writing.writePatches(image, writing.nonPerfusedSlot(view, image), changes)


class LesionSnapshot:
    """One lesion with its views, or that it is not in the scene."""

    def __init__(self, lesion: StoredLesion) -> None:
        self._lesion = lesion
        self._existed = lesion.exists
        self._attributes = _attributesOf(lesion.node)
        self._earlier = lesion.earlier if self._existed else None
        self._views = {view: _ViewSnapshot(view) for view in lesion.views()} if self._existed else {}

    def restore(self, after: "LesionSnapshot") -> None:
        """Take back what was changed between this snapshot and a later one."""
        lesion = self._lesion
        if not self._existed:
            if lesion.exists:
                removing.removeLesion(lesion)
            return
        _restoreNode(lesion.node, self._attributes, after._attributes)
        if self._earlier != after._earlier:
            lesion.setEarlier(self._earlier if self._earlier and self._earlier.exists else None)
        for view in lesion.views():
            if view not in self._views:
                removing.removeView(view)
        for view, snapshot in self._views.items():
            snapshot.restoreRecord(after._views.get(view))
        lesion.setViews(list(self._views))
        for view, snapshot in self._views.items():
            snapshot.restoreMasks(after._views.get(view))


class ImageSnapshot:
    """What is said of one image and marked on it."""

    def __init__(self, stored: StoredImage) -> None:
        self._stored = stored
        self._record = stored.record
        self._links = allLinked(stored.node)
        self._outlined: dict[str, Patches] = {}
        """The masks of each structure that SonoCut outlined, by its key."""
        own, image = stored.part(Part.STRUCTURES), _readable(stored)
        for structure in stored.record.structures:
            if image and own and stored.segmentationOf(structure) is own:
                self._outlined[structure.key] = image.readSegment(own, structure.segmentId)

    def restore(self, after: "ImageSnapshot") -> None:
        """Take back what was changed between this snapshot and a later one."""
        stored = self._stored
        wanted = (*self._record.structures, *self._addedSince(after))
        wantedKeys = {structure.key for structure in wanted}
        for structure in stored.record.structures:
            if structure.key not in wantedKeys:
                removing.removeStructure(stored, structure)
        before, later = vars(self._record), vars(after._record)
        changed = {name: value for name, value in before.items() if value != later[name]}
        stored.change(**changed | {"structures": wanted})
        for role, node in self._links.items():
            if inScene(node):
                link(stored.node, role, node)
        image = _readable(stored)
        for structure in self._record.structures:
            changes = _masksToWrite(self._outlined.get(structure.key, {}), after._outlined.get(structure.key, {}))
            if image and changes:
                writing.writeStructureAgain(image, structure, changes)

    def _addedSince(self, after: "ImageSnapshot") -> list[StructureRecord]:
        """The structures that no step has added, such as a segment that was coded as the trachea."""
        known = {structure.key for structure in (*self._record.structures, *after._record.structures)}
        return [structure for structure in self._stored.record.structures if structure.key not in known]
