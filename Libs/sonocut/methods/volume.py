"""Any 2D method in a volume: locate the lesion, outline it on two fans of planes through its middle, and blend them.

Every plane shows the lesion at nearly its full size, which parallel slices near its poles would not.
Positions are in voxels, with voxel i covering i to i + 1.
"""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import ndimage

from sonocut.crop.block import Block, resample
from sonocut.crop.box import Box, bounds, slices
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.methods import choose
from sonocut.methods.finish import to_mask
from sonocut.methods.snap import snap
from sonocut.result import Finding, Task, no_progress
from sonocut.settings import resolve

_PLANES = 8
"""In each fan."""
_VIEW = 1.9
"""A plane reaches this many of the lesion's radii."""
_ROOM = 1.5
"""Its box reaches at most this many."""
_GRID = 64
_OUTWARDS = np.array([[-1], [1]])
_DEEP = (1, 1)
"""The side of a box that the beam reaches last."""
_AXES = np.eye(3)
_NO_POINTS = np.zeros((0, 2), int)


def _outline(task: Task, picture: np.ndarray, box: np.ndarray, **changes: Any) -> tuple[np.ndarray, Finding]:
    """The mask on a square picture, from a box in which the picture runs from -1 to 1."""
    size = len(picture)
    low, high = np.round((box.reshape(2, 2).clip(-1, 1) + 1) / 2 * size).astype(int)
    low, high = np.minimum(low, size // 2 - 4), np.maximum(high, size // 2 + 4)
    plain: dict[str, Any] = {"inside": _NO_POINTS, "outside": _NO_POINTS, "areas": (), "progress": no_progress}
    flat = dataclasses.replace(
        task, image=picture, box=Box.from_corners(low, high), steps=(1.0, 1.0), **plain | changes
    )
    finding = choose.find(flat)
    return to_mask(finding, flat), finding


def _extent(task: Task, block: Block, box: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The lesion's lower and upper corner, as three planes through `centre` show it."""
    reach = np.abs(box - centre).max(0) * 1.25
    corners = np.array([centre, centre])
    for pair in ([1, 2], [1, 0], [0, 2]):
        picture = block.plane(centre, _AXES[pair] * reach, 160)
        mask, _ = _outline(task, picture, ((box - centre) / reach)[:, pair])
        seen = centre[pair] + (np.reshape(bounds(mask), (2, 2)) / 80 - 1) * reach[pair]
        corners[:, pair] = np.minimum(corners[0, pair], seen[0]), np.maximum(corners[1, pair], seen[1])
    return corners


def _step_at(block: Block, lesion: np.ndarray, axis: int, position: float) -> float:
    """The grey of the lesion's core less that of its surroundings, in the plane across `axis` at `position`."""
    centre = lesion.mean(0)
    centre[axis] = position
    picture = block.plane(centre, np.delete(_AXES * (lesion[1] - lesion[0]) * 0.7, axis, 0), 48)
    radius = np.hypot.outer(*[np.linspace(-1.4, 1.4, 48)] * 2)
    return float(picture[radius < 0.4].mean() - picture[radius > 1.15].mean())


def _runs_on(block: Block, lesion: np.ndarray, side: int, axis: int, position: float) -> bool:
    """Whether the lesion's contrast is still there just beyond a position, on the lower (0) or upper (1) side."""
    beyond = position + 0.05 * (2 * side - 1) * (lesion[1, axis] - lesion[0, axis])
    middle, there = (_step_at(block, lesion, axis, at) for at in (lesion[:, axis].mean(), beyond))
    return there * middle > 0.55 * middle**2


def _locate(task: Task) -> tuple[Block, np.ndarray, np.ndarray, str]:
    """The lesion's corners; the box, pushed outwards on each side where the lesion runs on through it; any doubt."""
    if task.method == "paper":  # it may find nothing, and cannot say which way to look
        task = dataclasses.replace(task, method="ncut", settings=resolve(task.organ, "ncut", {}))
    box, whole = np.reshape(task.box, (2, 3)).astype(float), np.array([(0, 0, 0), task.image.shape[:3]])
    drawn, centre, doubt = box, box.mean(0), ""
    for _ in range(8):
        size = box[1] - box[0]
        block = Block(task.image, box[0] - size / 2, box[1] + size / 2)
        lesion = _extent(task, block, box, _extent(task, block, box, centre).mean(0))
        centre, grown = lesion.mean(0), box.copy()
        for side, axis in np.argwhere(np.abs(lesion - box) < 0.25 * size):
            if _runs_on(block, lesion, side, axis, box[side, axis]):
                grown[side, axis] += 0.4 * (2 * side - 1) * size[axis]
        if (grown.clip(*whole) == box).all():
            break
        box = grown.clip(*whole)
        task.progress(0.1)
    kept = np.where((lesion - drawn) * _OUTWARDS > 0.12 * (drawn[1] - drawn[0]), box, drawn)
    if kept[_DEEP] != drawn[_DEEP] and _runs_on(
        block, lesion, *_DEEP, lesion[_DEEP]
    ):  # it has no end, as a shadow has none
        kept[_DEEP] = drawn[_DEEP]
        doubt = "The lesion or its shadow runs on below the box. Enlarge the box if it is the lesion."
    return block, lesion.clip(*kept), kept, doubt


def _near(points: np.ndarray, axis: int, direction: np.ndarray, size: int) -> np.ndarray:
    """The points (in the lesion's radii) within one step of a fan's plane, turned onto it, as its pixels."""
    along, away = points @ direction, np.linalg.norm(np.delete(points, axis, 1), axis=1)
    flat = np.c_[points[:, axis], np.copysign(away, along)][np.abs(along) >= away * np.cos(np.pi / _PLANES) - 0.02]
    flat = flat[(np.abs(flat) < _VIEW).all(1)]
    return np.asarray(((flat if axis == 1 else flat[:, ::-1]) / _VIEW + 1) / 2 * size).astype(int)


def _fan(
    task: Task, block: Block, lesion: np.ndarray, box: np.ndarray, axis: int
) -> Iterator[tuple[np.ndarray | None, str]]:
    """For each plane round `axis`: the depth into the outline, in radii, with `axis` down the rows; and any doubt."""
    centre, radii = lesion.mean(0), (lesion[1] - lesion[0]) / 2
    size = 304 if task.method == "paper" else 200  # the box comes to about Xu's size
    limits = (box - centre) / radii * 1.04
    for angle in np.arange(_PLANES) * np.pi / _PLANES:
        direction = np.insert([np.sin(angle), np.cos(angle)], axis, 0)
        exits = (limits / np.where(np.abs(direction) < 1e-6, 1e-6, direction))[:, np.arange(3) != axis]
        room = np.c_[limits[:, axis], [exits.min(0).max(), exits.max(0).min()]].clip(-_ROOM, _ROOM)
        order = slice(None, None, 1 if axis == 1 else -1)  # the beam runs down the picture where it can
        points = {
            name: _near((getattr(task, name) + 0.5 - centre) / radii, axis, direction, size)
            for name in ("inside", "outside")
        }
        for point in (points["inside"] + 0.5) / size * 2 * _VIEW - _VIEW:
            room = np.array([np.minimum(room[0], point[order] - 0.05), np.maximum(room[1], point[order] + 0.05)])
        if task.method == "paper":
            room = np.array([[-_ROOM] * 2, [_ROOM] * 2])
        picture = block.plane(centre, (np.array([_AXES[axis], direction])[order] * radii * _VIEW), size)
        areas = tuple(area / (radii[1] * radii[2]) * (size / 2 / _VIEW) ** 2 for area in task.areas)
        try:
            mask, finding = _outline(task, picture, room[:, order] / _VIEW, areas=areas, **points)
        except NoOutlineError as error:
            yield None, str(error)
            continue
        share = (mask if axis == 1 else mask.T).reshape(size // 2, 2, -1, 2).mean((1, 3))
        depth = ndimage.distance_transform_edt(share > 0.9) - ndimage.distance_transform_edt(share < 0.1)
        yield np.clip((depth + (share - 0.5) * (depth == 0)) * 4 * _VIEW / size, -0.3, 0.3), finding.doubt


def _blend(depths: dict[int, np.ndarray], axis: int) -> np.ndarray:
    """Interpolate a fan's planes by angle, on a cube that reaches `_VIEW` radii."""
    planes = np.array(list(depths.values()))
    turn = np.concatenate([planes, planes[:, :, ::-1], planes[:1]])
    angles = np.array(list(depths)) * np.pi / _PLANES
    angles = np.r_[angles, angles + np.pi, angles[0] + 2 * np.pi]
    cube = np.meshgrid(*[(np.arange(_GRID) + 0.5) / _GRID * 2 - 1] * 3, indexing="ij", sparse=True)
    along, (first, second) = cube[axis], (cube[other] for other in range(3) if other != axis)
    which = np.interp((np.arctan2(first, second) - angles[0]) % (2 * np.pi) + angles[0], angles, np.arange(len(angles)))
    row, col = ((value + 1) / 2 * planes.shape[1] - 0.5 for value in (along, np.hypot(first, second)))
    return np.asarray(ndimage.map_coordinates(turn, np.broadcast_arrays(which, row, col), order=1, mode="nearest"))


def _overrun(mask: np.ndarray, corner: np.ndarray, task: Task) -> str:
    """A reason to review a lesion that passes the user's box or the volume, or that ends flat."""
    if not mask.any():
        return ""
    box, reach = np.reshape(task.box, (2, 3)), np.reshape(bounds(mask), (2, 3))
    if ((reach + corner - box) * _OUTWARDS > 0.1 * (box[1] - box[0]) + 1).any():
        return "The lesion runs past the box, and the outline follows it. Check its ends, or enlarge the box."
    for axis in range(3):
        sections = mask.sum(tuple(other for other in range(3) if other != axis))[reach[0, axis] : reach[1, axis]]
        if max(sections[0], sections[-1]) > 0.3 * sections.max() + 2 * sections.max() / len(sections):
            return "The outline ends flat: the lesion may run past the box or the volume."
    return ""


def find(task: Task) -> Finding:
    """Outline the lesion in a volume."""
    if len(task.areas) > 1 or task.settings.get("tumours", 1) > 1:
        raise SonoCutError("In a volume, each tumour needs a box of its own.")
    block, lesion, box, shadow = _locate(task)
    fields, doubts = [], []
    for axis in (1, 2):
        depths = {}
        for index, (depth, doubt) in enumerate(_fan(task, block, lesion, box, axis)):
            doubts.append(doubt)
            task.progress(0.2 + 0.35 * len(doubts) / _PLANES)
            if depth is not None:
                depths[index] = depth
        if len(depths) >= _PLANES // 2:
            fields.append(_blend(depths, axis))
    commonest = max(doubts, key=doubts.count)
    if not fields:
        raise NoOutlineError(f"Most planes through the volume gave no outline. In one of them: {max(doubts, key=len)}")
    cube = ndimage.gaussian_filter(np.mean(fields, axis=0, dtype=np.float32), 1.0)

    centre, reach = lesion.mean(0), (lesion[1] - lesion[0]) / 2 * _VIEW
    if task.method != "paper":
        cube = snap(cube, block.cube(centre, reach, _GRID), 2 * _VIEW / _GRID)
    steps = ((np.arange(_GRID) + 0.5) / _GRID * 2 - 1)[:, None] * reach + centre
    within = np.minimum(steps - box[0], box[1] - steps) / reach * _VIEW + 0.06  # a box may cut off a sliver
    cube = functools.reduce(np.minimum, np.meshgrid(*within.T, indexing="ij", sparse=True), cube)
    held = np.reshape(bounds(cube > min(0, cube.max() - 1e-6), 1), (2, 3)) / _GRID * 2 - 1
    low, high = centre + held * reach
    low = np.clip(np.vstack([low, task.inside]).min(0), 0, np.subtract(task.image.shape[:3], 1)).astype(int)
    high = np.clip(np.ceil(np.vstack([high, task.inside + 1]).max(0)), low + 1, task.image.shape[:3]).astype(int)
    places = [
        ((np.arange(a, b) + 0.5 - c) / r + 1) / 2 * _GRID - 0.5
        for a, b, c, r in zip(low, high, centre, reach, strict=True)
    ]
    field = resample(cube, places)
    return Finding(
        slices((*low.tolist(), *high.tolist())), field, _overrun(field > 0, low, task) or shadow or commonest
    )
