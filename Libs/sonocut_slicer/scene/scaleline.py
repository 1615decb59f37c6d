"""An image's spacing from a line on its scale bar."""

import contextlib
import dataclasses

import numpy as np

from sonocut.calibration import from_line
from sonocut.errors import SonoCutError
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.store.records import asArray


def spacingByLine(image: SceneImage, knownMm: float) -> tuple[float, ...]:
    """The spacing at which the image's scale line is this long."""
    if image.ndim == 3:
        raise SonoCutError(
            "A line cannot give the distance between slices. Enter a volume's spacing in the Volumes module."
        )
    ends = asArray(image.stored.record.scaleLine, image.ndim)
    if len(ends) != 2:
        raise SonoCutError("Draw a line between two marks of the scale bar first.")
    proportions = (image.scan().scale.pixel_aspect, 1.0)
    length = float(np.linalg.norm((ends[1] - ends[0]) * proportions))
    return from_line(length, knownMm, proportions)


def followLine(image: SceneImage) -> None:
    """Let a spacing that comes from the line follow its ends. If the line is deleted, the last spacing stays."""
    entered = image.stored.record.spacing
    if entered is not None and entered.lineMm is not None:
        with contextlib.suppress(SonoCutError):
            image.stored.change(spacing=dataclasses.replace(entered, mm=spacingByLine(image, entered.lineMm)))
