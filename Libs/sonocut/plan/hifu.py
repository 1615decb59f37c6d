"""Planning HIFU: a treatment region in a fibroid, and the focal spots in it that the beam can reach."""

import dataclasses
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_mask, numbers
from sonocut.errors import SonoCutError
from sonocut.measurement import MM3_PER_ML
from sonocut.measurement.inputs import checked_area
from sonocut.measurement.pieces import Body
from sonocut.measurement.space import Beam, checked_steps
from sonocut.plan.cone import Cone
from sonocut.plan.hifu_plan import DepthFrom, Geometry, HifuPlan
from sonocut.plan.nearest import nearest_distances
from sonocut.plan.obstacles import Obstacles, is_in_pane
from sonocut.plan.placement import Placement, Site
from sonocut.plan.protocol import Protocol
from sonocut.plan.region import treatment_region
from sonocut.plan.sight import Sight
from sonocut.plan.skin import Skin
from sonocut.plan.spots import Size, covered_share
from sonocut.plan.status import PathStatus
from sonocut.plan.surface import Surface
from sonocut.plan.tilt import USUAL_MAX_TILT_DEG, Angles, lean_deg, propose_tilt

_INCOMPLETE = "Enter the safety margin, the spot size and the spot spacing from the device's protocol."


def _size(across: float | None, along: float | None) -> Size:
    if across is None or along is None:
        raise SonoCutError(_INCOMPLETE)
    return Size(across, along)


def _tilt(protocol: Protocol, ndim: int) -> Angles:
    angles = (protocol.tilt_deg or 0.0, protocol.side_tilt_deg or 0.0)[: ndim - 1]
    if protocol.max_tilt_deg is not None and lean_deg(angles) > protocol.max_tilt_deg:
        raise SonoCutError(f"The tilt is beyond the protocol's largest, {protocol.max_tilt_deg:g}°.")
    return angles


def _in_sight(obstacles: Obstacles, scanned: np.ndarray | None) -> Obstacles:
    """If all that is marked lies in another pane of the picture, nothing has been checked in the fibroid's."""
    if scanned is None or any(is_in_pane(mask, scanned) for mask in obstacles.masks.values()):
        return obstacles
    return dataclasses.replace(obstacles, unchecked=tuple(dict.fromkeys([*obstacles.unchecked, *obstacles.masks])))


def _site(
    fibroid: np.ndarray,
    edge: Surface,
    steps: np.ndarray,
    protocol: Protocol,
    obstacles: Obstacles,
    upright: Beam,
    skin: Skin | None,
) -> Site:
    spot = _size(protocol.spot_across_mm, protocol.spot_along_mm)
    pitch = _size(protocol.spacing_across_mm, protocol.spacing_along_mm)
    margin, avoid_distance = protocol.margin_mm, protocol.avoid_mm or 0.0
    if margin is None:
        raise SonoCutError(_INCOMPLETE)
    if obstacles.masks and protocol.avoid_mm is None:
        raise SonoCutError("Enter the distance to keep from the structures to avoid.")
    region = treatment_region(fibroid, steps, margin, obstacles.masks.values(), avoid_distance)
    if not region.any():
        raise SonoCutError("Nothing of the fibroid is left to treat at this margin and distance from other structures.")

    # The region is made of whole voxels, and part of a thick one can lie within a margin. So each spot is tested too.
    distances = [(Surface.of(region, steps), 0.0), (edge, margin)]
    distances += [(surface, avoid_distance) for surface in obstacles.surfaces.values()]
    radii = Size(spot.across / 2, spot.along / 2)
    return Site(steps, region, distances, obstacles.surfaces, radii, pitch, upright, skin, protocol.focal_length_mm)


def _status(placement: Placement, obstacles: Obstacles, beam: Beam) -> PathStatus:
    if placement.blocked and not len(placement.nodes):
        return PathStatus.BLOCKED
    if obstacles.unchecked or not obstacles.masks:
        return PathStatus.UNCHECKED
    if not len(placement.nodes):
        return PathStatus.NO_SPOT
    return PathStatus.CONE_UNCHECKED if beam.half_angle_deg is None else PathStatus.CLEAR


def _distances_behind(site: Site, places: np.ndarray, beam: Beam) -> dict[str, float]:
    """From the far tips of the spots to each structure that lies deeper than all, or that a beam goes on to meet."""
    if not len(places):
        return {}
    depths = places @ beam.direction
    tips = places + site.radii.along * beam.direction
    far_cone = Cone(beam, site.radii.across).beyond()
    distances = {}
    for name, surface in site.structures.items():
        point_depths = surface.points @ beam.direction
        if point_depths.max() > depths.max() or far_cone.meets(places, surface).any():
            behind = surface.points[point_depths >= depths.min() - surface.slack]
            # The distance from one tip bounds the search from all the others.
            bound = np.linalg.norm(behind - tips[0], axis=1).min()
            nearest = nearest_distances(tips, behind, bound).min()
            distances[name] = float(surface.gaps(min(nearest, bound) ** 2))
    return distances


