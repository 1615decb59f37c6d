"""Sizes of an outline."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sonocut.crop.box import bounds, slices
from sonocut.crop.checks import checked_mask, checked_spacing
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError

_SMOOTHING = 0.75
"""Pixels. Enough to take the staircase out of a contour, and little enough to keep its corners."""


def _figure(label: str, unit: str) -> float | None:
    return field(default=None, metadata={"label": label, "unit": unit})


@dataclass(frozen=True)
class Measurements:
    """None marks what cannot be known: millimetres without a spacing, a volume from one frame, an area of a volume."""

    area_mm2: float | None = _figure("Area", "mm²")
    volume_ml: float | None = _figure("Volume", "ml")
    perimeter_mm: float | None = _figure("Perimeter", "mm")
    max_diameter_mm: float | None = _figure("Largest diameter", "mm")
    perpendicular_mm: float | None = _figure("Perpendicular diameter", "mm")
    third_diameter_mm: float | None = _figure("Third diameter", "mm")
    height_mm: float | None = _figure("Height", "mm")
    width_mm: float | None = _figure("Width", "mm")
    area_px: float | None = _figure("Area", "px")
    volume_px: float | None = _figure("Volume", "px")
    perimeter_px: float | None = _figure("Perimeter", "px")
    max_diameter_px: float | None = _figure("Largest diameter", "px")
    perpendicular_px: float | None = _figure("Perpendicular diameter", "px")
    third_diameter_px: float | None = _figure("Third diameter", "px")
    height_px: float | None = _figure("Height", "px")
    width_px: float | None = _figure("Width", "px")
    brightness_ratio: float | None = _figure("Brightness against the surroundings", "")
    diameters: tuple[np.ndarray, ...] = field(default=(), repr=False, compare=False)
    """Each diameter's two ends, as fractional indices of the mask; the largest first."""

    def figures(self) -> dict[str, float | None]:
        """Every figure by name."""
        return {entry.name: getattr(self, entry.name) for entry in dataclasses.fields(self) if entry.metadata}

    def rows(self) -> list[tuple[str, float, str]]:
        """Label, value and unit of each known figure; pixels only where there are no millimetres."""
        return [
            (entry.metadata["label"], value, entry.metadata["unit"])
            for entry in dataclasses.fields(self)
            if entry.metadata and (value := getattr(self, entry.name)) is not None
            if entry.metadata["unit"] != "px" or self.max_diameter_mm is None
        ]


def _crossings(level: np.ndarray, axis: int) -> np.ndarray:
    """The places where `level` changes sign between neighbours along an axis."""
    cells = np.argwhere(np.diff(level > 0, axis=axis))
    step = np.eye(level.ndim, dtype=int)[axis]
    here, there = level[tuple(cells.T)], level[tuple((cells + step).T)]
    return np.asarray(cells + np.outer(here / (here - there), step))


def _perimeter(mask: np.ndarray, steps: np.ndarray) -> float:
    """Crofton's formula: count how often lines of many directions cross the edge. A staircase does not inflate it."""
    wanted = np.linspace(0, np.pi, 16, endpoint=False)
    strides = np.round(np.c_[np.sin(wanted), np.cos(wanted)] * 3.2 * steps.max() / steps).astype(int)
    strides //= np.gcd(*strides.T)[:, None]
    angles = np.unwrap(np.arctan2(*(strides * steps).T))
    shares = (np.roll(angles, -1) - np.roll(angles, 1)) % np.pi / 2
    flat = np.pad(mask, ((0, 0), (0, np.abs(strides[:, 1]).max())))
    offsets = np.abs(strides @ (flat.shape[1], 1))
    staying = [np.count_nonzero(flat.ravel()[offset:] & flat.ravel()[:-offset]) for offset in offsets]
    entries = np.count_nonzero(mask) - np.array(staying)
    return float((shares * entries * steps.prod() / np.linalg.norm(strides * steps, axis=1)).sum())


