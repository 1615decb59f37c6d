"""The network's one description. numpy runs it in use and torch in training, each through `Layers`.

The encoder is MobileNetV4-Conv-Small (Qin et al. 2024, arXiv:2404.10518) without its classifier.
"""

from typing import Any, Protocol

Tensor = Any

_GAIN = 6.0
"""Logits are large beside normalised features; without this their layers take long to learn."""

# Per block: kernel of the depthwise convolution before the expansion (0 for none), expanded
# channels, kernel of the one after it, output channels. A stage's first block halves the grid.
_STAGES = {
    2: [(5, 192, 5, 96), (0, 192, 3, 96), (0, 192, 3, 96), (0, 192, 3, 96), (0, 192, 3, 96), (3, 384, 0, 96)],
    3: [(3, 576, 3, 128), (5, 512, 5, 128), (0, 512, 5, 128), (0, 384, 5, 128), (0, 512, 3, 128), (0, 512, 3, 128)],
}


class Layers(Protocol):
    """The operations that the network is made of, on a batch of feature maps."""

    def conv(self, name: str, x: Tensor, out: int, kernel: int = 1, stride: int = 1, relu: bool = True) -> Tensor:
        """Convolution and batch normalisation."""

    def depthwise(self, name: str, x: Tensor, kernel: int, stride: int = 1, relu: bool = True) -> Tensor:
        """Convolution of each channel on its own, and batch normalisation."""

    def linear(self, name: str, x: Tensor, out: int) -> Tensor:
        """A weighted sum of the channels, plus a bias."""

    def double(self, x: Tensor) -> Tensor:
        """Repeat each row and column."""

    def mean(self, x: Tensor) -> Tensor:
        """Average over the grid, leaving one point."""


def _encode(net: Layers, x: Tensor) -> list[Tensor]:
    x = net.conv("conv_stem", x, 32, 3, 2)
    levels = []
    for stage, (middle, out) in enumerate([(32, 32), (96, 64)]):
        x = net.conv(f"blocks.{stage}.1", net.conv(f"blocks.{stage}.0", x, middle, 3, 2), out)
        levels.append(x)
    for stage, blocks in _STAGES.items():
        for index, (before, expanded, after, out) in enumerate(blocks):
            name = f"blocks.{stage}.{index}"
            y = net.depthwise(f"{name}.dw_start", x, before, relu=False) if before else x
            y = net.conv(f"{name}.pw_exp", y, expanded)
            if after:
                y = net.depthwise(f"{name}.dw_mid", y, after, 1 if index else 2)
            y = net.conv(f"{name}.pw_proj", y, out, relu=False)
            x = x + y if index else y
        levels.append(x)
    return levels


def _decode(net: Layers, name: str, x: Tensor, levels: list[Tensor], widths: list[int]) -> Tensor:
    for index, (level, width, out) in enumerate(zip(levels, widths, widths[1:], strict=False)):
        x = net.double(x) + net.conv(f"{name}.skip{index}", level, width, relu=False)
        x = net.conv(f"{name}.mix{index}", x, out, 3)
    return x


def outline(net: Layers, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Logits of the lesion on the output grid, the features behind them, and the logit that there is a lesion."""
    *levels, x = _encode(net, x)
    x = net.conv("decoder.wide", x, 256)
    summary = net.mean(x)
    x = net.conv("decoder.narrow", x, 96, relu=False) + net.linear("decoder.context", summary, 96)
    x = _decode(net, "decoder", x, levels[::-1], [96, 64, 32, 24])
    return _GAIN * net.linear("decoder.logits", x, 1), x, _GAIN * net.linear("decoder.presence", summary, 1)


def correct(net: Layers, logits: Tensor, features: Tensor, points: Tensor) -> Tensor:
    """The logits of `outline`, changed to agree with correction points."""
    hints = net.linear("corrector.points", points, 24) + net.linear("corrector.features", features, 24)
    x = net.conv("corrector.in", hints + net.linear("corrector.first", logits / _GAIN, 24), 16, 3)
    levels = []
    for index, width in enumerate([32, 48, 64]):
        levels.append(x)
        x = net.conv(f"corrector.down{index}", x, width, 3, 2)
    x = _decode(net, "corrector", net.conv("corrector.deep", x, 48, 3), levels[::-1], [48, 32, 16, 16])
    return logits + _GAIN * net.linear("corrector.logits", x, 1)
