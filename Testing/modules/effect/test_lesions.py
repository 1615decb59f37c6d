"""Segments that are lesions of a module too."""

import numpy as np

from sonocut_slicer.effect.handover import takeInto
from sonocut_slicer.effect.target import Target
from Testing.host import scene
from Testing.modules.effect.nodule import (
    PLAIN_TISSUE,
    RIGHT,
    ROW,
)


def test_a_segment_becomes_a_lesion_with_its_doubt(edit, logic):
    editor = edit()
    editor.box(PLAIN_TISSUE)
    takeInto(logic, Target.of(editor.node))
    shown = logic.jobs.selection.watch().shown
    assert shown.review_reason
    assert shown.review_reason in editor.status
    assert logic.summary().measurements.area_px == editor.mask().sum()
    takeInto(logic, Target.of(editor.node))
    assert len(logic.findings().lesions) == 1


def test_a_lesion_follows_the_effect_and_both_kinds_of_undo(edit, thyroid, choose):
    parameters = choose(thyroid)
    first = thyroid.process().mask
    editor = edit(parameters.inputVolume, parameters.outputSegmentation)
    editor.select(scene.segment_ids(editor.segmentation)[0])
    assert editor.widget("ToThyroidNcut").enabled
    assert not editor.widget("ToFibroidSegmentation").enabled
    editor.click(ROW, RIGHT + 6)
    assert thyroid.summary().measurements.area_px == editor.mask().sum() > first.sum()
    thyroid.undo()
    assert np.array_equal(editor.mask(), first)
    editor.box(PLAIN_TISSUE)
    assert thyroid.jobs.selection.watch().shown.review_reason
    editor.session.deactivate()
    editor.undo()
    shown = thyroid.jobs.selection.watch().shown
    assert (shown.review_reason, shown.view.outline.origin) == ("", "learned")
    assert thyroid.summary().measurements.area_px == first.sum()


def test_a_lesion_is_never_changed_from_another_image(edit, thyroid, choose):
    parameters = choose(thyroid)
    first = thyroid.process().mask
    node = parameters.outputSegmentation
    editor = edit(None, node)
    editor.select(scene.segment_ids(node)[0])
    editor.box(PLAIN_TISSUE)
    assert "is a lesion on" in editor.status
    assert np.array_equal(editor.mask(), first)
