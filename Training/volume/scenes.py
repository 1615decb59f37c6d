"""Volumes to train on, each with a box: simulated lesions, and real frames that are turned into solids.

A pair named in the plural is the range that a value is drawn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.box import Box
from sonocut.crop.window import Window
from sonocut.methods.volume.network import BOX_SIDE, MARGIN, Cube
from sonocut.phantoms import MARGINS
from Training.volume import bodies
from Training.volume.echoes import Painter

_BOX_SHARES = {"snug": 0.42, "loose": 0.38, "uneven": 0.13, "wide": 0.07}
_SHORT_BOX_CHANCE = 0.06
_SHORTFALLS = (0.05, 0.3)
"""Such a box cuts this share off each end of the lesion, on one axis."""
_STACK_CHANCE = 0.27
_STACK_FRAMES = (3, 15)
_COARSE_CHANCE = 0.15
_COARSE_CELLS = (16, BOX_SIDE)
_REAL_SHARE = 0.27
_PLAIN_CHANCE = 0.015
_NEIGHBOUR_CHANCE = 0.15
_MOST_OF_NEIGHBOUR_IN_BOX = 0.6
"""Of the part of a neighbour that is in view. With more, the box would mean both masses."""
_EDGE_CHANCE = 0.12
"""That the volume ends within the margin, on each axis."""
_TURNED_CHANCE = 0.08
"""That the beam does not run down the rows."""
_UNSWEPT_CHANCE = 0.07
_UNSWEPT_GAPS = (0.02, 0.6)
"""The scanned sector may end this far from the lesion, in halves of the grid."""
_WOBBLE_CHANCE = 0.3
_WOBBLE = 0.05
"""The frames of a stack may be out of line by this share of the lesion's radius."""
_TINY = 1e-6

_PATCH_SIDE = 112
_PATCH_WIDENING = 3.0
_PATCH_RADIUS = _PATCH_SIDE / _PATCH_WIDENING / 2
_ROUND_SHARE = 0.5
_CREASE_BLUR = 2.0
_BEND_WIDTH = 16
_BENDS = (0.02, 0.1)
"""A wrapped frame is bent by this share of the lesion's radius, so that it is not symmetric."""
_JITTER_WIDTH = 2.5
_JITTER = 0.035
_ADDED_SPECKLES = (0.05, 0.45)
_ADDED_TISSUE = 0.06
"""Both in standard deviations of the frame's grey."""


@dataclass(frozen=True)
class Patch:
    """A real lesion and its surroundings, resampled so that its bounding box is the middle third of a square."""

    grey: np.ndarray
    share: np.ndarray
    """How much of each pixel the lesion covers."""

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray) -> "Patch":
        """From a frame and its mask."""
        window = Window.around(Box.around(mask), _PATCH_WIDENING)
        return cls(window.sample(image, _PATCH_SIDE), window.cover(mask, _PATCH_SIDE))


@dataclass(frozen=True)
class Scene:
    """A grid of cells with a box on it."""

    grey: np.ndarray
    share: np.ndarray
    """How much of each cell the lesion covers."""
    box: Box

    def transposed(self, order: Sequence[int]) -> "Scene":
        """With its axes in another order."""
        box = Box.from_corners(self.box.low[list(order)], self.box.high[list(order)])
        return Scene(self.grey.transpose(order), self.share.transpose(order), box)

    def flipped(self, axis: int) -> "Scene":
        """Its mirror image."""
        low, high = self.box.low, self.box.high
        low[axis], high[axis] = self.grey.shape[axis] - high[axis], self.grey.shape[axis] - low[axis]
        return Scene(np.flip(self.grey, axis), np.flip(self.share, axis), Box.from_corners(low, high))

    def posed(self, rng: np.random.Generator) -> "Scene":
        """Mirrored and turned at random, nearly always with the beam still running down the rows."""
        scene = self.transposed([2, 1, 0]) if rng.random() < 0.5 else self
        for axis in (0, 2):
            scene = scene.flipped(axis) if rng.random() < 0.5 else scene
        if rng.random() < _TURNED_CHANCE:
            scene = scene.flipped(1) if rng.random() < 0.5 else scene
            scene = scene.transposed(rng.permutation(3).tolist())
        return scene

    @property
    def cube(self) -> Cube:
        """What the network sees of it."""
        return Cube(self.grey.shape, self.box.low, self.box.high)


