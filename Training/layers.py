"""The network's layers in torch, and their export to the weights file."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sonocut.methods.learned import network
from sonocut.methods.learned.inputs import GRID, SIZE
from sonocut.methods.learned.layers import load

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


def to_tensor(batch: np.ndarray) -> torch.Tensor:
    """A channels-last batch as torch expects it, without a copy."""
    return torch.from_numpy(batch).permute(0, 3, 1, 2)


class TorchLayers(nn.Module):
    """Implements `network.Layers`; each layer is made when the description first names it."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = nn.ModuleDict()
        with torch.no_grad():
            logits, features, _ = network.outline(self, torch.zeros(2, 4, SIZE, SIZE))
            network.correct(self, logits, features, torch.zeros(2, 4, GRID, GRID))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _part(self, name: str, make: Callable[[], nn.Module]) -> nn.Module:
        key = name.replace(".", "/")
        if key not in self.parts:
            self.parts[key] = make()
        return self.parts[key]

    def _normed(
        self, name: str, x: torch.Tensor, out: int, kernel: int, stride: int, groups: int, relu: bool
    ) -> torch.Tensor:
        def make() -> nn.Module:
            conv = nn.Conv2d(x.shape[1], out, kernel, stride, kernel // 2, groups=groups, bias=False)
            return nn.Sequential(conv, nn.BatchNorm2d(out))

        x = self._part(name, make)(x)
        return x.relu_() if relu else x

    def conv(
        self, name: str, x: torch.Tensor, out: int, kernel: int = 1, stride: int = 1, relu: bool = True
    ) -> torch.Tensor:
        return self._normed(name, x, out, kernel, stride, 1, relu)

    def depthwise(self, name: str, x: torch.Tensor, kernel: int, stride: int = 1, relu: bool = True) -> torch.Tensor:
        return self._normed(name, x, x.shape[1], kernel, stride, x.shape[1], relu)

    def linear(self, name: str, x: torch.Tensor, out: int) -> torch.Tensor:
        return self._part(name, lambda: nn.Conv2d(x.shape[1], out, 1))(x)

    def double(self, x: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return functional.interpolate(x, scale_factor=2.0)

    def mean(self, x: torch.Tensor) -> torch.Tensor:
        return x.mean((2, 3), keepdim=True)

    def named(self, *prefixes: str) -> nn.ModuleList:
        """The layers whose names start with one of the prefixes."""
        return nn.ModuleList(part for key, part in self.parts.items() if key.startswith(prefixes))

    def load_pretrained_encoder(self) -> None:
        """Start the encoder from ImageNet weights. The grey channel takes the sum of the colour filters."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        source = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        stem = source["conv_stem.weight"].sum(1, keepdim=True)
        source["conv_stem.weight"] = functional.pad(stem, (0, 0, 0, 0, 0, 3))
        for key, part in self.parts.items():
            name = key.replace("/", ".")
            if name == "conv_stem":
                conv, norm = name, "bn1"
            elif name.startswith("blocks"):
                conv, norm = f"{name}.conv", f"{name}.bn1" if name[-1].isdigit() else f"{name}.bn"
            else:
                continue
            for layer, prefix in zip(part.children(), (conv, norm), strict=True):
                layer.load_state_dict({entry: source[f"{prefix}.{entry}"] for entry in layer.state_dict()})

    @torch.no_grad()
    def load_exported(self, weights: str, seen: torch.Tensor) -> None:
        """Start from a weights file.

        Its batch normalisation is folded in, so it is taken apart again on a sample batch.
        """
        stored = load(weights)

        def unfold(norm: nn.Module, arguments: tuple[torch.Tensor]) -> None:
            variance, mean = torch.var_mean(arguments[0], (0, 2, 3))
            norm.running_mean.copy_(mean)
            norm.running_var.copy_(variance)
            norm.weight.copy_((variance + norm.eps).sqrt())
            norm.bias.add_(mean)

        hooks = []
        for key, part in self.parts.items():
            conv, last = part if isinstance(part, nn.Sequential) else (part, part)
            kernel, bias = stored.parameters(key.replace("/", "."), *conv.weight.permute(2, 3, 1, 0).shape)
            conv.weight.copy_(torch.from_numpy(kernel).permute(3, 2, 0, 1))
            last.bias.copy_(torch.from_numpy(bias))
            hooks += [last.register_forward_pre_hook(unfold)] if last is not conv else []
        self.eval()
        network.correct(self, *network.outline(self, seen)[:2], torch.rand(len(seen), 4, GRID, GRID) ** 8)
        for hook in hooks:
            hook.remove()

    def export(self) -> dict[str, np.ndarray]:
        """Each layer's kernel (row, col, in, out) and bias, with batch normalisation folded in."""
        arrays = {}
        self.eval()
        for key, part in self.parts.items():
            conv = nn.utils.fuse_conv_bn_eval(*part) if isinstance(part, nn.Sequential) else part
            name, state = key.replace("/", "."), conv.state_dict()
            arrays[f"{name}.kernel"] = state["weight"].permute(2, 3, 1, 0).contiguous().numpy()
            arrays[f"{name}.bias"] = state["bias"].numpy()
        return arrays
