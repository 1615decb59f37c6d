"""Two crossing diameters, as four points, and the shape that they imply: four arcs through their ends."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sonocut.crop.checks import numbers
from sonocut.errors import SonoCutError

_POINTS_AN_ARC = 24
_NEARLY_ZERO = 1e-9
_SHORTEST_ARM = 0.08
"""An arm, from the crossing to an end, is taken to be at least this share of its diameter."""
_SHORTEST_DIAMETER_PX = 3
_SHORTEST_LONG_DIAMETER_PX = 6
_LEAST_ANGLE_DEGREES = 15
_NEAR_MISS = 0.25
"""Diameters count as crossing if they would on being made longer by this share of the longer one."""
_OVERHANG = 0.15
"""An end may lie off the image by this share of the longer diameter, for a lesion that the frame cuts."""


def lengths(calipers: np.ndarray) -> np.ndarray:
    """The length of each diameter."""
    return np.asarray(np.linalg.norm(calipers[0::2] - calipers[1::2], axis=1))


def longer_first(calipers: np.ndarray) -> np.ndarray:
    """The same calipers, with the longer diameter first."""
    first, second = lengths(calipers)
    return calipers if first >= second else calipers[[2, 3, 0, 1]]


def _cross(first: np.ndarray, second: np.ndarray) -> float:
    """The signed area that two vectors span."""
    return float(first[0] * second[1] - first[1] * second[0])


def crossing(calipers: np.ndarray) -> np.ndarray:
    """How far along each diameter, from 0 at its first end to 1 at its second, their two lines cross."""
    first_start, first_end, second_start, second_end = calipers
    first = first_end - first_start
    second = second_end - second_start
    between = second_start - first_start
    spanned = _cross(first, second) or _NEARLY_ZERO
    return np.array([_cross(between, second), _cross(between, first)]) / spanned


def arcs(calipers: np.ndarray) -> np.ndarray:
    """Points (row, col) round the four quarter ellipses that join the ends of the calipers."""
    first_start, first_end, second_start, second_end = calipers
    share = np.clip(crossing(calipers)[0], _SHORTEST_ARM, 1 - _SHORTEST_ARM)
    centre = first_start + share * (first_end - first_start)
    arms = np.array([first_start, second_start, first_end, second_end]) - centre
    next_arms = np.roll(arms, -1, axis=0)
    angles = np.linspace(0, np.pi / 2, _POINTS_AN_ARC, endpoint=False)[:, None]
    quarters = arms[:, None] * np.cos(angles) + next_arms[:, None] * np.sin(angles)
    return np.asarray(centre + quarters.reshape(-1, 2))


def _check_crossing(calipers: np.ndarray) -> None:
    diameters = lengths(calipers)
    directions = (calipers[1::2] - calipers[0::2]) / diameters[:, None]
    is_parallel = abs(directions[0] @ directions[1]) > np.cos(np.radians(_LEAST_ANGLE_DEGREES))
    past_ends = (np.abs(crossing(calipers) - 0.5) - 0.5) * diameters
    if is_parallel or past_ends.max() > _NEAR_MISS * diameters.max():
        raise SonoCutError(
            "The calipers do not cross. Give the two ends of one diameter, then the two ends of one across it."
        )


def checked_calipers(points: Any, shape: Sequence[int]) -> np.ndarray:
    """Four points (row, col) that cross on a frame of this shape, with the longer diameter first."""
    calipers = numbers(points, "The calipers")
    if calipers.shape not in ((4, 2), (2, 2, 2)):
        raise SonoCutError(
            f"The calipers need four points of two coordinates each, on one frame, not {calipers.tolist()}."
        )
    calipers = longer_first(calipers.reshape(4, 2))
    longer, shorter = lengths(calipers)
    if longer < _SHORTEST_LONG_DIAMETER_PX or shorter < _SHORTEST_DIAMETER_PX:
        raise SonoCutError(
            f"The calipers are too short: they span {longer:.0f} and {shorter:.0f} pixels, "
            f"and need {_SHORTEST_LONG_DIAMETER_PX} and {_SHORTEST_DIAMETER_PX}."
        )
    overhang = np.maximum(-calipers, calipers - shape).max()
    if overhang > _OVERHANG * min(longer, max(shape)):
        raise SonoCutError(f"A caliper lies off the image, which is {shape[1]} pixels wide and {shape[0]} high.")
    _check_crossing(calipers)
    return calipers
