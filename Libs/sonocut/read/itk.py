"""Headers and pixels through SimpleITK, whose readers are Slicer's."""

import math
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from sonocut.crop.checks import MAX_CHANNELS, check_size
from sonocut.read.problems import damaged
from sonocut.read.raster import Axes


def reader_name(path: Path) -> str:
    """The name of the reader that SimpleITK would take for a file, or an empty string."""
    return str(sitk.ImageFileReader.GetImageIOFromFileName(str(path)))


def open_header(path: Path, image_io: str) -> sitk.ImageFileReader:
    """A reader that has read a file's header, and found its size within the limits."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(image_io)
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        raise damaged(path, error) from None
    check_size(reader.GetSize()[::-1])
    return reader


def axes_of(reader: sitk.ImageFileReader) -> Axes:
    """The axes of an opened file. Every axis after the third lists items, and so do too many channels for colour."""
    cols, rows, slices = (*reader.GetSize(), 1, 1)[:3]
    items = math.prod(reader.GetSize()[3:])
    channels = reader.GetNumberOfComponents()
    if channels > MAX_CHANNELS and items == 1:
        return Axes(channels, slices, rows, cols, 1)
    return Axes(items, slices, rows, cols, channels)


def decode(reader: sitk.ImageFileReader) -> np.ndarray:
    """The pixels of an opened file, with all five of its `axes_of`."""
    try:
        values = np.asarray(sitk.GetArrayFromImage(reader.Execute()))
    except RuntimeError as error:
        raise damaged(Path(reader.GetFileName()), error) from None
    axes = axes_of(reader)
    if axes.channels != reader.GetNumberOfComponents():
        values = np.moveaxis(values, -1, 0)
    return values.reshape(axes)


def placement(reader: sitk.ImageFileReader) -> np.ndarray:
    """The matrix from (column, row, slice, 1) to LPS."""
    count = reader.GetDimension()
    steps = np.reshape(reader.GetDirection(), (count, count)) * reader.GetSpacing()
    used = min(count, 3)
    matrix = np.eye(4)
    matrix[:used, :used] = steps[:used, :used]
    matrix[:used, 3] = reader.GetOrigin()[:used]
    return matrix
