"""A first guess of any shape, from the grey alone.

It tries many thresholds, for a dark lesion and for a bright one. The best leaves thick bodies with sharp borders
that span the box and keep off its sides. Speckle averages out far better in a volume than on any one plane.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.block import AXES, BEAM_AXIS, Block
from sonocut.crop.box import Box
from sonocut.methods.finish import filled
from sonocut.methods.volume.masses import Masses, pieces_holding, without_specks

_SPECKLE_BLUR = 1.6
_SHAPE_BLUR = 1.5
_LAYER_BLUR = np.array([14, 1.5, 14])
_SHADOW_BLUR = 2.0
_SHADOW_SHARE = 0.5
"""How much of the shadow seen below the box is taken out. All of it would brighten the lesion's lower half too."""
_BOX_SLACK = 0.05
"""A box may cut off this share of its length."""
_FILLS = np.array([0.02, 0.03, 0.045, 0.065, 0.09, 0.12, 0.16, 0.2, 0.26, 0.33, 0.4, 0.48])
"""Each threshold leaves one of these shares of the box."""
_WEAKEST_SHARE = 0.5
"""How much a body's sharpness is that of its weakest side, and not the mean of all six."""
_THICKNESS_POWER = 0.7
_VOLUME_POWER = 0.1
_SIDE_PENALTY = 5.0
_FULL_SPAN = 0.5
"""A lesion spans at least this share of the box on each axis. Less is penalised."""
_LEAST_SCORE = 0.5
_LEAST_VOLUME = 0.12
"""A further body belongs to the lesion if it has these shares of the best body's score and volume."""
_FINE_CELL = 1.5
_TINY = 1e-6


class _Sparse:
    """Every second cell of a block, on the axes where cells are fine. The search runs on these, for speed."""

    def __init__(self, block: Block) -> None:
        self._shape = block.shape
        self._strides = np.where(block.cell_length < _FINE_CELL, 2, 1)
        self.cell_length = block.cell_length * self._strides

    def pick(self, values: np.ndarray) -> np.ndarray:
        """The values at the sparse cells."""
        return np.ascontiguousarray(values[tuple(slice(None, None, stride) for stride in self._strides)])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Values at the sparse cells, repeated to fill the block."""
        for axis in AXES:
            values = values.take(np.arange(self._shape[axis]) // self._strides[axis], axis)
        return values


def _without_layers(block: Block, grey: np.ndarray) -> np.ndarray:
    """Take out the layers of tissue and the fading with depth, as they show beside the box."""
    is_beside_box = (block.depth_in_box < 0).all(BEAM_AXIS, keepdims=True)
    if not is_beside_box.any():
        return grey
    weight = np.broadcast_to(is_beside_box, block.shape).astype(np.float32)
    layers = block.blurred(grey * weight, _LAYER_BLUR) / block.blurred(weight, _LAYER_BLUR)
    return np.asarray(grey - layers)


def _without_shadows(block: Block, grey: np.ndarray) -> np.ndarray:
    """Lessen the shadows and the bright tails, as they show below the box."""
    top, bottom = block.low[BEAM_AXIS], block.high[BEAM_AXIS]
    first_below = int(np.ceil(bottom))
    if first_below >= block.shape[BEAM_AXIS]:
        return grey
    below = grey[:, first_below:].mean(BEAM_AXIS, keepdims=True)
    shadow = ndimage.gaussian_filter(below - below.mean(), _SHADOW_BLUR / block.cell_length)
    share_of_the_way = np.clip((block.centres()[BEAM_AXIS] - top) / (bottom - top), 0, 1)
    return np.asarray(grey - _SHADOW_SHARE * share_of_the_way * shadow, np.float32)


@dataclass(frozen=True)
class _Bodies:
    """Sums over the bodies that a threshold leaves, with one entry for each."""

    volume: np.ndarray
    area: np.ndarray
    """With shape (bodies, 6): the surface that faces each way along each axis."""
    area_on_sides: np.ndarray
    """The part of the surface that lies on the box's sides."""
    total_slope: np.ndarray
    """How steeply the grey falls outwards, summed over each of those six surfaces."""

    def score(self, chosen: np.ndarray) -> np.ndarray:
        """How like a lesion each choice of bodies is. `chosen` has a flag for each body along its last axis."""
        volume = chosen @ self.volume
        area_each_way = chosen @ self.area + _TINY
        area = area_each_way.sum(-1)
        slope_each_way = np.maximum(chosen @ self.total_slope / area_each_way, 0)
        # A shadow has no border below it, and a layer none beside it.
        sharpness = (1 - _WEAKEST_SHARE) * slope_each_way.mean(-1) + _WEAKEST_SHARE * slope_each_way.min(-1)
        thickness = volume / area
        clearance = np.exp(-_SIDE_PENALTY * (chosen @ self.area_on_sides) / area)
        return np.asarray(sharpness * thickness**_THICKNESS_POWER * volume**_VOLUME_POWER * clearance)