def _longest(points: np.ndarray) -> np.ndarray:
    """The two points farthest apart."""
    if points.shape[1] == 1:
        return np.array([points.argmin(), points.argmax()])
    away = np.linalg.norm(points - (points.min(0) + points.max(0)) / 2, axis=1)
    known = np.linalg.norm(points - points[away.argmax()], axis=1).max()
    able = np.flatnonzero(away + away.max() >= known - 1e-9)  # no other point can end a longer chord
    able = able[np.argsort(-away[able], kind="stable")[:: len(able) // 3000 + 1]]
    chosen = (points[able] - points[able].mean(0)).astype(np.float32)
    norms = (chosen**2).sum(1)
    return np.asarray(able[list(divmod((norms[:, None] + norms - 2 * chosen @ chosen.T).argmax(), len(able)))])


def _longest_across(points: np.ndarray, taken: list[np.ndarray], thickness: float) -> np.ndarray:
    """The longest chord at right angles to those taken, between points in one thin slab (or column) across them."""
    basis = np.linalg.svd(np.array([chord[1] - chord[0] for chord in taken]))[2]
    fixed, free = basis[: len(taken)], basis[len(taken) :]
    turns = np.linspace(0, np.pi, 30, endpoint=False)
    directions = free if len(free) == 1 else np.c_[np.cos(turns), np.sin(turns)] @ free
    slab = np.floor((points - points.min(0)) @ fixed.T / thickness).astype(int) @ (1 << 20) ** np.arange(len(taken))
    order = np.argsort(slab, kind="stable")
    starts = np.r_[0, np.flatnonzero(np.diff(slab[order])) + 1]
    along = (directions @ points[order].T).astype(np.float32)
    spans = (np.maximum.reduceat(along, starts, 1) - np.minimum.reduceat(along, starts, 1)).max(0)
    members = points[slab == slab[order][starts[spans.argmax()]]]
    ends = members[_longest(members @ free.T)]
    return np.asarray(ends - (ends - ends.mean(0)) @ fixed.T @ fixed)


def _sizes(mask: np.ndarray, edge: np.ndarray, steps: np.ndarray) -> tuple[dict[str, float], list[np.ndarray]]:
    points = edge * steps
    chords = [points[_longest(points)]]
    while len(chords) < mask.ndim:
        chords.append(_longest_across(points, chords, 1.2 * steps.max()))
    names = ("max_diameter", "perpendicular", "third_diameter")
    sizes = {name: float(np.linalg.norm(chord[1] - chord[0])) for name, chord in zip(names, chords, strict=False)}
    sizes["height"], sizes["width"] = np.ptp(points, axis=0)[-2:].tolist()
    if mask.ndim == 2:
        sizes["perimeter"] = _perimeter(mask, steps)
    return sizes, [chord / steps for chord in chords]


def surroundings(mask: np.ndarray) -> tuple[tuple[slice, ...], np.ndarray]:
    """A part of the image that holds the lesion, and in it a band of tissue round the lesion."""
    extent = np.diff(np.reshape(bounds(mask), (2, -1)), axis=0)[0]
    part = slices(bounds(mask, int(extent.max()) // 6 + 3))
    lesion = mask[part]
    return part, ndimage.maximum_filter(lesion, extent // 6 * 2 + 5) & ~ndimage.maximum_filter(lesion, 3)


def _brightness(mask: np.ndarray, image: np.ndarray) -> float | None:
    part, band = surroundings(mask)
    grey = to_grey(image[part], mask.ndim)
    tissue = grey[band & (grey > 0)]  # black is outside the scan
    return float(grey[mask[part]].mean() / tissue.mean()) if tissue.size and grey.min() >= 0 else None


def measure(mask: ArrayLike, spacing: ArrayLike | None, image: ArrayLike | None = None) -> Measurements:
    """Measure a 2D or 3D mask. `spacing` is in mm along its axes, or None; `image` adds the brightness.

    Height runs down the rows and width along them. A 3D mask that is one voxel thick is a frame.

    >>> measure(np.ones((20, 40)), (0.5, 0.25)).area_mm2
    100.0
    """
    whole = checked_mask(mask)
    steps = checked_spacing(spacing, whole.ndim)
    if image is not None and np.shape(image)[: whole.ndim] != whole.shape:
        raise SonoCutError(f"The image has shape {np.shape(image)}, but the mask has {whole.shape}.")
    figures: dict[str, float | None] = {
        "brightness_ratio": None if image is None else _brightness(whole, np.asarray(image))
    }
    axes = np.delete(np.arange(whole.ndim), [whole.shape.index(1)] if whole.ndim == 3 and 1 in whole.shape else [])
    box = bounds(whole)
    lesion = whole[slices(box)]
    lesion = np.pad(lesion.reshape([lesion.shape[axis] for axis in axes]), 2)
    level = ndimage.gaussian_filter(lesion.astype(np.float32), _SMOOTHING, radius=2) - 0.5
    level = np.where(
        lesion, np.maximum(level, 0.1), np.minimum(level, -0.1)
    )  # the contour stays between the same pixels
    edge = np.concatenate([_crossings(level, axis) for axis in range(lesion.ndim)])
    count = int(lesion.sum())
    figures["area_px" if lesion.ndim == 2 else "volume_px"] = count
    sizes, chords = _sizes(lesion, edge, np.ones(lesion.ndim))
    figures |= {f"{name}_px": size for name, size in sizes.items()}
    if steps:
        used = np.array(steps)[axes]
        sizes, chords = (
            ({name: size * used[0] for name, size in sizes.items()}, chords)
            if not np.ptp(used)
            else _sizes(lesion, edge, used)
        )
        figures |= {f"{name}_mm": float(size) for name, size in sizes.items()}
        amount = count * float(used.prod())
        figures |= {"area_mm2": amount} if lesion.ndim == 2 else {"volume_ml": amount / 1000}
    ends = tuple((chord - 2) @ np.eye(whole.ndim)[axes] + box[: whole.ndim] for chord in chords)
    return Measurements(**figures, diameters=ends)
