"""Cones, margins and needle paths on random, tilted and oblong cases, against sums that share no code with the plans.

Each is tested both ways: nothing unsafe is let through, and nothing is refused that is safe by more than a pixel.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import ndimage

from sonocut import plan_biopsy, plan_hifu
from sonocut.crop.box import Box
from sonocut.phantoms.shapes import blob
from sonocut.plan import cone
from sonocut.plan.region import near

SIDE_MM = 80
SEEDS = range(16)


@dataclass
class Case:
    rng: np.random.Generator
    steps: np.ndarray
    beam: np.ndarray
    lesion: np.ndarray
    structure: np.ndarray


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def random_case(seed, lesion_mm):
    """A lesion, and a structure partly above it. The beam is oblique, and mostly along any axis, in either sense."""
    rng, ndim = np.random.default_rng(seed), 2 + seed % 2
    steps = rng.uniform(0.3, 1.0, 2) if ndim == 2 else rng.uniform(1.0, 1.6, 3)
    steps[rng.integers(ndim)] *= rng.uniform(1, 2.5)
    beam = unit(np.eye(ndim)[rng.integers(ndim)] * rng.choice([-1, 1]) + rng.uniform(-0.3, 0.3, ndim))
    grid = [axis * step for axis, step in zip(np.indices((SIDE_MM / steps).astype(int)), steps, strict=True)]
    middle = SIDE_MM / 2 + 12 * beam
    aside = rng.normal(size=ndim)
    aside = unit(aside - beam * (aside @ beam)) * rng.uniform(0.2, 1.1) * lesion_mm
    lesion = blob(grid, middle, rng.uniform(0.8, 1, ndim) * lesion_mm, rng, 0.15) < 1
    structure = blob(grid, middle - (lesion_mm + 9) * beam + aside, rng.uniform(3, 6, ndim), rng, 0.2) < 1
    return Case(rng, steps, beam, lesion, structure)


def distances_to(mask, steps, places):
    """From each place to the nearest of a mask's pixels, each taken as a box. Places are not deep inside the mask."""
    centres = np.argwhere(mask & ~ndimage.binary_erosion(mask)) * steps
    gaps = np.maximum(np.abs(places[:, None] - centres) - steps / 2, 0)
    return np.sqrt((gaps**2).sum(-1).min(1))


def strewn_through(mask, steps, rng):
    """Places in a mask's pixels: the corners of each, and random ones."""
    pixels = np.argwhere(mask)[:, None]
    corners = np.argwhere(np.ones((2,) * mask.ndim)) - 0.5
    offsets = np.vstack([corners, rng.uniform(-0.5, 0.5, (12, mask.ndim))])
    return ((pixels + offsets) * steps).reshape(-1, mask.ndim)


def random_hifu(seed):
    case = random_case(seed, lesion_mm=19)
    rng = case.rng
    spot = np.array([rng.uniform(1.5, 5), rng.uniform(3, 9)])
    device = {"margin_mm": rng.uniform(0, 4), "avoid_mm": rng.uniform(0, 9), "spot_mm": spot}
    if seed % 4 < 3:
        device |= {"aperture_mm": rng.uniform(40, 140), "focal_length_mm": 150}
    tilts = {"tilt_deg": rng.uniform(-10, 10), "side_tilt_deg": rng.uniform(-10, 10)} if seed % 3 == 0 else {}
    marks = {"avoid": {"bowel": case.structure}, "beam": case.beam}
    plan = plan_hifu(case.lesion, case.steps, spot_spacing_mm=0.8 * spot + 2, **device, **tilts, **marks)
    if not tilts:
        assert plan.beam.direction == pytest.approx(case.beam)
    return case, device, plan


def room_in_cones(case, device, plan, spots):
    """For each spot, how far outside its beam the nearest part of the structure lies; below 0 if inside."""
    direction = plan.beam.direction
    slope = np.tan(np.arcsin(device.get("aperture_mm", 0) / (2 * 150)))
    places = strewn_through(case.structure, case.steps, case.rng)
    rooms = []
    for spot in spots * case.steps:
        heights = (spot - places) @ direction
        radii = np.linalg.norm(spot - places - np.outer(heights, direction), axis=1)
        rooms.append(np.min(radii - device["spot_mm"][0] / 2 - slope * heights, where=heights >= 0, initial=np.inf))
    return np.array(rooms)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_beam_crosses_a_structure_and_no_free_spot_is_left_out(seed):
    case, device, plan = random_hifu(seed)
    assert len(plan.spots) + plan.blocked_count > 0
    assert (room_in_cones(case, device, plan, plan.spots) > 0).all()
    assert (room_in_cones(case, device, plan, plan.blocked_spots) < 1).all()


