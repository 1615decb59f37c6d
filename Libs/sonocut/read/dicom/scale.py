"""The scale and the beam's direction, as DICOM states them."""

import dataclasses

import numpy as np
from pydicom import Dataset

from sonocut.calibration import Region, Scale, is_sheared, same_spacing
from sonocut.crop.box import Box
from sonocut.read.dicom.header import functional_group, number_in, numbers_in
from sonocut.read.dicom.planes import UPRIGHT, Plane, normal_of
from sonocut.read.dicom.stack import Stack
from sonocut.read.dicom.vendors import MM_PER_CM, breast_sweep
from sonocut.read.scan import Kind

NO_PIXEL_SIZE = "its DICOM header gives no pixel size"

_SPATIAL_2D = 1
_CENTIMETRES = 3
_NOT_AN_IMAGE = (0x0D, 0x0E)
"""The data types of a grey bar and a colour bar."""
_SIDES = ("MinY0", "MinX0", "MaxY1", "MaxX1")
_FAR_OUTSIDE = 1.1
_AT_THE_EDGE = 0.15
"""The probe's face lies within this share of a region's height from its top or bottom, or beyond."""
_DOWN, _UP = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0)
_SAME_BEAM_COSINE = 0.5


def _region(entry: Dataset) -> Region | None:
    """An item of the Sequence of Ultrasound Regions, if it is a 2D image with a scale in both directions."""
    units = (entry.get("PhysicalUnitsXDirection"), entry.get("PhysicalUnitsYDirection"))
    is_image = entry.get("RegionSpatialFormat") == _SPATIAL_2D and entry.get("RegionDataType") not in _NOT_AN_IMAGE
    corners = [entry.get(f"RegionLocation{side}") for side in _SIDES]
    spacing = tuple(MM_PER_CM * abs(number_in(entry, f"PhysicalDelta{axis}") or 0) for axis in "YX")
    if not is_image or units != (_CENTIMETRES, _CENTIMETRES) or None in corners or 0 in spacing:
        return None
    top, left, bottom, right = corners
    return Region(Box((top, left, bottom + 1, right + 1)), spacing) if bottom > top and right > left else None


def regions_of(header: Dataset) -> dict[Region, Dataset]:
    """The regions that show tissue to scale, each with its item of the header."""
    pairs = ((_region(entry), entry) for entry in header.get("SequenceOfUltrasoundRegions") or [])
    return {region: entry for region, entry in pairs if region is not None}


def _has_region_far_outside(header: Dataset) -> bool:
    """Whether a trace or a spectrum shows that the frame has shrunk, though its tissue region happens to fit."""
    return any(
        (number_in(entry, f"RegionLocation{side}") or 0) > _FAR_OUTSIDE * length
        for entry in header.get("SequenceOfUltrasoundRegions") or []
        for side, length in (("MaxY1", header.Rows), ("MaxX1", header.Columns))
    )


def _aspect(header: Dataset, regions: tuple[Region, ...], stated: tuple[float, ...]) -> float:
    pairs = [*(region.spacing for region in regions), numbers_in(header, "PixelAspectRatio", 2)]
    if stated and not same_spacing(stated, 1):
        pairs.insert(len(regions), stated)
    return next((float(pair[0] / pair[1]) for pair in pairs if pair is not None and min(pair) > 0), 1.0)


def frame_scale(plane: Plane, is_volume: bool = False) -> Scale:
    """The scale within one frame."""
    header = plane.instance.header
    regions = tuple(regions_of(header))
    stated = plane.pixel_spacing
    aspect = _aspect(header, regions, stated)
    reason = NO_PIXEL_SIZE
    if header.get("SequenceOfUltrasoundRegions") and not regions and not is_volume:
        stated, reason = (), "none of its ultrasound regions is a tissue image with a scale"
    sweep = breast_sweep(header)
    return Scale(
        (header.Rows, header.Columns),
        (0.0, *stated) if stated else (),
        regions,
        reason,
        aspect,
        is_frame_sheared=is_sheared(plane.orientation.reshape(2, 3).T),
        has_shrunk=_has_region_far_outside(header),
        probe_radius_mm=sweep.probe_radius_mm if sweep else 0.0,
    )


