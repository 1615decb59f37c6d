import numpy as np
import pytest
from scipy.spatial import KDTree

from sonocut import Measurements, SonoCutError, plan_biopsy, plan_hifu, score_tirads
from sonocut.phantoms.shapes import blob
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


def test_the_target_keeps_to_the_solid_part():
    fluid = ellipsoid(SHAPE, (100, 130), (4.5, 4), SPACING)
    plan = plan_biopsy(NODULE, SPACING, image=np.where(fluid, 5, np.where(NODULE, 90, 140)))
    assert plan.in_solid_part
    assert NODULE[tuple(plan.target.astype(int))]
    assert not fluid[tuple(plan.target.astype(int))]
    assert plan_biopsy(NODULE, SPACING, image=np.where(NODULE, 5, 140)).in_solid_part is False


def test_a_path_has_its_length_angle_and_clearance_and_is_clear_only_with_a_trachea():
    path = plan_biopsy(NODULE, SPACING, entry=(40, 240), avoid={"vessel": ABOVE}).path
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


@pytest.mark.parametrize("seed", range(16))
def test_no_spot_ever_reaches_outside_the_treatment_region(seed):
    rng, ndim = np.random.default_rng(seed), 2 + seed % 2
    spacing = rng.uniform(0.5, 1.3, ndim)
    grid = [axis * step for axis, step in zip(np.indices((60 / spacing).astype(int)), spacing, strict=True)]
    fibroid, bowel = (
        blob(grid, [30] * ndim, rng.uniform(16, 22, ndim), rng, 0.2) < 1,
        blob(grid, [42] * ndim, [5] * ndim, rng) < 1,
    )
    margin, size = rng.uniform(0, 4), rng.uniform(1, 9, 2)
    plan = plan_hifu(
        fibroid,
        spacing,
        margin_mm=margin,
        spot_mm=size,
        spot_spacing_mm=size * 0.8 + 1,
        avoid={"bowel": bowel},
        avoid_mm=3,
        beam=np.eye(ndim)[-2],
    )
    directions = rng.normal(size=(300, ndim))
    directions *= rng.uniform(0.8, 1.1, (300, 1)).clip(None, 1) / np.linalg.norm(directions, axis=1, keepdims=True)
    radii = np.where(np.arange(ndim) == ndim - 2, size[1], size[0]) / 2 / spacing
    assert len(plan.spots)
    assert plan.treatment[tuple(np.round(plan.spots[:, None] + directions * radii).astype(int).T)].all()
    treated = np.argwhere(plan.treatment)
    for other, least in ((~fibroid, margin), (bowel, 3)):
        assert KDTree(np.argwhere(other) * spacing).query(treated * spacing)[0].min() >= least
    strewn = np.repeat(treated, 3, 0) + rng.uniform(-0.5, 0.5, (3 * len(treated), ndim))
    covered = KDTree(plan.spots / radii).query(strewn / radii)[0] < 1
    assert plan.coverage == pytest.approx(covered.mean(), abs=0.03)


def test_a_hifu_plan_with_known_answers_and_its_refusals():
    protocol = {"margin_mm": 2, "spot_mm": 1, "spot_spacing_mm": 1}
    plan = plan_hifu(NODULE, SPACING, **protocol, skin=(10, 0))
    assert plan.treated_share == pytest.approx(4 / 9, abs=0.02)
    assert plan.near_edge_depth_mm == pytest.approx(12, abs=0.15)
    assert not len(plan_hifu(NODULE, SPACING, **protocol | {"spot_mm": 20}).spots)
    faults = {
        "Calibrate": {"spacing": None},
        "Nothing": {"margin_mm": 7},
        "above 0": {"spot_mm": 0},
        "more than": {"spot_spacing_mm": 0.01},
        "distance to keep": {"avoid": {"bowel": ABOVE}},
    }
    for cause, changes in faults.items():
        with pytest.raises(SonoCutError, match=cause):
            plan_hifu(NODULE, **{"spacing": SPACING} | protocol | changes)


def worksheet(size=20.0, height=10.0, **changes):
    features = {
        "composition": "mixed",
        "echogenicity": "anechoic",
        "margin": "smooth",
        "foci": ["none"],
        "transverse": True,
    }
    return score_tirads(
        Measurements(max_diameter_mm=size, height_mm=size and height, width_mm=size and 12.0), **features | changes
    )


@pytest.mark.parametrize(
    ("changes", "points", "level", "follow_up", "biopsy"),
    [
        ({"composition": "cystic", "foci": ["punctate"]}, 0, "TR1", None, None),
        ({"composition": "spongiform", "height": 13.0}, 0, "TR1", None, None),
        ({"margin": "ill-defined", "foci": "large comet-tail", "height": 12.0}, 1, "TR1", None, None),
        ({"composition": "solid"}, 2, "TR2", None, None),
        ({"echogenicity": "hyperechoic"}, 2, "TR2", None, None),
        ({"composition": "cannot tell", "echogenicity": "cannot tell"}, 3, "TR3", 15, 25),
        ({"echogenicity": "hypoechoic"}, 3, "TR3", 15, 25),
        ({"height": 12.1}, 4, "TR4", 10, 15),
        ({"echogenicity": "isoechoic", "margin": "irregular"}, 4, "TR4", 10, 15),
        ({"echogenicity": "very hypoechoic", "margin": "lobulated"}, 6, "TR4", 10, 15),
        ({"foci": ["macrocalcification", "rim", "punctate"]}, 7, "TR5", 5, 10),
        ({"margin": "extrathyroidal extension", "transverse": False, "shape": "taller than wide"}, 7, "TR5", 5, 10),
    ],
)
def test_tirads_on_both_sides_of_every_threshold(changes, points, level, follow_up, biopsy):
    sheet = worksheet(**changes)
    assert (sheet.points, sheet.level) == (points, level)
    nothing = "no biopsy or follow-up"
    advice = (
        {follow_up - 0.1: nothing, follow_up: "follow up", biopsy - 0.1: "follow up", biopsy: "biopsy"}
        if biopsy
        else {99: nothing}
    )
    assert {size: worksheet(size, **changes).advice for size in advice} == advice


@pytest.mark.parametrize(
    "changes",
    [
        {"composition": None},
        {"echogenicity": ""},
        {"margin": None},
        {"foci": []},
        {"transverse": False},
        {"size": None},
    ],
)
def test_tirads_gives_nothing_while_anything_is_missing(changes):
    sheet = worksheet(**changes)
    assert sheet.missing
    assert (sheet.points, sheet.level, sheet.advice) == (None, None, None)
