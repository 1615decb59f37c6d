"""The three criteria that tell a tumour from the other merged regions."""

from enum import Enum

import numpy as np
from scipy import ndimage

from sonocut.methods.regions import areas, border_lengths
from sonocut.settings import XuChoice


class Failure(Enum):
    """Why a region was not taken. Each value ends a sentence that starts with a number of regions."""

    BORDER = "touched the box"
    SHAPE = "were not shaped like an ellipse"
    AREA = "were too far from the known area"
    OTHER_TUMOURS = "qualified, but not for every tumour at once"


class Criteria:
    """Judges the cuts of one graph, and counts why their regions failed.

    Parameters
    ----------
    superpixels : (rows, cols) array of labels from 0.
    known_areas : Each tumour's area in pixels. Without any, the largest regions that pass the other criteria are taken.
    """

    def __init__(self, superpixels: np.ndarray, known_areas: tuple[float, ...], settings: XuChoice) -> None:
        self._known_areas = known_areas or (None,) * settings.tumours
        self._settings = settings
        self._area = areas(superpixels)
        self._border_length = border_lengths(superpixels)
        rectangles = ndimage.find_objects(superpixels + 1)
        self._low = np.array([(rows.start, cols.start) for rows, cols in rectangles], float)
        self._high = np.array([(rows.stop, cols.stop) for rows, cols in rectangles], float)
        self._failures = dict.fromkeys(Failure, 0)

    def tumours(self, region_of: np.ndarray) -> list[int]:
        """The regions that are the tumours, or none unless all are found. `region_of` has a label a superpixel."""
        area = np.bincount(region_of, self._area)
        is_clear = self._is_clear_of_border(region_of)
        is_elliptic = self._is_elliptic(region_of, area)
        is_free = is_clear & is_elliptic
        chosen = []
        for known_area in self._known_areas:
            misfit = np.where(is_free, self._area_misfit(area, known_area), np.inf)
            best = int(misfit.argmin())
            if np.isfinite(misfit[best]):
                chosen.append(best)
                is_free[best] = False

        self._failures[Failure.BORDER] += int((~is_clear).sum())
        self._failures[Failure.SHAPE] += int((is_clear & ~is_elliptic).sum())
        self._failures[Failure.AREA] += int(is_free.sum())
        self._failures[Failure.OTHER_TUMOURS] += len(chosen)
        return chosen if len(chosen) == len(self._known_areas) else []

    def why_none(self) -> str:
        """What was wrong with the regions seen so far."""
        return "; ".join(f"{count} {failure.value}" for failure, count in self._failures.items() if count)

    def _is_clear_of_border(self, region_of: np.ndarray) -> np.ndarray:
        """The first criterion: a tumour does not touch the box."""
        return np.asarray(np.bincount(region_of, self._border_length) == 0)

    def _is_elliptic(self, region_of: np.ndarray, area: np.ndarray) -> np.ndarray:
        """The second criterion: a tumour has about the area of the ellipse in its axis-aligned rectangle."""
        low = np.full((len(area), 2), np.inf)
        high = np.full((len(area), 2), -np.inf)
        np.minimum.at(low, region_of, self._low)
        np.maximum.at(high, region_of, self._high)
        ellipse_area = np.pi / 4 * (high - low).prod(1)
        fill = area / ellipse_area
        return np.asarray((fill >= self._settings.ellipse_low) & (fill <= self._settings.ellipse_high))

    def _area_misfit(self, area: np.ndarray, known_area: float | None) -> np.ndarray:
        """The third criterion: lower is better, and infinite is too far from the known area."""
        if known_area is None:
            return -area
        is_near = (area >= self._settings.area_low * known_area) & (area <= self._settings.area_high * known_area)
        return np.where(is_near, np.abs(area - known_area), np.inf)
