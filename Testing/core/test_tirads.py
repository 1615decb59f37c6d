import pytest

from sonocut import Measurements, SonoCutError, score_tirads
from sonocut.headline import Severity
from sonocut.plan.features import Composition, Foci, Margin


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


def test_a_cyst_needs_no_other_choice():
    sheet = score_tirads(Measurements(max_diameter_mm=30.0), composition=Composition.CYSTIC)
    assert (sheet.missing, sheet.level, sheet.advice) == ((), "TR1", "no biopsy or follow-up")


@pytest.mark.parametrize(
    ("size", "changes", "years"),
    [
        (20.0, {"echogenicity": "hypoechoic"}, (1, 3, 5)),
        (12.0, {"echogenicity": "isoechoic", "margin": Margin.IRREGULAR}, (1, 2, 3, 5)),
        (7.0, {"foci": [Foci.MACROCALCIFICATION, Foci.RIM, Foci.PUNCTATE]}, (1, 2, 3, 4, 5)),
        (30.0, {"echogenicity": "hypoechoic"}, ()),
        (8.0, {"echogenicity": "hypoechoic"}, ()),
    ],
)
def test_follow_up_has_its_years_and_no_other_advice_has_any(size, changes, years):
    assert worksheet(size, height=5.0, **changes).follow_up_years == years


@pytest.mark.parametrize(("size", "threshold"), [(23.9, "25 mm"), (25.6, "25 mm"), (14.0, "15 mm")])
def test_a_size_near_a_threshold_says_so(size, threshold):
    sheet = worksheet(size, echogenicity="hypoechoic")
    (note,) = sheet.near_thresholds
    assert threshold in note
    assert sheet.headline.severity is Severity.ADVICE


@pytest.mark.parametrize("size", [10.0, 20.0, 40.0])
def test_a_size_far_from_the_thresholds_says_nothing(size):
    assert worksheet(size, echogenicity="hypoechoic").near_thresholds == ()


def test_a_nearly_round_nodule_says_what_the_other_shape_would_advise():
    sheet = worksheet(12.3, height=12.2, composition="solid", echogenicity="hypoechoic")
    assert (sheet.level, sheet.advice) == ("TR5", "biopsy")
    (note,) = sheet.near_thresholds
    assert "TR4: follow up" in note


def test_a_nearly_round_shape_is_not_remarked_if_the_advice_is_the_same_either_way():
    assert worksheet(30.0, height=12.2, composition="solid", echogenicity="hypoechoic").near_thresholds == ()


@pytest.mark.parametrize(
    ("changes", "cause"), [({"margin": "spiky"}, "margin must be one of"), ({"foci": ["none", "rim"]}, "both none")]
)
def test_choices_that_cannot_be_are_refused(changes, cause):
    with pytest.raises(SonoCutError, match=cause):
        worksheet(**changes)


def test_under_a_heading_the_rows_do_not_repeat_it():
    assert worksheet().rows(has_heading=True)[-3:-1] == [("Points", 1, ""), ("Level", "TR1", "")]
    assert worksheet(margin=None).rows(has_heading=True)[-1] == ("Missing", "margin", "")
    assert worksheet(margin=None).rows()[-1] == ("TI-RADS", "missing: margin", "")
