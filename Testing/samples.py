"""Inputs that several tests and benchmarks make."""

import contextlib

import numpy as np
import pydicom
from pydicom import uid
from scipy import ndimage

from sonocut import phantoms


def ellipsoid(shape, centre, radii, spacing=None, turn=None):
    """A mask with known size. `centre` is in pixels and `radii` in mm along the columns of `turn`."""
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - centre) * (spacing or 1)
    return (((offsets @ (np.eye(len(shape)) if turn is None else turn)) / radii) ** 2).sum(-1) <= 1


def rotation(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def moved(plane, centre, shift, zoom, order=1):
    """A frame or mask zoomed about `centre` and then shifted."""
    offset = centre - (np.add(centre, shift)) / zoom
    return ndimage.affine_transform(plane, [1 / zoom] * 2, offset, order=order)


def cine(count=6, leaves_after=None):
    """Frames of a drifting nodule, their masks, and the first frame's box. Later frames may show plain tissue."""
    scan = phantoms.nodule(1)
    frames, masks = [], []
    for index in range(count):
        gone = leaves_after is not None and index >= leaves_after
        plain = phantoms.b_mode(np.zeros(scan.image.shape), np.random.default_rng(index), psf=(0.9, 1.6))
        frames.append(plain if gone else np.roll(scan.image, (2 * index, 3 * index), (0, 1)))
        masks.append(np.roll(scan.mask, (2 * index, 3 * index), (0, 1)) & (not gone))
    return frames, masks, scan.box


def write_dicom(path, pixels, photometric="MONOCHROME2", regions=(), syntax=None, **more):
    """An ultrasound file. Each region is (box, mm a row, mm a column)."""
    data = pydicom.Dataset()
    data.SpecificCharacterSet = "ISO_IR 192"
    data.PatientName, data.PatientID, data.Modality = "Zqxjké^Wvu", "ID-93817465", "US"
    data.StudyInstanceUID, data.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    data.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    data.SOPClassUID = uid.UltrasoundMultiFrameImageStorage if "NumberOfFrames" in data else uid.UltrasoundImageStorage
    for box, down, across in regions:
        region = pydicom.Dataset()
        region.RegionSpatialFormat = region.RegionDataType = 1
        region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = 3
        region.RegionLocationMinY0, region.RegionLocationMinX0 = box[:2]
        region.RegionLocationMaxY1, region.RegionLocationMaxX1 = box[2] - 1, box[3] - 1
        region.PhysicalDeltaY, region.PhysicalDeltaX = down / 10, across / 10
        data.SequenceOfUltrasoundRegions = [*data.get("SequenceOfUltrasoundRegions", []), region]
    data.update(more)
    if syntax:
        data.compress(syntax)
    data.save_as(path, enforce_file_format=True)
    return path


@contextlib.contextmanager
def disk_full_at(length):
    """No file can grow beyond this many bytes."""
    import resource  # Windows has none, and other tests that use this file run there

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (length, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def typed(box):
    """A box as the command takes it."""
    half = len(box) // 2
    return [str(value) for value in (*box[:half][::-1], *box[half:][::-1])]
