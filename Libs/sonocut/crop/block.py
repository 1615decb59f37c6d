"""A reduced grey copy of part of a volume, from which planes of any direction are cut."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.crop.grey import to_grey

_MOST = 160


def resample(volume: np.ndarray, places: Sequence[np.ndarray]) -> np.ndarray:
    """Linear interpolation at fractional indices on each axis; the edge is repeated beyond the volume."""
    for axis in (2, 1, 0):  # each turn moves the last axis to the front
        place = np.clip(places[axis], 0, volume.shape[2] - 1)
        shares = np.maximum(1 - np.abs(place[:, None] - np.arange(volume.shape[2])), 0).astype(np.float32)
        volume = np.tensordot(shares, volume, (1, 2))
    return volume


class Block:
    """The voxels from `low` to `high`, averaged down to about 160 a side.

    Positions are in voxels of the whole volume.
    """

    def __init__(self, volume: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self._low = np.maximum(np.floor(low), 0).astype(int)
        size = np.minimum(np.ceil(high), volume.shape[:3]).astype(int) - self._low
        self._bin = np.maximum(np.round(size / _MOST), 1).astype(int)
        count = size // self._bin
        (front, top, left), (_, bottom, right) = self._low, self._low + count * self._bin
        shape = (self._bin[0], count[1], self._bin[1], count[2], self._bin[2])
        slabs = (
            volume[at : at + self._bin[0], top:bottom, left:right] for at in front + np.arange(count[0]) * self._bin[0]
        )
        self._grey = np.stack([to_grey(slab, 3).reshape(shape).mean((0, 2, 4)) for slab in slabs])

    def plane(self, centre: np.ndarray, reach: np.ndarray, size: int) -> np.ndarray:
        """A square picture that reaches from `centre` both ways along the two rows of `reach`: down, then across."""
        down, across = reach
        steps = (np.arange(size) + 0.5) / size * 2 - 1
        place = (centre + steps[:, None, None] * down + steps[:, None] * across - self._low) / self._bin - 0.5
        return np.asarray(ndimage.map_coordinates(self._grey, np.moveaxis(place, -1, 0), order=1, mode="nearest"))

    def cube(self, centre: np.ndarray, reach: np.ndarray, size: int) -> np.ndarray:
        """A cube that reaches `reach` from `centre` both ways on each axis."""
        steps = (np.arange(2 * size) + 0.5) / size - 1
        places = (centre + steps[:, None] * reach - self._low) / self._bin - 0.5
        return np.asarray(resample(self._grey, list(places.T)).reshape([size, 2] * 3).mean((1, 3, 5)))