def _measured(labels: np.ndarray, count: int, grey: np.ndarray, is_side: np.ndarray, length: np.ndarray) -> _Bodies:
    """The sums for bodies numbered from 1. Entry 0 is empty."""
    cell_volume = length.prod()
    areas, total_slopes = [], []
    for axis in AXES:
        step = np.diff(labels, axis=axis)  # bodies never touch, so a step is plus or minus a body's number
        rise = np.diff(grey, axis=axis) / length[axis]
        face_area = cell_volume / length[axis]
        for inwards in (-1, 1):
            is_face = inwards * step > 0
            body = inwards * step[is_face]
            areas.append(np.bincount(body, minlength=count + 1) * face_area)
            total_slopes.append(np.bincount(body, inwards * rise[is_face], count + 1) * face_area)
    volume = np.bincount(labels.ravel()) * cell_volume
    volume[0] = 0
    area_on_sides = np.bincount(labels[is_side], minlength=count + 1) * cell_volume ** (2 / 3)
    return _Bodies(volume, np.transpose(areas), area_on_sides, np.transpose(total_slopes))


def _best_bodies(
    mask: np.ndarray, grey: np.ndarray, is_side: np.ndarray, length: np.ndarray
) -> tuple[np.ndarray, float]:
    """Of the bodies in a mask, the best and those nearly as good, with their score."""
    labels, count = ndimage.label(mask)
    bodies = _measured(labels, count, grey, is_side, length)
    own_score = bodies.score(np.eye(count + 1))
    best = own_score.argmax()
    is_good = own_score >= _LEAST_SCORE * own_score[best]
    is_large = bodies.volume >= _LEAST_VOLUME * bodies.volume[best]
    is_chosen = is_good & is_large & (bodies.volume > 0)
    return is_chosen[labels], float(bodies.score(is_chosen))


def _best_threshold(block: Block, grey: np.ndarray, is_allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """All cells beyond the best threshold, and roughly where its bodies are. None if no threshold leaves a body."""
    sparse = _Sparse(block)
    is_allowed = sparse.pick(is_allowed)
    is_side = is_allowed & ~ndimage.binary_erosion(is_allowed, border_value=1)
    allowed_size = Box.around(is_allowed).size
    best_score, best = 0.0, None
    for sign in (-1, 1):
        contrast = sign * sparse.pick(grey)
        for threshold in np.quantile(contrast[is_allowed], 1 - _FILLS):
            bodies, score = _best_bodies((contrast > threshold) & is_allowed, contrast, is_side, sparse.cell_length)
            if score > best_score:
                span = Box.around(bodies).size / allowed_size
                score *= np.minimum(span / _FULL_SPAN, 1).prod()
            if score > best_score:
                best_score, best = score, (sign, threshold, bodies)
    if best is None:
        return None
    sign, threshold, bodies = best
    return sign * grey > threshold, sparse.spread(ndimage.binary_dilation(bodies))


@dataclass(frozen=True)
class GreyGuess:
    """What stands out in a block's box, without neighbours."""

    mask: np.ndarray
    """It is empty if nothing does."""
    clarity: float
    """The share of the variance of the box's grey that the mask explains. It is near 1 for two even tones."""


def _clarity(block: Block, grey: np.ndarray, mask: np.ndarray, blur: float) -> float:
    is_in_box = block.depth_in_box > 0
    covariance = np.cov(grey[is_in_box], block.blurred(mask, blur)[is_in_box])
    both_variances = covariance[0, 0] * covariance[1, 1]
    return float(covariance[0, 1] ** 2 / both_variances) if both_variances else 0.0


def grey_guess(block: Block, is_in_drawn_box: np.ndarray, steps: tuple[float, ...]) -> GreyGuess:
    """Guess the lesion in a block. `steps` is the volume's spacing."""
    # Where cells are long, less can be averaged along them, so more is averaged across.
    blur = _SPECKLE_BLUR * block.cell_length.prod() ** (1 / 6)
    grey = block.blurred(_without_shadows(block, _without_layers(block, block.grey)), blur)
    is_allowed = block.depth_in_box > -_BOX_SLACK * block.box_length
    found = _best_threshold(block, grey, is_allowed)
    if found is None:
        return GreyGuess(np.zeros(block.shape, bool), 0.0)
    stands_out, is_near_bodies = found
    is_lesion = stands_out & is_near_bodies & is_allowed
    with_what_touches_it = pieces_holding(stands_out, is_lesion)
    is_lesion &= ~Masses(block, with_what_touches_it, is_in_drawn_box, steps).neighbours()
    smooth = block.blurred(filled(is_lesion), _SHAPE_BLUR) > 0.5
    mask, _ = without_specks(smooth)
    return GreyGuess(mask, _clarity(block, grey, mask, blur))
