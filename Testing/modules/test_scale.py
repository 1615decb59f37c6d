"""Millimetres in Slicer are right or absent."""

import types

import numpy as np
import pytest
import slicer
from PIL import Image

from sonocut import SonoCutError, phantoms, read_scan
from sonocut.cli.main import main
from Testing.host import scene
from Testing.modules.shown import part
from Testing.samples import cine, typed, write_dicom
from Testing.shared import shared

SCAN = phantoms.nodule()


def pixel_area(logic):
    sizes = logic.summary().measurements
    return sizes.area_mm2 and sizes.area_mm2 / sizes.area_px


def slicer_measures(parameters):
    return part(parameters, "Diameter1").GetMeasurement("length").GetEnabled()


@pytest.mark.parametrize(
    ("name", "loaded", "right"),
    [
        ("OBXXXX1A_rle.dcm", 1, 0.2623),
        ("gdcm-US-ALOKA-16.dcm", 1, 0.3827),
        ("JPGLosslessP14SV1_1s_1f_8b.dcm", 0.254767, 0.2548),
        ("examples_ybr_color.dcm", 0.510497, None),
        ("US1_J2KR.dcm", 1, None),
    ],
)
def test_real_files_through_the_dicom_module_and_a_saved_scene(
    thyroid, choose, monkeypatch, tmp_path, name, loaded, right
):
    path = shared("scanner-files", name)
    volume, _browser = scene.add_sequence(read_scan(path).pixels[:2], (loaded, loaded))
    for node in (volume, *slicer.util.getNodesByClass("vtkMRMLSequenceNode")[0].GetSequenceScene().GetNodes()):
        node.SetAttribute("DICOM.instanceUIDs", "1.2.3")
    monkeypatch.setattr(
        slicer, "dicomDatabase", types.SimpleNamespace(fileForInstance=lambda _uid: str(path)), raising=False
    )
    choose(thyroid, volume=volume, box=(100, 150, 200, 250))
    thyroid.process()
    monkeypatch.undo()
    scene.save_and_reopen(tmp_path)
    assert pixel_area(thyroid) == (right and pytest.approx(right**2, rel=1e-3))
    assert thyroid.getParameterNode().inputVolume.GetSpacing()[0] == pytest.approx(loaded)


def test_a_pictures_print_resolution_is_no_scale_but_the_users_own_spacing_is(thyroid, choose, tmp_path):
    Image.fromarray(SCAN.image).save(tmp_path / "scan.jpg", dpi=(111, 111))
    volume = scene.add_volume(SCAN.image, (25.4 / 111,) * 2)
    scene.set_file(volume, tmp_path / "scan.jpg")
    parameters = choose(thyroid, volume=volume)
    thyroid.process()
    assert pixel_area(thyroid) is None
    assert not slicer_measures(parameters)
    volume.SetSpacing(0.2, 0.2, 1)
    scene.place_roi(parameters.inputROI, volume, SCAN.box)
    thyroid.process()
    assert pixel_area(thyroid) == pytest.approx(0.04)


@pytest.mark.parametrize("playing", [False, True])
def test_a_line_calibrates_and_applying_it_carries_everything_along(thyroid, choose, playing):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames) if playing else (scene.add_volume(frames[0]), None)
    scene.add_transform(scene.rigid(3), volume)
    parameters = choose(thyroid, volume=volume, box=box)
    thyroid.track() if playing else thyroid.process()
    output, before = parameters.outputSegmentation, thyroid.summary().mask
    mine = scene.add_segment(output, "Mine", masks[2], volume)
    for row in (20, 120):
        thyroid.marks("ScaleLine").AddControlPointWorld(scene.world(volume, row, 5))
    parameters.scaleLineLength = 15
    thyroid.calibrateByLine()
    assert pixel_area(thyroid) == pytest.approx(0.15**2)
    assert volume.GetSpacing()[0] == 1
    assert not slicer_measures(parameters)

    thyroid.applyCalibration()
    assert volume.GetSpacing()[:2] == pytest.approx((0.15, 0.15))
    assert np.array_equal(scene.mask_of(output, mine, volume), masks[2])
    assert part(parameters, "Diameter1").GetLineLengthWorld() == pytest.approx(
        thyroid.summary().measurements.max_diameter_mm
    )
    assert slicer_measures(parameters)
    assert np.array_equal(thyroid.process().mask, before)
    assert len(scene.segment_ids(output)) == 2
    if playing:
        browser.SetSelectedItemNumber(2)
        assert volume.GetSpacing()[:2] == pytest.approx((0.15, 0.15))
        assert (scene.mask_of(output, scene.segment_ids(output)[0], volume) & masks[2]).sum() > 0.9 * masks[2].sum()


def test_oblong_pixels_from_the_region_that_holds_the_box(thyroid, choose, tmp_path):
    both = np.hstack([SCAN.image] * 2)
    volume = scene.add_volume(both)
    scene.set_file(
        volume,
        write_dicom(tmp_path / "a", both, regions=[((0, 0, 220, 260), 0.1, 0.1), ((0, 260, 220, 520), 0.3, 0.2)]),
    )
    box = tuple(np.add(SCAN.box, (0, 260, 0, 260)))
    choose(thyroid, volume=volume, box=box)
    thyroid.process()
    assert pixel_area(thyroid) == pytest.approx(0.06)
    thyroid.applyCalibration()
    assert volume.GetSpacing()[:2] == pytest.approx((0.2, 0.3))
    assert thyroid.process().box == box


def test_one_millimetre_voxels_need_one_confirmation(fibroid, choose):
    scan = phantoms.varied_lesion(1, (64, 64, 64), (1, 1, 1))
    choose(fibroid, scan)
    voxels = fibroid.process().mask.sum()
    assert fibroid.summary().measurements.volume_ml is None
    with pytest.raises(SonoCutError, match="no calibration"):
        fibroid.applyCalibration()
    fibroid.confirmSpacing()
    assert fibroid.summary().measurements.volume_ml == pytest.approx(voxels / 1000)


def test_the_command_reads_slicers_roi_and_slicer_opens_its_result_over_the_image(tmp_path):
    volume = scene.add_volume(SCAN.image, (0.2, 0.13))
    volume.SetIJKToRASDirections(scene.rigid(5)[:3, :3].tolist())
    volume.SetOrigin(5, -7, 11)
    for node, name in ((volume, "scan.nrrd"), (scene.add_roi(volume, SCAN.box), "box.mrk.json")):
        node.AddDefaultStorageNode()
        node.GetStorageNode().SetFileName(str(tmp_path / name))
        assert node.GetStorageNode().WriteData(node)
    masks = []
    for where in (["--roi", str(tmp_path / "box.mrk.json")], ["--box", *typed(SCAN.box)]):
        assert main(["nodule", str(tmp_path / "scan.nrrd"), *where, "-o", str(tmp_path / "out.seg.nrrd")]) == 0
        output = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(tmp_path / "out.seg.nrrd"))
        masks.append(scene.mask_of(output, scene.segment_ids(output)[0], volume))
    assert output.GetSegmentation().GetNthSegment(0).GetName() == "Nodule"
    assert np.array_equal(*masks)
    assert (masks[0] & SCAN.mask).sum() > 0.9 * SCAN.mask.sum()
