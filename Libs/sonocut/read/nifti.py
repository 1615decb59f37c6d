"""NIfTI. SimpleITK decodes it, but makes up a missing spacing, squares up a sheared grid and pads a short file."""

import gzip
import io
import math
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from sonocut.calibration import is_sheared
from sonocut.errors import SonoCutError
from sonocut.read import itk
from sonocut.read.problems import cannot_open, damaged
from sonocut.read.raster import NO_SPACING, Raster

_HEADER_LENGTH = 348
_FIELDS = {
    "length": (0, "i4"),
    "bits": (72, "i2"),
    "pixdim": (76, "8f4"),
    "data_offset": (108, "f4"),
    "units": (123, "u1"),
    "qform_code": (252, "i2"),
    "sform_code": (254, "i2"),
    "sform": (280, "(3,4)f4"),
    "magic": (344, "S4"),
}
"""The offset and type of each field that is needed, from nifti1.h."""
_HEADER_TYPE = np.dtype(
    {
        "names": list(_FIELDS),
        "offsets": [offset for offset, _ in _FIELDS.values()],
        "formats": [kind for _, kind in _FIELDS.values()],
    }
)
_NIFTI_MAGICS = (b"n+1", b"ni1")
"""Analyze 7.5, which has neither units nor placement, has none."""
_SPACE_UNIT_BITS = 0b111
_MM_IN_UNIT = {0: 1.0, 1: 1000.0, 2: 1.0, 3: 1e-3}
"""Unstated, metres, millimetres and microns."""
_SAME_STEP = 1e-3


def _opened(path: Path) -> IO[bytes] | gzip.GzipFile:
    try:
        return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
    except OSError as error:
        raise cannot_open(path, error) from None


def _sibling(path: Path, old: str, new: str) -> Path:
    """The other file of an .hdr and .img pair; the file itself if it is no such half."""
    zipped = ".gz" if path.name.endswith(".gz") else ""
    stem = path.name.removesuffix(zipped)
    if not stem.endswith(old):
        return path
    plain = path.with_name(stem.removesuffix(old) + new)
    packed = plain.with_name(f"{plain.name}.gz")
    return packed if packed.exists() and not plain.exists() else plain


def _header(path: Path) -> np.void:
    try:
        with _opened(path) as stream:
            content = stream.read(_HEADER_LENGTH)
        header = np.frombuffer(content, _HEADER_TYPE, 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise damaged(path, error) from None
    if header["length"][0] != _HEADER_LENGTH:
        header = header.view(_HEADER_TYPE.newbyteorder())
    return header[0]  # type: ignore[no-any-return]


def _check_length(path: Path, needed: float) -> None:
    try:
        with _opened(path) as stream:
            length = stream.seek(0, io.SEEK_END)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(path, error) from None
    if length < needed:
        raise damaged(path, "it ends before its last pixel.")


def open_nifti(path: Path) -> Raster:
    """Read a file's header."""
    header_file, data_file = _sibling(path, ".img", ".hdr"), _sibling(path, ".hdr", ".img")
    header = _header(header_file)
    is_nifti = header["magic"] in _NIFTI_MAGICS
    sform = header["sform"][:, :3].astype(float)
    has_sform = is_nifti and header["sform_code"] > 0 and np.isfinite(sform).all() and sform.any(axis=0).all()
    has_qform = is_nifti and header["qform_code"] > 0
    try:
        reader = itk.open_header(path, "NiftiImageIO")
    except SonoCutError:
        if has_sform and is_sheared(sform):
            raise SonoCutError(f"The grid of {path} is sheared. Resample it to one with right angles.") from None
        raise
    used = min(reader.GetDimension(), 3)
    steps = np.nan_to_num(np.abs(header["pixdim"][1:4].astype(float)), posinf=0)
    steps[used:] = 0
    unit_mm = _MM_IN_UNIT.get(int(header["units"]) & _SPACE_UNIT_BITS, 0.0) if is_nifti else 1.0
    reason = NO_SPACING
    if has_sform and steps[:2].all():
        agrees = np.isclose(np.linalg.norm(sform, axis=0), steps, rtol=_SAME_STEP)
        steps[~agrees] = 0
        reason = "its header states two different spacings"

    def decode() -> np.ndarray:
        _check_length(data_file, header["data_offset"] + math.prod(reader.GetSize()) * int(header["bits"]) // 8)
        return itk.decode(reader)

    return Raster(
        path,
        itk.axes_of(reader),
        decode,
        itk.placement(reader),
        tuple((steps * unit_mm)[::-1].tolist()),
        reason,
        is_placed=bool(has_sform or has_qform),
        is_flat=used == 2,
        is_sequence=True,
        skew=sform if has_sform else None,
        parts=(header_file, data_file),
    )
