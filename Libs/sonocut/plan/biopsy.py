"""Planning a needle biopsy of a thyroid nodule: the target, and whether the path to it is free."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.box import Box
from sonocut.crop.checks import checked_mask
from sonocut.crop.scanned import scanned_frame, scanned_volume
from sonocut.errors import SonoCutError
from sonocut.kinds import Role
from sonocut.measurement.inputs import checked_area, checked_picture
from sonocut.measurement.pieces import Body
from sonocut.measurement.space import Beam, checked_steps
from sonocut.plan.biopsy_plan import BiopsyPlan, NeedlePath
from sonocut.plan.needle import SKIN_TOLERANCE_MM, Approach
from sonocut.plan.obstacles import Obstacles, is_in_pane
from sonocut.plan.skin import Skin, checked_places
from sonocut.plan.status import PathStatus
from sonocut.plan.surface import Surface, holds
from sonocut.plan.target import find_target

TRACHEA = str(Role.TRACHEA)
"""What a plan calls the trachea, whatever its mask is named."""

_AMPLE_SHARE = 0.5
"""A proposed path seeks no more clearance than this share of the nodule's size."""
_USUAL_STEP_MM = 0.125
"""Sizes the tolerances on an uncalibrated image. No length that comes of it is given out."""
_PROBE_TOLERANCE_MM = 2.0
"""The skin lies no higher than the top of the scan. So an entry this near the top is on it, even if it is unmarked."""


@dataclass(frozen=True, eq=False)
class _Judge:
    """Says what is known of each path to one target."""

    approach: Approach
    near_edge_depth: float
    is_calibrated: bool
    is_skin_marked: bool
    is_trachea_marked: bool

    def path_from(self, entry: np.ndarray) -> NeedlePath:
        approach = self.approach
        # A needle has come through the skin, wherever its entry is said to be.
        is_below_skin = approach.skin.depth(entry) > 0
        gaps = approach.clearances(approach.on_skin(entry) if is_below_skin else entry)
        crosses = tuple(name for name, gap in gaps.items() if gap == 0)
        line = approach.target - entry
        inwards = float(line @ approach.skin.inwards)
        sideways = float(np.linalg.norm(line - inwards * approach.skin.inwards))
        return NeedlePath(
            entry=entry / approach.steps,
            status=PathStatus.BLOCKED if crosses else self._status_if_free(entry),
            crosses=crosses,
            length_mm=self._known(float(np.linalg.norm(line))),
            angle_deg=self._known(float(np.degrees(np.arctan2(abs(inwards), sideways)))),
            clearances_mm={name: self._known(gap) for name, gap in gaps.items()},
            unchecked=approach.obstacles.unchecked,
        )

    def _status_if_free(self, entry: np.ndarray) -> PathStatus:
        depth = float(self.approach.skin.depth(entry))
        deepest_skin = SKIN_TOLERANCE_MM if self.is_skin_marked else max(self.near_edge_depth, SKIN_TOLERANCE_MM)
        if depth > deepest_skin:
            return PathStatus.BELOW_SKIN
        if not self.approach.stays_in_scan(entry):
            return PathStatus.OUTSIDE_SCAN
        if self.approach.obstacles.unchecked:
            return PathStatus.UNCHECKED
        if not self.is_trachea_marked:
            return PathStatus.TRACHEA_NOT_MARKED
        if not self.is_skin_marked and depth > _PROBE_TOLERANCE_MM:
            return PathStatus.SKIN_NOT_MARKED
        return PathStatus.CLEAR

    def _known(self, figure: float) -> float | None:
        return figure if self.is_calibrated else None


def _top_of_scan(target: np.ndarray, scanned: np.ndarray, steps: np.ndarray, beam: Beam) -> Skin:
    """The level at which the scan begins above the target."""
    step = 0.5 / np.abs(beam.direction / steps).max()  # half a pixel
    heights = step * np.arange(2 * max(scanned.shape) + 1)
    is_scanned = holds(scanned, (target - heights[:, None] * beam.direction) / steps)
    top = heights[is_scanned].max(initial=0)
    return Skin(target - top * beam.direction, beam.direction)


