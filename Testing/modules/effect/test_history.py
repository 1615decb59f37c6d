"""Undo, doubt and masking."""

import numpy as np
import pytest
import slicer
from scipy import ndimage

from sonocut import compare, segment_fibroid
from Testing.host import scene
from Testing.modules.effect.nodule import (
    COL,
    LEFT,
    PLAIN_TISSUE,
    RIGHT,
    ROW,
    SCAN,
    block,
)


def test_each_mark_is_one_step_of_undo(edit):
    editor = edit()
    editor.add("Painted", ndimage.binary_dilation(SCAN.mask, iterations=6))
    masks = [editor.mask()]
    for act in (lambda: editor.box(SCAN.box), lambda: editor.click(ROW, RIGHT + 5)):
        act()
        masks.append(editor.mask())
    assert len({mask.tobytes() for mask in masks}) == 3
    for mask in masks[1::-1]:
        editor.undo()
        assert np.array_equal(editor.mask(), mask)
    editor.redo()
    assert np.array_equal(editor.mask(), masks[1])


def test_a_doubt_shows_goes_back_with_undo_survives_saving_and_can_be_accepted(edit, tmp_path):
    editor = edit()
    editor.logic.AddEmptySegment("", 0)
    editor.box(PLAIN_TISSUE)
    assert editor.status.startswith("Needs review")
    editor.undo()
    assert editor.status == "Drag a box round the lesion."
    editor.redo()
    editor.box(SCAN.box)
    assert editor.status.startswith("Needs review"), "the doubted piece is still there"
    scene.save_and_reopen(tmp_path)
    editor = edit(slicer.util.getNode("Scan"), slicer.util.getNode("Mine"))
    editor.select(scene.segment_ids(editor.segmentation)[0])
    assert editor.status.startswith("Needs review")
    editor.widget("Accept").click()
    assert "review" not in editor.status
    assert not editor.widget("Accept").visible


def test_the_editable_area_holds(edit):
    editor = edit()
    area = block(0, 0, 999, COL)
    editor.node.SetMaskSegmentID(editor.add("Area", area))
    editor.node.SetMaskMode(slicer.vtkMRMLSegmentationNode.EditAllowedInsideSingleSegment)
    editor.node.SetOverwriteMode(editor.node.OverwriteNone)
    editor.logic.AddEmptySegment("", 0)
    editor.box(SCAN.box)
    half = editor.mask()
    assert np.array_equal(half, segment_fibroid(SCAN.image, SCAN.box, spacing=SCAN.spacing).mask & area)
    assert "Masking kept" in editor.status
    editor.click(ROW, RIGHT + 60)
    assert "Masking allows no change" in editor.status
    assert np.array_equal(editor.mask(), half)


@pytest.mark.parametrize("colour", [False, True])
def test_the_intensity_range_holds(edit, colour):
    pixels = np.dstack([SCAN.image] * 3) if colour else SCAN.image
    editor = edit(scene.add_volume(pixels, SCAN.spacing, colour))
    limit = np.median(SCAN.image[SCAN.mask])
    editor.node.SetSourceVolumeIntensityMaskRange(0, limit)
    editor.node.SetSourceVolumeIntensityMask(True)
    editor.box(SCAN.box)
    outlined = segment_fibroid(pixels, SCAN.box, spacing=SCAN.spacing).mask
    assert np.array_equal(editor.mask(), outlined & (SCAN.image <= limit))
    editor.add("Painted", SCAN.mask)
    editor.click(ROW, LEFT + 8)
    assert SCAN.image[SCAN.mask & ~editor.mask()].max() <= limit


@pytest.mark.parametrize("mode", ["OverwriteAllSegments", "OverwriteVisibleSegments", "OverwriteNone"])
def test_other_segments_are_overwritten_as_the_mode_says(edit, mode):
    editor = edit()
    upper, lower = block(0, 0, ROW, 999), block(ROW, 0, 999, 999)
    shown, hidden = editor.add("Shown", upper), editor.add("Hidden", lower)
    editor.segmentation.GetDisplayNode().SetSegmentVisibility(hidden, False)
    editor.node.SetOverwriteMode(getattr(editor.node, mode))
    editor.logic.AddEmptySegment("", 0)
    editor.box(SCAN.box)
    lesion = editor.mask()
    assert compare(lesion, SCAN.mask).iou > 0.9
    assert np.array_equal(editor.mask(shown), upper if mode == "OverwriteNone" else upper & ~lesion)
    assert np.array_equal(editor.mask(hidden), lower & ~lesion if mode == "OverwriteAllSegments" else lower)
