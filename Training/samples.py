"""Random training samples: a lesion, a pose, a box and a scanner's look."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from sonocut.methods.learned import inputs
from sonocut.phantoms import MARGINS
from Training.marks import draw_calipers

TARGET = 2 * inputs.GRID
"""Side of the reference masks that the loss sees."""


@dataclass(frozen=True)
class Augmentation:
    """How often each change is made, the spread of tilts and shears, and the share of each kind of box in `MARGINS`."""

    any_turn: float = 0.15
    tilted: float = 0.8
    tilt: float = 0.22
    shear: float = 0.08
    bend: float = 0.4
    gain: float = 0.5
    sharpness: float = 0.35
    noise: float = 0.3
    calipers: float = 0.2
    boxes: tuple[float, ...] = (0.3, 0.27, 0.2, 0.23)


STRONG = Augmentation()
GENTLE = Augmentation(0.04, 0.6, 0.15, 0.04, 0.1, 0.25, 0.15, 0.12, 0.12, (0.4, 0.28, 0.19, 0.13))


@dataclass
class Lesion:
    """An 8-bit frame (as saved, and with its calipers erased) and one outline on it."""

    frames: list[Image.Image]
    mask: Image.Image
    edge: np.ndarray
    others: np.ndarray
    """Bounding boxes of all outlines on this frame."""

    @classmethod
    def of(cls, frames: list[np.ndarray], mask: np.ndarray) -> "Lesion":
        edge = np.argwhere(mask ^ ndimage.minimum_filter(mask, 3, mode="constant")) + 0.5
        pictures = [Image.fromarray(frame) for frame in frames]
        return cls(pictures, Image.fromarray(mask.astype(np.uint8) * 255), edge, np.r_[edge.min(0), edge.max(0)][None])


def plain_box(frame: np.ndarray, lesions: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """A box over tissue that overlaps none of the `lesions` boxes by more than a tenth of its own area."""
    for _ in range(40):
        size = np.minimum(min(frame.shape) * rng.uniform(0.12, 0.45) * rng.uniform(0.8, 1.25, 2), frame.shape)
        corner = rng.uniform(0, frame.shape - size)
        box = np.r_[corner, corner + size].astype(int)
        shared = np.minimum(box[2:], lesions[:, 2:]) - np.maximum(box[:2], lesions[:, :2])
        if shared.clip(0).prod(1).max() > 0.1 * size.prod():
            continue
        if (frame[box[0] : box[2] : 4, box[1] : box[3] : 4] > 15).mean() > 0.85:
            return box
    return None


def _pose(rng: np.random.Generator, how: Augmentation) -> np.ndarray:
    angle = (
        rng.uniform(-np.pi, np.pi)
        if rng.random() < how.any_turn
        else rng.normal(0, how.tilt) * (rng.random() < how.tilted)
    )
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return turn @ np.array([[1, rng.normal(0, how.shear)], [rng.normal(0, how.shear), rng.choice([-1, 1])]])


def _restyle(grey: np.ndarray, rng: np.random.Generator, how: Augmentation) -> np.ndarray:
    """Another scanner's grey map, gain with depth, sharpness and noise."""
    grey = grey / 255
    size = inputs.SIZE
    if rng.random() < how.gain:
        gain = Image.fromarray(np.exp(rng.normal(0, 0.15, (3, rng.integers(2, 7)))).astype(np.float32))
        grey = grey * np.asarray(gain.resize((size, size), Image.Resampling.BICUBIC))
    if rng.random() < how.sharpness:
        smooth = ndimage.gaussian_filter(grey, rng.uniform(0.6, 1.6))
        grey = smooth + (grey - smooth) * rng.uniform(0, 2)
    if rng.random() < how.noise:
        noise = Image.fromarray(rng.standard_normal(rng.integers(40, size, 2), np.float32))
        grey = grey + np.asarray(noise.resize((size, size))) * (grey + 0.1) * rng.uniform(0.02, 0.15)
    return np.clip(grey * rng.uniform(0.8, 1.3) - rng.uniform(-0.05, 0.05), 0, 1) ** float(np.exp(rng.normal(0, 0.28)))


def _bend(planes: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Shift rows and columns smoothly. The box's sides stay, so it keeps its meaning."""
    bent = []
    pulls = rng.normal(0, 0.035, (2, 2))
    for plane in planes:
        size = len(plane)
        steps = ((np.arange(size) + 0.5) / size - 0.5) * inputs.WIDENING + 0.5
        for axis, (first, second) in enumerate(pulls):
            shift = first * np.sin(np.pi * steps) + second / 2 * np.sin(2 * np.pi * steps)
            place = np.clip(np.arange(size) + shift * size / inputs.WIDENING, 0, size - 1.001).astype(np.float32)
            low = place.astype(int)
            share = np.expand_dims(place - np.floor(place), 1 - axis)
            plane = plane.take(low, axis) * (1 - share) + plane.take(low + 1, axis) * share
        bent.append(plane)
    return bent


def draw(
    lesion: Lesion, rng: np.random.Generator, how: Augmentation = GENTLE, plain: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The network's input and the reference mask. With `plain`, a box beside the lesion, if there is room."""
    frame = lesion.frames[rng.integers(len(lesion.frames))]
    if plain and (beside := plain_box(np.asarray(frame), lesion.others, rng)) is not None:
        _, grey, in_frame = inputs.look(np.asarray(frame), beside.tolist())
        return inputs.channels(_restyle(grey, rng, how), in_frame), np.zeros((TARGET, TARGET), np.float32)

    pose = _pose(rng, how)
    edge = lesion.edge @ pose.T
    low, high = edge.min(0) - 0.5, edge.max(0) + 0.5
    kind = rng.choice(list(MARGINS), p=how.boxes)
    before, after = rng.uniform(*MARGINS[kind], (2, 2)) * (high - low)
    # The posed frame is the rectangle round the middles of its sides, and always holds the lesion.
    sides = np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]]) * (frame.height, frame.width) @ pose.T
    first, last = np.minimum(sides.min(0), low), np.maximum(sides.max(0), high)
    low, high = np.maximum(low - before, first), np.minimum(high + after, last)
    room = (high - low) * (inputs.WIDENING - 1) / 2 + 2
    first, last = np.maximum(low - room, first), np.minimum(high + room, last)

    # A large window is shrunk by its own size, never the lesion's: blur must not tell how tight the box is.
    step = np.maximum((last - first) / (2 * inputs.SIZE), 1)
    back, (height, width) = np.linalg.inv(pose), np.ceil((last - first) / step).astype(int)
    (a, b), (c, d) = back * step
    origin = back @ first
    matrix = (d, c, origin[1], b, a, origin[0])
    posed = np.asarray(frame.transform((width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR))
    mask = np.asarray(lesion.mask.transform((width, height), Image.Transform.AFFINE, matrix))
    box = np.r_[(low - first) / step, (high - first) / step]
    if rng.random() < how.calipers:
        posed = draw_calipers(posed, box, rng)
    window, grey, in_frame = inputs.look(posed, box.tolist())
    target = window.sample(mask, TARGET) / 255 * window.in_frame(mask.shape, TARGET)
    if rng.random() < how.bend:
        grey, target = _bend([grey, target], rng)
    return inputs.channels(_restyle(grey, rng, how), in_frame), target.astype(np.float32)
