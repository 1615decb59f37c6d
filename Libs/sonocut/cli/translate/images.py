"""A file, and what the user says of it, as an `Image`."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonocut.calibration import from_line
from sonocut.cli.options import ImageOptions
from sonocut.cli.translate.positions import points_of
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.model.image import Image
from sonocut.read.files import read_scan
from sonocut.read.scan import Scan
from sonocut.read.segments import Segment
from sonocut.write.edits import Stamp, stamp_of


def scan_of(options: ImageOptions, frame: int | None = None) -> Scan:
    """Read the file. Three spacings say that its frames are a volume, unless one `frame` of it is meant."""
    slice_spacing = options.slice_spacing
    if slice_spacing is None and frame is None and len(options.spacing) == 3:
        slice_spacing = options.spacing[2]
    return read_scan(
        options.file,
        series=options.series,
        time=options.time,
        data_type=options.data_type,
        slice_spacing=slice_spacing,
    )


def shared_scan_of(options: ImageOptions, frame: int | None) -> Scan:
    """`scan_of` for a table, whose rows on one file usually follow each other. A long cine is then decoded once."""
    return _last_scan(options, frame is not None, options.file.absolute(), stamp_of(options.file))


@functools.lru_cache(maxsize=1)
def _last_scan(options: ImageOptions, is_one_frame: bool, _file: Path, _stamp: Stamp) -> Scan:
    return scan_of(options, 0 if is_one_frame else None)


def image_of(scan: Scan, options: ImageOptions, ndim: int) -> Image:
    """The image with the user's scale and beam, for outlines on its frames (`ndim` 2) or in its volume (3)."""
    return Image(options.file.name, scan, _entered_spacing(scan, options, ndim), _entered_beam(options, ndim))


def with_scale_of(image: Image, segments: Sequence[Segment]) -> Image:
    """An uncalibrated image with the true scale that SonoCut wrote into these masks of it, if they agree on one."""
    spacings = {segment.spacing for segment in segments}
    is_calibrated = any(image.calibration(Box.around(segment.mask)).spacing for segment in segments)
    if is_calibrated or image.entered_spacing or len(spacings) != 1:
        return image
    return dataclasses.replace(image, entered_spacing=spacings.pop())


def _entered_spacing(scan: Scan, options: ImageOptions, ndim: int) -> tuple[float, ...] | None:
    spacing = options.spacing or _spacing_from_line(scan, options, ndim)
    if not spacing:
        return None
    if ndim == 3 and options.slice_spacing is not None and len(spacing) < 3:
        in_plane = scan.entered_spacing(spacing[::-1], 2) or ()
        return scan.entered_spacing((options.slice_spacing, *in_plane), 3)
    return scan.entered_spacing(spacing[::-1], 3 if len(spacing) == 3 else ndim)


def _spacing_from_line(scan: Scan, options: ImageOptions, ndim: int) -> tuple[float, ...]:
    """X and Y, as `--spacing` would give them."""
    if not options.scale_line:
        return ()
    if ndim == 3 and options.slice_spacing is None:
        raise SonoCutError("A line cannot give the distance between slices. Calibrate a volume with --spacing.")
    if len(options.scale_line) != 5:
        raise SonoCutError("--scale-line takes X0 Y0 X1 Y1 MM.")
    *ends, known_mm = options.scale_line
    proportions = (scan.scale.pixel_aspect, 1.0)
    start, end = points_of(tuple(ends), 2, "--scale-line") * np.array(proportions)
    return from_line(math.dist(start, end), known_mm, proportions)[::-1]


def _entered_beam(options: ImageOptions, ndim: int) -> tuple[float, ...] | None:
    if not options.beam:
        return None
    if len(options.beam) not in (ndim, 3) or not any(options.beam):
        example = "0 1 0" if ndim == 3 else "0 1"
        raise SonoCutError(f"--beam takes a direction as {ndim} numbers, such as {example} for down the rows.")
    return options.beam[::-1]
