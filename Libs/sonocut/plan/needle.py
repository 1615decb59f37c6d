"""Straight paths to one target: what each crosses, and which is best. Places are in true space."""

from dataclasses import dataclass

import numpy as np

from sonocut.measurement.space import Beam
from sonocut.plan.obstacles import Obstacles
from sonocut.plan.skin import Skin
from sonocut.plan.surface import Surface, holds

SKIN_TOLERANCE_MM = 1.0
"""A click this little below the skin is on it, and a scan that begins this little below it shows the whole path."""

_MAX_LEAN_DEG = 80
"""A proposed path leans no farther than this from straight in."""
_LEAN_STEP_DEG = {2: 0.5, 3: 4.0}
"""Between the paths that are tried, on a frame and in a volume."""
_QUICK_SAMPLES = 64
"""Points along each path, at the first look at all of them."""
_SAMPLES_PER_PIXEL = 2
_QUICK_POINTS = 400
"""Points of each structure, at the first look."""
_GAP_STEP_MM = 0.1
"""Clearances that differ by less count as equal, so that the shorter path wins."""
_MAX_TRIES = 60
_LEAVES_SCAN = -1.0
"""Ranks below every clearance."""


def _squared_distances(points: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """From each line that starts at the origin (rows) to each point (columns)."""
    squared_lengths = np.maximum((lines**2).sum(1, keepdims=True), np.finfo(float).tiny)
    products = lines @ points.T
    shares = np.clip(products, 0, squared_lengths) / squared_lengths
    return np.asarray(np.einsum("ij,ij->i", points, points) - shares * (2 * products - shares * squared_lengths))


@dataclass(frozen=True, eq=False)
class Approach:
    """A target, and all that lies between it and the skin."""

    target: np.ndarray
    steps: np.ndarray
    skin: Skin
    scanned: np.ndarray
    obstacles: Obstacles

    def on_skin(self, entry: np.ndarray) -> np.ndarray:
        """Where the line from the target through an entry meets the skin; the entry itself if it never does."""
        target_depth = float(self.skin.depth(self.target))
        rise = target_depth - float(self.skin.depth(entry))
        if rise < self.steps.min():
            return entry
        return np.asarray(self.target + (entry - self.target) * target_depth / rise)

    def clearances(self, entry: np.ndarray) -> dict[str, float]:
        """The gap between a path and each structure; 0 where it touches one."""
        return {name: self._nearest(name, entry)[0] for name in self.obstacles.surfaces}

    def stays_in_scan(self, entry: np.ndarray) -> bool:
        """Whether the scan shows all of a path that lies below the skin."""
        start = self.on_skin(entry) if self.skin.depth(entry) < 0 else entry
        pixels_long = np.abs((start - self.target) / self.steps).max()
        if pixels_long > 2 * max(self.scanned.shape):
            return False
        return bool(self._stay_in_scan(start[None], int(pixels_long * _SAMPLES_PER_PIXEL) + 2)[0])

    def best_entry(self, ample: float) -> np.ndarray:
        """The place on the skin whose path has the most clearance, up to `ample`; of those, the nearest.

        A quick look gives each path a clearance that it cannot exceed. The most promising is then measured in full,
        and the point that limits it lowers the bounds of the others, until none can beat the best one measured.
        """
        entries = self._entries()
        if self.stays_in_scan(entries[0]) and min([ample, *self.clearances(entries[0]).values()]) == ample:
            return np.asarray(entries[0])
        bounds = self._quick_bounds(entries, ample)
        is_measured = np.zeros(len(entries), bool)
        for _ in range(_MAX_TRIES):
            promising = int(np.ceil(bounds / _GAP_STEP_MM).argmax())
            if is_measured[promising]:
                return np.asarray(entries[promising])
            for name, surface in self.obstacles.surfaces.items():
                gap, limiting_point = self._nearest(name, entries[promising])
                bounds = np.minimum(bounds, self._gaps(surface, limiting_point[None], entries)[:, 0])
                bounds[promising] = min(bounds[promising], gap)
            if not self.stays_in_scan(entries[promising]):
                bounds[promising] = _LEAVES_SCAN
            is_measured[promising] = True
        return np.asarray(entries[np.where(is_measured, bounds, -np.inf).argmax()])

    def _entries(self) -> np.ndarray:
        """Places on the skin at even steps of angle, the nearest to the target first."""
        ndim = len(self.steps)
        step = _LEAN_STEP_DEG[ndim]
        angles = np.arange(-_MAX_LEAN_DEG, _MAX_LEAN_DEG + step / 2, step)
        leans = np.stack(np.meshgrid(*[angles] * (ndim - 1)), -1).reshape(-1, ndim - 1)
        sizes = np.linalg.norm(leans, axis=1)
        order = np.argsort(sizes, kind="stable")[: np.count_nonzero(sizes <= _MAX_LEAN_DEG)]
        leans, sizes = leans[order], sizes[order, None]
        slopes = leans / np.maximum(sizes, step) * np.tan(np.radians(sizes))
        along_skin = Beam(self.skin.inwards).across
        return np.asarray(self.target + self.skin.depth(self.target) * (slopes @ along_skin - self.skin.inwards))

    def _samples(self, starts: np.ndarray, count: int) -> np.ndarray:
        """Places along each path, as an array of paths, samples and axes."""
        shares = np.linspace(0, 1, count)[:, None]
        return np.asarray(self.target + shares * (starts - self.target)[:, None])

    def _stay_in_scan(self, starts: np.ndarray, count: int) -> np.ndarray:
        places = self._samples(starts, count)
        is_at_skin = np.abs(self.skin.depth(places)) <= SKIN_TOLERANCE_MM
        # There the scan may begin a little lower, but the path must still be over it.
        lowered = places + is_at_skin[..., None] * SKIN_TOLERANCE_MM * self.skin.inwards
        is_shown = holds(self.scanned, places / self.steps) | holds(self.scanned, lowered / self.steps)
        return np.asarray(is_shown.all(1))

    def _gaps(self, surface: Surface, points: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return surface.gaps(_squared_distances(points - self.target, entries - self.target))

    def _nearest(self, name: str, entry: np.ndarray) -> tuple[float, np.ndarray]:
        """The gap between a path and a structure, and the structure's point that limits it."""
        surface = self.obstacles.surfaces[name]
        if holds(self.obstacles.masks[name], self.target[None] / self.steps)[0]:
            return 0.0, self.target
        gaps = self._gaps(surface, surface.points, entry[None])[0]
        return float(gaps.min()), surface.points[gaps.argmin()]

    def _quick_bounds(self, entries: np.ndarray, ample: float) -> np.ndarray:
        bounds = np.where(self._stay_in_scan(entries, _QUICK_SAMPLES), ample, _LEAVES_SCAN)
        shown = np.flatnonzero(bounds > 0)
        indices = self._samples(entries[shown], _QUICK_SAMPLES) / self.steps
        for name, surface in self.obstacles.surfaces.items():
            some_points = surface.points[:: len(surface.points) // _QUICK_POINTS + 1]
            gaps = self._gaps(surface, some_points, entries[shown]).min(1)
            gaps[holds(self.obstacles.masks[name], indices).any(1)] = 0
            bounds[shown] = np.minimum(bounds[shown], gaps)
        return bounds
