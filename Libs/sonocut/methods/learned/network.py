"""The network's one description. numpy runs it in use and torch in training, each through `Layers`.

The encoder is MobileNetV4-Conv-Small (Qin et al. 2024, arXiv:2404.10518) without its classifier.
"""

from typing import Any, NamedTuple, Protocol

Tensor = Any

_GAIN = 6.0
"""Logits are large beside normalised features; without this their layers take long to learn."""


class _Block(NamedTuple):
    """An inverted bottleneck. A kernel of 0 leaves that depthwise convolution out."""

    kernel_before: int
    expanded: int
    kernel_after: int
    out: int


_STEM_WIDTH = 32
_PLAIN_STAGES = {0: (32, 32), 1: (96, 64)}
"""The channels after each of a stage's two convolutions. The first halves the grid."""
_BLOCK_STAGES = {
    2: [_Block(5, 192, 5, 96), *[_Block(0, 192, 3, 96)] * 4, _Block(3, 384, 0, 96)],
    3: [
        _Block(3, 576, 3, 128),
        _Block(5, 512, 5, 128),
        _Block(0, 512, 5, 128),
        _Block(0, 384, 5, 128),
        *[_Block(0, 512, 3, 128)] * 2,
    ],
}
"""A stage's first block halves the grid."""
_PROMPT_WIDTH = 24
_SUMMARY_WIDTH = 256
_DECODER_WIDTHS = (96, 64, 32, 24)
_CORRECTOR_INPUT_WIDTH = 24
_CORRECTOR_DOWN_WIDTHS = (16, 32, 48, 64)
_CORRECTOR_UP_WIDTHS = (48, 32, 16, 16)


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

    def residual(self, x: Tensor, change: Tensor) -> Tensor:
        """Their sum. Training drops the change for some samples."""


class Answer(NamedTuple):
    """What the network makes of a batch of windows."""

    logits: Tensor
    """Of the lesion, on the output grid."""
    features: Tensor
    """Behind those logits."""
    presence: Tensor
    """The logit that there is a lesion."""


def _plain_stage(net: Layers, stage: int, x: Tensor) -> Tensor:
    middle, out = _PLAIN_STAGES[stage]
    halved = net.conv(f"blocks.{stage}.0", x, middle, kernel=3, stride=2)
    return net.conv(f"blocks.{stage}.1", halved, out)


def _bottleneck(net: Layers, name: str, x: Tensor, block: _Block, stride: int) -> Tensor:
    if block.kernel_before:
        x = net.depthwise(f"{name}.dw_start", x, block.kernel_before, relu=False)
    x = net.conv(f"{name}.pw_exp", x, block.expanded)
    if block.kernel_after:
        x = net.depthwise(f"{name}.dw_mid", x, block.kernel_after, stride)
    return net.conv(f"{name}.pw_proj", x, block.out, relu=False)


def _block_stage(net: Layers, stage: int, x: Tensor) -> Tensor:
    first, *others = _BLOCK_STAGES[stage]
    x = _bottleneck(net, f"blocks.{stage}.0", x, first, stride=2)
    for index, block in enumerate(others, start=1):
        x = net.residual(x, _bottleneck(net, f"blocks.{stage}.{index}", x, block, stride=1))
    return x


def _encode(net: Layers, picture: Tensor, prompt: Tensor | None) -> list[Tensor]:
    """Features on grids of 40, 20, 10 and 5 cells."""
    stem = net.conv("conv_stem", picture, _STEM_WIDTH, kernel=3, stride=2)
    finest = _plain_stage(net, 0, stem)
    if prompt is not None:
        finest = finest + net.linear("prompt.encoder", prompt, _PLAIN_STAGES[0][1])
    levels = [finest, _plain_stage(net, 1, finest)]
    for stage in _BLOCK_STAGES:
        levels.append(_block_stage(net, stage, levels[-1]))
    return levels


def _decode(net: Layers, name: str, x: Tensor, levels: list[Tensor], widths: tuple[int, ...]) -> Tensor:
    """Double the grid once for each of the `levels`, which run from fine to coarse, mixing each one in."""
    for index, level in enumerate(reversed(levels)):
        skipped = net.conv(f"{name}.skip{index}", level, widths[index], relu=False)
        x = net.conv(f"{name}.mix{index}", net.double(x) + skipped, widths[index + 1], kernel=3)
    return x


def outline(net: Layers, picture: Tensor, hints: Tensor | None) -> Answer:
    """Find the lesion in a window. Weights of format 1 have no layers for `hints`, and know only the box."""
    prompt = None if hints is None else net.conv("prompt.in", hints, _PROMPT_WIDTH)
    *levels, deepest = _encode(net, picture, prompt)
    wide = net.conv("decoder.wide", deepest, _SUMMARY_WIDTH)
    summary = net.mean(wide)
    narrow = net.conv("decoder.narrow", wide, _DECODER_WIDTHS[0], relu=False)
    context = net.linear("decoder.context", summary, _DECODER_WIDTHS[0])
    features = _decode(net, "decoder", narrow + context, levels, _DECODER_WIDTHS)
    logits = net.linear("decoder.logits", features, 1)
    if prompt is not None:  # so the rest need only correct the prompt's own shape
        logits = logits + net.linear("prompt.logits", prompt, 1)
    presence = net.linear("decoder.presence", summary, 1)
    return Answer(_GAIN * logits, features, _GAIN * presence)


def correct(net: Layers, answer: Answer, points: Tensor) -> Tensor:
    """The answer's logits, changed to agree with correction points."""
    from_points = net.linear("corrector.points", points, _CORRECTOR_INPUT_WIDTH)
    from_features = net.linear("corrector.features", answer.features, _CORRECTOR_INPUT_WIDTH)
    from_logits = net.linear("corrector.first", answer.logits / _GAIN, _CORRECTOR_INPUT_WIDTH)
    first_width, *coarser_widths = _CORRECTOR_DOWN_WIDTHS
    x = net.conv("corrector.in", from_points + from_features + from_logits, first_width, kernel=3)
    levels = []
    for index, width in enumerate(coarser_widths):
        levels.append(x)
        x = net.conv(f"corrector.down{index}", x, width, kernel=3, stride=2)
    deepest = net.conv("corrector.deep", x, _CORRECTOR_UP_WIDTHS[0], kernel=3)
    features = _decode(net, "corrector", deepest, levels, _CORRECTOR_UP_WIDTHS)
    return answer.logits + _GAIN * net.linear("corrector.logits", features, 1)
