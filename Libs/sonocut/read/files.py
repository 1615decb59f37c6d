"""Opens any supported image file, by its content where that tells."""

import os
from pathlib import Path

from sonocut.errors import SonoCutError
from sonocut.read.scan import Scan

PRIVATE_3D = (
    "The volume is in a vendor's private 3D format. On the scanner or its workstation, export it as a Cartesian "
    "volume (NRRD, NIfTI, MetaImage or Enhanced US Volume DICOM); Slicer's SlicerHeart extension converts some."
)
_PRIVATE_SUFFIXES = (".vol", ".v00", ".4dv", ".mvl", ".3dd")


def read_scan(file: str | os.PathLike) -> Scan:
    """Read PNG, JPEG, BMP, TIFF, NRRD, NIfTI, MetaImage or DICOM. Oversized images are refused before decoding."""
    scan = open_scan(Path(file))
    _ = scan.pixels  # a damaged file fails here, not later
    return scan


def open_scan(path: Path) -> Scan:
    """Read a file's header only."""
    try:
        with path.open("rb") as stream:
            start = stream.read(132)
    except OSError as error:
        raise SonoCutError(f"The file {path} cannot be opened: {error.strerror}.") from None
    if not start:
        raise SonoCutError(f"The file {path} is empty.")
    if start[128:] == b"DICM" or start.startswith((b"\x08\x00", b"\x02\x00\x00\x00")):
        from sonocut.read.dicom import read_dicom

        return read_dicom(path)
    if start.startswith(b"KRETZFILE") or path.suffix.lower() in _PRIVATE_SUFFIXES:
        raise SonoCutError(PRIVATE_3D)
    from sonocut.read.picture import FORMATS, read_picture

    for signature, name in FORMATS.items():
        if start.startswith(signature):
            return read_picture(path, name)
    from sonocut.read.itk import read_itk

    return read_itk(path)


def damaged(path: Path, detail: object) -> SonoCutError:
    """The error for a file that its reader gives up on."""
    lines = str(detail).strip().splitlines()
    return SonoCutError(
        f"The file {path} is truncated or damaged: {lines[-1].strip() if lines else 'it cannot be decoded'}"
    )
