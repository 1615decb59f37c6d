"""Random training samples: a lesion, a pose, a prompt and a scanner's look."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw

from sonocut.crop.box import Box
from sonocut.crop.window import Window
from sonocut.methods.learned import inputs
from sonocut.methods.learned.guide import Cue, Guide, box_round
from sonocut.phantoms import MARGINS
from Training.cores import with_dark_core
from Training.marks import draw_calipers
from Training.poses import Pose
from Training.prompts import CALIPER_NOISE, border_of, placed_calipers, strayed_border
from Training.scanners import restyle

TARGET = 2 * inputs.GRID
"""Side of the reference masks that the loss sees."""

CUE_SHARES = {Cue.ANY_BOX: 0.47, Cue.TIGHT_BOX: 0.21, Cue.CALIPERS: 0.19, Cue.OUTLINE: 0.13}
_ANY_BOX_SHARES = {"snug": 0.34, "loose": 0.28, "wide": 0.26, "uneven": 0.12}
_EXACT_SHARE = 0.42
"""Of the tight boxes; the rest are snug."""
_CALIPER_NOISE_SHARES = {0.4 * CALIPER_NOISE: 0.12, CALIPER_NOISE: 0.76, 2 * CALIPER_NOISE: 0.12}
_SLACKS = (0.1, 1.0)
_FALSE_MARKS_CHANCE = 0.15
_DARK_CORE_CHANCE = 0.02
_LARGEST_POSED = 1.6 * inputs.SIZE
_SPARE_PX = 2
_SIDE_MIDDLES = np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])
_PLAIN_TRIES = 40
_PLAIN_SIZES = (0.08, 0.45)
"""Of a box on plain tissue, as shares of the frame's shorter side."""
_PLAIN_OVERLAP = 0.1
_PLAIN_INSET = 0.12
_DARKEST_TISSUE = 15
_LEAST_TISSUE_SHARE = 0.85

Choice = TypeVar("Choice")


@dataclass
class Lesion:
    """An 8-bit frame (as saved, and with its calipers erased) and one outline on it."""

    frames: list[Image.Image]
    mask: Image.Image
    border: np.ndarray
    others: np.ndarray
    """Bounding boxes of all outlines on this frame."""

    @classmethod
    def of(cls, frames: list[np.ndarray], mask: np.ndarray) -> "Lesion":
        """A lesion that is alone on its frame."""
        pictures = [Image.fromarray(frame) for frame in frames]
        return cls(pictures, Image.fromarray(mask), border_of(mask), np.array([Box.around(mask)]))


def introduce(neighbours: list[Lesion]) -> None:
    """Tell the lesions of one frame where the others are."""
    boxes = np.concatenate([lesion.others for lesion in neighbours])
    for lesion in neighbours:
        lesion.others = boxes


@dataclass(frozen=True)
class Sample:
    """The network's two inputs, and the share of each cell of a `TARGET` grid that the lesion covers."""

    picture: np.ndarray
    hints: np.ndarray
    target: np.ndarray


