"""Moves a box with the tissue, from one frame to another."""

import numpy as np
from scipy import fft, ndimage

from sonocut.crop.window import Window

_SIZE = 80
_WIDENING = 1.8
_AXIS = np.arange(_SIZE) - (_SIZE - 1) / 2
_NEAR = slice(12, _SIZE - 12)
_ROWS, _COLS = np.meshgrid(_AXIS[_NEAR], _AXIS[_NEAR], indexing="ij")
_TAPER = np.outer(np.hanning(_SIZE), np.hanning(_SIZE)) ** 0.5


def _view(frame: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Structure round the box, without speckle or slow shading, and where it lies on the frame."""
    window = Window.around(box.tolist(), _WIDENING)
    grey = window.sample(frame, _SIZE)
    band = ndimage.gaussian_filter(grey, 1.0) - ndimage.uniform_filter(grey, 25)
    return band / (band.std() or 1), window.in_frame(frame.shape, _SIZE)


class Template:
    """What a box looked like on one frame."""

    def __init__(self, frame: np.ndarray, box: np.ndarray) -> None:
        view, in_frame = _view(frame, box)
        self._spectrum = np.conj(fft.rfft2(view * _TAPER))
        self._values, self._valid = view[_NEAR, _NEAR].ravel(), in_frame[_NEAR, _NEAR].ravel()
        down, across = (slope[_NEAR, _NEAR] for slope in np.gradient(view))
        self._changes = np.stack([down, across, down * _ROWS + across * _COLS], -1).reshape(-1, 3)

    def match(self, frame: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, float]:
        """Shift and zoom `box` until `frame` looks there as the template does: the new box, and the correlation.

        Cross-correlation finds the shift; Lucas-Kanade steps refine it and find the zoom.
        """
        view, in_frame = _view(frame, box)
        peak = fft.irfft2(fft.rfft2(view * _TAPER) * self._spectrum).argmax()
        shift, zoom, likeness = (np.array(divmod(peak, _SIZE)) + _SIZE / 2) % _SIZE - _SIZE / 2, 1.0, 0.0
        for _ in range(8):
            place = np.array([_ROWS.ravel(), _COLS.ravel()]) * zoom + shift[:, None] + (_SIZE - 1) / 2
            valid = self._valid & ndimage.map_coordinates(in_frame, place, order=0)
            seen, wanted = ndimage.map_coordinates(view, place[:, valid], order=1), self._values[valid]
            if valid.mean() < 0.2 or not seen.any() or not wanted.any():
                return box, 0.0
            seen *= np.linalg.norm(wanted) / np.linalg.norm(seen)
            likeness = float(seen @ wanted / (wanted @ wanted))
            step = np.linalg.lstsq(self._changes[valid], wanted - seen)[0]
            shift, zoom = shift + zoom * step[:2], float(np.clip(zoom * (1 + step[2]), 0.8, 1.25))
            if np.abs(step * (1, 1, 20)).max() < 0.03:
                break
        size = box[2:] - box[:2]
        centre = (box[:2] + box[2:]) / 2 + shift * size * _WIDENING / _SIZE
        return np.r_[centre - size * zoom / 2, centre + size * zoom / 2], likeness
