"""Transforms, volumes, and segmentations with voxels of their own."""

import numpy as np
import pytest
from scipy import ndimage

from sonocut import compare, phantoms
from sonocut.crop.box import Box
from Testing.host import scene
from Testing.modules.effect.nodule import (
    COL,
    RIGHT,
    ROW,
    SCAN,
    block,
    segmentation_on,
)


@pytest.mark.parametrize("seed", range(4))
def test_the_outline_lies_on_the_lesion_under_any_transforms_and_on_an_oblique_frame(edit, seed):
    volume, node = scene.add_volume(SCAN.image, SCAN.spacing), scene.add("vtkMRMLSegmentationNode")
    volume.SetIJKToRASDirections(scene.rigid(seed)[:3, :3].tolist())
    scene.add_transform(scene.rigid(seed + 10), volume)
    scene.add_transform(scene.rigid(seed + 20), node)
    editor = edit(volume, node)
    for orientation in ("Axial", "Coronal", "Sagittal"):
        editor.view.show(volume, orientation, along_volume=True)
        editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9


def test_a_frame_that_is_stored_as_one_row_of_a_volume_is_outlined(edit):
    editor = edit(scene.add_volume(SCAN.image[:, None], (SCAN.spacing[0], 1, SCAN.spacing[1])), None, "Coronal")
    editor.drag((SCAN.box[0], 0, SCAN.box[1]), (SCAN.box[2], 0, SCAN.box[3]))
    assert compare(editor.mask()[:, 0], SCAN.mask).iou > 0.9


def test_finer_voxels_are_kept_and_a_click_leaves_no_sliver_and_changes_nothing_far_away(edit):
    fine = ndimage.gaussian_filter(ndimage.zoom(SCAN.mask * 1.0, 3, order=0), 3) > 0.5
    node, other = segmentation_on(fine.shape, np.divide(SCAN.spacing, 3))
    segment_id = scene.add_segment(node, "Fine", fine, other)
    editor = edit(None, node)
    editor.select(segment_id)
    editor.click(ROW, RIGHT - 6)
    after = scene.mask_of(node, segment_id, other)
    assert not after[3 * ROW, 3 * (RIGHT - 6)]
    assert np.array_equal(after[:, : 3 * COL], fine[:, : 3 * COL])
    assert ndimage.label(after)[1] == 1


def test_a_segmentation_of_a_part_of_the_image_does_not_cut_the_outline_off(edit):
    node, other = segmentation_on((ROW, COL), SCAN.spacing)
    scene.add_segment(node, "Corner", block(0, 0, 9, 9)[:ROW, :COL], other)
    editor = edit(None, node)
    editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9


def test_voxels_that_are_too_coarse_are_replaced_if_they_are_empty_and_else_refused(edit):
    coarse = np.multiply(SCAN.spacing, 40)
    editor = edit(None, segmentation_on((8, 8), coarse)[0])
    editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9
    node, other = segmentation_on((8, 8), coarse)
    scene.add_segment(node, "Coarse", np.eye(8, dtype=bool), other)
    editor = edit(None, node)
    editor.box(SCAN.box)
    assert "too coarse" in editor.status
    assert len(scene.segment_ids(node)) == 1


@pytest.mark.parametrize("orientation", ["Axial", "Coronal"])
def test_a_box_in_any_view_outlines_a_volume_and_a_click_corrects_it(edit, orientation):
    scan = phantoms.varied_lesion(1, (80, 80, 80), (1, 1, 1))
    editor = edit(scene.add_volume(scan.image, scan.spacing), None, orientation)
    assert not editor.widget("Calipers").enabled
    assert not editor.widget("Tight").enabled
    box, across = Box(scan.box), ["Axial", "Coronal"].index(orientation)
    middle, start, end = box.centre.astype(int), box.low, box.high
    start[across] = end[across] = middle[across]
    editor.go_to(*middle)
    editor.drag(start, end)
    outlined = editor.mask()
    assert compare(outlined, scan.mask).iou > 0.8
    beside = (*middle[:2], np.flatnonzero(outlined[middle[0], middle[1]])[-1] + 3)
    editor.click(*beside)
    assert editor.mask()[beside]
    assert np.array_equal(editor.mask()[..., : middle[2]], outlined[..., : middle[2]])
