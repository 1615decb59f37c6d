"""Finding the space that a mask and its image share.

A file that states its position has one placement. A picture or an ultrasound frame states none, so each program makes
one up, and a mask that was drawn there has that program's. Here the mask itself tells which it was.
"""

import re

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


def _overhang(mask_to_lps: np.ndarray, mask_shape: tuple[int, ...], to_lps: np.ndarray, scan: Scan) -> np.ndarray:
    """How far the mask's grid passes each edge of a frame, in voxels of the coarser grid. Negative if it ends short."""
    mapping = index_map(mask_to_lps, to_lps)
    corners = corners_on(mapping, Box.whole(mask_shape))[:, 1:] + 0.5
    voxel = np.abs(mapping[1:3, :3]).max(axis=1).clip(min=1)
    return np.array([-corners.min(axis=0), corners.max(axis=0) - scan.shape[1:]]) / voxel


def _covers_frame(mask_to_lps: np.ndarray, mask_shape: tuple[int, ...], to_lps: np.ndarray, scan: Scan) -> bool:
    return bool((np.abs(_overhang(mask_to_lps, mask_shape, to_lps, scan)) <= _FIELD_TOLERANCE).all())


def _lies_within(mask_to_lps: np.ndarray, mask_shape: tuple[int, ...], to_lps: np.ndarray, scan: Scan) -> bool:
    slices = corners_on(index_map(mask_to_lps, to_lps), Box.whole(mask_shape))[:, 0]
    crosses_a_slice = slices.max() > 0 and slices.min() < scan.shape[0] - 1
    return bool(crosses_a_slice and (_overhang(mask_to_lps, mask_shape, to_lps, scan) <= _FIELD_TOLERANCE).all())


def _world_steps(to_lps: np.ndarray) -> np.ndarray:
    """The spacing along X, Y and Z of a grid that is aligned with them."""
    return np.asarray(np.linalg.norm(to_lps[:3, :3], axis=1))


def _rescaled(to_lps: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return np.asarray(np.diag([*(steps / _world_steps(to_lps)), 1]) @ to_lps)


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
    is_upright = np.array_equal(np.sign(scan.to_lps[:3, :3]), np.eye(3))
    cols, rows, slices = last - first + 1
    is_this_image = (rows, cols) == scan.shape[1:] and slices in (1, scan.shape[0]) and not first.any()
    return np.asarray(LPS_TO_RAS @ to_ras) if is_upright and is_this_image else None


def _true_steps(scan: Scan) -> list[np.ndarray]:
    """The spacings along X, Y and Z that the file's own scales would give."""
    scale = scan.scale
    step = scale.step or _world_steps(scan.to_lps)[2]
    in_plane = [region.spacing for region in scale.regions] or [scale.stated[-2:]]
    return [np.array([*spacing[::-1], step]) for spacing in in_plane if spacing and min(spacing) > 0]


def _made_up_placement(raster: Raster, mask_to_lps: np.ndarray, mask_shape: tuple[int, ...], scan: Scan) -> np.ndarray:
    """The placement that the mask's maker gave to a scan that has none."""
    own_steps, mask_steps = _world_steps(scan.to_lps), _world_steps(mask_to_lps)
    has_every_slice = scan.shape[0] > 1 and scan.shape[0] in mask_shape
    as_the_mask = _rescaled(scan.to_lps, np.r_[mask_steps[:2], mask_steps[2] if has_every_slice else own_steps[2]])
    if _covers_frame(mask_to_lps, mask_shape, as_the_mask, scan):
        return as_the_mask
    reference = _slicers_reference(raster, scan)
    if reference is not None:
        return reference
    if (
        scan.to_patient is not None
        and not raster.is_flat
        and _lies_within(mask_to_lps, mask_shape, scan.to_patient, scan)
    ):
        return scan.to_patient

    true_placements = [_rescaled(scan.to_lps, steps) for steps in _true_steps(scan)]
    usual = [scan.to_lps, *true_placements, _rescaled(scan.to_lps, np.ones(3))]
    for placement in usual:
        if _covers_frame(mask_to_lps, mask_shape, placement, scan):
            return placement
    for placement in usual:
        if same_spacing(_world_steps(placement)[:2], mask_steps[:2]):
            return placement
    is_true = any(same_spacing(steps[:2], own_steps[:2]) for steps in _true_steps(scan))
    if (is_true and not same_spacing(own_steps[:2], 1)) or (mask_steps >= _FINEST_RESAMPLING * own_steps)[:2].all():
        return scan.to_lps
    raise SonoCutError(
        f"The mask {raster.path} cannot be placed: it has a spacing of its own and covers only part of the image, "
        "whose file gives no position. Save the mask on the image's whole grid."
    )


def _in_the_scans_unit(raster: Raster, scan: Scan) -> np.ndarray:
    """Slicer ignores units, so a mask that names another may still be in the image's. Its pixel size tells."""
    factor = raster.unit_mm / scan.unit_mm
    converted = np.diag([factor, factor, factor, 1]) @ raster.to_lps
    scan_step = np.linalg.norm(scan.to_lps[:3, 0])
    return min(
        (converted, raster.to_lps),
        key=lambda to_lps: abs(float(np.log(np.linalg.norm(to_lps[:3, 0]) / scan_step))),
    )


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
    mask_to_lps = _in_the_scans_unit(raster, scan)
    to_lps = _flattened(scan.to_lps, frame or 0) if raster.is_flat else scan.to_lps
    # A program that saves a bare array writes the identity, which says nothing.
    is_bare = np.array_equal(raster.to_lps, np.eye(4)) and mask_shape in (scan.shape, (1, *scan.shape[1:]))
    if is_bare and (np.linalg.matrix_rank(to_lps) < 4 or not _covers_frame(mask_to_lps, mask_shape, to_lps, scan)):
        return None
    is_placeholder = scan.kind is not Kind.VOLUME and np.array_equal(scan.to_lps, np.eye(4))
    if is_placeholder or not scan.is_placed:
        to_lps = _made_up_placement(raster, mask_to_lps, mask_shape, scan)
        return mask_to_lps, _flattened(to_lps, 0) if raster.is_flat else to_lps
    return mask_to_lps, to_lps
