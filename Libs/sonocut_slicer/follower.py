"""Keeps every lesion's measurements and plan in step with the scene, whether or not a panel is open."""

import contextlib
from collections.abc import Callable, Iterator

import slicer
import vtk

from sonocut.crop.box import bounds
from sonocut.errors import SonoCutError
from sonocut.summary import Summary
from sonocut_slicer import markups, planning, segments
from sonocut_slicer.lesion import Lesion
from sonocut_slicer.nodes import Node, linked, recall
from sonocut_slicer.source import Source

_MOVED = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
_SEGMENT_EVENTS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkMRMLSegmentationNode.SegmentationChangedEvent,
    _MOVED,
)
_POINT_EVENTS = (slicer.vtkMRMLMarkupsNode.PointModifiedEvent, slicer.vtkMRMLMarkupsNode.PointRemovedEvent, _MOVED)
_SCENE_EVENTS = (
    slicer.vtkMRMLScene.EndBatchProcessEvent,
    slicer.vtkMRMLScene.NodeRemovedEvent,
    slicer.vtkMRMLScene.NodeAddedEvent,
)


class _Follower:
    def __init__(self) -> None:
        self.pauses = 0
        self.listeners: list[Callable[[], None]] = []
        self._tags: dict[tuple[Node, int], int] = {}
        self._measured: dict[Node, tuple[object, Summary]] = {}

    def _onEvent(self, _caller: Node, _event: str) -> None:
        self.refresh()

    def refresh(self) -> None:
        scene = slicer.mrmlScene
        if self.pauses or scene.IsBatchProcessing():
            return
        self.pauses += 1
        try:
            wanted = {(scene, event) for event in _SCENE_EVENTS}
            lesions = Lesion.all()
            self._measured = {
                lesion.roi: self._measured[lesion.roi] for lesion in lesions if lesion.roi in self._measured
            }
            for lesion in lesions:
                self._update(lesion)
                wanted |= {(node, event) for node in planning.segmentationsOn(lesion) for event in _SEGMENT_EVENTS}
                wanted |= {(lesion.volume, event) for event in (vtk.vtkCommand.ModifiedEvent, _MOVED)}
                marks = (linked(lesion.volume, "Skin"), linked(lesion.roi, "Entry"))
                wanted |= {(node, event) for node in marks if node for event in _POINT_EVENTS}
            for node, event in self._tags.keys() - wanted:
                node.RemoveObserver(self._tags.pop((node, event)))
            for node, event in wanted - self._tags.keys():
                self._tags[node, event] = node.AddObserver(event, self._onEvent)
        finally:
            self.pauses -= 1
        for listener in self.listeners:
            listener()

    def _update(self, lesion: Lesion) -> None:
        try:
            source = Source(lesion.volume, lesion.roi)
            markups.tieToFrames(lesion.roi, source)
            mask = lesion.mask(source)
            patch, record = segments.Patch.of(mask), lesion.record(source)
            state = (
                patch.corner,
                patch.digest(),
                source.toWorld.tobytes(),
                source.frame,
                source.calibration(bounds(mask)),
                record,
            )
            seen, summary = self._measured.get(lesion.roi, (None, None))
            if summary is None or seen != state:
                summary = lesion.summary(source, mask)
                self._measured[lesion.roi] = state, summary
                lesion.showMeasurements(source, summary)
            if recall(lesion.roi, "Plan"):
                planning.Planner(lesion, source, summary).refresh()
        except SonoCutError as error:
            self._measured.pop(lesion.roi, None)
            if recall(lesion.roi, "Measured") != {"rows": [], "notes": [str(error)]}:
                lesion.showMeasurements(None, None, str(error))
            planning.withdraw(lesion)


_follower = _Follower()
refresh = _follower.refresh
listeners = _follower.listeners
"""Called after each refresh."""


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Make several changes, and follow them once."""
    _follower.pauses += 1
    try:
        yield
    finally:
        _follower.pauses -= 1
        refresh()
