"""Corrects an existing outline with points, and leaves it as it was away from them.

Each point on the wrong side of the outline changes one connected patch round itself. The network proposes the
patch's border where it can. In a volume, or for another method, the border is bent smoothly past the point.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.abilities import abilities
from sonocut.blas import one_thread
from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey
from sonocut.errors import NoOutlineError
from sonocut.methods.doubt import area_mismatch, faint_border
from sonocut.methods.finish import distances_from, obeying, size_of, within
from sonocut.methods.learned.pipeline import Proposal, propose
from sonocut.result import Result, Task
from sonocut.task import box_with_room

_ROOM = 0.25
"""Round the outline, in the result's box, as a share of its extent."""
# The rest are shares of the size of the piece that a point corrects.
_LEAST_REACH = 0.2
_GREATEST_REACH = 0.6
_OVERSHOOT = 0.04
"""A bent border passes the point by at least this."""
_FAR = 1.0
"""An inside point farther than this from the outline starts a piece of its own."""
_NEW_PIECE_RADIUS = 0.1

_REACH_IN_GAPS = 4.0
"""A change reaches this many times the distance from its point to the outline, within the limits above."""
_LEAST_REACH_IN_GAPS = 2.0
_FADING = 0.35
"""Over this outer share of its reach, a proposal fades into the outline as it was."""
_STRAY_SHARE = 0.15
"""An outside point on a piece with less than this share of the outline removes that piece."""


@dataclass(frozen=True, eq=False)
class _Miss:
    """A point on the wrong side of an outline."""

    point: np.ndarray
    is_inside: bool
    gap: float
    """From the point to the outline's border."""
    piece: np.ndarray
    """The piece of the outline that is nearest, as a mask of the image."""
    size: float
    """That piece's."""

    @property
    def reach(self) -> float:
        """Nothing changes farther than this from the point."""
        usual = np.clip(_REACH_IN_GAPS * self.gap, _LEAST_REACH * self.size, _GREATEST_REACH * self.size)
        return float(max(usual, _LEAST_REACH_IN_GAPS * self.gap))


def _miss_of(point: np.ndarray, mask: np.ndarray, steps: tuple[float, ...]) -> _Miss:
    is_inside = not mask[tuple(point)]
    extent = Box.around(mask).widened(1).clipped(mask.shape)
    part = mask[extent.slices]
    pieces, _ = ndimage.label(part)
    distances = distances_from(point - extent.low, part.shape, steps)
    to_outline = np.where(part, distances, np.inf)
    piece = np.zeros_like(mask)
    piece[extent.slices] = pieces == pieces.flat[to_outline.argmin()]
    gap = to_outline.min() if is_inside else np.where(part, distances.max(), distances).min()
    return _Miss(point, is_inside, float(gap), piece, size_of(piece[extent.slices], steps))


def _box_of_reach(miss: _Miss, reach: float, task: Task) -> Box:
    pixel = Box.from_corners(miss.point, miss.point + 1)
    return pixel.widened(np.ceil(reach / np.array(task.steps)).astype(int)).clipped(task.shape)


def _bent(part: np.ndarray, miss: _Miss, nearness: np.ndarray, steps: tuple[float, ...]) -> np.ndarray:
    """What joins the point's side when the border is pushed past it. `nearness` is 1 there and 0 at its reach."""
    own_side = part == miss.is_inside
    if not own_side.any():
        return nearness > 0.5
    from_own_side = ndimage.distance_transform_edt(~own_side, steps)
    push = miss.gap + max(_OVERSHOOT * miss.size, miss.gap / 2)
    return np.asarray(from_own_side < push * np.sin(np.pi / 2 * nearness) ** 2)


def _proposed(proposal: Proposal, miss: _Miss, nearness: np.ndarray, box: Box) -> np.ndarray:
    """What lies on the point's side in the network's proposal, which fades out with `nearness`."""
    before, after = proposal.depths_in(box)
    weight = np.minimum(nearness / _FADING, 1)
    is_lesion = before + weight * (after - before) > 0
    return np.asarray((is_lesion == miss.is_inside) & (nearness > 0))


