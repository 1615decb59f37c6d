"""The network's layers in numpy, on channels-last batches."""

import functools
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sonocut.errors import SonoCutError

SHIPPED = Path(__file__).with_name("weights.npz")


def _windows(x: np.ndarray, kernel: int, stride: int) -> np.ndarray:
    """A view (image, row, col, kernel row, kernel col, channel) of the zero-padded batch."""
    count, height, width, channels = x.shape
    edge = kernel // 2
    padded = np.zeros((count, height + 2 * edge, width + 2 * edge, channels), np.float32)
    padded[:, edge : edge + height, edge : edge + width] = x
    image, row, col, channel = padded.strides
    shape = (count, -(-height // stride), -(-width // stride), kernel, kernel, channels)
    return as_strided(padded, shape, (image, row * stride, col * stride, row, col, channel), writeable=False)


def _finish(y: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    rows = y.reshape(-1, y.shape[2] * y.shape[3])  # whole rows, since numpy is slow on a short last axis
    rows += bias[None].repeat(y.shape[2], 0).ravel()
    return np.maximum(y, 0, out=y) if relu else y


class NumpyLayers:
    """Implements `network.Layers` with stored weights, in which batch normalisation is already folded."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}

    def parameters(self, name: str, *shape: int) -> tuple[np.ndarray, np.ndarray]:
        """A layer's kernel, which must have this shape, and its bias."""
        kernel, bias = (self._arrays.get(f"{name}.{part}") for part in ("kernel", "bias"))
        if kernel is None or bias is None or kernel.shape != shape or bias.shape != shape[-1:]:
            raise SonoCutError(f"The weights file does not fit this network (layer {name}). Make it with Training/.")
        return kernel, bias

    def conv(
        self, name: str, x: np.ndarray, out: int, kernel: int = 1, stride: int = 1, relu: bool = True
    ) -> np.ndarray:
        weights, bias = self.parameters(name, kernel, kernel, x.shape[-1], out)
        seen = x if kernel == stride == 1 else _windows(x, kernel, stride)
        y = seen.reshape(-1, weights.size // out) @ weights.reshape(-1, out)
        return _finish(y.reshape(*seen.shape[:3], out), bias, relu)

    def depthwise(self, name: str, x: np.ndarray, kernel: int, stride: int = 1, relu: bool = True) -> np.ndarray:
        weights, bias = self.parameters(name, kernel, kernel, 1, x.shape[-1])
        return _finish(np.einsum("nhwijc,ijc->nhwc", _windows(x, kernel, stride), weights[:, :, 0]), bias, relu)

    def linear(self, name: str, x: np.ndarray, out: int) -> np.ndarray:
        return self.conv(name, x, out, relu=False)

    def double(self, x: np.ndarray) -> np.ndarray:
        return x.repeat(2, 2).repeat(2, 1)

    def mean(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x.mean((1, 2), keepdims=True))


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
