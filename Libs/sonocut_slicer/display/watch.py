"""What the watch of an image and that of a lesion have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import vtk
from slicer import vtkMRMLNode, vtkMRMLSegmentationNode

from sonocut_slicer.display.handles import MarkBinding
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.nodes import Observations
from sonocut_slicer.scene.history import History
from sonocut_slicer.store.owners import StoredView


@dataclass
class Context:
    """What the follower hands to each watch."""

    wake: Callable[[], None]
    """Asks the follower to refresh whatever is dirty."""
    history: History = field(default_factory=History)
    isRefreshing: bool = False
    """While this holds, an event comes from SonoCut's own drawing and not from the user."""
    leavesOutPlans: bool = False
    """While a box or a caliper is dragged, plans are withdrawn and not made again at every step."""


def _segmentStamp(node: vtkMRMLSegmentationNode, segmentId: str) -> object:
    parent = node.GetParentTransformNode()
    above = (parent, parent.GetTransformToWorldMTime()) if parent else None
    return (segments.stampOf(node.GetSegmentation().GetSegment(segmentId)), above)


class Watch:
    """Listens to the nodes that one owner rests on, and is dirty once any of them has changed."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.isDirty = True
        self.marks: list[MarkBinding] = []
        self._observations = Observations(self._onEvent)
        self._segmentStamps: dict[vtkMRMLSegmentationNode, dict[str, object]] = {}

    def segmentsOfInterest(self) -> list[tuple[vtkMRMLSegmentationNode | None, str]]:
        """The node and the ID of each segment that the owner rests on."""
        raise NotImplementedError

    def checkSegments(self, node: vtkMRMLSegmentationNode) -> None:
        """Turn dirty if an event of a segmentation node was about one of the owner's own segments."""
        for segmentId, stamp in self._segmentStamps.get(node, {}).items():
            if _segmentStamp(node, segmentId) != stamp:
                self.isDirty = True

    def listenTo(self, subjects: Iterable[tuple[vtkMRMLNode | None, Iterable[int]]]) -> None:
        """From now on, watch these nodes' events and the owner's segments as they are now."""
        self._observations.watch(subjects)
        self._segmentStamps = {}
        for node, segmentId in self.segmentsOfInterest():
            if node is not None:
                self._segmentStamps.setdefault(node, {})[segmentId] = _segmentStamp(node, segmentId)

    def stop(self) -> None:
        """Listen no more."""
        self._observations.stop()

    def syncMarks(self, image: SceneImage, marks: list[MarkBinding] | None = None) -> None:
        """Take what the user has done to the marks into the records, and show the records."""
        for mark in self.marks if marks is None else marks:
            if change := mark.movedPoints(image):
                changed = mark.owner.lesion if isinstance(mark.owner, StoredView) else mark.owner
                with self.context.history.step(changed):  # type: ignore[arg-type]
                    mark.owner.change(**change)
            mark.show(image)

    def _onEvent(self, caller: vtk.vtkObject, _event: str) -> None:
        if self.context.isRefreshing:
            return
        for mark in self.marks:
            mark.wasMoved = mark.wasMoved or mark.node is caller
        self.isDirty = True
        self.context.wake()