def test_the_random_cases_hold_both_free_and_blocked_spots():
    plans = [random_hifu(seed)[2] for seed in SEEDS[:6]]
    assert sum(bool(len(plan.spots) and plan.blocked) for plan in plans) >= 4


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_merging_a_large_structures_points_errs_on_the_safe_side(seed, monkeypatch):
    monkeypatch.setattr(cone, "_MAX_PAIRS", 400)
    case, device, plan = random_hifu(seed)
    assert (room_in_cones(case, device, plan, plan.spots) > 0).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_whole_of_each_spot_lies_in_the_region_and_keeps_both_margins(seed):
    case, device, plan = random_hifu(seed)
    ndim, direction = len(case.steps), plan.beam.direction
    across, along = device["spot_mm"] / 2
    outwards = unit(case.rng.normal(size=(100, ndim)))
    rim = across * outwards + (along - across) * np.outer(outwards @ direction, direction)
    spots = np.vstack([plan.spots, plan.blocked_spots])
    places = (spots[:, None] * case.steps + rim).reshape(-1, ndim)
    assert plan.treatment[tuple(np.round(places / case.steps).astype(int).T)].all()

    wall = ndimage.binary_dilation(case.lesion, np.ones((3,) * ndim)) & ~case.lesion
    for mask, least in ((wall, device["margin_mm"]), (case.structure, device["avoid_mm"])):
        rough = ndimage.distance_transform_edt(~mask, case.steps)
        nearest_first = np.argsort(ndimage.map_coordinates(rough, (places / case.steps).T, order=1))
        assert distances_to(mask, case.steps, places[nearest_first[:200]]).min() >= least


def reach_of_cones(plan, skin):
    """How far from column 100 the sides of any spot's cone come on their way up to a level skin."""
    lean, half_angle = np.arctan2(*plan.beam.direction[::-1]), np.radians(plan.beam.half_angle_deg)
    rows, cols = plan.spots.T
    at_skin = [cols - (rows - skin) * np.tan(lean + side * half_angle) for side in (-1, 1)]
    return np.abs(np.concatenate([cols, *at_skin]) - 100).max()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("is_edge_of_image", [True, False])
def test_no_cone_is_called_shown_that_leaves_the_image_or_the_scan(seed, is_edge_of_image):
    rng = np.random.default_rng(seed)
    rows, cols = np.indices((160, 201))
    pear = (rows > 50) & (rows < 130) & (np.abs(cols - 100) < (rows - 50) * rng.uniform(0.1, 0.3))
    device = {"margin_mm": 0, "spot_mm": 1, "spot_spacing_mm": 3, "focal_length_mm": 200}
    device |= {"aperture_mm": rng.uniform(60, 110), "tilt_deg": rng.uniform(-12, 12)}

    def leaves(half_width):
        if not is_edge_of_image:
            return plan_hifu(pear, 1, skin=(20, 0), scanned=np.abs(cols - 100) <= half_width, **device).leaves_image
        return plan_hifu(pear[:, 100 - half_width : 101 + half_width], 1, skin=(20, 0), **device).leaves_image

    needed = round(reach_of_cones(plan_hifu(pear, 1, skin=(20, 0), **device), skin=20))
    assert leaves(needed - 2)
    assert not leaves(needed + 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_pixels_near_a_mask_are_exactly_those_within_the_distance(seed):
    rng, ndim = np.random.default_rng(seed), 2 + seed % 2
    steps, distance = rng.uniform(0.3, 5, ndim), rng.uniform(0.1, 12)
    mask = rng.random(rng.integers(9, 16, ndim)) < 0.02
    mask[(1,) * ndim] = True
    box = Box.whole(mask.shape).widened(-rng.integers(0, 4, ndim))
    centres = np.argwhere(np.ones_like(mask)) * steps
    expected = (distances_to(mask, steps, centres) < distance).reshape(mask.shape)
    assert np.array_equal(near(mask, steps, distance, box), expected[box.slices])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_needles_status_and_clearance_are_those_of_its_line(seed):
    case = random_case(seed, lesion_mm=6)
    steps, shape = case.steps, np.array(case.lesion.shape)
    skin = SIDE_MM / 2 - 18 * case.beam
    marks = {"skin": skin / steps, "trachea": case.structure, "beam": case.beam}
    paths = [plan_biopsy(case.lesion, steps, **marks).path]
    assert paths[0].status == "clear"
    assert (paths[0].entry * steps - skin) @ case.beam == pytest.approx(0, abs=1e-6)
    for _ in range(4):
        entry = skin + case.rng.normal(size=len(steps)) * case.rng.choice([4, 25])
        plan = plan_biopsy(case.lesion, steps, entry=entry / steps, **marks)
        paths += filter(None, [plan.path, plan.alternative])

    for path in paths:
        line = np.linspace(path.entry * steps, plan.target * steps, 600)
        depths = (line - skin) @ case.beam
        gap = distances_to(case.structure, steps, line).min()
        is_on_image = ((line / steps > -0.5) & (line / steps < shape - 0.5)).all(1)
        assert path.length_mm == pytest.approx(np.linalg.norm(line[-1] - line[0]))
        assert path.clearances_mm["trachea"] <= gap + 1e-6
        if depths[0] <= 0:
            assert path.clearances_mm["trachea"] >= gap - 0.5
        if path.status == "clear":
            assert gap > 0
            assert depths[0] <= 1
            assert is_on_image[depths > 1].all()
        else:
            assert gap < 0.5 or depths[0] > 0 or not is_on_image[depths > 0].all()
