"""Opens any supported file or folder as a scan."""

import dataclasses
import os
from pathlib import Path

from sonocut.calibration import Scale
from sonocut.read.choice import Choice
from sonocut.read.folder import files_in, open_one_of
from sonocut.read.formats import first_bytes, is_dicom, open_raster
from sonocut.read.raster import scan_of
from sonocut.read.scan import Kind, Scan


def read_scan(
    file: str | os.PathLike,
    *,
    series: int | None = None,
    time: int | None = None,
    data_type: str | None = None,
    slice_spacing: float | None = None,
) -> Scan:
    """Read a picture, an NRRD, NIfTI, MetaImage or DICOM file, a video clip, a folder or a DICOMDIR.

    The keywords say what the file cannot. Where one is needed, the error lists what there is to choose from.
    Oversized images are refused before decoding.

    Args:
        file: The file or folder.
        series: Which of a folder's images, counted from 1.
        time: Which volume of a series in time, counted from 0.
        data_type: Which kind of data of an Enhanced US Volume. The default is the tissue image.
        slice_spacing: The frames are the slices of a volume, this many mm apart.
    """
    scan = open_scan(file, series=series, time=time, data_type=data_type, slice_spacing=slice_spacing)
    return decoded(scan)


def open_scan(
    file: str | os.PathLike,
    *,
    series: int | None = None,
    time: int | None = None,
    data_type: str | None = None,
    slice_spacing: float | None = None,
) -> Scan:
    """Like `read_scan`, but the pixels are decoded only when they are first used."""
    choice = Choice(series, time, data_type, slice_spacing)
    scan = _open(Path(file), choice)
    return scan if slice_spacing is None else scan.as_volume(slice_spacing)


def _open(path: Path, choice: Choice) -> Scan:
    if path.is_dir():
        return open_one_of(path, files_in(path), choice)
    start = first_bytes(path)
    if not is_dicom(start):
        choice.check_no_series(path)
        return scan_of(open_raster(path, start), choice)

    from sonocut.read.dicom import series  # pydicom is slow to load
    from sonocut.read.dicom.header import read_header
    from sonocut.read.dicom.image import open_dicom
    from sonocut.read.dicom.planes import Instance

    header = read_header(path)
    if series.is_index(header):
        return open_one_of(path, series.indexed_files(path, header), choice)
    choice.check_no_series(path)
    return open_dicom(path, [Instance(path, header)], choice)


def decoded(scan: Scan) -> Scan:
    """The scan with its pixels decoded, so that a damaged file fails here and not later.

    Where a compressed stream has another size than its header says, the stream is right.
    """
    frames = scan.frames
    shape = (len(frames), *frames[0].shape[:2])
    if shape == scan.shape:
        return scan
    scale = scan.scale
    if shape[1:] != scan.shape[1:]:
        scale = Scale(shape[1:], reason="its frames were resized after its header was written")
    kind = scan.kind
    if shape[0] == 1:
        kind = Kind.FRAME
    elif kind is Kind.FRAME:  # the header did not count its frames
        kind = Kind.CINE
    dicom = scan.dicom
    if dicom is not None and shape[0] != scan.shape[0]:
        dicom = dataclasses.replace(dicom, frames=tuple(range(shape[0])))
    return dataclasses.replace(scan, kind=kind, shape=shape, scale=scale, decode=lambda: frames, dicom=dicom)
