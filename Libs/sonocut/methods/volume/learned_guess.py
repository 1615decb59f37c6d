"""The 3D network's guess. It sees the whole box at once, so it tells a faint lesion of any shape from its layers."""

from dataclasses import dataclass

import numpy as np

from sonocut.crop.block import Block
from sonocut.crop.box import Box
from sonocut.methods.learned.layers import load
from sonocut.methods.learned.looks import certainty
from sonocut.methods.volume import network
from sonocut.methods.volume.depth import depth_of_field

_CLOSER_MARGIN = 0.1
"""The second look is at a box whose sides lie this share of the lesion's size outside it."""


@dataclass(frozen=True)
class LearnedGuess:
    """What the network sees in a block."""

    depth: np.ndarray
    certainty: float
    """The IoU that the guess would have if the network's probabilities were right. It is 0 for no lesion."""


def _look(block: Block, grey: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The logits on the cells, for the box with these corners."""
    layers = network.SliceLayers(load(str(network.WEIGHTS)))
    cube = network.Cube(block.shape, low, high)
    return cube.restore(network.from_octets(network.logits(layers, cube.channels(grey))))


def _turned_look(block: Block, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The same, with the block turned half round the beam, so that the network makes other errors."""
    is_reversed = np.array([True, False, True])
    turned_low = np.where(is_reversed, block.shape - high, low)
    turned_high = np.where(is_reversed, block.shape - low, high)
    return _look(block, block.grey[::-1, :, ::-1], turned_low, turned_high)[::-1, :, ::-1]


def learned_guess(block: Block) -> LearnedGuess:
    """The mean of a look at the box and of a closer one at what that finds."""
    first = _look(block, block.grey, block.low, block.high)
    looks = [first]
    is_found = (first > 0) & (block.depth_in_box > 0)
    if is_found.any():
        found = Box.around(is_found)
        low = np.maximum(block.low, found.low - _CLOSER_MARGIN * found.size)
        high = np.minimum(block.high, found.high + _CLOSER_MARGIN * found.size)
        looks.append(_turned_look(block, low, high))
    logits = np.array(looks)
    return LearnedGuess(depth_of_field(logits.mean(axis=0), block.cell_length), certainty(logits))
