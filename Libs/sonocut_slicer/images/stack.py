"""A cine that was loaded as one volume: its slices are time."""

from collections.abc import Mapping

import numpy as np
from slicer import vtkMRMLSliceNode

from sonocut.read.scan import Kind, Scan
from sonocut_slicer.images.base import SceneImage, SegmentSlot
from sonocut_slicer.mrml import views
from sonocut_slicer.mrml.geometry import toArray, transformed
from sonocut_slicer.mrml.patch import Patch, merged
from sonocut_slicer.store import attributes

_POSITION = "Position"
_PARALLEL_COSINE = 0.999


class StackImage(SceneImage):
    """One segment holds a lesion on all frames, each on its own slice."""

    canBeFollowed = True

    @property
    def count(self) -> int:
        return self.grid.shape[0]

    @property
    def position(self) -> int:
        """The frame that was last scrolled to or outlined. It is kept in the scene, which may have no view."""
        kept = attributes.read(self.stored.node, _POSITION, int)
        if kept is None:
            kept = self.positionInViews() or 0
        return min(kept, self.count - 1)

    def goTo(self, position: int) -> None:
        self.remember(position)
        onFrame = transformed(self.grid.toWorld, np.array([position, 0, 0]))
        for view in self._viewsOfFrames():
            if self._positionIn(view) != position:
                view.JumpSliceByOffsetting(*onFrame)

    def remember(self, position: int) -> None:
        """Take a frame as the one in view."""
        attributes.write(self.stored.node, _POSITION, position)

    def positionInViews(self) -> int | None:
        """The frame that a slice view shows, if one does."""
        return next(map(self._positionIn, self._viewsOfFrames()), None)

    def _positionIn(self, view: vtkMRMLSliceNode) -> int:
        return self.positionOf(toArray(view.GetSliceToRAS())[:3, 3])

    def _viewsOfFrames(self) -> list[vtkMRMLSliceNode]:
        across = self.grid.toIndex[0, :3] / np.linalg.norm(self.grid.toIndex[0, :3])
        showing = views.viewsShowing(self.volume)
        return [view for view in showing if abs(toArray(view.GetSliceToRAS())[:3, 2] @ across) > _PARALLEL_COSINE]

    def scan(self) -> Scan:
        return self.origin.scan(Kind.CINE, self.count, lambda: self.grid.pixels)

    def _sliceAt(self, position: int) -> int:
        return position

    def positionOf(self, world: np.ndarray) -> int:
        nearest = round(float(transformed(self.grid.toIndex, world)[0]))
        return min(max(nearest, 0), self.count - 1)

    def writeSegment(self, slot: SegmentSlot, patches: Mapping[int, Patch | None]) -> None:
        frames = {**self.readSegment(slot.node, slot.segmentId), **patches}
        stacked = merged([patch.onSlice(position) for position, patch in frames.items() if patch])
        self._write(slot.node, slot, stacked, self.grid)
