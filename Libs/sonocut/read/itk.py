"""PNG, TIFF, NRRD, NIfTI and MetaImage, through SimpleITK: the readers that Slicer uses."""

import gzip
import io
import math
import re
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from sonocut.calibration import PICTURE, Scale
from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read.files import damaged
from sonocut.read.scan import Kind, Scan

_MILLIMETRES = {b"": 1.0, b"mm": 1.0, b"millimeters": 1.0, b"cm": 10.0, b"m": 1000.0, b"um": 1e-3, b"microns": 1e-3}


def open_header(path: Path, image_io: str = "") -> sitk.ImageFileReader:
    """A reader that has read a file's header, and found its size within the limits."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(image_io or reader.GetImageIOFromFileName(str(path)))
    if not reader.GetImageIO():
        raise SonoCutError(
            f"The file {path} is not PNG, JPEG, BMP, TIFF, NRRD, NIfTI, MetaImage or DICOM, or it is damaged."
        )
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        raise damaged(path, error) from None
    check_size(reader.GetSize()[::-1])
    return reader


def decode(reader: sitk.ImageFileReader) -> np.ndarray:
    """The pixels of an opened file."""
    try:
        return np.asarray(sitk.GetArrayFromImage(reader.Execute()))
    except RuntimeError as error:
        raise damaged(Path(reader.GetFileName()), error) from None


def placement(reader: sitk.ImageFileReader) -> np.ndarray:
    """The matrix from (column, row, slice, 1) to LPS."""
    count = reader.GetDimension()
    used, matrix = min(count, 3), np.eye(4)
    matrix[:used, :used] = (np.reshape(reader.GetDirection(), (count, count)) * reader.GetSpacing())[:used, :used]
    matrix[:used, 3] = reader.GetOrigin()[:used]
    return matrix


def _check_nifti_length(path: Path, header: dict[str, str], count: int) -> None:
    """ITK fills a short NIfTI file with zeros."""
    if ".nii" not in [suffix.lower() for suffix in path.suffixes]:
        return
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            if stream.seek(0, io.SEEK_END) < float(header["vox_offset"]) + count * int(header["bitpix"]) // 8:
                raise damaged(path, "it ends before its last pixel.")
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(path, error) from None


def _nrrd_unit(path: Path) -> float:
    """The millimetres in the unit that an NRRD header names, which ITK ignores; NaN for an unknown one."""
    with path.open("rb") as stream:
        named = re.search(rb'^(?:space )?units: *"([^"]*)"', stream.read(1 << 16).partition(b"\n\n")[0], re.M)
    return _MILLIMETRES.get(named[1].lower(), math.nan) if named else 1.0


def _lists_frames(header: dict[str, str]) -> bool:
    """PLUS writes a recording as a stack with a field for each frame; NRRD and NIfTI can name a time axis."""
    kinds = [value for key, value in header.items() if key.startswith("NRRD_kinds")]
    return any(key.startswith("Seq_Frame0001_") for key in header) or bool({"time", "list"} & set(kinds[2:]))


def read_itk(path: Path, picture_io: str = "", white_is_zero: bool = False) -> Scan:
    """Read a file. `picture_io` names the reader of a picture format, whose spacing means nothing.

    ITK gives a TIFF's stored values, whichever end is white.
    """
    reader = open_header(path, picture_io)
    header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys() if key.isascii()}
    size, channels = reader.GetSize(), reader.GetNumberOfComponents()
    depth, listed = (*size, 1)[2], channels > 4  # ITK takes the frames of a Slicer sequence for a pixel's channels
    count = math.prod(size[2:]) * (channels if listed else 1)
    check_size((count, size[1], size[0]))
    if 1 < depth < count:
        raise SonoCutError(f"The file {path} is a series of volumes. Save one of them, or open it in Slicer.")

    def pixels() -> np.ndarray:
        if reader.GetImageIO() == "NiftiImageIO":
            _check_nifti_length(path, header, math.prod(size))
        if listed:
            return np.moveaxis(decode(reader), -1, 0).reshape(count, size[1], size[0])
        values = decode(reader).reshape(count, size[1], size[0], *[channels] * (channels > 1))
        if white_is_zero and channels == 1:
            return np.asarray(-values if values.dtype.kind == "f" else ~values)
        return values

    if count == 1:
        kind = Kind.FRAME
    else:
        kind = Kind.CINE if depth == 1 or _lists_frames(header) else Kind.PAGES if picture_io else Kind.VOLUME
    unit = _nrrd_unit(path) if reader.GetImageIO() == "NrrdImageIO" else 1.0
    spacing = tuple(step * unit for step in (*reader.GetSpacing(), 1.0)[2::-1])
    scale = (
        Scale(size[1::-1], reason=PICTURE)
        if picture_io
        else Scale(size[1::-1], spacing, pixel_aspect=spacing[1] / spacing[2])
    )
    return Scan(path, kind, placement(reader), scale, pixels)
