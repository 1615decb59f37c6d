import numpy as np
import pytest

from sonocut import SonoCutError, phantoms, plan_biopsy
from sonocut.headline import Severity
from Testing.exams import speckled
from Testing.samples import ellipsoid

SHAPE, SPACING = (200, 300), (0.2, 0.1)
NODULE = ellipsoid(SHAPE, (100, 150), (6, 6), SPACING)
ABOVE = ellipsoid(SHAPE, (45, 150), (2, 2), SPACING)


def test_the_target_is_deep_inside_and_depth_needs_the_skin():
    plan = plan_biopsy(NODULE, SPACING)
    assert plan.target.tolist() == [100, 150]
    assert plan.clearance_mm == pytest.approx(6, abs=0.15)
    assert (plan.target_depth_mm, plan.near_edge_depth_mm, plan.path) == (None, None, None)
    plan = plan_biopsy(NODULE, SPACING, skin=(10, 0))
    assert (plan.target_depth_mm, plan.near_edge_depth_mm) == pytest.approx((18, 12), abs=0.15)
    assert plan_biopsy(NODULE, SPACING, skin=[(10, 150), (25, 190)]).target_depth_mm == pytest.approx(18 * 0.8)
    assert plan_biopsy(NODULE, None, skin=(10, 0)).path.length_mm is None
    with pytest.raises(SonoCutError, match="below the top"):
        plan_biopsy(NODULE, SPACING, skin=(150, 0))


def test_rounding_in_the_spacing_does_not_move_the_target():
    for seed in range(40):
        mask = phantoms.varied_lesion(seed, (72, 72)).mask
        exact = plan_biopsy(mask, (0.2, 0.2)).target
        for spacing in ((0.2, np.nextafter(0.2, 0)), (np.nextafter(0.2, 0), 0.2)):
            assert plan_biopsy(mask, spacing).target.tolist() == exact.tolist()


def test_the_target_keeps_to_the_solid_part():
    fluid = ellipsoid(SHAPE, (100, 130), (4.5, 4), SPACING)
    plan = plan_biopsy(NODULE, SPACING, image=np.where(fluid, 5, np.where(NODULE, 90, 140)))
    assert plan.in_solid_part
    assert NODULE[tuple(plan.target.astype(int))]
    assert not fluid[tuple(plan.target.astype(int))]
    assert plan_biopsy(NODULE, SPACING, image=np.where(NODULE, 5, 140)).in_solid_part is False


def test_a_path_has_its_length_angle_and_clearance_and_is_clear_only_with_a_trachea():
    path = plan_biopsy(NODULE, SPACING, skin=(40, 0), entry=(40, 240), avoid={"vessel": ABOVE}).path
    assert (path.length_mm, path.angle_deg) == pytest.approx((15, np.degrees(np.arctan2(12, 9))))
    assert path.clearances_mm["vessel"] == pytest.approx(11 * 0.6 - 2, abs=0.2)
    assert path.status == "trachea not marked"
    assert plan_biopsy(NODULE, SPACING, entry=(40, 240), trachea=ABOVE & False).path.status == "trachea not marked"
    assert plan_biopsy(NODULE, SPACING, skin=(40, 0), entry=(40, 240), trachea=ABOVE).path.status == "clear"


def test_a_blocked_path_gets_a_clear_one_if_there_is_one():
    plan = plan_biopsy(NODULE, SPACING, skin=(0, 0), entry=(0, 150), trachea=ABOVE)
    assert (plan.path.status, plan.path.crosses, plan.alternative.status) == ("blocked", ("trachea",), "clear")
    assert plan.alternative.entry[0] == pytest.approx(0)
    sheet = np.zeros(SHAPE, bool)
    sheet[30] = True
    plan = plan_biopsy(NODULE, SPACING, skin=(0, 0), entry=(0, 77), avoid={"sheet": sheet})
    assert (plan.path.status, plan.alternative) == ("blocked", None)
    assert plan_biopsy(NODULE, SPACING, entry=(99, 150), trachea=NODULE).path.status == "blocked"


ASIDE = ellipsoid(SHAPE, (150, 270), (2, 2), SPACING)
"""A trachea that is in no path's way."""


@pytest.mark.parametrize(
    ("skin", "entry", "status"),
    [
        ((20, 0), (20, 100), "clear"),
        ((20, 0), (-30, 100), "clear"),
        ((20, 0), (22, 100), "clear"),
        ((20, 0), (40, 100), "starts below the skin"),
        ((20, 0), (260, 150), "starts below the skin"),
        ((20, 0), (20, -20), "leaves the scanned area"),
        ((-30, 0), (-30, 150), "leaves the scanned area"),
        (None, (4, 100), "clear"),
        (None, (40, 100), "skin not marked"),
        (None, (40, -40), "leaves the scanned area"),
        (None, (190, 150), "starts below the skin"),
    ],
)
def test_only_a_path_from_the_skin_and_within_the_image_is_clear(skin, entry, status):
    plan = plan_biopsy(NODULE, SPACING, skin=skin, entry=entry, trachea=ASIDE)
    assert plan.path.status == status
    assert (plan.headline.severity is Severity.CLEAR) == (status == "clear")
    assert plan.alternative is None or plan.alternative.status == "clear"


