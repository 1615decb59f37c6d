"""The network's layers in torch, and their way to and from the weights file."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sonocut.methods.learned import inputs, network
from sonocut.methods.learned.layers import FORMAT, load

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
"""bfloat16 is nearly twice as fast where the processor has it, and many times slower where it does not."""

OUTLINE_LAYERS = ("conv_stem", "blocks", "decoder", "prompt")
CORRECTOR_LAYERS = ("corrector",)
_DROPPED_BLOCKS = 0.1
"""The share of samples for which training skips each residual block."""
_PROMPT_START = 0.2
"""Scales the prompt's first say in a pretrained encoder, so that it does not drown the picture's features."""


def to_tensor(batch: np.ndarray) -> torch.Tensor:
    """A channels-last batch as torch expects it, without a copy."""
    return torch.from_numpy(batch).permute(0, 3, 1, 2)


def quick_arithmetic() -> torch.autocast:
    """Within this block the layers work in `PRECISION`."""
    return torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16)


def _exact_arithmetic() -> torch.autocast:
    return torch.autocast("cpu", enabled=False)


def _unfold_norm(norm: nn.Module, arguments: tuple[torch.Tensor]) -> None:
    """Make a batch normalisation that is about to run leave this batch as it is, but for its bias."""
    variance, mean = torch.var_mean(arguments[0], (0, 2, 3))
    norm.running_mean.copy_(mean)
    norm.running_var.copy_(variance)
    norm.weight.copy_((variance + norm.eps).sqrt())
    norm.bias.add_(mean)


class TorchLayers(nn.Module):
    """Implements `network.Layers`; each layer is made when the description first names it."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = nn.ModuleDict()
        picture = torch.zeros(2, inputs.PICTURE_CHANNELS, inputs.SIZE, inputs.SIZE)
        self._run_every_layer(picture, torch.zeros(2, inputs.HINT_CHANNELS, inputs.GRID, inputs.GRID))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def _run_every_layer(self, picture: torch.Tensor, hints: torch.Tensor) -> None:
        sparse_spots = torch.rand(len(picture), inputs.POINT_CHANNELS, inputs.GRID, inputs.GRID) ** 8
        network.correct(self, network.outline(self, picture, hints), sparse_spots)

    def _part(self, name: str, make: Callable[[], nn.Module]) -> nn.Module:
        key = name.replace(".", "/")  # torch keeps the dot for itself
        if key not in self.parts:
            self.parts[key] = make()
        return self.parts[key]

    def _named_parts(self) -> dict[str, nn.Module]:
        return {key.replace("/", "."): part for key, part in self.parts.items()}

    def _normed(self, name: str, x: torch.Tensor, make_conv: Callable[[], nn.Conv2d], relu: bool) -> torch.Tensor:
        def make() -> nn.Module:
            conv = make_conv()
            return nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels))

        y = self._part(name, make)(x)
        return y.relu_() if relu else y

    def conv(
        self, name: str, x: torch.Tensor, out: int, kernel: int = 1, stride: int = 1, relu: bool = True
    ) -> torch.Tensor:
        return self._normed(name, x, lambda: nn.Conv2d(x.shape[1], out, kernel, stride, kernel // 2, bias=False), relu)

    def depthwise(self, name: str, x: torch.Tensor, kernel: int, stride: int = 1, relu: bool = True) -> torch.Tensor:
        # Its gradient is many times slower in bfloat16, or when the convolution pads a small grid itself.
        channels = x.shape[1]
        padded = functional.pad(x.float(), [kernel // 2] * 4)
        with _exact_arithmetic():
            return self._normed(
                name, padded, lambda: nn.Conv2d(channels, channels, kernel, stride, groups=channels, bias=False), relu
            )

    def linear(self, name: str, x: torch.Tensor, out: int) -> torch.Tensor:
        layer = self._part(name, lambda: nn.Conv2d(x.shape[1], out, 1))
        if out > 1:
            return layer(x)
        with _exact_arithmetic():  # logits
            return layer(x.float())

    def double(self, x: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        return functional.interpolate(x, scale_factor=2.0)

    def mean(self, x: torch.Tensor) -> torch.Tensor:
        return x.mean((2, 3), keepdim=True)

    def residual(self, x: torch.Tensor, change: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return x + change
        is_kept = torch.rand(len(x), 1, 1, 1) >= _DROPPED_BLOCKS
        return x + change * (is_kept / (1 - _DROPPED_BLOCKS)).to(change.dtype)

    def named(self, *prefixes: str) -> nn.ModuleList:
        """The layers whose names start with one of the prefixes."""
        return nn.ModuleList(part for name, part in self._named_parts().items() if name.startswith(prefixes))

    @torch.no_grad()
    def _scale(self, prefix: str, factor: float) -> None:
        for parameter in self.named(prefix).parameters():
            parameter.mul_(factor)

    def load_pretrained_encoder(self) -> None:
        """Start the encoder from ImageNet weights. The grey channel takes the sum of the colour filters."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        source = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        grey_filters = source["conv_stem.weight"].sum(1, keepdim=True)
        source["conv_stem.weight"] = functional.pad(grey_filters, (0, 0, 0, 0, 0, inputs.PICTURE_CHANNELS - 1))
        for name, part in self._named_parts().items():
            if name == "conv_stem":
                prefixes = (name, "bn1")
            elif name.startswith("blocks"):
                is_plain = name[-1].isdigit()
                prefixes = (f"{name}.conv", f"{name}.bn1" if is_plain else f"{name}.bn")
            else:
                continue
            for layer, prefix in zip(part.children(), prefixes, strict=True):
                layer.load_state_dict({entry: source[f"{prefix}.{entry}"] for entry in layer.state_dict()})
        self._scale("prompt.encoder", _PROMPT_START)

    @torch.no_grad()
    def load_exported(self, weights: str, picture: torch.Tensor, hints: torch.Tensor) -> None:
        """Start from a weights file. One of format 1 starts with a prompt that has no say.

        The file's batch normalisation is folded in, so it is taken apart again on a sample batch.
        """
        stored = load(weights)
        if not stored.knows_prompts:
            self._scale("prompt.encoder", 0)
            self._scale("prompt.logits", 0)
        hooks = []
        for name, part in self._named_parts().items():
            if name.startswith("prompt") and not stored.knows_prompts:
                continue
            conv, last = part if isinstance(part, nn.Sequential) else (part, part)
            kernel, bias = stored.parameters(name, *conv.weight.permute(2, 3, 1, 0).shape)
            conv.weight.copy_(torch.from_numpy(kernel).permute(3, 2, 0, 1))
            last.bias.copy_(torch.from_numpy(bias))
            if last is not conv:
                hooks.append(last.register_forward_pre_hook(_unfold_norm))
        self.eval()
        self._run_every_layer(picture, hints)
        for hook in hooks:
            hook.remove()

    def export(self) -> dict[str, np.ndarray]:
        """The format, and each layer's kernel (row, col, in, out) and bias, with batch normalisation folded in."""
        self.eval()
        arrays = {"format": np.array(FORMAT)}
        for name, part in self._named_parts().items():
            conv = nn.utils.fuse_conv_bn_eval(*part) if isinstance(part, nn.Sequential) else part
            state = conv.state_dict()
            arrays[f"{name}.kernel"] = state["weight"].permute(2, 3, 1, 0).contiguous().numpy()
            arrays[f"{name}.bias"] = state["bias"].numpy()
        return arrays
