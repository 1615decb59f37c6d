"""The two kinds of image that have no time: one frame, and one volume."""

from sonocut.read.scan import Kind, Scan
from sonocut_slicer.images.base import SceneImage


class FrameImage(SceneImage):
    """A single frame."""

    def scan(self) -> Scan:
        return self.origin.scan(Kind.FRAME, 1, lambda: self.grid.pixels)


class VolumeImage(SceneImage):
    """Slices that are depth."""

    ndim = 3

    def scan(self) -> Scan:
        return self.origin.scan(Kind.VOLUME, self.grid.shape[0], lambda: self.grid.pixels)
