"""Sequences, and cines that were loaded as one volume."""

import numpy as np
import pydicom
import pytest
import slicer

from sonocut import compare
from Testing.host import scene
from Testing.samples import cine, write_dicom


def shown(parameters, browser, frame):
    """The outlines that show on a frame."""
    browser.SetSelectedItemNumber(frame)
    output = parameters.outputSegmentation
    return [scene.mask_of(output, key, parameters.inputVolume) for key in scene.segment_ids(output)]


def test_one_frames_outline_shows_on_no_other(thyroid, choose):
    frames, masks, box = cine(4)
    volume, browser = scene.add_sequence(frames)
    browser.SetSelectedItemNumber(2)
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.process()
    assert [len(shown(parameters, browser, frame)) for frame in (3, 0, 1, 2)] == [0, 0, 0, 1]
    assert compare(shown(parameters, browser, 2)[0], masks[2]).iou > 0.9
    browser.SetSelectedItemNumber(3)
    assert not any(line.GetNumberOfControlPoints() for line in slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode"))


@pytest.mark.parametrize("colour", [False, True])
def test_following_goes_both_ways_stops_when_lost_and_survives_saving(logic, choose, tmp_path, colour):
    frames, masks, box = cine(7, leaves_after=5)
    volume, browser = scene.add_sequence([np.dstack([frame] * 3) for frame in frames] if colour else frames)
    browser.SetSelectedItemNumber(1)
    choose(logic, volume=volume, box=box)
    said = logic.track()
    assert "5 of 7" in said
    assert "left the plane" in said
    scene.save_and_reopen(tmp_path)
    parameters, (browser,) = logic.getParameterNode(), slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
    logic.process()
    for frame in range(5):
        (mask,) = shown(parameters, browser, frame)
        assert compare(mask, masks[frame]).iou > 0.9
        assert logic.summary().measurements.area_px == mask.sum()
    assert shown(parameters, browser, 6) == []


def test_following_keeps_a_frame_that_was_edited_by_hand(thyroid, choose):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.track()
    browser.SetSelectedItemNumber(2)
    scene.paint(parameters.outputSegmentation, scene.segment_ids(parameters.outputSegmentation)[0], masks[0], volume)
    browser.SetSelectedItemNumber(0)
    thyroid.track()
    assert len(shown(parameters, browser, 1)) == 1
    edited, _new = shown(parameters, browser, 2)
    assert np.array_equal(edited, masks[0])


def test_a_plain_segmentation_with_segments_is_not_made_to_play(thyroid, choose):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    parameters = choose(thyroid, volume=volume, box=box)
    mine = parameters.outputSegmentation = scene.add("vtkMRMLSegmentationNode")
    key = scene.add_segment(mine, "Mine", masks[0], volume)
    thyroid.process()
    browser.SetSelectedItemNumber(1)
    assert parameters.outputSegmentation is not mine
    assert scene.segment_ids(mine) == [key]


def test_a_correction_point_holds_on_its_own_frame_only(thyroid, choose):
    frames, _masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    choose(thyroid, volume=volume, box=box)
    thyroid.marks("Outside").AddControlPointWorld(scene.world(volume, 110, 130))
    assert not thyroid.process().mask[110, 130]
    browser.SetSelectedItemNumber(1)
    assert thyroid.process().mask[110, 130]


def test_a_cine_loaded_as_a_volume_is_not_taken_for_depth(thyroid, choose, tmp_path):
    frames, masks, box = cine(5)
    volume = scene.add_volume(np.array(frames), (1, 1, 1))
    scene.set_file(volume, write_dicom(tmp_path / "cine", np.array(frames), regions=[((0, 0, 220, 260), 0.2, 0.2)]))
    parameters = choose(thyroid, volume=volume, box=(-20, *box[:2], 25, *box[2:]))
    thyroid.process()
    output = parameters.outputSegmentation
    assert scene.mask_of(output, scene.segment_ids(output)[0], volume).any((1, 2)).tolist() == [
        False,
        False,
        True,
        False,
        False,
    ]
    sizes = thyroid.summary().measurements
    assert sizes.volume_ml is None
    assert sizes.area_mm2 == pytest.approx(masks[2].sum() * 0.04, rel=0.08)
    thyroid.saveDicomSeg(tmp_path / "seg.dcm")
    assert pydicom.dcmread(tmp_path / "seg.dcm").SourceImageSequence[0].ReferencedFrameNumber == 3
    thyroid.track()
    (key,) = scene.segment_ids(output)
    assert min(compare(*pair).iou for pair in zip(scene.mask_of(output, key, volume), masks, strict=True)) > 0.9
