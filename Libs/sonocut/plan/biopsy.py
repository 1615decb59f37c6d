"""Where to aim a biopsy needle in a thyroid nodule, and whether its path is free."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonocut.crop.checks import checked_mask, checked_points, checked_spacing
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError
from sonocut.measurement import surroundings
from sonocut.plan.geometry import Skin, border_points, depth_inside, same_grid
from sonocut.write.text import Row

_FLUID_BELOW = 0.25
"""Of the surrounding tissue's brightness above black."""
_AMPLE = 0.5
"""A proposed path seeks no more clearance than this share of the nodule's size."""


@dataclass(frozen=True)
class NeedlePath:
    """A straight path from `entry` to the target. Lengths and the angle are None when uncalibrated."""

    entry: np.ndarray
    status: str
    """"clear", "blocked" or "trachea not marked"."""
    crosses: tuple[str, ...]
    length_mm: float | None
    angle_deg: float | None
    """To the skin, or to the picture's horizontal when no skin is marked; 90 is straight down."""
    clearances_mm: dict[str, float | None]

    def rows(self, name: str) -> list[Row]:
        """Label, value and unit of each figure."""
        status = f"{self.status} by {', '.join(self.crosses)}" if self.crosses else self.status
        return [
            (name, status, ""),
            (f"{name} length", self.length_mm, "mm"),
            (f"{name} angle", self.angle_deg, "°"),
            *((f"{name} clearance from {part}", gap, "mm") for part, gap in self.clearances_mm.items()),
        ]


