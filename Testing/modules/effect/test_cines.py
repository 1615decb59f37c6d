"""Sequences and stacked frames."""

import numpy as np

from sonocut import compare
from Testing.host import scene
from Testing.host.application import idle
from Testing.modules.effect.nodule import (
    segmentation_on,
)
from Testing.samples import cine


def scroll(browser, frame):
    browser.SetSelectedItemNumber(frame)
    idle()


def test_on_a_sequence_each_frame_has_its_own_outline_in_the_one_selected_segment(edit):
    frames, masks, box = cine(4)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    segment_id = editor.select(editor.logic.AddEmptySegment("", 0))
    for frame in (2, 0):
        scroll(browser, frame)
        editor.box(box)
    for frame in (3, 2, 1, 0):
        scroll(browser, frame)
        assert scene.segment_ids(editor.segmentation) == [segment_id] == [editor.node.GetSelectedSegmentID()]
        assert compare(editor.mask(), masks[frame]).iou > 0.9 if frame in (0, 2) else not editor.mask().any()


def test_on_a_sequence_undo_takes_back_the_first_outline_and_never_touches_another_frame(edit):
    frames, _masks, box = cine(2)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    editor.logic.AddEmptySegment("", 0)
    editor.box(box)
    editor.undo()
    assert not editor.mask().any()
    editor.redo()
    first = editor.mask()
    scroll(browser, 1)
    editor.box(box)
    second = editor.mask()
    scroll(browser, 0)
    assert not editor.logic.CanUndo()
    assert np.array_equal(editor.mask(), first)
    scroll(browser, 1)
    assert np.array_equal(editor.mask(), second)


def test_a_segment_that_showed_on_every_frame_of_a_sequence_still_does(edit):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    vessel = np.zeros_like(masks[0])
    vessel[:9, :9] = True
    vessel_id = editor.add("Vessel", vessel)
    editor.select(editor.logic.AddEmptySegment("", 0))
    editor.box(box)
    for frame in (1, 2, 0):
        scroll(browser, frame)
        assert np.array_equal(editor.mask(vessel_id), vessel)
        assert editor.mask().any() == (frame == 0)


def test_unfinished_calipers_do_not_carry_over_to_another_frame(edit):
    volume, browser = scene.add_sequence(cine(2)[0])
    editor = edit(volume)
    editor.widget("Calipers").click()
    editor.drag((10, 10), (10, 60))
    scroll(browser, 1)
    assert "longest diameter" in editor.status


def test_on_a_stacked_cine_only_the_slice_in_view_changes(edit, thyroid):
    frames, masks, box = cine(4)
    volume = scene.add_volume(np.array(frames))
    thyroid.selectVolume(volume)
    thyroid.setSlicesAreTime(True)
    editor = edit(volume)
    for frame in (1, 2):
        editor.go_to(frame, 0, 0)
        editor.box(box, frame)
    before = editor.mask()
    assert before.any(axis=(1, 2)).tolist() == [False, True, True, False]
    assert compare(before[2], masks[2]).iou > 0.9
    editor.go_to(1, 0, 0)
    editor.click(1, *np.argwhere(before[1])[3])
    assert (editor.mask() != before).any(axis=(1, 2)).tolist() == [False, True, False, False]


def test_voxels_that_span_two_frames_of_a_stack_are_refused(edit, thyroid):
    frames, masks, box = cine(4)
    volume = scene.add_volume(np.array(frames))
    thyroid.selectVolume(volume)
    thyroid.setSlicesAreTime(True)
    node, other = segmentation_on((2, *masks[0].shape), (3, 1, 1))
    scene.add_segment(node, "Thick", np.array(masks[:2]), other)
    editor = edit(volume, node)
    editor.go_to(3, 0, 0)
    editor.box(box, 3)
    assert "too coarse" in editor.status
