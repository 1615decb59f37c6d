"""Decides whether a followed lesion is still on a frame."""

from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError
from sonocut.methods.doubt import contrast
from sonocut.task import box_with_room

_ROOM_FOR_CONTRAST = 0.25
_LEAST_SIDE_PX = 4
_LEAST_AREA_SHARE = 0.03
"""Of the largest outline so far."""
_LEAST_PRESENCE = 0.3
_GOOD_PRESENCE = 0.9
_SURE_PRESENCE = 0.995
"""The network is believed over the contrast only when it is this sure."""
_CLEAR_CONTRAST = 0.8
_LEAST_CONTRAST_SHARE = 0.3
"""A lesion that has stood out clearly is gone once it keeps less than this of that contrast."""
_CONTRAST_LEARNING = 0.3
"""A stronger contrast moves the remembered one this share of the way, so that one odd frame counts for little."""


class LostError(SonoCutError):
    """The lesion is not on this frame. The text says how that shows."""


@dataclass(frozen=True)
class Evidence:
    """What speaks for a lesion in one outline."""

    contrast: float
    presence: float | None
    """The network's estimate, if the method has one."""

    @classmethod
    def of(cls, frame: np.ndarray, mask: np.ndarray, presence: float | None) -> "Evidence":
        """Measure an outline's contrast on its frame."""
        part = box_with_room(Box.around(mask), _ROOM_FOR_CONTRAST, mask.shape).slices
        return cls(contrast(to_grey(frame[part]), mask[part]), presence)


class Watch:
    """Remembers how large and how clear a lesion has been."""

    def __init__(self, frame: np.ndarray, mask: np.ndarray) -> None:
        self._largest_area = int(np.count_nonzero(mask))
        self._contrast = Evidence.of(frame, mask, None).contrast

    def _has_faded(self, evidence: Evidence) -> bool:
        return abs(self._contrast) > _CLEAR_CONTRAST and evidence.contrast / self._contrast < _LEAST_CONTRAST_SHARE

    def is_convinced(self, evidence: Evidence) -> bool:
        """Whether nothing suggests that the outline has missed the lesion."""
        is_present = evidence.presence is None or evidence.presence >= _GOOD_PRESENCE
        return is_present and not self._has_faded(evidence)

    def check_size(self, mask: np.ndarray, extent: Box) -> None:
        """Raise `LostError` if the outline, whose bounding box is `extent`, is next to nothing."""
        area = int(np.count_nonzero(mask[extent.slices]))
        self._largest_area = max(self._largest_area, area)
        if extent.size.min() < _LEAST_SIDE_PX or area < _LEAST_AREA_SHARE * self._largest_area:
            raise LostError("Its outline shrank to almost nothing.")

    def check_evidence(self, evidence: Evidence) -> None:
        """Raise `LostError` if the outline holds no lesion."""
        if evidence.presence is not None and evidence.presence < _LEAST_PRESENCE:
            raise LostError("Its place now looks like plain tissue.")
        is_sure = evidence.presence is not None and evidence.presence >= _SURE_PRESENCE
        if self._has_faded(evidence) and not is_sure:
            raise LostError("It no longer stands out from the tissue.")
        if abs(evidence.contrast) > abs(self._contrast):
            self._contrast += _CONTRAST_LEARNING * (evidence.contrast - self._contrast)
