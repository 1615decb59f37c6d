"""Positions as users type them, X Y [Z], in array order."""

import numpy as np

from sonocut.cli.options import Numbers
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError

_AXES = {2: "X Y", 3: "X Y Z"}


def points_of(typed: Numbers, ndim: int, option: str) -> np.ndarray:
    """One row for each point."""
    if len(typed) % ndim:
        raise SonoCutError(f"{option} takes {_AXES[ndim]} for each point.")
    return np.array(typed, float).reshape(-1, ndim)[:, ::-1]


def all_points_of(repeats: tuple[Numbers, ...], ndim: int, option: str) -> np.ndarray:
    """The points of an option that may be repeated."""
    each = [points_of(typed, ndim, option) for typed in repeats]
    return np.concatenate(each) if each else np.zeros((0, ndim))


def box_of(typed: Numbers, option: str) -> Box:
    """A box in whole pixels."""
    if len(typed) not in (4, 6):
        raise SonoCutError(f"{option} takes X0 Y0 X1 Y1, or X0 Y0 Z0 X1 Y1 Z1 for a volume.")
    low, high = points_of(typed, len(typed) // 2, option).round().astype(int)
    return Box.from_corners(low, high)


def typed_box(box: Box) -> Numbers:
    """A box as `--box` takes it."""
    return (*box.low[::-1].tolist(), *box.high[::-1].tolist())


def ndim_of(frame: int | None) -> int:
    """3 in a volume, and 2 on a frame."""
    return 3 if frame is None else 2