@dataclass(frozen=True)
class BiopsyPlan:
    """A target, and the way to it. Depths are None until the skin is marked."""

    target: np.ndarray
    in_solid_part: bool | None
    """None without the image."""
    clearance_mm: float | None
    target_depth_mm: float | None
    near_edge_depth_mm: float | None
    path: NeedlePath | None
    """From the given entry, or a proposed one on the skin; None with neither."""
    alternative: NeedlePath | None
    """A path that crosses nothing, when `path` is blocked and there is one."""

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure."""
        rows: list[Row] = [
            ("Target clearance from the edge", self.clearance_mm, "mm"),
            ("Target depth below the skin", self.target_depth_mm, "mm"),
            ("Skin to near edge", self.near_edge_depth_mm, "mm"),
        ]
        if self.in_solid_part is False:
            rows.append(("Target", "no solid part found", ""))
        rows += self.path.rows("Path") if self.path else [("Path", "mark the skin or an entry point", "")]
        if self.path and self.path.crosses:
            rows += (
                self.alternative.rows("Proposed path") if self.alternative else [("Proposed path", "none is free", "")]
            )
        return rows


def _target(mask: np.ndarray, image: np.ndarray | None, steps: np.ndarray) -> tuple[np.ndarray, float, bool | None]:
    part, band = surroundings(mask)
    lesion, in_solid = mask[part], None
    room = depth = depth_inside(lesion, steps)
    if image is not None and band.any():
        width = (max(depth.max(), 0) / 8 / steps).astype(int) * 2 + 1
        grey = ndimage.uniform_filter(ndimage.uniform_filter(to_grey(image[part], mask.ndim), width), width)
        black = float(to_grey(image[tuple(slice(None, None, side // 64 + 1) for side in mask.shape)], mask.ndim).min())
        solid = lesion & (grey - black > _FLUID_BELOW * (np.median(grey[band]) - black))
        solid_depth = depth_inside(solid, steps)
        in_solid = bool(solid_depth.max() > 0.2 * depth.max())  # thinner is only the blurred wall
        room = solid_depth if in_solid else depth
    best = np.unravel_index((room + 1e-3 * depth).argmax(), room.shape)
    return np.add(best, [axis.start for axis in part]).astype(float), max(float(depth[best]), 0.0), in_solid


class _Paths:
    """Judges straight paths to one target."""

    def __init__(self, target: np.ndarray, steps: np.ndarray, structures: dict[str, np.ndarray]) -> None:
        self._steps, self._target = steps, target * steps
        # Seen from the target: each structure's border pixels, and the target itself if it lies within.
        self._borders = {
            name: np.vstack([border_points(mask), *[target] * int(mask[tuple(target.astype(int))])]) * steps
            - self._target
            for name, mask in structures.items()
        }

    def clearances(self, entry: np.ndarray) -> dict[str, float]:
        """The gap to each structure's nearest pixel, counted to that pixel's corner; 0 where the path touches it."""
        line, gaps = entry - self._target, {}
        for name, border in self._borders.items():
            nearest = np.outer(np.clip(border @ line / (line @ line or 1), 0, 1), line)
            gaps[name] = max(
                float(np.sqrt(((border - nearest) ** 2).sum(1).min()) - np.linalg.norm(self._steps) / 2), 0.0
            )
        return gaps

    def propose(self, skin: Skin, shape: tuple[int, ...], ample: float) -> np.ndarray:
        """The entry on the skin, over the image, whose path has the most clearance up to `ample`; of those the
        shortest.
        """
        spans = [
            np.linspace(0, side - 1, 201 if len(shape) == 2 else 25) * step
            for side, step in zip(shape, self._steps, strict=True)
        ]
        spans[-2] = np.zeros(1)
        entries = np.stack(np.meshgrid(*spans), -1).reshape(-1, len(shape))
        entries[:, -2] -= skin.depth(entries) / skin.inwards[-2]
        entries = np.vstack([self._target - skin.depth(self._target) * skin.inwards, entries])
        best, best_gap = entries[0], -1.0
        for entry in entries[np.argsort(np.linalg.norm(entries - self._target, axis=1), kind="stable")]:
            if (gap := min([ample, *self.clearances(entry).values()])) > best_gap:
                best, best_gap = entry, gap
            if gap == ample:
                break
        return best


def plan_biopsy(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    *,
    image: ArrayLike | None = None,
    skin: ArrayLike | None = None,
    entry: ArrayLike | None = None,
    trachea: ArrayLike | None = None,
    avoid: Mapping[str, ArrayLike] | None = None,
) -> BiopsyPlan:
    """Plan a needle biopsy of the nodule in `mask`.

    `image` lets the target keep to the solid part. `skin` is one point or two, and `entry` one point.
    `trachea` and the values of `avoid` are masks on the same grid.
    """
    nodule = checked_mask(mask)
    calibration = checked_spacing(spacing, nodule.ndim)
    steps = np.array(calibration or [1.0] * nodule.ndim)
    if image is not None and np.shape(image)[: nodule.ndim] != nodule.shape:
        raise SonoCutError(f"The image has shape {np.shape(image)}, but the mask has {nodule.shape}.")
    structures = {name: same_grid(other, nodule, name) for name, other in (avoid or {}).items()}
    trachea_marked = trachea is not None and bool(np.any(trachea))
    if trachea is not None:
        structures["trachea"] = same_grid(trachea, nodule, "the trachea") | structures.get("trachea", False)
    entries = checked_points(entry, nodule.ndim, "The entry point") * steps
    if len(entries) > 1:
        raise SonoCutError(f"A needle has one entry point, not {len(entries)}.")

    def mm(length: float) -> float | None:
        return float(length) if calibration else None

    target, clearance, in_solid = _target(nodule, None if image is None else np.asarray(image), steps)
    surface = Skin.through(skin, steps)
    depths = (
        (mm(float(surface.depth(target * steps))), mm(surface.depth_of(nodule, steps))) if surface else (None, None)
    )
    surface = surface or Skin.through(entry, steps)
    if surface is None:
        return BiopsyPlan(target, in_solid, mm(clearance), *depths, None, None)
    paths = _Paths(target, steps, {name: other for name, other in structures.items() if other.any()})

    def judged(start: np.ndarray) -> NeedlePath:
        gaps, line = paths.clearances(start), target * steps - start
        crosses, length = tuple(name for name, gap in gaps.items() if gap == 0), float(np.linalg.norm(line))
        status = "blocked" if crosses else "clear" if trachea_marked else "trachea not marked"
        angle = np.degrees(np.arcsin(min(abs(line @ surface.inwards) / (length or 1), 1)))
        return NeedlePath(
            start / steps, status, crosses, mm(length), mm(angle), {name: mm(gap) for name, gap in gaps.items()}
        )

    path = judged(entries[0]) if len(entries) else None
    alternative = None
    if path is None or path.crosses:
        size = (nodule.sum() * steps.prod()) ** (1 / nodule.ndim)
        proposed = judged(paths.propose(surface, nodule.shape, _AMPLE * size))
        path, alternative = path or proposed, proposed if path and not proposed.crosses else None
    return BiopsyPlan(target, in_solid, mm(clearance), *depths, path, alternative)