def scale_of(stack: Stack) -> Scale:
    """The scale that all frames share, if they do."""
    first = stack.planes[0]
    is_volume = stack.kind is Kind.VOLUME
    scale = frame_scale(first, is_volume)
    unlike = {(plane.instance, plane.pixel_spacing): plane for plane in stack.planes}
    for plane in unlike.values():
        other = frame_scale(plane, is_volume)
        is_same = len(other.stated) == len(scale.stated) and same_spacing(other.stated, scale.stated)
        if not is_same or other.regions != scale.regions:
            return Scale(scale.shape, reason="its frames differ in scale")
    sweep = breast_sweep(first.instance.header)
    if sweep is not None and sweep.track_radius_mm:
        return scale.with_step(0.0, "its slices lie along a curve")
    if stack.step is None:
        return dataclasses.replace(scale.with_step(0.0, stack.step_reason), is_volume_sheared=not stack.are_parallel)
    steps = np.c_[first.orientation.reshape(2, 3).T, stack.step]
    return dataclasses.replace(scale.with_step(float(np.linalg.norm(stack.step))), is_volume_sheared=is_sheared(steps))


def _beam_in_region(region: Region, entry: Dataset) -> tuple[float, ...] | None:
    """A 2D region's reference pixel is the middle of the probe's face, and its Y grows with depth."""
    reference = (number_in(entry, "ReferencePixelY0"), number_in(entry, "ReferencePixelX0"))
    is_at_depth_zero = not number_in(entry, "ReferencePixelPhysicalValueY")
    if reference[0] is not None and any(reference) and is_at_depth_zero:
        share_down = reference[0] / region.box.size[0]
        if share_down > 1 - _AT_THE_EDGE:
            return _UP
        if share_down < _AT_THE_EDGE:
            return None
    return _UP if (number_in(entry, "PhysicalDeltaY") or 0) < 0 else None


def _beam_on_screen(header: Dataset) -> tuple[float, ...] | None:
    """Up the rows, if the largest region is shown upside down. Otherwise the file has nothing to say."""
    regions = regions_of(header)
    if not regions:
        return None
    largest = max(regions, key=lambda region: region.box.size.prod())
    return _beam_in_region(largest, regions[largest])


def _beam_in_volume(stack: Stack) -> tuple[float, ...] | None:
    """The Y axis of an Enhanced US Volume's transducer, or else the way from its apex to its middle."""
    header = stack.planes[0].instance.header
    ends = [
        numbers_in(functional_group(header, plane.frame, "PlanePositionVolumeSequence"), "ImagePositionVolume", 3)
        for plane in (stack.planes[0], stack.planes[-1])
    ]
    if ends[0] is None or ends[1] is None:
        return None
    turned = functional_group(header, stack.planes[0].frame, "PlaneOrientationVolumeSequence")
    orientation = numbers_in(turned, "ImageOrientationVolume", 6)
    orientation = UPRIGHT if orientation is None else orientation
    normal = normal_of(orientation)
    axes = np.array([-normal if (ends[1] - ends[0]) @ normal < 0 else normal, orientation[3:], orientation[:3]])
    extent_mm = np.multiply((header.Rows - 1, header.Columns - 1), stack.planes[0].pixel_spacing or 0)
    middle = (ends[0] + ends[1] + extent_mm @ axes[1:]) / 2

    directions = []
    mapping = numbers_in(header, "VolumeToTransducerMappingMatrix", 16)
    if mapping is not None:
        to_depth = mapping.reshape(4, 4)[1]
        is_behind_the_probe = to_depth @ [*middle, 1] < 0  # so this file's Y points out of the body
        directions.append(-to_depth[:3] if is_behind_the_probe else to_depth[:3])
    apex = numbers_in(header, "ApexPosition", 3)
    if apex is not None:
        directions.append(middle - apex)
    units = [direction / np.linalg.norm(direction) for direction in directions if direction.any()]
    if not units or units[0] @ units[-1] < _SAME_BEAM_COSINE:
        return None
    return tuple((axes @ units[0]).round(6).tolist())


def beam_of(stack: Stack) -> tuple[float, ...] | None:
    """The beam's direction along (slice, row, col), if the file says."""
    header = stack.planes[0].instance.header
    if breast_sweep(header) is not None:
        return _DOWN
    return _beam_in_volume(stack) or _beam_on_screen(header)
