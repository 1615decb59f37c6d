"""A cine in Slicer's Sequences module: one proxy volume shows each stored frame in turn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from slicer import vtkMRMLSegmentationNode, vtkMRMLVolumeNode

from sonocut.calibration import same_spacing
from sonocut.errors import SonoCutError
from sonocut.read.scan import Kind, Scan
from sonocut_slicer.images.base import Positions, SceneImage, SegmentSlot
from sonocut_slicer.images.origin import Origin
from sonocut_slicer.images.playing import segmentsOf
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.geometry import parentToWorld, relativePlace
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.store.owners import StoredImage

_REMEMBERED = 256

_alike: dict[object, list[Positions]] = {}
"""What `_alikeFrames` gave, by the stamp of the sequence."""


def _alikeFrames(playback: Playback) -> list[Positions]:
    """For each frame, the positions that have its spacing. A sequence that was made by hand can mix scales."""
    groups: dict[tuple[float, ...], list[int]] = {}
    for position in range(playback.count):
        spacing = (playback.shownAt(position) or playback.sequence.GetNthDataNode(0)).GetSpacing()
        known = next((other for other in groups if same_spacing(other, spacing)), spacing)
        groups.setdefault(known, []).append(position)
    byPosition = {position: group for group in map(frozenset, groups.values()) for position in group}
    return [byPosition[position] for position in range(playback.count)]


class SequenceImage(SceneImage):
    """A segmentation plays with the frames, and holds one segment for a lesion on each.

    Pixels and segments are read from the stored items. The proxies lag behind them while the frame changes.
    """

    canBeFollowed = True

    def __init__(
        self, volume: vtkMRMLVolumeNode, stored: StoredImage, grid: Grid, origin: Origin, playback: Playback
    ) -> None:
        super().__init__(volume, stored, grid, origin)
        self.playback = playback
        self._position = playback.position

    @property
    def count(self) -> int:
        return self.playback.count

    @property
    def position(self) -> int:
        return self._position

    @property
    def pixelStamp(self) -> object:
        return self.playback.stamp

    def goTo(self, position: int) -> None:
        self._position = position
        self.grid = self._gridAt(position)
        self.playback.browser.SetPlaybackActive(False)
        self.playback.browser.SetSelectedItemNumber(position)

    def _gridAt(self, position: int) -> Grid:
        return Grid(self.playback.shownAt(position) or self.grid.volume, self.grid.above)

    def positionsWith(self, position: int) -> Positions:
        stamp = self.playback.stamp
        if stamp not in _alike:
            if len(_alike) >= _REMEMBERED:
                _alike.clear()
            _alike[stamp] = _alikeFrames(self.playback)
        return _alike[stamp][position]

    def at(self, position: int) -> "SequenceImage":
        if position in self.positionsWith(self.position):
            return self
        grid = self._gridAt(position)
        origin = Origin(self.volume, self.stored, grid, self.playback)
        image = type(self)(self.volume, self.stored, grid, origin, self.playback)
        image._position = position
        return image

    def scan(self) -> Scan:
        return self.origin.scan(Kind.CINE, self.count, lambda: _StoredFrames(self))

    def framePixels(self, position: int) -> np.ndarray:
        """One frame."""
        grid = self._gridAt(position)
        if grid.shape != self.grid.shape:
            raise SonoCutError(f"Frame {position} of {self.volume.GetName()} differs in size from the others.")
        return np.asarray(grid.pixels[0])

    def accepts(self, node: vtkMRMLSegmentationNode) -> bool:
        if self.playback.alongside(node):
            return True
        return Playback.of(node) is None and not node.GetSegmentation().GetNumberOfSegments()

    def prepare(self, node: vtkMRMLSegmentationNode) -> None:
        self.playback.adopt(node)

    def readSegment(self, node: vtkMRMLSegmentationNode, segmentId: str) -> dict[int, Patch]:
        playing = self.playback.alongside(node)
        if playing is None:  # it shows on every frame, so it counts on every frame
            still = super().readSegment(node, segmentId).get(0)
            return dict.fromkeys(range(self.count), still) if still else {}
        above = parentToWorld(node)

        def readFrame(item: vtkMRMLSegmentationNode, position: int) -> Patch | None:
            patch = segments.readSegment(item, segmentId, above, self._gridAt(position))
            return self._byPosition(patch)[0] if patch else None

        stamp = (self.playback.stamp, relativePlace(above, self.grid.above))
        return segmentsOf(playing).read(playing, segmentId, stamp, readFrame)

    def writeSegment(self, slot: SegmentSlot, patches: Mapping[int, Patch | None]) -> None:
        playing = self.playback.alongside(slot.node)
        if playing is None:
            raise SonoCutError(f"{slot.node.GetName()} does not play with the frames, so it cannot hold an outline.")
        for position, patch in patches.items():
            holder = slot.node if position == self.playback.position else playing.segmentationAt(position)
            self._write(holder, slot, patch, self._gridAt(position))


class _StoredFrames(Sequence[np.ndarray]):
    """A sequence's frames, each looked up when it is asked for."""

    def __init__(self, image: SequenceImage) -> None:
        self._image = image

    def __len__(self) -> int:
        return self._image.count

    def __getitem__(self, position: Any) -> Any:
        if not 0 <= position < len(self):
            raise IndexError(position)
        return self._image.framePixels(int(position))


class VolumeSequenceImage(SequenceImage):
    """A sequence of volumes. Each is outlined on its own."""

    ndim = 3
    canBeFollowed = False

    def positionsWith(self, position: int) -> Positions:
        return range(position, position + 1)

    def scan(self) -> Scan:
        grid = self.grid
        return self.origin.scan(Kind.VOLUME, grid.shape[0], lambda: grid.pixels)
