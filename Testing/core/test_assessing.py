import dataclasses

import numpy as np
import pytest

from sonocut import phantoms
from sonocut.headline import Severity
from sonocut.kinds import Organ, Plane, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol
from sonocut.read.scan import Scan
from sonocut.workflow.assessing import assess_exam, assess_lesion
from Testing import exams
from Testing.exams import TR3, TR4, TR5, nodule, oval
from Testing.samples import ellipsoid
from Testing.shared import examples

NECK = phantoms.neck()
TRACHEA = Structure("Airway", Role.TRACHEA, {0: NECK.parts["trachea"]})
OVER_THE_NODULE = ellipsoid(NECK.mask.shape, (60, 125), (10, 30))
ASIDE = ellipsoid(NECK.mask.shape, (280, 20), (8, 8))


def with_outline(view, mask, **fields):
    return dataclasses.replace(view, outlines={view.frame: Outline(mask, **fields)})


def test_two_planes_give_three_diameters_a_volume_and_one_advice():
    findings = assess_lesion(nodule("Left", width_mm=23.9, height_mm=15, length_mm=25.6, worksheet=TR3))
    assert findings.diameters_mm == pytest.approx((23.9, 15, 25.6), abs=0.2)
    assert findings.volume_ml == pytest.approx(np.pi / 6 * 23.9 * 15 * 25.6 / 1000, rel=0.02)
    assert (findings.tirads.level, findings.tirads.advice, findings.may_be_too_small) == ("TR3", "biopsy", False)
    assert "25 mm threshold" in findings.notes[0]


def test_a_tall_sagittal_view_gives_its_length_and_not_the_height_again():
    views = (oval(20, 15, Plane.TRANSVERSE), oval(22, 12, Plane.SAGITTAL))
    findings = assess_lesion(Lesion("Left", Organ.NODULE, views))
    assert findings.diameters_mm == pytest.approx((20, 15, 12), abs=0.2)
    assert findings.size_mm == pytest.approx(22, abs=0.2)


@pytest.mark.parametrize("planes", [[Plane.TRANSVERSE], [None, None], [Plane.SAGITTAL, Plane.SAGITTAL]])
def test_without_both_planes_there_is_no_volume_and_the_size_may_be_too_small(planes):
    views = tuple(oval(8, 12 - 2 * number, plane) for number, plane in enumerate(planes))
    findings = assess_lesion(Lesion("Left", Organ.NODULE, views))
    assert (findings.volume_ml, findings.may_be_too_small) == (None, True)
    assert findings.diameters_mm == pytest.approx((12, 8), abs=0.2)


def test_the_shape_comes_from_the_transverse_view_even_if_the_sagittal_is_larger():
    tall = nodule("Left", width_mm=8, height_mm=12, length_mm=20)
    assert assess_lesion(tall).tirads.features["shape"] == "taller than wide"
    assert assess_lesion(dataclasses.replace(tall, views=tall.views[1:])).tirads.missing == ("shape",)


def test_a_chosen_shape_stands_but_is_questioned_if_the_outline_disagrees():
    chosen = dataclasses.replace(TR4, shape="wider than tall")
    findings = assess_lesion(nodule("Left", width_mm=8, height_mm=12, length_mm=11, worksheet=chosen))
    assert findings.tirads.level == "TR4"
    assert "chosen as wider than tall" in findings.notes[0]


def test_a_worksheet_that_contradicts_itself_gives_no_score():
    findings = assess_lesion(nodule("Left", 12, 8, 11, Worksheet(foci=("none", "punctate"))))
    assert (findings.tirads, findings.headline.severity) == (None, Severity.UNCHECKED)
    assert "both none and present" in findings.tirads_problem


