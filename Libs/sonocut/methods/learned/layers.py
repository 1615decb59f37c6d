"""The network's layers in numpy, on channels-last batches, and the file that holds their weights."""

import functools
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sonocut.errors import SonoCutError

SHIPPED = Path(__file__).with_name("weights.npz")
FORMAT = 2
"""Format 1 has no `format` entry and no layers for the prompt: it takes every prompt for a box."""


def _windows(x: np.ndarray, kernel: int, stride: int) -> np.ndarray:
    """A view (image, row, col, kernel row, kernel col, channel) of the zero-padded batch."""
    count, height, width, channels = x.shape
    edge = kernel // 2
    padded = np.zeros((count, height + 2 * edge, width + 2 * edge, channels), np.float32)
    padded[:, edge : edge + height, edge : edge + width] = x
    image_step, row_step, col_step, channel_step = padded.strides
    rows = (height + stride - 1) // stride
    cols = (width + stride - 1) // stride
    shape = (count, rows, cols, kernel, kernel, channels)
    strides = (image_step, row_step * stride, col_step * stride, row_step, col_step, channel_step)
    return as_strided(padded, shape, strides, writeable=False)


@functools.cache
def _zeros(length: int) -> np.ndarray:
    """numpy takes the maximum with an array three times as fast as with a number."""
    return np.zeros(length, np.float32)


class NumpyLayers:
    """Implements `network.Layers` with stored weights, in which batch normalisation is already folded."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self.format = int(self._arrays.pop("format", np.array(1)).item())
        self._bias_rows: dict[tuple[str, int], np.ndarray] = {}
        if self.format > FORMAT:
            raise SonoCutError(f"The weights file has format {self.format}, which needs a later release of SonoCut.")

    @property
    def knows_prompts(self) -> bool:
        """Whether the weights tell calipers, tight boxes and outlines from any other box."""
        return self.format > 1

    def parameters(self, name: str, *shape: int) -> tuple[np.ndarray, np.ndarray]:
        """A layer's kernel, which must have this shape, and its bias."""
        kernel = self._arrays.get(f"{name}.kernel")
        bias = self._arrays.get(f"{name}.bias")
        if kernel is None or bias is None or kernel.shape != shape or bias.shape != shape[-1:]:
            raise SonoCutError(f"The weights file does not fit this network (layer {name}). Make it with Training/.")
        return kernel, bias

    def _add_bias(self, name: str, y: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
        """In place, and on whole rows, since numpy is slow on a short last axis."""
        cols, channels = y.shape[2:]
        if (name, cols) not in self._bias_rows:
            self._bias_rows[name, cols] = np.tile(bias, cols)
        rows = y.reshape(-1, cols * channels)
        rows += self._bias_rows[name, cols]
        if relu:
            np.maximum(rows, _zeros(cols * channels), out=rows)
        return rows.reshape(y.shape)

    def conv(
        self, name: str, x: np.ndarray, out: int, kernel: int = 1, stride: int = 1, relu: bool = True
    ) -> np.ndarray:
        weights, bias = self.parameters(name, kernel, kernel, x.shape[-1], out)
        seen = x if kernel == stride == 1 else _windows(x, kernel, stride)
        matrix = weights.reshape(-1, out)
        y = seen.reshape(-1, len(matrix)) @ matrix
        return self._add_bias(name, y.reshape(*seen.shape[:3], out), bias, relu)

    def depthwise(self, name: str, x: np.ndarray, kernel: int, stride: int = 1, relu: bool = True) -> np.ndarray:
        weights, bias = self.parameters(name, kernel, kernel, 1, x.shape[-1])
        y = np.einsum("nhwijc,ijc->nhwc", _windows(x, kernel, stride), weights[:, :, 0])
        return self._add_bias(name, y, bias, relu)

    def linear(self, name: str, x: np.ndarray, out: int) -> np.ndarray:
        return self.conv(name, x, out, relu=False)

    def double(self, x: np.ndarray) -> np.ndarray:
        return x.repeat(2, axis=2).repeat(2, axis=1)

    def mean(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x.mean(axis=(1, 2), keepdims=True))

    def residual(self, x: np.ndarray, change: np.ndarray) -> np.ndarray:
        return np.asarray(x + change)


@functools.lru_cache(maxsize=2)
def _read(path: Path, _changed: int) -> NumpyLayers:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
        return NumpyLayers(arrays)


def load(weights: str = "") -> NumpyLayers:
    """The layers of a weights file, or of the shipped one; read once while the file stays as it is."""
    path = Path(weights).expanduser() if weights else SHIPPED
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise SonoCutError(f"The weights file {path} cannot be read: {error}") from None
