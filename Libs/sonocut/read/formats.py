"""Which reader a file needs, by its content where that tells.

The readers load on first use, since each brings a large library.
"""

from pathlib import Path

from sonocut.errors import SonoCutError
from sonocut.read import nrrd_data, video
from sonocut.read.nrrd import open_nrrd
from sonocut.read.problems import PRIVATE_3D, cannot_open, unknown_format
from sonocut.read.raster import Raster

_PREAMBLE = 128
_DICOM_MARK = b"DICM"
_BARE_DICOM_STARTS = (b"\x08\x00", b"\x00\x08\x00", b"\x02\x00\x00\x00", b"\x02\x00\x01\x00")
"""Without its preamble, a DICOM file starts with a tag of group 8 or 2."""
_PRIVATE_3D_MARK = b"KRETZFILE"
_PRIVATE_3D_SUFFIXES = (".vol", ".v00", ".4dv", ".mvl", ".3dd")


def first_bytes(path: Path) -> bytes:
    """Enough of a file to tell its format."""
    try:
        with path.open("rb") as stream:
            start = stream.read(_PREAMBLE + len(_DICOM_MARK))
    except OSError as error:
        raise cannot_open(path, error) from None
    if not start:
        raise SonoCutError(f"The file {path} is empty.")
    return start


def is_dicom(start: bytes) -> bool:
    """Whether a file that starts so is DICOM."""
    return start[_PREAMBLE:] == _DICOM_MARK or start.startswith(_BARE_DICOM_STARTS)


def open_raster(path: Path, start: bytes) -> Raster:
    """Read the header of any file but DICOM."""
    if start.startswith(_PRIVATE_3D_MARK) or path.suffix.lower() in _PRIVATE_3D_SUFFIXES:
        raise SonoCutError(PRIVATE_3D)
    if start.startswith(nrrd_data.MAGIC):
        return open_nrrd(path)

    from sonocut.read import picture

    name = picture.picture_format(start)
    if name is not None:
        return picture.open_picture(path, name)
    if video.is_video(path, start):
        return video.open_video(path)

    from sonocut.read import itk, metaimage, nifti

    openers = {"NiftiImageIO": nifti.open_nifti, "MetaImageIO": metaimage.open_metaimage}
    opener = openers.get(itk.reader_name(path))
    if opener is None:
        raise unknown_format(path)
    return opener(path)