def _with_trachea(avoid: Mapping[str, ArrayLike], trachea: np.ndarray | None) -> dict[str, ArrayLike]:
    """All structures by name. If one to avoid is also called trachea, both count."""
    structures = dict(avoid)
    if trachea is not None and trachea.any():
        namesake = checked_area(avoid.get(TRACHEA), trachea.shape, TRACHEA)
        structures[TRACHEA] = trachea if namesake is None else trachea | namesake
    return structures


def _found_area(pixels: np.ndarray | None, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """The scanned area as far as the pixels show it."""
    if pixels is None:
        return np.broadcast_to(True, shape)
    find = scanned_frame if len(shape) == 2 else scanned_volume
    return find(pixels, box, Box.whole(shape[-2:]))


def _checked_entry(entry: ArrayLike | None, steps: np.ndarray) -> np.ndarray | None:
    entries = checked_places(entry, steps, "The entry point")
    if len(entries) > 1:
        raise SonoCutError(f"A needle has one entry point, not {len(entries)}.")
    return entries[0] if len(entries) else None


def _paths(judge: _Judge, entry: np.ndarray | None, ample: float) -> tuple[NeedlePath, NeedlePath | None]:
    """The path, and another in its place if it cannot be taken."""
    if entry is None:
        return judge.path_from(judge.approach.best_entry(ample)), None
    path = judge.path_from(entry)
    if path.can_be_taken:
        return path, None
    proposed = judge.path_from(judge.approach.best_entry(ample))
    return path, proposed if proposed.can_be_taken else None


def plan_biopsy(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    *,
    image: ArrayLike | None = None,
    skin: ArrayLike | None = None,
    entry: ArrayLike | None = None,
    trachea: ArrayLike | None = None,
    avoid: Mapping[str, ArrayLike] | None = None,
    beam: ArrayLike | None = None,
    scanned: ArrayLike | None = None,
    unchecked: Collection[str] = (),
) -> BiopsyPlan:
    """Plan a needle biopsy of the nodule in `mask`.

    `image` lets the target keep to the solid part. `skin` is one point or two, and `entry` one point. `trachea` and
    the values of `avoid` are masks on the same grid. So is `scanned`, the area that the path must stay in, which is
    otherwise found in the image. `beam` is the direction from the probe into the body, which a volume needs.
    `unchecked` names structures that should count but have no mask here.
    """
    nodule = checked_mask(mask)
    shape = nodule.shape
    true_steps = checked_steps(spacing, nodule.ndim)
    is_calibrated = true_steps is not None
    steps = np.full(nodule.ndim, _USUAL_STEP_MM) if true_steps is None else true_steps
    known_beam = Beam.required(beam, shape)
    pixels = checked_picture(image, shape)
    scanned_area = checked_area(scanned, shape, "the scanned area")
    trachea_mask = checked_area(trachea, shape, "the trachea")
    obstacles = Obstacles.of(_with_trachea(avoid or {}, trachea_mask), unchecked, shape, steps)
    marked_skin = Skin.through(skin, steps, known_beam)
    entry_place = _checked_entry(entry, steps)

    body = Body.of(nodule)
    edge = Surface.of(body.mask, steps, body.box.low)
    pane = _found_area(pixels, body.box, shape) if scanned_area is None else scanned_area
    target = find_target(body, steps, pixels, pane)
    place = target.index * steps
    clearance = float(edge.gaps(((edge.points - place) ** 2).sum(1).min()))
    target_depth = None if marked_skin is None else float(marked_skin.depth(place))
    near_edge_depth = None if marked_skin is None else marked_skin.depth_of(edge, steps)

    path = alternative = None
    if marked_skin is not None or entry_place is not None:
        level = marked_skin or _top_of_scan(place, pane, steps, known_beam)
        judge = _Judge(
            Approach(place, steps, level, pane, obstacles),
            near_edge_depth=float(level.depth(edge.points).min()),
            is_calibrated=is_calibrated,
            is_skin_marked=marked_skin is not None,
            is_trachea_marked=trachea_mask is not None and is_in_pane(trachea_mask, pane),
        )
        size = (np.count_nonzero(body.mask) * steps.prod()) ** (1 / nodule.ndim)
        path, alternative = _paths(judge, entry_place, _AMPLE_SHARE * size)

    if not is_calibrated:
        return BiopsyPlan(target.index, target.in_solid_part, None, None, None, path, alternative)
    return BiopsyPlan(target.index, target.in_solid_part, clearance, target_depth, near_edge_depth, path, alternative)