def test_a_stray_pixel_leaves_the_advice_alone_and_a_second_mass_needs_review():
    lesion = exams.neck()
    stray = NECK.mask.copy()
    stray[20, 350] = True
    before = assess_lesion(lesion)
    after = assess_lesion(dataclasses.replace(lesion, views=(with_outline(lesion.views[0], stray),)))
    assert (after.diameters, after.headlines) == (before.diameters, before.headlines)
    two = with_outline(lesion.views[0], NECK.mask | np.roll(NECK.mask, 110, 0))
    assert assess_lesion(dataclasses.replace(lesion, views=(two,))).headline.severity is Severity.NEEDS_REVIEW


def test_four_nodules_are_reported_and_two_sampled_by_points_and_then_size():
    sizes = {"a": (30, TR3), "b": (18, TR4), "c": (20, TR4), "d": (7, TR5), "e": (12, TR5), "f": (9, Worksheet())}
    findings = assess_exam(Exam(tuple(nodule(name, size, 5, 6, sheet) for name, (size, sheet) in sizes.items())))
    assert [lesion.lesion.name for lesion in findings.to_report] == ["e", "d", "c", "b"]
    assert [lesion.lesion.name for lesion in findings.to_sample] == ["e", "c"]
    assert "two others come first" in findings.headlines_of(findings.lesions[1])[0].text
    assert findings.notes[0].endswith(": f.")


def test_a_volume_has_no_height_shape_or_plan_until_its_beam_is_known():
    unknown = assess_lesion(exams.fibroid_in_a_volume(beam=None)).views[0]
    assert (unknown.measurements.height_mm, unknown.hifu) == (None, None)
    assert "beam's direction" in unknown.plan_problem
    known = assess_lesion(exams.fibroid_in_a_volume())
    assert known.views[0].measurements.height_mm == pytest.approx(44, abs=1)
    assert known.volume_ml == pytest.approx(4 / 3 * np.pi * 22 * 24 * 28 / 1000, rel=0.01)
    assert not known.may_be_too_small


@pytest.mark.parametrize("beam", [(1.0, 0.0, 0.0), (-0.99, 0.1, 0.0)])
def test_a_slice_across_the_beam_has_no_height_shape_or_plan(beam):
    fibroid = exams.fibroid_in_a_volume(beam)
    (volume,) = fibroid.views
    view = View.of(dataclasses.replace(volume.image, skin=None), 48, Outline(volume.mask[48]), Plane.TRANSVERSE)
    as_fibroid = assess_lesion(dataclasses.replace(fibroid, views=(view,)))
    as_nodule = assess_lesion(Lesion("Left", Organ.NODULE, (view,), worksheet=TR4, wants_biopsy=True))
    assert as_nodule.tirads.missing == ("shape",)
    for findings in (as_fibroid.views[0], as_nodule.views[0]):
        assert (findings.measurements.height_mm, findings.measurements.width_px, findings.plan) == (None, None, None)
        assert "lies across the beam" in findings.plan_problem
    assert as_fibroid.diameters_mm == pytest.approx((56, 48), abs=1)


@pytest.mark.parametrize(
    "carotid",
    [
        Structure("Carotid", Role.VESSEL, {1: OVER_THE_NODULE}),
        Structure("Carotid", Role.VESSEL, {0: OVER_THE_NODULE & False}),
        Structure("Carotid", Role.VESSEL, {}, problem="It lies on DOE^JANE."),
        Structure("Carotid", Role.AVOID, {0: ASIDE}, problem="Part of it is lost."),
        Structure("Carotid", Role.TRACHEA, {0: np.ones((4, 4), bool)}),
    ],
)
def test_a_structure_that_is_not_marked_here_keeps_any_plan_from_being_clear(carotid):
    lesion = exams.neck(structures=[TRACHEA, carotid])
    device = Protocol("", 1, 1, 1, 2, 1, 2, aperture_mm=20, focal_length_mm=100)
    biopsy = assess_lesion(lesion).views[0]
    hifu = assess_lesion(dataclasses.replace(lesion, organ=Organ.FIBROID, protocol=device)).views[0]
    assert biopsy.biopsy.path.status == hifu.hifu.status == "unchecked"
    for findings in (biopsy, hifu):
        assert "Carotid" in findings.headline.text
        assert "DOE" not in str([findings.rows(), findings.notes])


