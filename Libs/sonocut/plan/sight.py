"""Whether an image shows all the tissue that a beam passes through. Nothing can be marked in what it does not show."""

from dataclasses import dataclass

import numpy as np

from sonocut.crop.box import Box
from sonocut.plan.placement import Site
from sonocut.plan.skin import Skin
from sonocut.plan.surface import holds

_UNDER_SKIN_MM = 2.0
"""The scanned area's edge is not known so exactly that it must hold what lies nearer to the skin."""
_WALL_STEP = 1 / 199
"""Between the points that are looked at, as a share of the way from a cone's foci to the skin."""
_LONGEST_WALL = 10
"""A side of a cone that must go this many times as far as its middle runs along the skin, and out of any image."""


@dataclass(frozen=True, eq=False)
class Sight:
    """What an image shows of the way from the skin to a fibroid."""

    scanned: np.ndarray
    steps: np.ndarray
    depth_axis: int
    top: Skin
    """Where the beam comes in: the skin, or else the image's edge."""
    unscanned_mm: float
    """Down to this depth below `top`, it is enough that a beam is within the image's sides."""

    @classmethod
    def of(cls, site: Site, scanned: np.ndarray | None) -> "Sight":
        """Without a scanned area, the whole image counts."""
        area = np.broadcast_to(True, site.region.shape) if scanned is None else scanned
        unscanned_mm = _UNDER_SKIN_MM
        if site.skin is None and scanned is not None and scanned.any():
            # The skin is no higher than the scan, so the band above that, where scanners write, holds no tissue.
            box = Box.around(scanned)
            corners = (np.array([box.low, box.high]) - 0.5) * site.steps
            unscanned_mm = max(unscanned_mm, float(site.top.depth(corners).min()))
        return cls(area, site.steps, site.upright.main_axis, site.top, unscanned_mm)

    def shows(self, at_foci: np.ndarray, at_skin: np.ndarray) -> bool:
        """Whether it shows the wall of the cone through two rings of indices, from the first ring up to the skin."""
        depths = self._depths(at_foci)
        rises = depths - self._depths(at_skin)
        if (_LONGEST_WALL * rises <= np.maximum(depths, 0)).any():
            return False
        # Under a tilt or a sloping skin, one side has farther to go than the second ring.
        lengths = np.maximum(depths / rises, 1)
        shares = np.arange(0, lengths.max() + _WALL_STEP, _WALL_STEP)
        wall = at_foci + np.minimum(shares[:, None], lengths)[..., None] * (at_skin - at_foci)
        return bool(self._is_shown(wall).all())

    def _depths(self, indices: np.ndarray) -> np.ndarray:
        return self.top.depth(indices * self.steps)

    def _is_shown(self, indices: np.ndarray) -> np.ndarray:
        is_past_an_edge = (indices < -0.5) | (indices > np.array(self.scanned.shape) - 0.5)
        is_within_sides = ~np.delete(is_past_an_edge, self.depth_axis, axis=-1).any(-1)
        is_near_top = self._depths(indices) <= self.unscanned_mm
        return np.where(is_near_top, is_within_sides, holds(self.scanned, indices))
