"""DICOM: the header through pydicom, and the pixels through it or, for lossless JPEG, SimpleITK."""

import contextlib
import math
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut

from sonocut.calibration import Region, Scale
from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read.itk import decode, open_header, placement
from sonocut.read.problems import PRIVATE_3D, damaged
from sonocut.read.scan import DicomSource, Kind, Scan

_NEED_ITK = (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit, *uid.JPEGLSTransferSyntaxes)
_PRIVATE_3D_CREATORS = (
    "KRETZ_US",
    "Philips3D",
    "PMTF INFORMATION DATA",
    "Philips US Imaging DD 033",
    "GEMS_Ultrasound_MovieGroup",
)
_TISSUE_2D, _CENTIMETRES = 1, 3


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    """pydicom's warnings can quote a header's values, so none is shown."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield
        except (
            OSError,
            EOFError,
            ValueError,
            RuntimeError,
            AttributeError,
            KeyError,
            TypeError,
            struct.error,
            StopIteration,
            pydicom.errors.BytesLengthException,
        ) as error:
            raise damaged(path, error) from None


def read_header(path: Path) -> pydicom.Dataset:
    """Everything before the pixels."""
    with _reading(path):
        return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def frame_count(header: pydicom.Dataset) -> int:
    """The number of frames or slices."""
    return int(header.get("NumberOfFrames") or 1)


def _pixel_measures(header: pydicom.Dataset) -> pydicom.Dataset:
    groups = (header.get("SharedFunctionalGroupsSequence") or [pydicom.Dataset()])[0]
    return (groups.get("PixelMeasuresSequence") or [header])[0]


def _slice_step(header: pydicom.Dataset) -> float:
    frames = header.get("PerFrameFunctionalGroupsSequence") or []
    places = [
        frame.PlanePositionVolumeSequence[0].ImagePositionVolume
        for frame in frames
        if frame.get("PlanePositionVolumeSequence")
    ]
    if len(places) > 1:
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        return float(steps.mean()) if np.allclose(steps, steps.mean(), rtol=0.01) else 0.0
    return float(_pixel_measures(header).get("SpacingBetweenSlices") or header.get("SpacingBetweenSlices") or 0)


def _is_cine(header: pydicom.Dataset) -> bool:
    """Whether there are several frames and they are time."""
    timed = (
        "FrameTime" in header
        or "FrameTimeVector" in header
        or "Ultrasound Multi-frame" in getattr(header.get("SOPClassUID"), "name", "")
    )
    return frame_count(header) > 1 and (timed or not _slice_step(header))


def _regions(header: pydicom.Dataset) -> list[Region]:
    regions = []
    for entry in header.get("SequenceOfUltrasoundRegions") or []:
        kind = [
            entry.get(name) for name in ("RegionSpatialFormat", "PhysicalUnitsXDirection", "PhysicalUnitsYDirection")
        ]
        corners = [entry.get(f"RegionLocation{name}") for name in ("MinY0", "MinX0", "MaxY1", "MaxX1")]
        spacing = tuple(10 * abs(entry.get(name) or 0) for name in ("PhysicalDeltaY", "PhysicalDeltaX"))
        if kind == [_TISSUE_2D, _CENTIMETRES, _CENTIMETRES] and None not in corners and min(spacing) > 0:
            regions.append(Region((*corners[:2], corners[2] + 1, corners[3] + 1), spacing))
    return regions


def _scale(header: pydicom.Dataset) -> Scale:
    regions, stated = _regions(header), _pixel_measures(header).get("PixelSpacing")
    pairs = [*(region.spacing for region in regions), stated, header.get("PixelAspectRatio")]
    aspect = next((float(pair[0] / pair[1]) for pair in pairs if np.size(pair) == 2 and min(pair) > 0), 1.0)
    spacing = (_slice_step(header), *map(float, stated)) if np.size(stated) == 2 else ()
    reason = "its DICOM header gives no pixel size"
    if header.get("SequenceOfUltrasoundRegions") and not regions and not _slice_step(header):
        spacing, reason = (), "none of its ultrasound regions is a tissue image with a scale"
    return Scale((header.Rows, header.Columns), spacing, tuple(regions), reason, aspect)


def _placement(path: Path, header: pydicom.Dataset) -> np.ndarray:
    """As Slicer's DICOM module places it: a frame takes its spacing from the regions only if there is exactly one."""
    if frame_count(header) > 1 and not _is_cine(header):
        return placement(open_header(path, "GDCMImageIO"))
    regions, stated = _regions(header), header.get("PixelSpacing")
    if regions and len(header.SequenceOfUltrasoundRegions) == 1:
        rows, cols = regions[0].spacing
    else:
        rows, cols = (float(step) or 1.0 for step in stated) if np.size(stated) == 2 else (1.0, 1.0)
    return np.diag([cols, rows, 1.0, 1.0])


def _pixels(path: Path) -> np.ndarray:
    data = pydicom.dcmread(path, force=True)
    if "PixelData" not in data and "FloatPixelData" not in data:
        raise damaged(path, "it holds no whole pixel data.")
    syntax = data.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    if syntax in _NEED_ITK:
        return decode(open_header(path, "GDCMImageIO"))
    if syntax in uid.MPEGTransferSyntaxes:
        raise SonoCutError(
            f"The file {path} holds MPEG video. Export the cine as a multi-frame JPEG or uncompressed DICOM."
        )
    pixels = data.pixel_array.reshape(frame_count(data), data.Rows, data.Columns, *[3] * (data.SamplesPerPixel == 3))
    if data.PhotometricInterpretation == "PALETTE COLOR":
        return np.asarray(apply_color_lut(pixels, data))
    if (data.PhotometricInterpretation == "MONOCHROME1") != (float(data.get("RescaleSlope") or 1) < 0):
        return np.asarray((2**data.BitsStored - 1 if pixels.dtype.kind == "u" else -1) - pixels)
    return np.asarray(pixels)


def read_dicom(path: Path) -> Scan:
    """Read one DICOM file."""
    header = read_header(path)
    with _reading(path):
        creators = [str(header[tag].value) for tag in header.keys() if tag.is_private_creator]  # noqa: SIM118 - leaves values unparsed
        private_3d = any(creator.startswith(_PRIVATE_3D_CREATORS) for creator in creators)
        if not header.get("Rows") or not header.get("Columns"):
            raise SonoCutError(PRIVATE_3D) if private_3d else damaged(path, "it holds no image.")
        shape = (frame_count(header), header.Rows, header.Columns)
        check_size(shape)
        kind = Kind.FRAME if shape[0] == 1 else Kind.CINE if _is_cine(header) else Kind.VOLUME
        to_lps, scale = _placement(path, header), _scale(header)

    def pixels() -> np.ndarray:
        with _reading(path):
            array = _pixels(path)
            return array.reshape(*shape, *array.shape[-1:] * (array.size > math.prod(shape)))

    source = DicomSource((str(path),), tuple(range(shape[0])))
    advice = f" If it was saved as a volume: {PRIVATE_3D}" * private_3d
    is_cine = kind is Kind.CINE
    return Scan(kind, shape, to_lps, scale, pixels, path, dicom=source, is_sequence=is_cine, volume_advice=advice)