def _pick(shares: dict[Choice, float], rng: np.random.Generator) -> Choice:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def plain_box(frame: np.ndarray, lesions: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A box over tissue that overlaps none of the `lesions` boxes by more than a tenth of its own area."""
    for _ in range(_PLAIN_TRIES):
        wanted_size = min(frame.shape) * rng.uniform(*_PLAIN_SIZES) * rng.uniform(0.8, 1.25, 2)
        size = np.minimum(wanted_size, frame.shape)
        corner = rng.uniform(0, frame.shape - size)
        box = np.r_[corner, corner + size].astype(int)
        shared_sides = np.minimum(box[2:], lesions[:, 2:]) - np.maximum(box[:2], lesions[:, :2])
        if shared_sides.clip(0).prod(axis=1).max() > _PLAIN_OVERLAP * size.prod():
            continue
        is_tissue = frame[box[0] : box[2] : 4, box[1] : box[3] : 4] > _DARKEST_TISSUE
        if is_tissue.size and is_tissue.mean() > _LEAST_TISSUE_SHARE:
            return box
    return None


def _border_on_plain_tissue(lesion: Lesion, rng: np.random.Generator) -> np.ndarray | None:
    """The lesion's shape, moved to where there is no lesion, if there is room."""
    box = plain_box(np.asarray(lesion.frames[0]), lesion.others, rng)
    if box is None:
        return None
    shares = (lesion.border - lesion.border.min(axis=0)) / np.ptp(lesion.border, axis=0)
    return np.asarray(box[:2] + (_PLAIN_INSET + (1 - 2 * _PLAIN_INSET) * shares) * (box[2:] - box[:2]))


def _drawn_box(border: np.ndarray, cue: Cue, frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A box as a user draws it, as its two corners. It stays within the corners `frame`."""
    if cue is Cue.ANY_BOX:
        margins = MARGINS[_pick(_ANY_BOX_SHARES, rng)]
    else:
        margins = (0, 0) if rng.random() < _EXACT_SHARE else MARGINS["snug"]
    before, after = rng.uniform(*margins, (2, 2)) * np.ptp(border, axis=0)
    return np.clip([border.min(axis=0) - before, border.max(axis=0) + after], *frame)


def _filled(border: np.ndarray, shape: np.ndarray) -> np.ndarray:
    picture = Image.new("1", (int(shape[1]), int(shape[0])))
    ImageDraw.Draw(picture).polygon(border[:, ::-1].ravel().tolist(), fill=1)
    return np.asarray(picture, np.uint8)


def _prompt_for(
    border: np.ndarray, cue: Cue, frame: np.ndarray, rng: np.random.Generator
) -> tuple[Guide, np.ndarray | None]:
    """A guide within the corners `frame`. An outline's is still without its mask, and comes with that mask's border."""
    if cue is Cue.CALIPERS:
        noise = _pick(_CALIPER_NOISE_SHARES, rng)
        return Guide.of_calipers(placed_calipers(border, rng, noise)), None
    if cue is Cue.OUTLINE:
        slack = rng.uniform(*_SLACKS)
        strayed = np.clip(strayed_border(border, slack, rng), *frame)
        return Guide.of_outline(np.empty(0), box_round(strayed, 0), slack), strayed
    return Guide(cue, _drawn_box(border, cue, frame, rng).ravel().tolist()), None


def _posed_frame(frame: Image.Image, pose: Pose, posed_border: np.ndarray) -> np.ndarray:
    """The corners of the rectangle round the middles of the frame's sides. It always holds the lesion."""
    middles = _SIDE_MIDDLES * (frame.height, frame.width) @ pose.matrix.T
    return np.reshape(box_round(np.concatenate([middles, posed_border]), 0), (2, 2))


def _hints(guide: Guide, strayed: np.ndarray | None, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """At the posed frame's own scale, where the window has its true aspect. `first` and `last` bound what is seen."""
    window = Window.around(guide.box, inputs.WIDENING)
    if strayed is not None:
        window = replace(window, top=window.top - first[0], left=window.left - first[1])
        guide = replace(guide, outline=_filled(strayed - first, np.ceil(last - first)))
    return inputs.hint_channels(guide, window)


def draw(
    lesion: Lesion, rng: np.random.Generator, strength: float, plain: bool = False, cue: Cue | None = None
) -> Sample:
    """One sample, changed with a `strength` from 0 to 1. With `plain`, the prompt lies beside the lesion."""
    cue = cue or _pick(CUE_SHARES, rng)
    frame = lesion.frames[rng.integers(len(lesion.frames))]
    beside = _border_on_plain_tissue(lesion, rng) if plain else None
    border = lesion.border if beside is None else beside
    pose = Pose.random(np.ptp(border, axis=0).mean(), rng, strength)
    posed_border = pose.forwards(border)
    frame_corners = _posed_frame(frame, pose, posed_border)
    guide, strayed = _prompt_for(posed_border, cue, frame_corners, rng)

    # A large window is shrunk by its own size, never the lesion's: blur must not tell how tight the box is.
    low, high = np.reshape(guide.box, (2, 2))
    room = (high - low) * (inputs.WIDENING - 1) / 2 + _SPARE_PX
    first, last = np.clip([low - room, high + room], *frame_corners)
    step = np.maximum((last - first) / _LARGEST_POSED, 1)
    shape = np.ceil((last - first) / step).astype(int)
    posed, mask = pose.draw([frame, lesion.mask], first, step, shape)
    box = np.concatenate([(low - first) / step, (high - first) / step])

    if rng.random() < _FALSE_MARKS_CHANCE:
        posed = draw_calipers(posed, box, rng)
    window, grey, in_frame = inputs.look(posed, box.tolist())
    target = window.cover(mask.astype(np.uint8), TARGET) * (beside is None)
    if rng.random() < _DARK_CORE_CHANCE:
        grey = with_dark_core(grey, target, rng)
    picture = inputs.picture_channels(restyle(grey, rng, strength), in_frame)
    return Sample(picture, _hints(guide, strayed, first, last), target.astype(np.float32))
