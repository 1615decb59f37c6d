"""Sequences, and cines that were loaded as one volume."""

import numpy as np
import pydicom
import pytest
import slicer

from sonocut import compare, phantoms
from sonocut_slicer.mrml import segments
from Testing.host import scene
from Testing.modules.shown import part, points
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
    (edited,) = shown(parameters, browser, 2)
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


def as_sequence(frames):
    volume, browser = scene.add_sequence(frames)
    return volume, browser.SetSelectedItemNumber, lambda _frame, *pixel: scene.world(volume, *pixel)


def as_stack(logic, frames):
    volume = scene.add_volume(np.array(frames), (1, 1, 1))
    logic.selectVolume(volume)
    logic.setSlicesAreTime(True)
    return volume, lambda frame: logic.jobs.selection.image().goTo(frame), lambda *voxel: scene.world(volume, *voxel)


@pytest.fixture(params=["sequence", "stack"])
def moving(request, thyroid):
    """A followed nodule that moves by more than its own width: the truth, and how to scroll and to click."""
    scan = phantoms.nodule(1)
    wide = np.pad(scan.image, ((0, 0), (0, 120)), "reflect")
    frames = [np.roll(wide, 12 * step, 1) for step in range(9)]
    truths = [np.roll(np.pad(scan.mask, ((0, 0), (0, 120))), 12 * step, 1) for step in range(9)]
    volume, scroll, world = as_sequence(frames) if request.param == "sequence" else as_stack(thyroid, frames)
    thyroid.selectVolume(volume)
    thyroid.selectROI(scene.add_roi(volume, scan.box))
    assert "9 of 9" in thyroid.track()
    return truths, scroll, world


def every_outline(logic):
    (view,) = logic.findings().exam.lesions[0].views
    return {frame: outline.mask for frame, outline in view.outlines.items()}


def test_the_box_and_the_figures_are_those_of_the_frame_in_view(thyroid, moving):
    truths, scroll, _world = moving
    scroll(8)
    box = thyroid.jobs.selection.image().boxOf(thyroid.getParameterNode().inputROI)
    assert truths[8][box.slices].sum() > 0.95 * truths[8].sum()
    assert compare(thyroid.summary().mask, truths[8]).iou > 0.85


def test_a_correction_changes_its_own_frame_and_only_near_the_point(thyroid, moving):
    truths, scroll, world = moving
    before = every_outline(thyroid)
    scroll(7)
    rim = np.argwhere(before[7])[40]
    thyroid.marks("Outside").AddControlPointWorld(world(7, *rim))
    thyroid.process()
    after = every_outline(thyroid)
    assert [frame for frame in before if not np.array_equal(before[frame], after[frame])] == [7]
    assert not after[7][tuple(rim)]
    assert compare(after[7], truths[7]).iou > 0.8
    scroll(3)
    assert len(points(thyroid.getParameterNode(), "Outside")) == 0
    thyroid.track()
    assert np.array_equal(every_outline(thyroid)[7], after[7])
    scroll(7)
    assert points(thyroid.getParameterNode(), "Outside") == pytest.approx(world(7, *rim)[None], abs=1e-3)


def test_a_point_on_another_slice_of_a_stack_corrects_that_slice(thyroid):
    frames, masks, box = cine(4)
    volume, _scroll, world = as_stack(thyroid, frames)
    thyroid.selectROI(scene.add_roi(volume, box, 1))
    thyroid.track()
    before, rim = every_outline(thyroid), np.argwhere(masks[3])[300]
    thyroid.marks("Outside").AddControlPointWorld(world(3, *rim))
    thyroid.process()
    assert [at for at, mask in every_outline(thyroid).items() if not np.array_equal(mask, before[at])] == [3]
    assert not thyroid.summary().mask[tuple(rim)]


def test_following_again_keeps_an_earlier_run(thyroid, choose):
    scan = phantoms.nodule(1)
    plain = phantoms.b_mode(np.zeros(scan.image.shape), np.random.default_rng(1), psf=(0.9, 1.6))
    volume, browser = scene.add_sequence([scan.image] * 3 + [plain] * 6 + [scan.image] * 3)
    choose(thyroid, scan, volume)
    thyroid.track()
    assert set(every_outline(thyroid)) == {0, 1, 2}
    browser.SetSelectedItemNumber(10)
    thyroid.track()
    assert set(every_outline(thyroid)) == {0, 1, 2, 9, 10, 11}


