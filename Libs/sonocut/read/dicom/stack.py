"""Sorting DICOM frames into one frame, cine or volume."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocut.calibration import NO_STEP
from sonocut.errors import SonoCutError
from sonocut.read.choice import Choice
from sonocut.read.dicom.header import frame_count, number_in
from sonocut.read.dicom.planes import Plane, stated_step
from sonocut.read.scan import Kind

SAME_PLACE_MM = 1e-3

_TISSUE = "TISSUE_INTENSITY"
_SAME_DIRECTION = 1e-3
_EVEN_SHARE = 0.1
"""Slices are evenly spaced if none is further than this share of a step from its place. Positions are rounded."""


@dataclass(frozen=True, eq=False)
class Stack:
    """The frames that make one scan, in its order."""

    kind: Kind
    planes: list[Plane]
    step: np.ndarray | None = None
    """From one slice to the next, in mm, if they are evenly spaced."""
    step_reason: str = NO_STEP
    are_parallel: bool = True


def _of_data_type(path: Path, planes: list[Plane], choice: Choice) -> list[Plane]:
    present = list(dict.fromkeys(plane.data_type for plane in planes))
    if present == [""]:
        choice.check_no_data_type(path)
        return planes
    wanted = (choice.data_type or _TISSUE).strip().upper().replace(" ", "_")
    if wanted not in present:
        raise SonoCutError(
            f"The file {path} holds no {wanted} data. Choose one of its data types with --data-type: "
            f"{', '.join(present)}."
        )
    return [plane for plane in planes if plane.data_type == wanted]


def _depths(planes: list[Plane]) -> np.ndarray:
    return np.asarray(np.array([plane.position for plane in planes]) @ planes[0].normal)


def _places(depths: np.ndarray) -> np.ndarray:
    """For each frame, the number of its place along the normal."""
    order = np.argsort(depths, kind="stable")
    places = np.empty(len(depths), int)
    places[order] = np.r_[0, np.cumsum(np.diff(depths[order]) > SAME_PLACE_MM)]
    return places


def _volumes(path: Path, planes: list[Plane], places: np.ndarray) -> list[list[Plane]]:
    """The frames of each time point. Where a place comes again, the next volume has begun."""
    if len(set(places)) == len(planes):
        return [planes]
    by_time: dict[float, dict[int, Plane]] = {}
    by_place: dict[int, list[Plane]] = {}
    for plane, place in sorted(zip(planes, places.tolist(), strict=True), key=lambda pair: pair[0].time):
        by_time.setdefault(plane.time, {})[place] = plane
        by_place.setdefault(place, []).append(plane)
    if len({len(visits) for visits in by_place.values()}) == 1:
        return [list(volume) for volume in zip(*by_place.values(), strict=True)]
    if sum(map(len, by_time.values())) == len(planes):
        return [list(volume.values()) for volume in by_time.values()]
    raise SonoCutError(
        f"In {path}, some slices are there more often than others, and nothing says which belong together."
    )


def _as_volume(planes: list[Plane]) -> Stack:
    """One file's slices keep their order if it is one, so that slice numbers are those of other viewers."""
    depths = _depths(planes)
    is_one_file = all(plane.instance is planes[0].instance for plane in planes)
    if not (is_one_file and (np.diff(depths) < 0).all()):
        planes = [planes[index] for index in np.argsort(depths)]
    positions = np.array([plane.position for plane in planes])
    step = (positions[-1] - positions[0]) / (len(planes) - 1)
    strays = positions - positions[0] - np.outer(np.arange(len(planes)), step)
    if np.linalg.norm(strays, axis=1).max() > _EVEN_SHARE * np.linalg.norm(step):
        return Stack(Kind.VOLUME, planes, step_reason="its slices are unevenly spaced, or some are missing")
    return Stack(Kind.VOLUME, planes, step)


def _without_depth(planes: list[Plane], are_parallel: bool = True) -> Stack:
    """Frames of one file are time. Separate stills may be anything, unless they state a spacing and none is missing."""
    headers = [plane.instance.header for plane in planes]
    if len(planes) == 1:
        return Stack(Kind.FRAME, planes)
    if frame_count(headers[0]) > 1 or len({plane.time for plane in planes}) == len(planes):
        return Stack(Kind.CINE, sorted(planes, key=lambda plane: plane.time), are_parallel=are_parallel)
    steps = {abs(stated_step(header)) for header in headers}
    numbers = [number_in(header, "InstanceNumber") or 0 for header in headers]
    if len(steps) == 1 and 0 not in steps and (np.diff(numbers) == 1).all() and are_parallel:
        return Stack(Kind.VOLUME, planes, steps.pop() * planes[0].normal)
    return Stack(Kind.PAGES, planes, are_parallel=are_parallel)


def stack_of(path: Path, planes: list[Plane], choice: Choice) -> Stack:
    """The frames of the chosen kind of data and time point."""
    planes = _of_data_type(path, planes, choice)
    are_parallel = np.allclose([plane.orientation for plane in planes], planes[0].orientation, atol=_SAME_DIRECTION)
    has_positions = all(plane.position is not None for plane in planes)
    places = _places(_depths(planes)) if are_parallel and has_positions else np.zeros(1, int)
    if not places.any():
        choice.time_point(path, 1)
        return _without_depth(planes, are_parallel)
    volumes = _volumes(path, planes, places)
    if all(len(volume) == 1 for volume in volumes):  # a probe that moves, and sometimes rests
        return _without_depth(planes)
    chosen = volumes[choice.time_point(path, len(volumes))]
    return _as_volume(chosen) if len(chosen) > 1 else Stack(Kind.FRAME, chosen)