def _apply(miss: _Miss, mask: np.ndarray, proposal: Proposal | None, task: Task) -> None:
    """Change one connected patch of `mask` round a point."""
    box = _box_of_reach(miss, miss.reach, task)
    part = mask[box.slices]
    point = miss.point - box.low
    nearness = np.maximum(1 - distances_from(point, part.shape, task.steps) / miss.reach, 0)
    joined = None if proposal is None else _proposed(proposal, miss, nearness, box)
    if joined is None or not joined[tuple(point)]:
        joined = _bent(part, miss, nearness, task.steps)
    changed = joined & (part != miss.is_inside)
    changed[tuple(point)] = True
    patches, _ = ndimage.label(changed)
    part[patches == patches[tuple(point)]] = miss.is_inside


def _add_piece(miss: _Miss, mask: np.ndarray, task: Task) -> None:
    """Mark the point's surroundings, and not the tissue between it and the outline."""
    radius = _NEW_PIECE_RADIUS * miss.size
    box = _box_of_reach(miss, radius, task)
    mask[box.slices] |= distances_from(miss.point - box.low, box.size.tolist(), task.steps) <= radius


def _obey_all(mask: np.ndarray, task: Task) -> None:
    """One point's patch may have covered another point: win that back."""
    for points, is_inside in ((task.inside, True), (task.outside, False)):
        for point in points:
            if mask[tuple(point)] == is_inside:
                continue
            box = Box.from_corners(point, point + 1).widened(task.box.size // 2 + 1).clipped(task.shape)
            part = mask[box.slices]
            inside = within(task.inside - box.low, part.shape)
            outside = within(task.outside - box.low, part.shape)
            mask[box.slices] = obeying(part, inside, outside, task.steps)


class _Corrector:
    """Applies a task's points to a copy of an outline, asking the network once for each piece."""

    def __init__(self, task: Task, outline: np.ndarray) -> None:
        self.mask = outline.copy()
        self.proposals: list[Proposal] = []
        self._task = task
        self._asks_network = outline.ndim == 2 and abilities(task.organ, task.method).uses_network

    def proposal_for(self, piece: np.ndarray, point: np.ndarray | None = None) -> Proposal | None:
        """The network's view of one piece, if it has one."""
        for proposal in self.proposals:
            if point is not None and proposal.is_about(piece, point):
                return proposal
        fresh = propose(self._task, piece) if self._asks_network else None
        if fresh is not None:
            self.proposals.append(fresh)
        return fresh

    def correct(self, point: np.ndarray, is_inside: bool) -> None:
        """Put one point on its side of the outline."""
        if self.mask[tuple(point)] == is_inside or not self.mask.any():
            return
        miss = _miss_of(point, self.mask, self._task.steps)
        is_stray = np.count_nonzero(miss.piece) < _STRAY_SHARE * np.count_nonzero(self.mask)
        if is_inside and miss.gap > _FAR * miss.size:
            _add_piece(miss, self.mask, self._task)
        elif is_stray and not is_inside:
            self.mask &= ~miss.piece
        else:
            _apply(miss, self.mask, self.proposal_for(miss.piece, point), self._task)


def _doubt_from_image(task: Task, mask: np.ndarray) -> str:
    """Judge the contrast of a frame's outline, or of a volume's on its largest slice."""
    if mask.ndim == 3:
        widest = int(np.count_nonzero(mask[task.box.slices], axis=(1, 2)).argmax()) + task.box[0]
        image, mask = task.image[widest], mask[widest]
    else:
        image = task.image
    box = box_with_room(Box.around(mask), _ROOM, mask.shape)
    return faint_border(to_grey(image[box.slices]), mask[box.slices])


def correct(task: Task, outline: np.ndarray) -> Result:
    """The outline, changed round each of the task's points that lies on its wrong side."""
    corrector = _Corrector(task, outline)
    mask = corrector.mask
    with one_thread():
        for point in task.inside:
            corrector.correct(point, is_inside=True)
        for point in task.outside:
            corrector.correct(point, is_inside=False)
        _obey_all(mask, task)
        if not mask.any():
            raise NoOutlineError("The outside points leave nothing of the outline.")
        proposal = corrector.proposals[0] if corrector.proposals else corrector.proposal_for(mask)

    box = box_with_room(Box.around(mask), _ROOM, task.shape)
    if proposal is None:
        doubt = _doubt_from_image(dataclasses.replace(task, box=box), mask)
    else:
        doubt = proposal.doubt_about(mask)
    if mask.ndim == 2:
        doubt = doubt or area_mismatch(int(np.count_nonzero(mask)), task.areas)
    return Result(mask, box, task.method, task.settings, doubt)
