import numpy as np
import pytest

from sonocut import SonoCutError, phantoms, plan_hifu
from sonocut.headline import Severity
from Testing.samples import ellipsoid

SHAPE, SPACING = (300, 400), (0.4, 0.4)
FIBROID = ellipsoid(SHAPE, (180, 200), (25, 25), SPACING)
"""From 47 to 97 mm down, and from 55 to 105 mm across."""
DEVICE = {"margin_mm": 4, "spot_mm": (4, 10), "spot_spacing_mm": (4, 8), "avoid_mm": 5}
CONE = {"aperture_mm": 100, "focal_length_mm": 150}


def block(rows, cols):
    mask = np.zeros(SHAPE, bool)
    mask[slice(*rows), slice(*cols)] = True
    return mask


def planned(**changes):
    return plan_hifu(**{"mask": FIBROID, "spacing": SPACING} | DEVICE | changes)


def test_a_plan_with_known_answers():
    plan = planned(margin_mm=5, spot_mm=2, spot_spacing_mm=2, skin=(20, 0))
    assert plan.treated_share == pytest.approx((20 / 25) ** 2, abs=0.01)
    assert plan.near_edge_depth_mm == pytest.approx(39, abs=0.3)
    assert plan.treated_mm2 == pytest.approx(len(plan.spots) * np.pi, rel=0.02)
    assert plan.share_of_fibroid == pytest.approx(len(plan.spots) / 25**2, rel=0.02)
    assert plan.treated_ml is None


def test_spots_come_in_layers_with_the_deepest_first():
    plan = planned(skin=(20, 0))
    assert np.array_equal(np.unique(plan.layers), np.arange(1, plan.layer_count + 1))
    assert (np.diff(plan.layers) >= 0).all()
    assert plan.depths_mm == pytest.approx((plan.spots[:, 0] - 20) * 0.4)
    depths = [plan.layer_depth_mm(number) for number in range(1, plan.layer_count + 1)]
    assert np.diff(depths) == pytest.approx([-8] * (plan.layer_count - 1))


def test_without_the_skin_depth_is_from_the_near_edge_and_says_so():
    plan = planned()
    assert (plan.near_edge_depth_mm, plan.depth_from) == (None, "the fibroid's near edge")
    assert plan.depths_mm == pytest.approx(plan.spots[:, 0] * 0.4 - 47, abs=0.3)


def test_bowel_across_the_whole_path_blocks_every_spot_at_every_tilt():
    plan = planned(avoid={"bowel": block((40, 60), (0, 400))})
    assert (len(plan.spots), plan.status, plan.proposed_tilt) == (0, "blocked", None)
    assert plan.blocked_count == len(planned().spots)
    assert ("Spots blocked by bowel", plan.blocked_count, "") in plan.rows()
    assert (plan.treated_mm2, plan.layer_count, plan.headline.severity) == (0, 0, Severity.BLOCKED)


def test_the_cone_is_blocked_by_what_the_column_misses():
    avoid = {"scar": block((10, 20), (275, 290))}
    column, cone = planned(avoid=avoid), planned(avoid=avoid, **CONE)
    assert (column.blocked_count, column.status) == (0, "cone unchecked")
    assert "straight column" in str(column.rows())
    assert cone.blocked_count > 0
    assert (cone.status, cone.beam.half_angle_deg) == ("clear", pytest.approx(19.47, abs=0.01))


@pytest.mark.parametrize("avoid", [None, {}, {"bowel": FIBROID & False}])
def test_the_path_is_unchecked_until_something_is_marked(avoid):
    plan = planned(avoid=avoid, **CONE)
    assert (plan.status, plan.headline.severity) == ("unchecked", Severity.UNCHECKED)
    assert "unchecked" in str(plan.rows())


def test_a_structure_outside_the_scanned_area_checks_nothing():
    plan = planned(avoid={"bowel": block((10, 20), (380, 400))}, scanned=block((0, 300), (0, 370)), **CONE)
    assert (plan.status, plan.unchecked) == ("unchecked", ("bowel",))