def plan_with_protocol(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    protocol: Protocol,
    *,
    avoid: Mapping[str, ArrayLike] | None = None,
    skin: ArrayLike | None = None,
    beam: ArrayLike | None = None,
    scanned: ArrayLike | None = None,
    unchecked: Collection[str] = (),
) -> HifuPlan:
    """`plan_hifu`, with the device's numbers in a `Protocol`."""
    fibroid = checked_mask(mask)
    steps = checked_steps(spacing, fibroid.ndim)
    if steps is None:
        raise SonoCutError("A HIFU plan needs millimetres. Calibrate the image first.")
    protocol.check()
    upright = Beam(Beam.required(beam, fibroid.shape).direction, protocol.half_angle_deg)
    tilted = upright.tilted(_tilt(protocol, fibroid.ndim))
    scanned_area = checked_area(scanned, fibroid.shape, "the scanned area")
    obstacles = _in_sight(Obstacles.of(avoid, unchecked, fibroid.shape, steps), scanned_area)
    marked_skin = Skin.through(skin, steps, upright)

    body = Body.of(fibroid)
    body_edge = Surface.of(body.mask, steps, body.box.low)
    near_edge_depth = None if marked_skin is None else marked_skin.depth_of(body_edge, steps)
    edge = Surface.of(fibroid, steps) if body.stray_px else body_edge
    site = _site(fibroid, edge, steps, protocol, obstacles, upright, marked_skin)
    if not site.top.is_crossed_by(tilted):
        raise SonoCutError("At this tilt the beam runs along the skin. Tilt it less.")
    placement = site.place_spots(tilted)
    places = placement.places

    near_edge = Skin(body_edge.points[(body_edge.points @ tilted.direction).argmin()], tilted.direction)
    _, layers = np.unique(-placement.nodes[:, -1], return_inverse=True)
    coverage = covered_share(site.region, steps, placement.lattice, placement.nodes, site.radii)
    region_count = int(np.count_nonzero(site.region))
    treated_amount = coverage * region_count * float(steps.prod())
    tilt_limit = USUAL_MAX_TILT_DEG if protocol.max_tilt_deg is None else protocol.max_tilt_deg
    plan = HifuPlan(
        treatment=site.region,
        spots=places / steps,
        layers=layers + 1,
        depths_mm=(marked_skin or near_edge).depth_along(places, tilted),
        depth_from=DepthFrom.NEAR_EDGE if marked_skin is None else DepthFrom.SKIN,
        blocked={name: blocked_places / steps for name, blocked_places in placement.blocked.items()},
        status=_status(placement, obstacles, tilted),
        unchecked=obstacles.unchecked,
        behind_mm=_distances_behind(site, places, tilted),
        proposed_tilt=propose_tilt(site, placement, tilt_limit),
        coverage=coverage,
        treated_share=region_count / int(np.count_nonzero(fibroid)),
        treated_ml=treated_amount / MM3_PER_ML if fibroid.ndim == 3 else None,
        treated_mm2=treated_amount if fibroid.ndim == 2 else None,
        near_edge_depth_mm=near_edge_depth,
        protocol=protocol,
        geometry=Geometry(tilted, site.radii, steps, Sight.of(site, scanned_area)),
    )
    if plan.status is PathStatus.CLEAR and plan.leaves_image:
        return dataclasses.replace(plan, status=PathStatus.CONE_OUTSIDE_IMAGE)
    return plan


def _one_number(value: float | None, name: str) -> float | None:
    if value is None:
        return None
    number = numbers(value, name)
    if number.ndim:
        raise SonoCutError(f"{name} must be one number, not {value!r}.")
    return float(number)


def _across_and_along(value: ArrayLike, name: str) -> Size:
    sizes = numbers(value, name).ravel()
    if len(sizes) not in (1, 2) or (sizes <= 0).any():
        raise SonoCutError(f"{name} must be above 0 mm: one number, or two for across and along the beam.")
    return Size(float(sizes[0]), float(sizes[-1]))


def plan_hifu(
    mask: ArrayLike,
    spacing: ArrayLike | None,
    *,
    margin_mm: float,
    spot_mm: ArrayLike,
    spot_spacing_mm: ArrayLike,
    avoid: Mapping[str, ArrayLike] | None = None,
    avoid_mm: float | None = None,
    skin: ArrayLike | None = None,
    aperture_mm: float | None = None,
    focal_length_mm: float | None = None,
    beam: ArrayLike | None = None,
    tilt_deg: float | None = None,
    side_tilt_deg: float | None = None,
    max_tilt_deg: float | None = None,
    scanned: ArrayLike | None = None,
) -> HifuPlan:
    """Plan the ablation of the fibroid in `mask`. The sizes belong to the device's protocol, so they have no defaults.

    A spot is an ellipsoid; `spot_mm` and `spot_spacing_mm` are (across, along the beam), or one number for both.
    Spots stay `margin_mm` inside the fibroid and `avoid_mm` from each mask in `avoid`, and no spot's beam crosses one.
    The beam is the cone of `aperture_mm` and `focal_length_mm`, or without them the straight column above the spot.
    It runs along `beam`, which a volume needs, leaning by `tilt_deg` and in a volume also by `side_tilt_deg`.
    A cone that leaves the image, or the mask `scanned`, is not clear.
    """
    spot = _across_and_along(spot_mm, "The spot size")
    pitch = _across_and_along(spot_spacing_mm, "The spot spacing")
    protocol = Protocol(
        margin_mm=_one_number(margin_mm, "The safety margin"),
        avoid_mm=_one_number(avoid_mm, "The distance from structures to avoid"),
        spot_across_mm=spot.across,
        spot_along_mm=spot.along,
        spacing_across_mm=pitch.across,
        spacing_along_mm=pitch.along,
        aperture_mm=_one_number(aperture_mm, "The aperture"),
        focal_length_mm=_one_number(focal_length_mm, "The focal length"),
        max_tilt_deg=_one_number(max_tilt_deg, "The largest tilt"),
        tilt_deg=_one_number(tilt_deg, "The tilt"),
        side_tilt_deg=_one_number(side_tilt_deg, "The side tilt"),
    )
    return plan_with_protocol(mask, spacing, protocol, avoid=avoid, skin=skin, beam=beam, scanned=scanned)
