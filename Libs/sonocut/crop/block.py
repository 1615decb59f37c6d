"""A box in a volume and its surroundings, averaged into cells, and the way back to the volume's voxels.

The box gets the same number of cells on each axis, whatever its shape and size, unless it has fewer voxels there.
Lengths in a block are in its shortest cells, as if the box were a cube. Cell i reaches from position i to i + 1.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.crop.window import resize

AXES = (0, 1, 2)
BEAM_AXIS = 1
"""The beam is taken to run down the rows."""
CELLS_A_SIDE = 46
_SURROUNDINGS = 0.2
"""The block reaches this share of the box's size beyond each side."""


def other_axes(axis: int) -> list[int]:
    """The two axes of the planes that lie across `axis`."""
    return [other for other in AXES if other != axis]


def _averaging(cells: int, voxels: int) -> np.ndarray:
    """The matrix (cells, voxels) that averages a line of voxels into fewer cells."""
    edges = np.linspace(0, voxels, cells + 1)[:, None]
    voxel = np.arange(voxels)
    overlap = np.maximum(np.minimum(edges[1:], voxel + 1) - np.maximum(edges[:-1], voxel), 0)
    return np.asarray(overlap / overlap.sum(1, keepdims=True), np.float32)


def interpolation(indices: np.ndarray, length: int) -> np.ndarray:
    """The matrix (indices, length) that reads a line at fractional indices. Its ends are repeated beyond it."""
    distance = np.abs(np.clip(indices, 0, length - 1)[:, None] - np.arange(length))
    return np.asarray(np.maximum(1 - distance, 0), np.float32)


@functools.lru_cache(maxsize=512)
def blurring(length: int, sigma: float) -> np.ndarray:
    """The matrix that blurs a line. On a block, three such products take a fifth of the time of scipy's filter."""
    return np.asarray(ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, axis=0))


def along_each_axis(values: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Multiply the lines of a 3D array along each axis by that axis's matrix."""
    first, second, third = matrices
    flat = np.asarray(values, np.float32).reshape(len(values), -1)
    product = (first @ flat).reshape(len(first), *values.shape[1:])
    return np.asarray(second @ product @ third.T)


class Block:
    """The cells round one box.

    Attributes
    ----------
    box, region : The box and the whole block, in the volume's voxels.
    low, high : The box's corners, in cells.
    voxels_a_cell, cell_length : A cell's size on each axis, in voxels and as a length.
    grey : Each cell's mean grey.
    depth_in_box : How far each cell lies within the box. It is negative outside.
    """

    def __init__(self, volume: np.ndarray, box: Box) -> None:
        self._volume = volume
        self.box = box
        self.region = box.widened(np.ceil(box.size * _SURROUNDINGS).astype(int)).clipped(volume.shape[:3])
        wanted_cells = np.round(self.region.size / box.size * CELLS_A_SIDE).astype(int)
        self.shape: tuple[int, ...] = tuple(np.minimum(wanted_cells, self.region.size).tolist())
        self.voxels_a_cell = self.region.size / self.shape
        self.low = self.to_cells(box.low)
        self.high = self.to_cells(box.high)
        self.box_length = float((self.high - self.low).max())
        self.cell_length = self.box_length / (self.high - self.low)
        self._averagings = [_averaging(self.shape[axis], self.region.size[axis]) for axis in AXES]
        self.grey = self._cell_means()
        self.depth_in_box = self.depth_in(self.low, self.high)

    def to_cells(self, voxels: np.ndarray) -> np.ndarray:
        """Positions in the volume as positions in the block."""
        return np.asarray((voxels - self.region.low) / self.voxels_a_cell)

    def cells_of(self, points: np.ndarray) -> np.ndarray:
        """The indices of the cells that hold the given voxels. Points off the block are left out."""
        cells = np.floor(self.to_cells(points.reshape(-1, 3) + 0.5)).astype(int)
        return np.asarray(cells[((cells >= 0) & (cells < self.shape)).all(1)])

    def centres(self) -> Sequence[np.ndarray]:
        """The positions of the cells' centres: one array for each axis, which broadcast to the block's shape."""
        lines = [np.arange(count, dtype=np.float32) + 0.5 for count in self.shape]
        return np.meshgrid(*lines, indexing="ij", sparse=True)

    def depth_in(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """How far each cell lies within the box that has these corners, in cells."""
        depths = []
        for axis, centre in enumerate(self.centres()):
            to_nearer_side = np.minimum(centre - low[axis], high[axis] - centre)
            depths.append((to_nearer_side * self.cell_length[axis]).astype(np.float32))
        return np.asarray(functools.reduce(np.minimum, depths))

    def blurred(self, values: np.ndarray, width: float | np.ndarray) -> np.ndarray:
        """Values on the cells after a Gaussian blur, whose sigma is one length, or one for each axis."""
        sigmas = (width / self.cell_length).tolist()
        return along_each_axis(values, [blurring(self.shape[axis], sigmas[axis]) for axis in AXES])

    def _mean_of_slices(self, axis: int, first: int, weights: np.ndarray) -> np.ndarray:
        """A weighted mean of the volume's slices across `axis` from `first` on, as far as the region covers them."""
        where = list(self.region.slices)
        where[axis] = slice(first, first + len(weights))
        slices = np.moveaxis(to_grey(self._volume[tuple(where)], ndim=3), axis, 0)
        return np.asarray(np.tensordot((weights / weights.sum()).astype(np.float32), slices, 1))

    def picture(self, axis: int, cell: int, thickness: float = 0) -> np.ndarray:
        """The plane of cells across `axis`, at the volume's own resolution.

        A `thickness` takes in the planes within that length on both sides, which averages speckle away.
        """
        cells_away = np.abs(np.arange(self.shape[axis]) - cell)
        cell_weights = np.clip(1 + thickness / self.cell_length[axis] - cells_away, 0, 1)
        weights = cell_weights @ self._averagings[axis]
        used = np.flatnonzero(weights)
        return self._mean_of_slices(axis, self.region.low[axis] + used[0], weights[used[0] : used[-1] + 1])

    def slab(self, axis: int, first: int, stop: int) -> np.ndarray:
        """The mean of a range of the volume's slices, which may lie beyond the block, on a plane of its cells."""
        picture = self._mean_of_slices(axis, first, np.ones(stop - first))
        return resize(picture, [self.shape[other] for other in other_axes(axis)])

    def _cell_means(self) -> np.ndarray:
        """One plane at a time, so that a large volume is never copied whole."""
        _, down, across = self._averagings
        return np.array([down @ self.picture(0, cell) @ across.T for cell in range(self.shape[0])])

    def to_voxels(self, values: np.ndarray, part: Box) -> np.ndarray:
        """Values on the cells, interpolated at the voxels of a part of the volume."""
        matrices = []
        for axis in AXES:
            voxel_centres = np.arange(part.low[axis], part.high[axis]) + 0.5 - self.region.low[axis]
            matrices.append(interpolation(voxel_centres / self.voxels_a_cell[axis] - 0.5, self.shape[axis]))
        return along_each_axis(values, matrices)