def test_a_spot_behind_two_structures_is_counted_for_each_and_left_out_once():
    plan = planned(avoid={"bowel": block((40, 60), (210, 300)), "scar": block((10, 20), (230, 300))})
    assert 0 < len(plan.blocked["scar"]) < len(plan.blocked["bowel"]) == plan.blocked_count


@pytest.mark.parametrize("transducer", [{}, CONE])
def test_the_proposed_tilt_gives_the_spots_that_it_promises_and_about_the_most(transducer):
    marks = {"avoid": {"bowel": block((50, 70), (215, 300))}, **transducer}
    upright = planned(**marks)
    proposal = upright.proposed_tilt
    assert len(planned(**marks, tilt_deg=proposal.tilt_deg).spots) == proposal.spot_count > len(upright.spots)
    most = max(len(planned(**marks, tilt_deg=angle).spots) for angle in range(-30, 31, 3))
    assert proposal.spot_count >= 0.9 * most


def test_no_tilt_is_proposed_or_planned_beyond_the_devices_largest():
    marks = {"avoid": {"bowel": block((50, 70), (215, 300))}, "max_tilt_deg": 7}
    assert 0 < planned(**marks).proposed_tilt.tilt_deg <= 7
    with pytest.raises(SonoCutError, match="beyond the protocol's largest"):
        planned(**marks, tilt_deg=10)


def test_a_frames_plan_says_that_it_has_no_side_tilt():
    plan = planned(side_tilt_deg=10)
    assert np.array_equal(plan.spots, planned().spots)
    (note,) = set(plan.notes) - set(planned().notes)
    assert "side tilt" in note


def test_a_beam_may_not_pass_round_the_end_of_a_structure_that_the_image_cuts_off():
    bowel = block((5, 10), (0, 400))[:, 130:270]
    plan = planned(mask=FIBROID[:, 130:270], avoid={"bowel": bowel}, tilt_deg=30)
    assert (len(plan.spots), plan.proposed_tilt) == (0, None)


def test_the_distance_to_a_structure_behind_the_focus():
    plan = planned(avoid={"sacrum": block((275, 290), (100, 300)), "scar": block((10, 20), (380, 400))})
    deepest_tip = plan.spots[:, 0].max() * 0.4 + 5
    assert plan.behind_mm == {"sacrum": pytest.approx(274.5 * 0.4 - deepest_tip, abs=0.05)}
    assert any("sacrum" in note for note in plan.notes)


def test_spots_deeper_than_the_focal_length_are_left_out():
    plan = planned(skin=(20, 0), aperture_mm=40, focal_length_mm=60)
    assert 0 < plan.depths_mm.max() <= 60
    assert list(plan.blocked) == ["the transducer's reach"]


def test_the_drawn_cone_runs_from_the_spot_to_the_skin_at_the_half_angle():
    plan = planned(skin=(20, 0), **CONE)
    at_focus, at_skin = plan.cone(plan.spots[0]) * SPACING
    assert at_skin[:, 0] == pytest.approx([8, 8])
    assert np.ptp(at_focus[:, 1]) == pytest.approx(4)
    assert np.ptp(at_skin[:, 1]) == pytest.approx(4 + 2 * plan.depths_mm[0] * np.tan(np.arcsin(1 / 3)))


def test_a_cone_that_is_wider_than_the_image_says_so():
    assert not planned(**CONE).leaves_image
    assert any("outside the image" in note for note in planned(aperture_mm=250, focal_length_mm=150).notes)


def test_a_cone_that_is_wider_than_the_image_is_never_clear():
    fibroid = phantoms.fibroid()
    sacrum = np.zeros_like(fibroid.mask)
    sacrum[-5:] = True
    sizes = {"margin_mm": 4, "spot_mm": 5, "spot_spacing_mm": 5, "avoid": {"sacrum": sacrum}, "avoid_mm": 0}
    narrow, wide = (
        plan_hifu(fibroid.mask, fibroid.spacing, aperture_mm=aperture, focal_length_mm=150, **sizes)
        for aperture in (60, 250)
    )
    assert (narrow.status, wide.status) == ("clear", "cone partly outside the image")


