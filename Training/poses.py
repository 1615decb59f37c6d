"""Random turns, mirrorings and bends of a frame."""

import itertools
from dataclasses import dataclass

import numpy as np
from PIL import Image

_ANY_TURN_CHANCE = 0.12
_TILT_CHANCE = 0.75
_TILT = 0.22
"""In radians."""
_SHEAR = 0.08
_STRETCH = 0.12
_BEND_CHANCE = 0.7
_BEND = 0.03
"""The height of each wave of a bend, as a share of the lesion's size."""
_WAVES = 3
_MESH = 5
"""A bent frame is drawn as this many patches a side."""


@dataclass(frozen=True)
class Pose:
    """A map from a frame's positions (row, col) to posed ones: a matrix, then smooth waves."""

    matrix: np.ndarray
    frequencies: np.ndarray
    phases: np.ndarray
    heights: np.ndarray

    @classmethod
    def random(cls, size: float, rng: np.random.Generator, strength: float) -> "Pose":
        """A pose for a lesion that is `size` pixels across."""
        angle = 0.0
        if rng.random() < _ANY_TURN_CHANCE * strength:
            angle = rng.uniform(-np.pi, np.pi)
        elif rng.random() < _TILT_CHANCE * strength:
            angle = rng.normal(0, _TILT)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        down_shear, across_shear = rng.normal(0, _SHEAR * strength, 2)
        width = rng.choice([-1, 1]) * np.exp(rng.normal(0, _STRETCH * strength))
        matrix = turn @ np.array([[1, down_shear], [across_shear, width]])

        is_bent = rng.random() < _BEND_CHANCE * strength
        frequencies = rng.uniform(-4, 4, (2, _WAVES)) / size
        phases = rng.uniform(0, 2 * np.pi, _WAVES)
        heights = rng.normal(0, _BEND * size, (_WAVES, 2)) * is_bent
        return cls(matrix, frequencies, phases, heights)

    def _bend(self, posed: np.ndarray) -> np.ndarray:
        return np.asarray(np.sin(posed @ self.frequencies + self.phases) @ self.heights)

    def forwards(self, points: np.ndarray) -> np.ndarray:
        """Where points of the frame come to lie."""
        straight = points @ self.matrix.T
        posed = straight
        for _ in range(6):
            posed = straight - self._bend(posed)
        return np.asarray(posed)

    def backwards(self, posed: np.ndarray) -> np.ndarray:
        """Where posed points come from."""
        return np.asarray((posed + self._bend(posed)) @ np.linalg.inv(self.matrix).T)

    def draw(
        self, pictures: list[Image.Image], corner: np.ndarray, step: np.ndarray, shape: np.ndarray
    ) -> list[np.ndarray]:
        """Pictures of the frame, posed, on a grid of this `shape` that starts at `corner`."""
        rows, cols = (np.linspace(0, side, _MESH + 1).round().astype(int) for side in shape)
        knots = np.stack(np.meshgrid(rows, cols, indexing="ij"), axis=-1)
        sources = self.backwards(corner + knots * step)[..., ::-1].tolist()
        mesh = []
        for row, col in itertools.product(range(_MESH), repeat=2):
            patch = (cols[col], rows[row], cols[col + 1], rows[row + 1])
            quad = sources[row][col] + sources[row + 1][col] + sources[row + 1][col + 1] + sources[row][col + 1]
            if patch[2] > patch[0] and patch[3] > patch[1]:
                mesh.append((patch, quad))
        size = (int(shape[1]), int(shape[0]))
        drawn = []
        for picture in pictures:
            resampling = Image.Resampling.NEAREST if picture.mode == "1" else Image.Resampling.BILINEAR
            drawn.append(np.asarray(picture.transform(size, Image.Transform.MESH, mesh, resampling)))
        return drawn
