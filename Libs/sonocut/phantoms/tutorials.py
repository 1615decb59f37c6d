"""The tutorials' further frames. Each is another phantom's frame, changed: the same patient, seen again.

Grey levels are logarithmic, so a stronger or a weaker echo is a step of grey that leaves the speckle as it is.
"""

import dataclasses

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.phantoms.organs import neck
from sonocut.phantoms.shapes import Phantom, blob, box_round
from sonocut.phantoms.varied import hifu_frame

_WHITE = 255
_EDGE_BLUR_PX = 1.2

_BOWEL_CENTRE = (122, 408)
_BOWEL_RADII = (17, 28)
_LUMEN_LEVEL = 0.72
"""The bowel's wall begins at this many of its radii."""
_WALL_GREY, _LUMEN_GREY = 65, -70

_RIM_MM = 9.0
_NON_PERFUSED_GREY = -60

_GROWTH = 1.35
_GROWTH_REACH_PX = 85
"""Tissue this far from the nodule's middle is hardly pushed aside."""


def _with_echoes(image: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The image with a step of grey added to each pixel."""
    soft_steps = ndimage.gaussian_filter(steps.astype(np.float32), _EDGE_BLUR_PX)
    return np.asarray(np.clip(image + soft_steps, 0, _WHITE).astype(np.uint8))


def pelvis() -> Phantom:
    """`hifu_frame` with a loop of bowel between the skin and the fibroid. `parts` holds "bowel"."""
    frame = hifu_frame()
    level = blob(np.indices(frame.mask.shape), _BOWEL_CENTRE, _BOWEL_RADII, np.random.default_rng(0))
    bowel = level < 1
    steps = np.select([level < _LUMEN_LEVEL, bowel], [_LUMEN_GREY, _WALL_GREY])
    return dataclasses.replace(frame, image=_with_echoes(frame.image, steps), parts={"bowel": bowel})


def treated_fibroid() -> Phantom:
    """`hifu_frame` after treatment: the fibroid's core takes up no contrast. `parts` holds "non-perfused"."""
    frame = hifu_frame()
    depth_mm = ndimage.distance_transform_edt(frame.mask, sampling=frame.spacing)
    non_perfused = depth_mm > _RIM_MM
    steps = non_perfused * _NON_PERFUSED_GREY
    return dataclasses.replace(frame, image=_with_echoes(frame.image, steps), parts={"non-perfused": non_perfused})


def grown_nodule() -> Phantom:
    """`neck` at a later exam, when its nodule has grown."""
    earlier = neck()
    centre = Box.around(earlier.mask).centre.reshape(2, 1, 1)
    offsets = np.indices(earlier.mask.shape) - centre
    nearness = np.exp(-((np.hypot(*offsets) / _GROWTH_REACH_PX) ** 4))
    came_from = centre + offsets / (1 + (_GROWTH - 1) * nearness)
    image = ndimage.map_coordinates(earlier.image, came_from, order=1, mode="nearest")
    mask = ndimage.map_coordinates(earlier.mask, came_from, order=0)
    return Phantom(image, mask, box_round(mask, "snug", np.random.default_rng(0)), earlier.spacing)
