"""A HIFU treatment region in a fibroid, and focal spots that fill it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import KDTree

from sonocut.crop.box import bounds, slices
from sonocut.crop.checks import checked_mask, checked_spacing, numbers
from sonocut.errors import SonoCutError
from sonocut.plan.geometry import Skin, depth_inside, same_grid
from sonocut.write.text import Row

MAX_SPOTS = 50_000
_COVERAGE_SAMPLE = 200_000


@dataclass(frozen=True)
class HifuPlan:
    """What to ablate."""

    treatment: np.ndarray
    spots: np.ndarray
    """The spots' centres, deepest first."""
    spot_radii: np.ndarray
    """A spot's half-size along each axis, in pixels."""
    coverage: float
    """The share of the treatment region that lies in a spot."""
    treated_share: float
    """The share of the fibroid that the treatment region keeps."""
    near_edge_depth_mm: float | None
    protocol: dict[str, float]
    """The sizes in mm that the plan was made with, by label."""

    def rows(self) -> list[Row]:
        """Label, value and unit of each figure."""
        return [
            *((label, size, "mm") for label, size in self.protocol.items()),
            ("Skin to near edge", self.near_edge_depth_mm, "mm"),
            ("Treatment region, of the fibroid", 100 * self.treated_share, "%"),
            ("Focal spots", len(self.spots), ""),
            ("Treatment region covered", 100 * self.coverage, "%"),
        ]


def known_area(diameters_mm: ArrayLike, spacing: ArrayLike | None) -> float:
    """The area in mm² of the ellipse with these two diameters, or of the circle with this one."""
    if spacing is None:
        raise SonoCutError("A known size in mm needs a calibrated image. Calibrate it, or give the area in pixels.")
    sizes = numbers(diameters_mm, "The known diameters").ravel()
    if len(sizes) not in (1, 2) or (sizes <= 0).any():
        raise SonoCutError("The known size is one or two diameters above 0 mm, in the plane of the image.")
    return float(np.pi / 4 * sizes[0] * sizes[-1])


def _length(value: ArrayLike, name: str) -> float:
    length = numbers(value, name)
    if length.ndim or not 0 <= length <= 1000:
        raise SonoCutError(f"{name} must be one number from 0 to 1000 mm, not {value!r}.")
    return float(length)


def _by_axis(value: ArrayLike, name: str, ndim: int) -> np.ndarray:
    """A size given across and along the beam (or one for both), for each axis."""
    sizes = numbers(value, name).ravel()
    if len(sizes) not in (1, 2) or (sizes <= 0).any():
        raise SonoCutError(f"{name} must be above 0 mm: one number, or two for across and along the beam.")
    return np.where(np.arange(ndim) == ndim - 2, sizes[-1], sizes[0])


def _spots(treatment: np.ndarray, radii: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, float]:
    """The lattice points whose whole spot lies in the region, and the share covered. Sizes are in pixels."""
    box = np.reshape(bounds(treatment), (2, -1))
    counts = np.maximum((box[1] - box[0] - 2 * radii) // pitch + 1, 0)
    if counts.prod() > 2 * MAX_SPOTS:
        raise SonoCutError(f"This spot spacing would give more than about {MAX_SPOTS} spots. Enter a larger one.")
    region = np.pad(treatment[slices(box.ravel().tolist())], 1)
    lines = [
        (side - 1) / 2 + (np.arange(count) - (count - 1) / 2) * step
        for side, count, step in zip(region.shape, counts, pitch, strict=True)
    ]
    centres = np.stack(np.meshgrid(*lines, indexing="ij"), -1).reshape(-1, region.ndim)
    centres = centres[region[tuple(np.round(centres).astype(int).T)]]
    # Scaled by its radii a spot is a unit ball. It must miss the whole of each pixel outside, not just its centre.
    wall = np.argwhere(ndimage.maximum_filter(region, 3) & ~region)
    walls, reach = KDTree(wall / radii), 1 + np.linalg.norm(0.5 / radii)
    centres = centres[walls.query(centres / radii, distance_upper_bound=reach)[0] > 1]
    near = KDTree(centres / radii).sparse_distance_matrix(walls, reach, output_type="ndarray")
    gaps = np.maximum(np.abs(centres[near["i"]] - wall[near["j"]]) - 0.5, 0) / radii
    centres = np.delete(centres, near["i"][(gaps**2).sum(1) <= 1], 0)
    pixels = np.flatnonzero(region)
    if len(pixels) > _COVERAGE_SAMPLE:
        pixels = np.sort(np.random.default_rng(0).choice(pixels, _COVERAGE_SAMPLE))
    distance = KDTree(centres / radii).query(
        np.transpose(np.unravel_index(pixels, region.shape)) / radii, distance_upper_bound=1
    )[0]
    return centres[np.argsort(-centres[:, -2], kind="stable")] + box[0] - 1, float(np.isfinite(distance).mean())


def plan_hifu(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    *,
    margin_mm: float,
    spot_mm: ArrayLike,
    spot_spacing_mm: ArrayLike,
    avoid: Mapping[str, ArrayLike] | None = None,
    avoid_mm: float | None = None,
    skin: ArrayLike | None = None,
) -> HifuPlan:
    """Plan the ablation of the fibroid in `mask`. The sizes belong to the device's protocol, so they have no defaults.

    A spot is an ellipsoid; `spot_mm` and `spot_spacing_mm` are (across, along the beam), or one number for both.
    The treatment region stays `margin_mm` inside the fibroid and `avoid_mm` from each mask in `avoid`.
    """
    fibroid = checked_mask(mask)
    if (calibration := checked_spacing(spacing, fibroid.ndim)) is None:
        raise SonoCutError("A HIFU plan needs millimetres. Calibrate the image first.")
    steps, margin = np.array(calibration), _length(margin_mm, "The safety margin")
    radii = _by_axis(spot_mm, "The spot size", fibroid.ndim) / 2 / steps
    pitch = _by_axis(spot_spacing_mm, "The spot spacing", fibroid.ndim) / steps
    surface = Skin.through(skin, steps)
    treatment, part = np.zeros_like(fibroid), slices(bounds(fibroid))
    treatment[part] = fibroid[part] & ((depth_inside(fibroid[part], steps) >= margin) | (margin == 0))
    if avoid:
        if avoid_mm is None:
            raise SonoCutError("Enter the distance to keep from the segments to avoid.")
        distance = _length(avoid_mm, "The distance from segments to avoid") + steps.max() / 2
        near = slices(bounds(fibroid, int(distance / steps.min()) + 1))
        others = np.logical_or.reduce([same_grid(other, fibroid, name)[near] for name, other in avoid.items()])
        if others.any():
            treatment[near] &= ndimage.distance_transform_edt(~others, steps) >= distance
    if not treatment.any():
        raise SonoCutError("Nothing of the fibroid is left to treat at this margin and distance from other segments.")
    spots, coverage = _spots(treatment, radii, pitch)
    depth = surface.depth_of(fibroid, steps) if surface else None
    protocol = {"Safety margin": margin} | ({"Distance from segments to avoid": float(avoid_mm or 0)} if avoid else {})
    for name, sizes in (("Spot size", 2 * radii * steps), ("Spot spacing", pitch * steps)):
        protocol |= {f"{name} across the beam": float(sizes[-1]), f"{name} along the beam": float(sizes[-2])}
    return HifuPlan(treatment, spots, radii, coverage, float(treatment.sum() / fibroid.sum()), depth, protocol)
