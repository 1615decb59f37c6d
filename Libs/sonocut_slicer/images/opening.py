"""Decides which kind of image a volume node is."""

from slicer import vtkMRMLVolumeNode

from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.origin import Origin
from sonocut_slicer.images.sequence import SequenceImage, VolumeSequenceImage
from sonocut_slicer.images.stack import StackImage
from sonocut_slicer.images.still import FrameImage, VolumeImage
from sonocut_slicer.mrml.geometry import parentToWorld
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.store.owners import StoredImage


def openImage(volume: vtkMRMLVolumeNode, stored: StoredImage | None = None) -> SceneImage:
    """A volume node as it is now. `stored` is its record, if the caller has that at hand."""
    stored = stored or StoredImage.of(volume)
    playback = Playback.of(volume)
    isPlaying = playback is not None and playback.count > 1
    item = playback.shownAt(playback.position) if playback and isPlaying else None
    grid = Grid(item or volume, parentToWorld(volume))
    origin = Origin(volume, stored, grid, playback)
    isFlat = grid.shape[0] == 1
    if playback and isPlaying:
        sequenceClass = SequenceImage if isFlat else VolumeSequenceImage
        return sequenceClass(volume, stored, grid, origin, playback)
    if isFlat:
        return FrameImage(volume, stored, grid, origin)
    slicesAreTime = stored.record.slicesAreTime
    if slicesAreTime is None:
        slicesAreTime = origin.isCine
    stillClass = StackImage if slicesAreTime else VolumeImage
    return stillClass(volume, stored, grid, origin)
