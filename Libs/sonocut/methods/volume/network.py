"""A small 3D U-Net that guesses the lesion in a box. numpy runs it in use, and torch in `Training.volume`."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from sonocut.crop.block import AXES, along_each_axis, interpolation
from sonocut.methods.learned.layers import NumpyLayers

Tensor = Any

WEIGHTS = Path(__file__).with_name("weights.npz")
BOX_SIDE = 36
MARGIN = 6
SIDE = BOX_SIDE + 2 * MARGIN
"""The network sees a cube of this many points a side: the box, and a margin on each side of it."""
OCTET = 8
"""It works on half that side, with each 2 x 2 x 2 points as channels."""
CHANNELS = OCTET + 2

_WIDTHS = (16, 32, 48, 64)
"""The channels on grids of 24, 12, 6 and 3 points a side."""
_GAIN = 4.0
"""Logits are large beside normalised features; without this their layer takes long to learn."""
_GREY_LIMIT = 4.0
"""Standardised grey is clipped to this many standard deviations."""
_BORDER_SHARPNESS = 4.0

_FROM_MIDDLE = np.abs(np.arange(1, SIDE, 2, dtype=np.float32) - SIDE / 2) / (BOX_SIDE / 2)
_DEPTH_IN_BOX = 1 - np.maximum.outer(np.maximum.outer(_FROM_MIDDLE, _FROM_MIDDLE), _FROM_MIDDLE)


class Layers(Protocol):
    """The operations that the network is made of."""

    def conv(self, name: str, x: Tensor, out: int, stride: int = 1) -> Tensor:
        """A 3 x 3 x 3 convolution, batch normalisation and a rectifier."""

    def linear(self, name: str, x: Tensor, out: int) -> Tensor:
        """A weighted sum of the channels, plus a bias."""

    def double(self, x: Tensor) -> Tensor:
        """Repeat each point along each axis."""


def logits(net: Layers, channels: Tensor) -> Tensor:
    """The lesion's logits, as octets."""
    x = net.conv("stem", channels, _WIDTHS[0])
    finer_levels = []
    for index, width in enumerate(_WIDTHS[1:]):
        finer_levels.append(x)
        x = net.conv(f"down{index}", x, width, stride=2)
        x = x + net.conv(f"encode{index}", x, width)
    for index in reversed(range(len(finer_levels))):
        from_coarser = net.double(net.linear(f"up{index}", x, _WIDTHS[index]))
        x = net.conv(f"decode{index}", finer_levels[index] + from_coarser, _WIDTHS[index])
        if index:  # the finest grid is too dear for a second convolution
            x = x + net.conv(f"refine{index}", x, _WIDTHS[index])
    return _GAIN * net.linear("logits", x, OCTET)


class SliceLayers:
    """Implements `Layers` on one array (slice, row, col, channel), with the layers for frames.

    The slices are their batch. A slice with its two neighbours as further channels makes a 2D convolution a 3D one.
    """

    def __init__(self, layers: NumpyLayers) -> None:
        self._layers = layers

    def conv(self, name: str, x: np.ndarray, out: int, stride: int = 1) -> np.ndarray:
        padded = np.pad(x, ((1, 1), (0, 0), (0, 0), (0, 0)))
        before, own, after = padded[:-2:stride], padded[1:-1:stride], padded[2::stride]
        return self._layers.conv(name, np.concatenate([before, own, after], axis=-1), out, kernel=3, stride=stride)

    def linear(self, name: str, x: np.ndarray, out: int) -> np.ndarray:
        return self._layers.linear(name, x, out)

    def double(self, x: np.ndarray) -> np.ndarray:
        return self._layers.double(x).repeat(2, axis=0)


def to_octets(cube: np.ndarray) -> np.ndarray:
    """A cube as one of half the side, with a last axis for each 2 x 2 x 2 points."""
    half = SIDE // 2
    return cube.reshape(half, 2, half, 2, half, 2).transpose(0, 2, 4, 1, 3, 5).reshape(half, half, half, OCTET)


def from_octets(octets: np.ndarray) -> np.ndarray:
    """Undo `to_octets`."""
    half = SIDE // 2
    return octets.reshape(half, half, half, 2, 2, 2).transpose(0, 3, 1, 4, 2, 5).reshape(SIDE, SIDE, SIDE)


class Cube:
    """The points that the network sees round a box, whose corners are positions on a grid of cells."""

    def __init__(self, shape: tuple[int, ...], low: np.ndarray, high: np.ndarray) -> None:
        self._shape = shape
        self._step = (high - low) / BOX_SIDE
        self._corner = low - MARGIN * self._step
        places = [self._corner[axis] + (np.arange(SIDE) + 0.5) * self._step[axis] for axis in AXES]
        self._samplings = [interpolation(places[axis] - 0.5, shape[axis]) for axis in AXES]
        slices, rows, cols = ((places[axis] >= 0) & (places[axis] < shape[axis]) for axis in AXES)
        self.is_on_grid = slices[:, None, None] & rows[:, None] & cols

    def sample(self, values: np.ndarray) -> np.ndarray:
        """Values on the cells, read at the cube's points. They are 0 off the grid."""
        return np.asarray(along_each_axis(values, self._samplings) * self.is_on_grid)

    def channels(self, grey: np.ndarray) -> np.ndarray:
        """What the network reads: standardised grey, the points off the grid, and the depth in the box."""
        sampled = self.sample(grey)
        seen = sampled[self.is_on_grid]
        standard = np.clip((sampled - seen.mean()) / (seen.std() or 1), -_GREY_LIMIT, _GREY_LIMIT)
        is_off_grid = ~self.is_on_grid[::2, ::2, ::2]
        box = np.tanh(_BORDER_SHARPNESS * _DEPTH_IN_BOX)
        parts = [to_octets(standard * self.is_on_grid), is_off_grid[..., None], box[..., None]]
        return np.concatenate(parts, axis=-1, dtype=np.float32)

    def restore(self, cube: np.ndarray) -> np.ndarray:
        """Values at the cube's points, read at the cells. The cube's faces are repeated beyond it."""
        matrices = []
        for axis in AXES:
            places = (np.arange(self._shape[axis]) + 0.5 - self._corner[axis]) / self._step[axis]
            matrices.append(interpolation(places - 0.5, SIDE))
        return along_each_axis(cube, matrices)