class _Grid:
    """Cells in and round a random box, which is drawn round the two corners `bounds`."""

    def __init__(self, bounds: np.ndarray, rng: np.random.Generator) -> None:
        cells = np.full(3, BOX_SIDE)
        if rng.random() < _COARSE_CHANCE:
            cells = rng.integers(*_COARSE_CELLS, 3)
        kind = rng.choice(list(_BOX_SHARES), p=list(_BOX_SHARES.values()))
        room = rng.uniform(*MARGINS[kind], (2, 3))
        if rng.random() < _SHORT_BOX_CHANCE:
            room[:, rng.integers(3)] = -rng.uniform(*_SHORTFALLS, 2)
        self.is_stack = rng.random() < _STACK_CHANCE
        if self.is_stack:
            cells[0] = rng.integers(*_STACK_FRAMES)
            room[:, 0] += rng.uniform(-0.5, 0.5, 2) / cells[0]  # the box holds whole frames
        low, high = bounds + room * (bounds[1] - bounds[0]) * [[-1], [1]]

        margins = np.tile(np.ceil(cells * MARGIN / BOX_SIDE).astype(int), (2, 1))
        is_cut_off = rng.random((2, 3)) < _EDGE_CHANCE / 2
        margins[is_cut_off] = rng.integers(margins[is_cut_off]) * rng.integers(2)
        self.shape = tuple((cells + margins.sum(0)).tolist())
        self.box = Box.from_corners(margins[0], margins[0] + cells)
        self.cell_size = (high - low) / cells
        lines = [
            low[axis] + (np.arange(self.shape[axis]) + 0.5 - margins[0, axis]) * self.cell_size[axis]
            for axis in range(3)
        ]
        self.where = list(np.meshgrid(*(line.astype(np.float32) for line in lines), indexing="ij", sparse=True))
        if self.is_stack and rng.random() < _WOBBLE_CHANCE:
            for axis in (1, 2):
                self.where[axis] = self.where[axis] + _WOBBLE * rng.standard_normal(self.where[0].shape, np.float32)
        self.painter = Painter(self.shape, BOX_SIDE / cells, rng)

    def share_below_one(self, level: np.ndarray) -> np.ndarray:
        """How much of each cell has a level below 1. The frames of a stack are thin."""
        slopes = np.gradient(level, axis=(1, 2) if self.is_stack else None)
        slope = np.sqrt(sum(np.square(along) for along in slopes))
        return np.asarray(np.clip(0.5 + (1 - level) / (slope + _TINY), 0, 1))


def _simulated(rng: np.random.Generator) -> Scene:
    has_neighbour = rng.random() < _NEIGHBOUR_CHANCE
    body = bodies.round_body(rng) if has_neighbour else bodies.any_body(rng)
    grid = _Grid(body.bounds, rng)
    tissue = grid.painter.tissue()
    if rng.random() < _PLAIN_CHANCE:
        return Scene(grid.painter.displayed(tissue), np.zeros_like(tissue), grid.box)

    level = body.level(grid.where)
    share = grid.share_below_one(level)
    if has_neighbour:
        other_level = bodies.neighbour(rng).level(grid.where)
        is_other = other_level < np.minimum(level, 1)
        if is_other[grid.box.slices].sum() < _MOST_OF_NEIGHBOUR_IN_BOX * is_other.sum():
            share[is_other] = 0
            level = np.minimum(level, other_level)
    return Scene(grid.painter.displayed(grid.painter.with_lesion(tissue, level)), share, grid.box)


def _wrapped(patch: Patch, rng: np.random.Generator) -> Scene:
    """The left or the right half of a real frame, wrapped round a body. Round a ball, that is to revolve it.

    A cell takes the pixel that lies as far out as its level, and as far up or down as the level's slope points.
    """
    body = bodies.round_body(rng) if rng.random() < _ROUND_SHARE else bodies.any_body(rng)
    grid = _Grid(body.bounds, rng)
    painter = grid.painter
    bend = rng.uniform(*_BENDS)
    level = body.level([place + bend * painter.patches(_BEND_WIDTH) for place in grid.where])
    smooth = painter.blurred(level, np.full(3, _CREASE_BLUR))
    through, down, across = np.gradient(smooth, *grid.cell_size.tolist())
    sideways = np.hypot(through, across) * rng.choice([-1, 1]).item()
    places = np.array([down, sideways]) * level / (np.hypot(down, sideways) + _TINY)
    pixels = places * _PATCH_RADIUS + (_PATCH_SIDE - 1) / 2
    share = ndimage.map_coordinates(patch.share, pixels, order=1)

    jitter = _JITTER * _PATCH_RADIUS * np.array([painter.patches(_JITTER_WIDTH) for _ in pixels])
    grey = ndimage.map_coordinates(patch.grey, pixels + jitter, order=1, mode="mirror")
    added = painter.speckle(painter.pulse()) * rng.uniform(*_ADDED_SPECKLES) + painter.tissue() * _ADDED_TISSUE
    return Scene(grey + grey.std() * added, share, grid.box)


def _partly_unswept(scene: Scene, rng: np.random.Generator) -> Scene:
    """The scene, black beyond a plane that passes the lesion."""
    lines = [np.linspace(-1, 1, side) for side in scene.grey.shape]
    beyond = bodies.dot(np.meshgrid(*lines, indexing="ij", sparse=True), bodies.direction(rng))
    edge = beyond[scene.share > 0].max(initial=0) + rng.uniform(*_UNSWEPT_GAPS)
    black = scene.grey.min() - rng.random() * scene.grey.std()
    return Scene(np.where(beyond > edge, black, scene.grey), scene.share, scene.box)


def any_scene(patches: Sequence[Patch], rng: np.random.Generator) -> Scene:
    """A fresh scene."""
    is_real = rng.random() < _REAL_SHARE
    scene = _wrapped(patches[int(rng.integers(len(patches)))], rng) if is_real else _simulated(rng)
    return _partly_unswept(scene, rng) if rng.random() < _UNSWEPT_CHANCE else scene
