"""Finding the space that a mask and its image share.

A file that states its position has one placement. A picture or an ultrasound frame states none, so each program makes
one up, and a mask that was drawn there has that program's. Here the mask itself tells which it was.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sonocut.calibration import same_spacing
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.read.placing import LPS_TO_RAS, corners_on, index_map
from sonocut.read.raster import Raster
from sonocut.read.scan import Kind, Scan

_FIELD_TOLERANCE = 0.75
"""Voxels of the coarser grid. Programs that resample keep the first voxel's centre or its corner."""
_FINEST_RESAMPLING = 0.5
"""A mask with finer pixels than this, on an image with pixels of 1, was more likely drawn at the true spacing."""
_REFERENCE_GEOMETRY = re.compile(r"Reference image geometry\|([-+.;\deE]+)\|")
_MATRIX_ENTRIES = 16


def _world_steps(to_lps: np.ndarray) -> np.ndarray:
    """The spacing along X, Y and Z of a grid that is aligned with them."""
    return np.asarray(np.linalg.norm(to_lps[:3, :3], axis=1))


def _rescaled(to_lps: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.asarray(np.diag([*(steps / _world_steps(to_lps)), 1]) @ to_lps)


@dataclass(frozen=True, eq=False)
class _MaskGrid:
    """A mask's grid, to be tried on placements of a scan."""

    to_lps: np.ndarray
    shape: tuple[int, ...]
    scan: Scan

    def _overhang(self, placement: np.ndarray) -> np.ndarray:
        """How far it passes the scan's two ends on each axis, in voxels of the coarser grid. It may be negative."""
        mapping = index_map(self.to_lps, placement)
        corners = corners_on(mapping, Box.whole(self.shape)) + 0.5
        voxel = np.abs(mapping[:3, :3]).max(axis=1).clip(min=1)
        return np.array([-corners.min(axis=0), corners.max(axis=0) - self.scan.shape]) / voxel

    def covers_scan(self, placement: np.ndarray) -> bool:
        """Whether it ends where the scan does."""
        return bool((np.abs(self._overhang(placement)) <= _FIELD_TOLERANCE).all())

    def covers_frame(self, placement: np.ndarray) -> bool:
        """Whether it ends where the scan's rows and columns do."""
        return bool((np.abs(self._overhang(placement)[:, 1:]) <= _FIELD_TOLERANCE).all())

    def lies_within(self, placement: np.ndarray) -> bool:
        """Whether it passes none of the scan's ends."""
        return bool((self._overhang(placement) <= _FIELD_TOLERANCE).all())

    def has_steps_of(self, placement: np.ndarray, axes: int) -> bool:
        """Whether it has the same spacing along X and Y, or along Z too."""
        return same_spacing(_world_steps(placement)[:axes], _world_steps(self.to_lps)[:axes])


def _slicers_reference(raster: Raster, scan: Scan) -> np.ndarray | None:
    """Where Slicer had the image when the segmentation was made, if that was an image of this size."""
    found = _REFERENCE_GEOMETRY.search(raster.fields.get("Segmentation_ConversionParameters", ""))
    if found is None:
        return None
    try:
        values = np.array(found[1].rstrip(";").split(";"), float)
        to_ras = values[:_MATRIX_ENTRIES].reshape(4, 4)
        first, last = values[_MATRIX_ENTRIES:].reshape(3, 2).T
    except ValueError:
        return None
    is_upright = np.array_equal(np.sign(scan.to_lps[:3]), np.eye(4)[:3])
    cols, rows, slices = last - first + 1
    is_this_image = (rows, cols) == scan.shape[1:] and slices in (1, scan.shape[0]) and not first.any()
    return np.asarray(LPS_TO_RAS @ to_ras) if is_upright and is_this_image else None


def _true_placements(scan: Scan) -> list[np.ndarray]:
    """The scan at each spacing that its own file gives it."""
    scale = scan.scale
    step = scale.step or _world_steps(scan.to_lps)[2]
    in_plane = [region.spacing for region in scale.regions] or [scale.stated[-2:]]
    known = [spacing for spacing in in_plane if spacing and min(spacing) > 0 and not same_spacing(spacing, 1)]
    return [_rescaled(scan.to_lps, np.array([*spacing[::-1], step])) for spacing in known]


def _fitting_placements(raster: Raster, grid: _MaskGrid) -> Iterator[np.ndarray]:
    """The placements that the mask's maker may have given to a scan that has none, the likeliest first."""
    scan = grid.scan
    true_placements = _true_placements(scan)
    usual = [scan.to_lps, *true_placements, _rescaled(scan.to_lps, np.ones(3))]
    at_the_masks_spacing = _rescaled(scan.to_lps, _world_steps(grid.to_lps))
    yield from filter(grid.covers_scan, usual)
    yield from filter(grid.covers_frame, [at_the_masks_spacing])
    reference = _slicers_reference(raster, scan)
    if reference is not None:
        yield reference
    if scan.to_patient is not None and not raster.is_flat and grid.lies_within(scan.to_patient):
        yield scan.to_patient
    yield from (placement for placement in usual if grid.has_steps_of(placement, 3))
    yield from filter(grid.covers_frame, usual)
    if any(grid.has_steps_of(placement, 2) for placement in usual):
        yield at_the_masks_spacing
    # What is left is both cropped and resampled.
    own_steps = _world_steps(scan.to_lps)[:2]
    is_true = any(same_spacing(_world_steps(placement)[:2], own_steps) for placement in true_placements)
    if is_true or (_world_steps(grid.to_lps)[:2] >= _FINEST_RESAMPLING * own_steps).all():
        yield scan.to_lps


def _in_the_scans_unit(raster: Raster, scan: Scan) -> np.ndarray:
    """Slicer ignores units, so a mask that names another may still be in the image's. Its pixel size tells."""
    factor = raster.unit_mm / scan.unit_mm
    converted = np.diag([factor, factor, factor, 1]) @ raster.to_lps

    def mismatch(to_lps: np.ndarray) -> float:
        return abs(float(np.log(np.linalg.norm(to_lps[:3, 0]) / np.linalg.norm(scan.to_lps[:3, 0]))))

    return min(converted, raster.to_lps, key=mismatch)


def _flattened(to_lps: np.ndarray, frame: int) -> np.ndarray:
    """The placement of one frame as a 2D program sees it."""
    flat = np.eye(4)
    flat[:2, :2] = to_lps[:2, :2]
    flat[:2, 3] = to_lps[:2] @ (0, 0, frame, 1)
    return flat


def common_space(
    raster: Raster, mask_shape: tuple[int, ...], scan: Scan, frame: int | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The placements of a mask and of its scan, or None if the mask has no geometry.

    A mask that knows only two dimensions is placed on `frame`, as slice 0.
    """
    if not raster.is_placed:
        return None
    grid = _MaskGrid(_in_the_scans_unit(raster, scan), mask_shape, scan)
    to_lps = _flattened(scan.to_lps, frame or 0) if raster.is_flat else scan.to_lps
    # A program that saves a bare array writes the identity, which says nothing.
    is_bare = np.array_equal(raster.to_lps, np.eye(4)) and mask_shape in (scan.shape, (1, *scan.shape[1:]))
    if is_bare:
        fits_anyway = np.linalg.matrix_rank(to_lps) == 4 and grid.covers_scan(to_lps)
        return (grid.to_lps, to_lps) if fits_anyway else None
    is_placeholder = scan.kind is not Kind.VOLUME and np.array_equal(scan.to_lps, np.eye(4))
    if scan.is_placed and not is_placeholder:
        return grid.to_lps, to_lps
    made_up = next(_fitting_placements(raster, grid), None)
    if made_up is None:
        raise SonoCutError(
            f"The mask {raster.path} cannot be placed: it has a spacing of its own and covers only part of the image, "
            "whose file gives no position. Save the mask on the image's whole grid."
        )
    return grid.to_lps, _flattened(made_up, 0) if raster.is_flat else made_up
