"""Moves a box and an outline with the tissue, from one frame to another.

Boxes here are arrays of floats (row0, col0, row1, col1), so that small motions add up.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from sonocut.crop.box import Box
from sonocut.crop.window import Window

_SIZE = 64
"""Side of the grid on which frames are compared."""
_WIDENING = 1.6
"""That grid covers this many times the box."""
_SPECKLE_CELLS = 0.8
_SHADING_CELLS = 21
_MARGIN_CELLS = 10
"""Left out of the comparison on each side, so that there is room to move."""
_MOST_STEPS = 3
_SETTLED_CELLS = 0.2
_ZOOM_LIMITS = (0.8, 1.25)
_LEAST_ON_FRAME = 0.2

_MIDDLE = (_SIZE - 1) / 2
_COMPARED = (slice(_MARGIN_CELLS, -_MARGIN_CELLS),) * 2
_OFFSETS = np.indices((_SIZE, _SIZE))[:, *_COMPARED].reshape(2, -1) - _MIDDLE
"""Of each compared cell, from the middle of the grid."""
_TAPER = np.sqrt(np.outer(np.hanning(_SIZE), np.hanning(_SIZE))).astype(np.float32)


def centre_of(box: np.ndarray) -> np.ndarray:
    """The middle of a box."""
    return np.asarray((box[:2] + box[2:]) / 2)


def sides_of(box: np.ndarray) -> np.ndarray:
    """The height and width of a box."""
    return np.asarray(box[2:] - box[:2])


def box_at(centre: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The box with this middle, height and width."""
    return np.concatenate([centre - sides / 2, centre + sides / 2])


@dataclass(frozen=True, eq=False)
class Motion:
    """How the tissue in one box has come to fill another."""

    start: np.ndarray
    end: np.ndarray
    likeness: float
    """The correlation of the two pictures: 1 if they are the same, and near 0 if they are unrelated."""
    picture: np.ndarray
    """What lies in `end`, as a vector of length 1. Those of two motions from one template can be compared."""

    def onwards_to(self, later: "Motion") -> "Motion":
        """From where this motion ends to where a later one from the same template does."""
        return Motion(self.end, later.end, float(self.picture @ later.picture), later.picture)

    @property
    def zoom(self) -> np.ndarray:
        """On each axis."""
        return np.asarray(sides_of(self.end) / sides_of(self.start))

    def move_points(self, points: np.ndarray) -> np.ndarray:
        """Where pixels (row, col) have gone."""
        return np.asarray((points + 0.5 - self.start[:2]) * self.zoom + self.end[:2] - 0.5)

    def move_mask(self, mask: np.ndarray, extent: Box) -> np.ndarray:
        """Where a mask has gone. `extent` is its bounding box."""
        low, high = self.move_points(np.array([extent.low, extent.high]) - 0.5) + 0.5
        target = Box.from_corners(low.round(), high.round()).clipped(mask.shape)
        sources = []
        for axis in (0, 1):
            shares = (np.arange(target.low[axis], target.high[axis]) + 0.5 - low[axis]) / (high[axis] - low[axis])
            sources.append(np.clip(shares * extent.size[axis], 0, extent.size[axis] - 1).astype(int))
        moved = np.zeros_like(mask)
        moved[target.slices] = mask[extent.slices].take(sources[0], axis=0).take(sources[1], axis=1)
        return moved


def _structure(frame: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What lies round the box, without speckle or slow shading, and which of it is on the frame."""
    window = Window.around(box.tolist(), _WIDENING)
    grey = window.sample(frame, _SIZE)
    band = ndimage.gaussian_filter(grey, _SPECKLE_CELLS) - ndimage.uniform_filter(grey, _SHADING_CELLS)
    return band / (band.std() or 1), window.in_frame(frame.shape, _SIZE)


class Template:
    """What a box looked like on one frame."""

    def __init__(self, frame: np.ndarray, box: np.ndarray) -> None:
        self._box = box
        structure, in_frame = _structure(frame, box)
        self._spectrum = np.conj(fft.rfft2(structure * _TAPER))
        self._values = structure[_COMPARED].ravel()
        self._in_frame = in_frame[_COMPARED].ravel()
        down, across = (slope[_COMPARED].ravel() for slope in np.gradient(structure))
        outwards = down * _OFFSETS[0] + across * _OFFSETS[1]
        self._slopes = np.stack([down, across, outwards], axis=1)
        """How each value changes with a shift on each axis, and with the zoom."""

    def standstill(self) -> Motion:
        """The motion to the template's own frame."""
        seen = self._values * self._in_frame
        return Motion(self._box, self._box, 1.0, seen / (np.linalg.norm(seen) or 1))

    def _coarse_shift(self, structure: np.ndarray) -> np.ndarray:
        """In cells, from the peak of the cross-correlation."""
        correlation = fft.irfft2(fft.rfft2(structure * _TAPER) * self._spectrum)
        peak = np.array(np.unravel_index(correlation.argmax(), correlation.shape))
        return np.asarray((peak + _SIZE / 2) % _SIZE - _SIZE / 2)

    def match(self, frame: np.ndarray, guess: np.ndarray) -> Motion:
        """Shift and zoom the box `guess` until `frame` looks there as the template does.

        Cross-correlation finds the shift; Lucas-Kanade steps refine it and find the zoom.
        """
        structure, in_frame = _structure(frame, guess)
        shift = self._coarse_shift(structure)
        zoom = 1.0
        is_all_on_frame = in_frame.all()
        for _ in range(_MOST_STEPS):
            places = _OFFSETS * zoom + shift[:, None] + _MIDDLE
            is_valid = self._in_frame
            if not is_all_on_frame:
                is_valid = is_valid & ndimage.map_coordinates(in_frame, places, order=0)
            seen = ndimage.map_coordinates(structure, places, order=1) * is_valid
            wanted = self._values * is_valid
            if is_valid.mean() < _LEAST_ON_FRAME or not seen.any() or not wanted.any():
                return Motion(self._box, guess, 0.0, np.zeros_like(seen))
            picture = seen / np.linalg.norm(seen)
            slopes = self._slopes * is_valid[:, None]
            differences = wanted - picture * np.linalg.norm(wanted)
            step = np.linalg.lstsq(slopes.T @ slopes, slopes.T @ differences)[0]
            shift = shift + zoom * step[:2]
            zoom = float(np.clip(zoom * (1 + step[2]), *_ZOOM_LIMITS))
            if np.abs(step * (1, 1, _OFFSETS.max())).max() < _SETTLED_CELLS:
                break
        centre = centre_of(guess) + shift * sides_of(guess) * _WIDENING / _SIZE
        likeness = float(picture @ wanted / np.linalg.norm(wanted))
        return Motion(self._box, box_at(centre, sides_of(guess) * zoom), likeness, picture)
