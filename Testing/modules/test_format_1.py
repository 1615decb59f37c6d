"""Scenes that SonoCut 0.1 saved open whole. figures.json holds what 0.1 gave for them."""

import json
from pathlib import Path

import numpy as np
import pytest
import slicer

from sonocut import SonoCutError
from sonocut.crop.box import Box
from sonocut.kinds import Provenance
from sonocut_slicer.store import attributes
from sonocut_slicer.store.owners import StoredLesion
from Testing.host import scene
from Testing.modules.shown import points

FOLDER = Path(__file__).with_name("format-1")
FIGURES = json.loads((FOLDER / "figures.json").read_text())


@pytest.fixture(params=["as saved", "saved again"])
def open_scene(request, tmp_path):
    def open_scene(name):
        assert slicer.mrmlScene.ReadFromMRB(str(FOLDER / f"{name}.mrb"))
        if request.param == "saved again":
            scene.save_and_reopen(tmp_path)

    return open_scene


def turn_to(logic, roi_name):
    roi = slicer.util.getNode(roi_name)
    logic.jobs.selection.selectView(
        next(v for each in StoredLesion.all() for v in each.views() if v.part("Box") is roi)
    )


def check(logic, expected):
    summary = logic.summary()
    assert (summary.mask.sum(), list(Box.around(summary.mask))) == (expected["pixels"], expected["box"])
    assert summary.calibration.spacing == pytest.approx(expected["spacing"])
    assert summary.measurements.max_diameter_mm == pytest.approx(expected["max_diameter_mm"], rel=1e-3)
    assert summary.review_reason == expected["review_reason"]
    assert logic.jobs.selection.watch().shown.view.outline.origin == expected["method"]
    return summary


def test_lesions_with_worksheets_marks_and_a_biopsy_plan(thyroid, open_scene):
    open_scene("exam")
    assert len(StoredLesion.all()) == 4
    turn_to(thyroid, "nodule")
    summary = check(thyroid, FIGURES["exam"]["nodule"])
    assert (summary.tirads.points, summary.tirads.advice) == (10, "biopsy")
    assert (summary.biopsy.path.status, summary.biopsy.path.crosses) == ("blocked", ("Carotid",))
    assert summary.biopsy.alternative.status == "clear"
    assert len(points(thyroid.getParameterNode(), "Inside")) == 1
    turn_to(thyroid, "plain")
    assert check(thyroid, FIGURES["exam"]["plain"]).biopsy is None
    assert thyroid.getParameterNode().composition == "mixed"


def test_a_calibration_a_known_size_a_hifu_plan_and_a_hand_edit(fibroid, open_scene):
    open_scene("exam")
    turn_to(fibroid, "edited")
    assert check(fibroid, FIGURES["exam"]["edited"]).hifu is None
    turn_to(fibroid, "planned")
    plan, parameters = check(fibroid, FIGURES["exam"]["planned"]).hifu, fibroid.getParameterNode()
    assert (plan.protocol.margin_mm, plan.protocol.spot_along_mm) == (3, 8)
    assert plan.near_edge_depth_mm == pytest.approx((41 - 0.5 - 5) * 0.35, abs=0.2)
    assert (parameters.knownLength, parameters.knownWidth) == (42, 40)
    fibroid.process()
    assert len(scene.segment_ids(parameters.outputSegmentation)) == 2


def test_a_followed_sequence_keeps_its_corrected_and_edited_frames(thyroid, open_scene):
    open_scene("cines")
    turn_to(thyroid, "followed")
    (browser,) = slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
    for frame in range(4):
        browser.SetSelectedItemNumber(frame)
        check(thyroid, FIGURES["cines"][f"followed {frame}"])
        assert len(points(thyroid.getParameterNode(), "Outside")) == (frame == 2)
    before = dict(thyroid.findings().exam.lesions[0].views[0].outlines)
    assert [before[frame].provenance for frame in (1, 2, 3)] == [
        Provenance.FOLLOWED,
        Provenance.OUTLINED,
        Provenance.EDITED,
    ]
    thyroid.track()
    after = thyroid.findings().exam.lesions[0].views[0].outlines
    assert all(np.array_equal(before[frame].mask, after[frame].mask) for frame in (2, 3))


def test_a_followed_stack_keeps_its_files_scale(fibroid, open_scene):
    open_scene("cines")
    turn_to(fibroid, "stack")
    check(fibroid, FIGURES["cines"]["stack 1"])
    assert list(fibroid.findings().exam.lesions[0].views[0].outlines) == [0, 1, 2]


def test_a_volume_keeps_its_protocol_and_is_planned_once_its_beam_is_given(fibroid, open_scene):
    open_scene("volume")
    assert check(fibroid, FIGURES["volume"]["volume"]).hifu is None
    fibroid.setBeam((0, 1, 0))
    assert len(fibroid.summary().hifu.spots) > 10


def test_both_modules_come_back_to_the_lesions_that_they_had_chosen(fibroid, thyroid, open_scene):
    open_scene("plans")
    hifu, biopsy = fibroid.summary(), thyroid.summary()
    assert hifu.calibration.spacing == (0.5, 0.5)
    assert hifu.hifu.protocol.margin_mm == fibroid.getParameterNode().safetyMargin == 3
    assert (biopsy.biopsy.path.status, biopsy.tirads.level) == ("clear", "TR4")


def test_a_scene_of_a_later_format_is_left_alone(thyroid, choose):
    choose(thyroid)
    thyroid.process()
    attributes.write(StoredLesion.all()[0].node, "Format", 3)
    with pytest.raises(SonoCutError, match="later SonoCut"):
        thyroid.process()