@pytest.mark.parametrize(
    ("half_width", "skin", "status"),
    [
        (130, (40, 0), "clear"),
        (130, None, "clear"),
        (130, (10, 0), "cone partly outside the image"),
        (70, (40, 0), "cone partly outside the image"),
        (70, None, "cone partly outside the image"),
    ],
)
def test_a_cone_that_passes_through_the_black_beside_the_scan_is_never_clear(half_width, skin, status):
    rows, cols = np.indices((300, 400))
    fibroid = np.hypot(rows - 200, cols - 200) < 40
    scanned = (rows >= 30) & (np.abs(cols - 200) < half_width)  # under a black band, where scanners write
    device = {"margin_mm": 2, "spot_mm": 4, "spot_spacing_mm": 4, "aperture_mm": 100, "focal_length_mm": 150}
    plan = plan_hifu(fibroid, 0.4, avoid={"sacrum": rows > 295}, avoid_mm=0, skin=skin, scanned=scanned, **device)
    assert plan.status == status


def test_the_margin_is_true_in_the_plane_of_thick_slices():
    fibroid = np.pad(np.ones((10, 100, 100), bool), 2)
    plan = planned(mask=fibroid, spacing=(5, 0.4, 0.4), beam=(0, 1, 0))
    assert np.count_nonzero(plan.treatment[7, 52]) * 0.4 == pytest.approx(40 - 2 * 4)
    assert plan.treated_ml == pytest.approx(len(plan.spots) * np.pi / 6 * 4 * 4 * 10 / 1000, rel=0.1)


def test_the_beam_of_a_volume_is_never_assumed_and_may_run_through_the_slices():
    fibroid = ellipsoid((60, 50, 50), (35, 25, 25), (20, 20, 20))
    with pytest.raises(SonoCutError, match="beam's direction"):
        planned(mask=fibroid, spacing=1)
    plan = planned(mask=fibroid, spacing=1, beam=(-2, 0, 0), skin=(59, 0, 0))
    assert np.linalg.norm(plan.spot_axes, axis=0).tolist() == [5, 2, 2]
    assert plan.depths_mm == pytest.approx(59 - plan.spots[:, 0])
    assert plan.depths_mm[0] == plan.depths_mm.max()


def test_a_spot_that_does_not_fit_gives_an_empty_plan_that_is_not_called_clear():
    plan = planned(spot_mm=60, avoid={"scar": block((10, 20), (380, 400))}, **CONE)
    assert (len(plan.spots), plan.coverage, plan.headline.severity) == (0, 0, Severity.UNCHECKED)
    assert ("Beam path", "no spot fits", "") in plan.rows()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"spacing": None}, "Calibrate"),
        ({"spacing": (0.0001, 100)}, "cannot be true"),
        ({"margin_mm": 26}, "Nothing"),
        ({"margin_mm": -1}, "safety margin must be from 0"),
        ({"margin_mm": None}, "Enter the safety margin"),
        ({"spot_mm": 0}, "above 0"),
        ({"spot_mm": 1e-300}, "spot size across the beam must be from"),
        ({"spot_spacing_mm": 0.01}, "more than"),
        ({"avoid": {"bowel": FIBROID[::-1]}, "avoid_mm": None}, "distance to keep"),
        ({"aperture_mm": 100}, "both its aperture and its focal length"),
        ({"aperture_mm": 300, "focal_length_mm": 150}, "less than twice"),
        ({"tilt_deg": 89}, "tilt must be from"),
        ({"skin": [(0, 100), (40, 160)], "tilt_deg": 60}, "runs along the skin"),
    ],
)
def test_impossible_numbers_are_refused(changes, cause):
    with pytest.raises(SonoCutError, match=cause):
        planned(**changes)
