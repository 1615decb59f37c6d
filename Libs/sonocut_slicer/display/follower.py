"""Keeps everything that is derived in step with the scene, whether or not a panel is open.

Each image and each lesion has a watch on the nodes that it rests on, so a change refreshes only what it touches.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator

import slicer
import vtk
from slicer import vtkMRMLNode, vtkMRMLScene, vtkMRMLSubjectHierarchyNode, vtkSegmentation

from sonocut_slicer.display.imagewatch import ImageWatch
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.display.showing import Showing
from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.display.visibility import unhide
from sonocut_slicer.display.watch import Context, Watch
from sonocut_slicer.images import playing
from sonocut_slicer.modules import parameterNodes
from sonocut_slicer.mrml import folders, segments
from sonocut_slicer.mrml.nodes import AFTER_SLICER, MODIFIED, Observations, nodesOf, oneRender
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.scene import format1, removing
from sonocut_slicer.store.owners import Part, StoredImage, StoredLesion, StoredView, isOurs

_SURVEYED_CLASSES = (
    "vtkMRMLScriptedModuleNode",
    "vtkMRMLSegmentationNode",
    "vtkMRMLSliceCompositeNode",
    "vtkMRMLAbstractViewNode",
)
"""A new node of one of these may be an owner, or something to listen to."""
_CODING_EVENTS = (vtkSegmentation.SegmentAdded, vtkSegmentation.SegmentModified)


class Follower:
    """There is one, from `theFollower`."""

    def __init__(self) -> None:
        self.context = Context(self.refresh)
        self.history = self.context.history
        self.showing = Showing()
        self.images: dict[StoredImage, ImageWatch] = {}
        self.lesions: dict[StoredLesion, LesionWatch] = {}
        self.listeners: list[Callable[[], None]] = []
        """Called after each refresh."""
        self._orphaned: Playback | None = None
        self._isInBatch = bool(slicer.mrmlScene.IsBatchProcessing())
        """Slicer calls a batch over before its own modules have dealt with an import. This waits for them."""
        self._pauses = 0
        self._needsSurvey = True
        self._needsLook = True
        self._segmentEvents = Observations(self._onSegments)
        self._codingEvents = Observations(self._onCoding)
        self._viewEvents = Observations(self._onViews)
        self._folderEvents = Observations(self._onFolderRemoved)
        scene = slicer.mrmlScene
        scene.AddObserver(vtkMRMLScene.NodeAddedEvent, self._onNodeAdded, AFTER_SLICER)
        scene.AddObserver(vtkMRMLScene.NodeAboutToBeRemovedEvent, self._onRemoving)
        scene.AddObserver(vtkMRMLScene.NodeRemovedEvent, self._onNodeRemoved, AFTER_SLICER)
        scene.AddObserver(vtkMRMLScene.StartCloseEvent, self._onClose)
        scene.AddObserver(vtkMRMLScene.StartBatchProcessEvent, self._onBatchStarted)
        scene.AddObserver(vtkMRMLScene.EndBatchProcessEvent, self._onBatchEnded, AFTER_SLICER)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Make several changes, follow them once, and draw the views once."""
        with oneRender():
            self._pauses += 1
            try:
                yield
            finally:
                self._pauses -= 1
                self.refresh()

    @property
    def isBusy(self) -> bool:
        """Whether a change to the scene comes from SonoCut itself, or from a scene that is opened or closed."""
        return bool(self._pauses or self.context.isRefreshing or self._isInBatch)

    def watchOf(self, view: StoredView) -> ViewWatch | None:
        """What is known of a view."""
        lesionWatch = self.lesions.get(view.lesion)
        return lesionWatch.views.get(view) if lesionWatch else None

    def lookAgain(self) -> None:
        """Decide anew what shows where."""
        self._needsLook = True
        self.refresh()

    def leaveOutPlans(self, leavesOut: bool) -> None:
        """Withdraw the plans of whatever is assessed from now on, or make them again."""
        self.context.leavesOutPlans = leavesOut
        if not leavesOut:
            self._dirtyAll()
            self.refresh()

    def refresh(self) -> None:
        """Catch up with whatever has changed."""
        if self.isBusy:
            return
        with oneRender():
            self.context.isRefreshing = True
            try:
                self._catchUp()
            finally:
                self.context.isRefreshing = False
            for listener in list(self.listeners):
                listener()

    def _catchUp(self) -> None:
        wasSurveyed = self._needsSurvey
        if wasSurveyed:
            self._survey()
        showsAll = self._needsLook and self.showing.look()
        self._needsLook = False
        for imageWatch in self.images.values():
            imageWatch.isDirty |= showsAll  # a stack takes its frame from the views that show it
            if imageWatch.isDirty:
                self._refreshImage(imageWatch)
        # The lesions of an earlier exam come first, since the others are compared with them.
        dirty = [watch for watch in self.lesions.values() if watch.isDirty or showsAll]
        for lesionWatch in sorted(dirty, key=lambda watch: watch.lesion.record.isEarlier, reverse=True):
            self._refreshLesion(lesionWatch)
        if self._needsSurvey:  # drawing has added nodes
            self._listen()
            self._needsSurvey = False
        for watch in self._allWatches() if wasSurveyed else ():
            for node, segmentId in watch.segmentsOfInterest():
                unhide(node, segmentId)

    def _refreshImage(self, watch: ImageWatch) -> None:
        if watch.refresh():
            for lesionWatch in self.lesions.values():
                lesionWatch.isDirty |= lesionWatch.liesOn(watch)
        self.showing.showImage(watch)

    def _refreshLesion(self, watch: LesionWatch) -> None:
        if watch.isDirty:
            earlier = self.lesions.get(watch.lesion.earlier) if watch.lesion.earlier else None
            watch.refresh(self.images, earlier.findings if earlier else None)
            if watch.lesion.record.isEarlier:
                self._refreshPairedWith(watch)
        self.showing.showLesion(watch)

    def _refreshPairedWith(self, earlier: LesionWatch) -> None:
        for watch in self.lesions.values():
            if watch.lesion.earlier == earlier.lesion:
                watch.refresh(self.images, earlier.findings)

    # The scene's owners

    def _survey(self) -> None:
        format1.migrate()
        self._removeOrphans()
        playing.forgetDeleted()
        self.images = self._watches(self.images, StoredImage.all(), ImageWatch)
        self.lesions = self._watches(self.lesions, StoredLesion.all(), LesionWatch)
        self._listen()
        self._needsSurvey, self._needsLook = False, True

    def _watches(self, known: dict, owners: list, watchClass: type) -> dict:
        for owner in known.keys() - set(owners):
            known[owner].stop()
        return {owner: known.get(owner) or watchClass(owner, self.context) for owner in owners}

    def _removeOrphans(self) -> None:
        for image in StoredImage.all():
            if image.volume is None:
                watches = {view: self.watchOf(view) for view in image.views()}
                edited = {view for view, watch in watches.items() if watch is None or watch.isEdited}
                removing.removeImage(image, edited)
                self.history.clear()

    def _listen(self) -> None:
        segmentations = nodesOf("vtkMRMLSegmentationNode")
        self._segmentEvents.watch((node, segments.CHANGE_EVENTS) for node in segmentations)
        self._codingEvents.watch((node, _CODING_EVENTS) for node in segmentations)
        deciding = [*nodesOf("vtkMRMLSliceCompositeNode"), *parameterNodes().values()]
        self._viewEvents.watch((node, MODIFIED) for node in deciding)
        removed = (vtkMRMLSubjectHierarchyNode.SubjectHierarchyItemRemovedEvent,)
        self._folderEvents.watch([(folders.hierarchy(), removed)])

    def _allWatches(self) -> list[Watch]:
        return [*self.images.values(), *self.lesions.values()]

    def _dirtyAll(self) -> None:
        for watch in self._allWatches():
            watch.isDirty = True

    # Events

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _onNodeAdded(self, _scene: vtkMRMLScene, _event: str, node: vtkMRMLNode) -> None:
        if any(map(node.IsA, _SURVEYED_CLASSES)):
            self._needsSurvey = True
            self.refresh()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _onRemoving(self, _scene: vtkMRMLScene, _event: str, node: vtkMRMLNode) -> None:
        """An outline that the user deletes goes from every frame. Slicer would bring it back with the next."""
        if not self.isBusy and node.IsA("vtkMRMLSegmentationNode") and isOurs(node):
            self._orphaned = Playback.of(node)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _onNodeRemoved(self, _scene: vtkMRMLScene, _event: str, node: vtkMRMLNode) -> None:
        if self._orphaned is not None and node.IsA("vtkMRMLSegmentationNode"):
            orphaned, self._orphaned = self._orphaned, None
            orphaned.remove()
        if self.context.isRefreshing or node.IsA("vtkMRMLDisplayNode") or node.IsA("vtkMRMLStorageNode"):
            return
        self._needsSurvey = True
        self._dirtyAll()
        self.refresh()

    def _onBatchStarted(self, _scene: vtkMRMLScene, _event: str) -> None:
        self._isInBatch = True

    def _onBatchEnded(self, _scene: vtkMRMLScene, _event: str) -> None:
        for node in parameterNodes().values():
            node.Modified()  # its wrapper looked its nodes up while they were still to be loaded
        self._isInBatch = False
        self._needsSurvey = True
        self._dirtyAll()
        self.refresh()

    def _onClose(self, _scene: vtkMRMLScene, _event: str) -> None:
        for watch in self._allWatches():
            watch.stop()
        self._segmentEvents.stop()
        self._codingEvents.stop()
        self._folderEvents.stop()  # the scene goes on using its old tree for as long as anything holds that
        self.images, self.lesions = {}, {}
        self.history.clear()
        segments.forgetReadSegments()

    def _onSegments(self, node: vtkMRMLNode, _event: str) -> None:
        if not self.context.isRefreshing:
            for watch in self._allWatches():
                watch.checkSegments(node)
            self.refresh()

    def _onCoding(self, node: vtkMRMLNode, _event: str) -> None:
        if not self.context.isRefreshing:
            for watch in self.images.values():
                watch.searchForTracheas(node)
            self.refresh()

    def _onViews(self, _node: vtkMRMLNode, _event: str) -> None:
        self.lookAgain()

    @vtk.calldata_type(vtk.VTK_LONG)
    def _onFolderRemoved(self, _hierarchy: vtkMRMLNode, _event: str, item: int) -> None:
        """A lesion goes when the user deletes its folder with all that is in it."""
        if self.isBusy:
            return
        for watch in list(self.lesions.values()):
            if watch.folder == item:
                watch.folder, watch.isDirty = None, True
                with self.paused():
                    if watch.lesion.exists and watch.lesion.part(Part.TABLE) is None:
                        removing.removeLesion(watch.lesion)
                        self.history.clear()


@functools.cache
def theFollower() -> Follower:
    """The one follower, which starts on first use."""
    return Follower()
