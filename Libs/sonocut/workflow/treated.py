"""Outlines the part of a treated fibroid that takes up no contrast."""

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.errors import NoOutlineError
from sonocut.kinds import Organ
from sonocut.model.image import Frame, Image
from sonocut.prompt import Prompt
from sonocut.result import Progress, no_progress
from sonocut.task import box_with_room
from sonocut.workflow.outlining import Recipe, run_method

_ROOM = 0.15
"""The tissue that takes up contrast is sought this far round the outline, as a share of its extent."""
_BLUR = 0.02
"""Speckle is averaged over this share of the extent."""
_DARKEST_PERCENT = 15
_SPREAD_PX = 1
"""Bright echoes spread into the dark part by about this much."""


def outline_non_perfused(image: Image, frame: Frame, box: Box, progress: Progress = no_progress) -> np.ndarray:
    """The mask of the dark part in a box.

    The method takes a living rim for part of a lesion. Here that would make a treatment look more complete than it is,
    so only what is nearer in grey to the darkest part than to the surroundings is kept.
    """
    outlined = run_method(image, frame, Prompt(box=box), Recipe(Organ.LESION), progress).mask
    extent = Box.around(outlined)
    part = box_with_room(extent, _ROOM, outlined.shape).slices
    is_outlined = outlined[part]
    if is_outlined.all():
        return outlined

    grey = ndimage.gaussian_filter(to_grey(image.pixels(frame)[part], outlined.ndim), _BLUR * extent.size)
    darkest = np.percentile(grey[is_outlined], _DARKEST_PERCENT)
    surroundings = np.median(grey[~is_outlined])
    if darkest >= surroundings:
        raise NoOutlineError(
            "Nothing in that box is darker than its surroundings. Draw it round the non-perfused part."
        )
    is_dark = grey < (darkest + surroundings) / 2
    mask = np.zeros_like(outlined)
    mask[part] = is_outlined & ndimage.maximum_filter(is_dark, 2 * _SPREAD_PX + 1)
    return mask