@pytest.mark.parametrize("masks", [(OVER_THE_NODULE, ASIDE), (ASIDE, OVER_THE_NODULE)])
def test_two_structures_of_one_name_both_count(masks):
    vessels = [Structure("Vessel", Role.VESSEL, {0: mask}) for mask in masks]
    plan = assess_lesion(exams.neck(entry=(4, 125), structures=[TRACHEA, *vessels])).views[0].biopsy
    assert (plan.path.status, plan.alternative.status) == ("blocked", "clear")


def test_a_structure_in_the_other_pane_does_not_check_a_hifu_plan():
    view = exams.fibroid().views[0]
    gap = np.zeros((len(view.mask), 30), np.uint8)
    pixels = np.hstack([view.pixels, gap, view.pixels])
    left, bowel = np.zeros((2, *pixels.shape), bool)
    left[:, :380] = view.mask
    bowel[50:70, 700:760] = True
    image = Image("", Scan.from_array(pixels, (0.4, 0.4)), structures=(Structure("bowel", Role.AVOID, {0: bowel}),))
    lesion = Lesion("Fibroid", Organ.FIBROID, (View.of(image, 0, Outline(left)),), protocol=exams.PROTOCOL)
    assert assess_lesion(lesion).views[0].hifu.status == "unchecked"


def test_an_incomplete_protocol_is_a_problem_of_the_plan_and_no_error():
    findings = assess_lesion(exams.fibroid(protocol=Protocol(margin_mm=4)))
    assert "Enter the safety margin, the spot size" in findings.views[0].plan_problem
    assert findings.diameters_mm == pytest.approx((68, 56), abs=0.4)


def test_the_non_perfused_share_of_a_volume_counts_only_what_is_in_the_fibroid():
    lesion = exams.fibroid_in_a_volume()
    view = lesion.views[0]
    left_half = np.zeros_like(view.mask)
    left_half[..., :48] = True
    findings = assess_lesion(dataclasses.replace(lesion, views=(dataclasses.replace(view, non_perfused=left_half),)))
    assert findings.non_perfused_share == pytest.approx(0.49, abs=0.01)
    assert any("below 80%" in headline.text for headline in findings.headlines)
    assert any("outside the fibroid" in note for note in findings.views[0].notes)


def test_the_non_perfused_share_of_the_volume_needs_both_planes():
    transverse = dataclasses.replace(oval(20, 30, Plane.TRANSVERSE), non_perfused=oval(19, 28).mask)
    sagittal = dataclasses.replace(oval(20, 26, Plane.SAGITTAL), non_perfused=oval(19, 25).mask)
    both = assess_lesion(Lesion("Fibroid", Organ.FIBROID, (transverse, sagittal)))
    assert both.non_perfused_share == pytest.approx(19 * 28 * 25 / (20 * 30 * 26), abs=0.01)
    assert "sufficient" in both.headline.text
    one = assess_lesion(Lesion("Fibroid", Organ.FIBROID, (transverse,)))
    assert one.non_perfused_share is None
    assert one.views[0].non_perfused.share == pytest.approx(19 * 28 / (20 * 30), abs=0.01)


def test_a_fibroid_outlined_at_its_dark_core_is_not_called_sufficiently_treated():
    lesion = exams.fibroid_in_a_volume()
    view = dataclasses.replace(lesion.views[0], non_perfused=lesion.views[0].mask)
    texts = [headline.text for headline in assess_lesion(dataclasses.replace(lesion, views=(view,))).headlines]
    assert "Non-perfused 100% of the volume: check that the outline holds the fibroid's rim" in texts
    assert not any("sufficient" in text for text in texts)


def test_the_examples_of_the_planning_page_run():
    names = {}
    exec(examples("planning.md", "python"), names)
    assert names["nodule"].growth.significant
