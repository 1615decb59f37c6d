"""Following a lesion through simulated sweeps and through the real one."""

import time

import numpy as np
from PIL import Image

from sonocut import phantoms, segment_nodule
from sonocut.phantoms.sweeps import Sweep, sweep
from sonocut.tracking import follow
from Testing.benchmarks.common import iou, table

_SIMULATED_SEEDS = range(100, 124)
_SIMULATED_STARTS = (0.15, 0.5)
"""As shares of the frames that show the lesion."""
_REAL_STARTS = (5, 22, 45, 68)


def real_sweep(folder):
    frames = [np.array(Image.open(path).convert("L")) for path in sorted((folder / "frames").iterdir())]
    masks = [np.array(Image.open(path)) > 0 for path in sorted((folder / "masks").iterdir())]
    return Sweep(np.array(frames), np.array(masks))


def _shown(scan):
    return np.flatnonzero(scan.masks.any(axis=(1, 2))).tolist()


def frame_at(scan, share):
    """The frame that is this share of the way through those that show the lesion."""
    shown = _shown(scan)
    return shown[int(share * len(shown))]


def in_own_box(scan, number, weights):
    box = phantoms.box_round(scan.masks[number], "snug", np.random.default_rng(number))
    return segment_nodule(scan.frames[number], box, weights=weights).mask


def _followed(scan, start, weights):
    """Mean IoU with 0 for a frame not reached, the frames missed, those past the lesion's ends, and ms a frame."""
    masks = {start: in_own_box(scan, start, weights)}
    began = time.process_time()
    for number, result in follow(scan.frames, dict(masks), segment_nodule, weights=weights):
        masks[number] = result.mask
    milliseconds = 1000 * (time.process_time() - began) / len(masks)
    shown = _shown(scan)
    scores = [iou(masks[number], scan.masks[number]) if number in masks else 0 for number in shown]
    return np.mean(scores), len(set(shown) - set(masks)), len(set(masks) - set(shown)), milliseconds


def _row(name, runs):
    mean_iou, missed, past_ends, milliseconds = np.mean(runs, axis=0)
    return name, mean_iou, f"{missed:.1f}", f"{past_ends:.1f}", f"{milliseconds:.1f}"


def sweeps(options):
    rows = []
    simulated = [sweep(seed) for seed in _SIMULATED_SEEDS[:: options.every]]
    for share in _SIMULATED_STARTS:
        runs = [_followed(scan, frame_at(scan, share), options.weights) for scan in simulated]
        rows.append(_row(f"{len(simulated)} simulated, from {share:.0%} of the way", runs))

    real = real_sweep(options.cases.with_name("vtus"))
    runs = [_followed(real, start, options.weights) for start in _REAL_STARTS]
    rows += [_row(f"real, from frame {start}", [run]) for start, run in zip(_REAL_STARTS, runs, strict=True)]
    rows.append(_row("real, mean", runs))
    began = time.process_time()
    scores = [iou(in_own_box(real, number, options.weights), real.masks[number]) for number in _shown(real)]
    milliseconds = 1000 * (time.process_time() - began) / len(scores)
    rows.append(_row("real, a snug box on every frame", [(np.mean(scores), 0, 0, milliseconds)]))
    table("Sweeps", ["Sweep", "IoU", "Frames missed", "Frames past the end", "ms a frame"], rows)