@pytest.mark.parametrize("skin", [(5, 0), None])
def test_the_way_to_an_entry_under_a_vessel_is_checked_too(skin):
    plan = plan_biopsy(NODULE, SPACING, skin=skin, entry=(62, 150), trachea=ASIDE, avoid={"vessel": ABOVE})
    assert (plan.path.status, plan.path.crosses, plan.alternative.status) == ("blocked", ("vessel",), "clear")


def test_a_path_keeps_to_its_own_pane():
    pane = np.zeros(SHAPE, bool)
    pane[:, 85:] = True
    vessel = np.zeros(SHAPE, bool)
    vessel[30:35, 100:] = True  # the only way round it starts in the other pane
    marks = {"skin": (0, 0), "trachea": ASIDE, "avoid": {"vessel": vessel}}
    assert plan_biopsy(NODULE, SPACING, **marks).path.status == "clear"
    assert plan_biopsy(NODULE, SPACING, **marks, scanned=pane).path.status == "blocked"
    assert plan_biopsy(NODULE, SPACING, **marks, entry=(0, 20), scanned=pane).path.status == "leaves the scanned area"


def test_a_trachea_in_the_other_pane_is_not_marked_in_this_one():
    pane = np.zeros(SHAPE, bool)
    pane[:, :230] = True
    assert plan_biopsy(NODULE, SPACING, skin=(0, 0), trachea=ASIDE, scanned=pane).path.status == "trachea not marked"


def test_the_scanned_area_is_found_in_the_image():
    image = speckled(NODULE)
    image[:, :70] = 0
    path = plan_biopsy(NODULE, SPACING, image=image, skin=(0, 0), entry=(0, 10), trachea=ASIDE).path
    assert path.status == "leaves the scanned area"


def test_a_structure_without_a_mask_leaves_the_path_unchecked_and_is_named():
    for marks in ({"avoid": {"carotid": NODULE & False}}, {"unchecked": ["carotid"]}):
        plan = plan_biopsy(NODULE, SPACING, skin=(0, 0), trachea=ASIDE, **marks)
        assert (plan.path.status, plan.path.unchecked) == ("unchecked", ("carotid",))
        assert "carotid" in plan.headline.text


def test_a_structure_called_trachea_counts_beside_the_trachea():
    plan = plan_biopsy(NODULE, SPACING, entry=(0, 150), trachea=ASIDE, avoid={"trachea": ABOVE})
    assert plan.path.status == "blocked"


def test_a_stray_pixel_above_the_skin_changes_nothing():
    stray = NODULE.copy()
    stray[2, 20] = True
    assert plan_biopsy(stray, SPACING, skin=(10, 0)).rows() == plan_biopsy(NODULE, SPACING, skin=(10, 0)).rows()


def test_doppler_colour_and_calipers_are_no_solid_part():
    rng = np.random.default_rng(0)
    grey = np.where(NODULE, 4, rng.integers(60, 120, SHAPE))
    image = np.repeat(grey[..., None], 3, -1).astype(np.uint8)
    image[ellipsoid(SHAPE, (100, 150), (1, 1), SPACING)] = (255, 120, 0)
    image[85:115:3, 110:135] = 255
    assert plan_biopsy(NODULE, SPACING, image=image).in_solid_part is not True


def test_a_volume_needs_its_beam_and_its_path_leaves_the_plane():
    shape, spacing = (50, 60, 60), (0.6, 0.5, 0.5)
    nodule = ellipsoid(shape, (35, 30, 30), (5, 5, 5), spacing)
    vessel = ellipsoid(shape, (15, 30, 30), (2, 2, 99), spacing)  # it runs along the columns, over the nodule
    with pytest.raises(SonoCutError, match="beam's direction"):
        plan_biopsy(nodule, spacing, skin=(5, 0, 0))
    plan = plan_biopsy(nodule, spacing, skin=(5, 0, 0), trachea=vessel, beam=(1, 0, 0))
    assert plan.near_edge_depth_mm == pytest.approx(13, abs=0.3)
    assert plan.path.status == "clear"
    assert plan.path.entry[0] == pytest.approx(5)
    assert abs(plan.path.entry[1] - 30) > 10


def test_the_neck_phantoms_proposed_path_is_straight_in():
    neck = phantoms.neck()
    path = plan_biopsy(neck.mask, neck.spacing, image=neck.image, skin=(4, 0), trachea=neck.parts["trachea"]).path
    assert (path.status, path.angle_deg) == ("clear", pytest.approx(90))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"entry": [(0, 0), (1, 1)]}, "one entry point"),
        ({"entry": (1e300, 0)}, "near the image"),
        ({"skin": [(0, 150), (60, 150)]}, "runs down the picture"),
        ({"trachea": np.ones((3, 3))}, "has shape"),
        ({"beam": (0, 0)}, "not all 0"),
    ],
)
def test_impossible_marks_are_refused(changes, cause):
    with pytest.raises(SonoCutError, match=cause):
        plan_biopsy(NODULE, SPACING, **changes)