def test_the_largest_frame_is_measured_unless_another_is_pinned(thyroid, choose):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames, (0.2, 0.2))
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.track()
    browser.SetSelectedItemNumber(1)
    larger = masks[1] | np.roll(masks[1], 12, 1)
    output = part(parameters, "Segmentation")
    scene.paint(output, scene.segment_ids(output)[0], larger, volume)
    browser.SetSelectedItemNumber(2)
    assert thyroid.summary().lesion.views[0].measurements.area_px == larger.sum()
    assert thyroid.findings().exam.lesions[0].views[0].frame == 1
    thyroid.jobs.lesions.describeView(measuredPosition=2)
    assert thyroid.findings().exam.lesions[0].views[0].frame == 2


def test_a_deleted_outline_does_not_come_back_with_the_next_frame(thyroid, choose):
    frames, _masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.track()
    slicer.mrmlScene.RemoveNode(parameters.outputSegmentation)
    browser.SetSelectedItemNumber(1)
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert not thyroid.jobs.exams.exam().lesions


@pytest.fixture
def followed(thyroid, choose):
    """A followed sequence of six frames: its masks, its browser and the sequence of its outlines."""
    frames, masks, box = cine(6)
    volume, browser = scene.add_sequence(frames)
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.track()
    return masks, browser, browser.GetSequenceNode(parameters.outputSegmentation)


def test_going_to_another_frame_reads_no_third(followed, monkeypatch):
    _masks, browser, outlines = followed
    read, read_segment = set(), segments.readSegment
    monkeypatch.setattr(segments, "readSegment", lambda item, *more: read.add(item) or read_segment(item, *more))
    browser.SetSelectedItemNumber(3)
    assert outlines.GetNthDataNode(3) in read
    assert read <= {outlines.GetNthDataNode(frame) for frame in (0, 3)}


def test_a_change_to_a_frame_that_is_not_in_view_counts(thyroid, followed):
    masks, browser, outlines = followed
    volume, (key,) = thyroid.getParameterNode().inputVolume, scene.segment_ids(outlines.GetNthDataNode(2))
    scene.paint(outlines.GetNthDataNode(2), key, masks[0], volume)
    assert np.array_equal(every_outline(thyroid)[2], masks[0])
    outlines.SetDataNodeAtValue(outlines.GetNthDataNode(2), outlines.GetNthIndexValue(4))
    assert np.array_equal(every_outline(thyroid)[4], masks[0])
    outlines.GetNthDataNode(1).GetSegmentation().RemoveSegment(key)
    outlines.RemoveDataNodeAtValue(outlines.GetNthIndexValue(3))
    assert set(every_outline(thyroid)) == {0, 2, 4, 5}
    outlines.SetDataNodeAtValue(outlines.GetNthDataNode(2), browser.GetMasterSequenceNode().GetNthIndexValue(3))
    assert set(every_outline(thyroid)) == {0, 2, 3, 4, 5}


@pytest.mark.parametrize("is_volume", [False, True])
def test_each_item_of_a_sequence_is_measured_at_its_own_spacing(fibroid, choose, is_volume):
    scan = phantoms.varied_lesion(1, (48, 48, 48), (0.8, 0.8, 0.8)) if is_volume else phantoms.nodule()
    sequence, browser = scene.add("vtkMRMLSequenceNode"), scene.add("vtkMRMLSequenceBrowserNode")
    for index, zoom in enumerate((1, 2)):
        sequence.SetDataNodeAtValue(scene.add_volume(scan.image, np.multiply(scan.spacing, zoom)), str(index))
    browser.AddSynchronizedSequenceNode(sequence)
    browser.SetSelectedItemNumber(0)
    choose(fibroid, scan, browser.GetProxyNode(sequence))
    fibroid.process()
    size = fibroid.summary().lesion.size_mm
    browser.SetSelectedItemNumber(1)
    assert fibroid.findings().lesions[0].size_mm == pytest.approx(size)
    assert fibroid.jobs.selection.watch().measured.measurements.max_diameter_mm == pytest.approx(size)


def test_frames_that_lie_each_in_a_place_of_its_own_are_one_cine(thyroid, choose):
    frames, _masks, box = cine(4)
    volume, browser = scene.add_sequence(frames, (0.2, 0.2))
    for frame in range(1, 4):
        placement = scene.rigid(frame).astype(np.float32) @ np.diag([0.2, 0.2, 1, 1])
        browser.GetMasterSequenceNode().GetNthDataNode(frame).SetIJKToRASMatrix(
            slicer.util.vtkMatrixFromArray(placement)
        )
    choose(thyroid, volume=volume, box=box)
    thyroid.track()
    assert set(every_outline(thyroid)) == {0, 1, 2, 3}
