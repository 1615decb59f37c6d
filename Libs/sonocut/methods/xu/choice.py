"""The three criteria that tell a tumour from the other merged regions."""

from collections import Counter

import numpy as np
from scipy import ndimage

from sonocut.methods.regions import border_lengths, totals
from sonocut.settings import XuChoice


class Criteria:
    """Judges the cuts of one graph, and remembers why their regions failed."""

    def __init__(self, labels: np.ndarray, areas: tuple[float, ...], settings: XuChoice) -> None:
        self._areas, self._settings = areas, settings
        self._area, self._border = totals(labels), border_lengths(labels)
        self._reach = np.array([[-r.start, -c.start, r.stop, c.stop] for r, c in ndimage.find_objects(labels + 1)])
        self._failed: Counter[str] = Counter()

    def tumours(self, regions: np.ndarray) -> list[int]:
        """The regions that are the tumours, or none unless every tumour is found."""
        settings = self._settings
        area = np.bincount(regions, self._area)
        reach = np.full((len(area), 4), -np.inf)
        np.maximum.at(reach, regions, self._reach)
        fill = area / (np.pi / 4 * (reach[:, :2] + reach[:, 2:]).prod(1))
        whole = np.bincount(regions, self._border) == 0
        rounded = whole & (fill >= settings.ellipse_low) & (fill <= settings.ellipse_high)
        free, chosen = rounded.copy(), []
        for known in self._areas or [None] * settings.tumours:
            fits = (
                free
                if known is None
                else free & (area >= settings.area_low * known) & (area <= settings.area_high * known)
            )
            if fits.any():
                chosen.append(int(np.where(fits, -area if known is None else np.abs(area - known), np.inf).argmin()))
                free[chosen[-1]] = False
        self._failed["touched the box"] += int((~whole).sum())
        self._failed["were not shaped like an ellipse"] += int((whole & ~rounded).sum())
        self._failed["were too far from the known area"] += int(free.sum())
        self._failed["qualified, but not for every tumour at once"] += len(chosen)
        return chosen if len(chosen) == (len(self._areas) or settings.tumours) else []

    def why_none(self) -> str:
        """What was wrong with the regions seen so far."""
        return "; ".join(f"{count} {reason}" for reason, count in self._failed.items() if count)
