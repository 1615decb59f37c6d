"""The volume network's layers in torch, and their way to the weights file."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sonocut.methods.learned.layers import FORMAT
from sonocut.methods.volume import network

_FIRST_SCALE = 0.1
_FIRST_BIAS = -0.6
"""The network starts out unsure, and knowing that most of a cube is not the lesion."""


def to_tensor(batch: np.ndarray) -> torch.Tensor:
    """A channels-last batch of cubes as torch expects it, without a copy."""
    return torch.from_numpy(batch).permute(0, 4, 1, 2, 3)


class TorchLayers(nn.Module):
    """Implements `network.Layers`; each layer is made when the description first names it."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = nn.ModuleDict()
        with torch.no_grad():
            network.logits(self, torch.zeros(1, network.CHANNELS, *[network.SIDE // 2] * 3))
            last = self.parts["logits"].state_dict()
            last["weight"].mul_(_FIRST_SCALE)
            last["bias"].fill_(_FIRST_BIAS)
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def conv(self, name: str, x: torch.Tensor, out: int, stride: int = 1) -> torch.Tensor:
        if name not in self.parts:
            self.parts[name] = nn.Sequential(nn.Conv3d(x.shape[1], out, 3, stride, 1, bias=False), nn.BatchNorm3d(out))
        return self.parts[name](x).relu_()

    def linear(self, name: str, x: torch.Tensor, out: int) -> torch.Tensor:
        if name not in self.parts:
            self.parts[name] = nn.Conv3d(x.shape[1], out, 1)
        return self.parts[name](x)

    def double(self, x: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return functional.interpolate(x, scale_factor=2.0)

    def fold(self) -> None:
        """Merge each batch normalisation into its convolution."""
        self.eval()
        for name, part in self.parts.items():
            if isinstance(part, nn.Sequential):
                self.parts[name] = nn.utils.fuse_conv_bn_eval(*part)
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def export(self) -> dict[str, np.ndarray]:
        """Each layer's kernel (row, col, slice and channel, out) and bias, as `network.SliceLayers` reads them."""
        self.fold()
        arrays = {"format": np.array(FORMAT)}
        for name, conv in self.parts.items():
            state = conv.state_dict()
            arrays[f"{name}.kernel"] = state["weight"].permute(3, 4, 2, 1, 0).flatten(2, 3).contiguous().numpy()
            arrays[f"{name}.bias"] = state["bias"].numpy()
        return arrays
