"""A lesion's outlines as the segment that a file of masks holds."""

from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.read.segments import Segment


def segment_of(lesion: Lesion, view: View) -> Segment:
    """All of a view's outlines, with the lesion's name and code, and the true scale."""
    masks = {frame: outline.mask for frame, outline in view.outlines.items()}
    return Segment(lesion.name, masks, ORGANS[lesion.organ].term, view.calibration().spacing)
