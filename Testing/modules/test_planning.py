"""Measurements and plans in the scene."""

import csv

import numpy as np
import pytest
import slicer

from sonocut import SonoCutError, compare, phantoms
from sonocut.crop.box import bounds
from sonocut_slicer.nodes import linked
from Testing.host import scene
from Testing.samples import ellipsoid

NECK = phantoms.neck()


def table(parameters, role):
    node = linked(parameters.inputROI, role)
    return {node.GetCellText(row, 0): node.GetCellText(row, 1) for row in range(node.GetNumberOfRows())}


def points(parameters, role):
    return slicer.util.arrayFromMarkupsControlPoints(linked(parameters.inputROI, role), world=True)


@pytest.fixture
def hifu(fibroid, choose):
    parameters = choose(fibroid, phantoms.fibroid())
    fibroid.process()
    parameters.safetyMargin, parameters.spotWidth, parameters.spotLength = 3, 3, 8
    parameters.spotSpacingAcross, parameters.spotSpacingAlong = 3, 6
    return parameters


def test_the_table_and_diameters_follow_a_hand_edit(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    output = parameters.outputSegmentation
    scene.paint(
        output, scene.segment_ids(output)[0], ellipsoid(NECK.mask.shape, (150, 125), (30, 50)), parameters.inputVolume
    )
    assert float(table(parameters, "Table")["Largest diameter"]) == pytest.approx(13, rel=0.02)
    assert linked(parameters.inputROI, "Diameter2").GetLineLengthWorld() == pytest.approx(7.8, rel=0.02)
    output.GetSegmentation().RemoveAllSegments()
    assert table(parameters, "Table") == {}


def test_a_path_is_never_clear_before_the_trachea_is_named(thyroid, choose):
    parameters = choose(thyroid, NECK)
    volume = parameters.inputVolume
    thyroid.process()
    assert thyroid.plan().biopsy.target_depth_mm is None
    thyroid.marks("Skin").AddControlPointWorld(scene.world(volume, 4, 50))
    assert thyroid.plan().biopsy.path.status == "trachea not marked"

    parameters.partitionROI = scene.add_roi(volume, bounds(NECK.parts["view"]))
    thyroid.writePartition()
    thyroid.nameRegion(scene.world(volume, 190, 270), "trachea")
    assert "Out of date" in table(parameters, "PlanTable")["Plan"]
    assert thyroid.plan().biopsy.path.status == "clear"
    thyroid.marks("Entry").AddControlPointWorld(scene.world(volume, 170, 375))
    plan = thyroid.plan()
    assert compare(plan.avoid["trachea"], NECK.parts["trachea"] & NECK.parts["view"]).iou > 0.75
    assert table(parameters, "PlanTable")["Path"] == "blocked by trachea"
    assert table(parameters, "PlanTable")["Proposed path"] == "clear"
    assert points(parameters, "Needle")[0] == pytest.approx(scene.world(volume, 170, 375), abs=1e-3)


def test_a_new_partition_keeps_named_regions_and_a_named_nodule_is_measured(thyroid, choose):
    parameters = choose(thyroid, NECK, box=bounds(NECK.parts["view"]))
    thyroid.writePartition()
    segments, volume = parameters.outputSegmentation.GetSegmentation(), parameters.inputVolume
    count = segments.GetNumberOfSegments()
    thyroid.nameRegion(scene.world(volume, 150, 125), "nodule")
    thyroid.nameRegion(scene.world(volume, 220, 90), "gland")
    thyroid.writePartition()
    assert segments.GetNumberOfSegments() == count + 2
    assert segments.GetSegmentIdBySegmentName("Thyroid gland")
    assert compare(thyroid.summary().mask, NECK.mask).iou > 0.85
    with pytest.raises(SonoCutError, match="No region"):
        thyroid.nameRegion(scene.world(volume, 5, 5), "gland")


def test_another_images_trachea_does_not_count(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    output = parameters.outputSegmentation
    thyroid.markSegment(
        output, scene.add_segment(output, "Airway", NECK.parts["trachea"], parameters.inputVolume), "trachea"
    )
    thyroid.selectVolume(other := scene.add_volume(NECK.image, NECK.spacing))
    thyroid.selectROI(scene.add_roi(other, NECK.box))
    thyroid.process()
    thyroid.marks("Skin").AddControlPointWorld(scene.world(other, 4, 50))
    assert thyroid.plan().biopsy.path.status == "trachea not marked"


def test_the_worksheet_belongs_to_its_nodule(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    parameters.composition, parameters.echogenicity, parameters.margin = "solid", "very hypoechoic", "smooth"
    parameters.shape, parameters.fociPunctate = "wider than tall", True
    assert (thyroid.plan().tirads.level, thyroid.plan().tirads.advice) == ("TR5", "biopsy")
    first = parameters.inputROI
    thyroid.newROI()
    assert parameters.composition == ""
    thyroid.selectROI(first)
    assert parameters.composition == "solid"


def test_a_hifu_plan_needs_the_users_protocol(fibroid, choose):
    choose(fibroid)
    fibroid.process()
    with pytest.raises(SonoCutError, match="device's protocol"):
        fibroid.plan()


def test_a_plan_comes_back_whole_and_is_withdrawn_when_the_outline_changes(fibroid, hifu, tmp_path):
    fibroid.marks("Skin").AddControlPointWorld(scene.world(hifu.inputVolume, 10, 10))
    fibroid.plan()
    spots, rows = points(hifu, "Spots"), table(hifu, "PlanTable")
    assert len(spots) == int(rows["Focal spots"]) > 40
    scene.save_and_reopen(tmp_path)
    parameters = fibroid.getParameterNode()
    assert points(parameters, "Spots") == pytest.approx(spots)
    assert table(parameters, "PlanTable") == rows

    output, mask = parameters.outputSegmentation, fibroid.summary().mask
    lesion, treatment = scene.segment_ids(output)
    scene.paint(output, lesion, np.roll(mask, 3, 0), parameters.inputVolume)
    assert len(points(parameters, "Spots")) == 0
    assert not output.GetDisplayNode().GetSegmentVisibility(treatment)
    assert fibroid.summary().hifu is None
    with pytest.raises(SonoCutError, match="no current"):
        fibroid.saveSpots(tmp_path / "spots.csv")
    scene.paint(output, lesion, mask, parameters.inputVolume)
    assert points(parameters, "Spots") == pytest.approx(spots)


def test_spots_stay_right_under_a_transform_and_keep_from_marked_segments(fibroid, hifu, tmp_path):
    volume, output = hifu.inputVolume, hifu.outputSegmentation
    bowel = ellipsoid((360, 420), (180, 310), (40, 30))
    fibroid.markSegment(output, scene.add_segment(output, "Bowel", bowel, volume), "avoid")
    hifu.avoidDistance = 10
    spots = fibroid.plan().hifu.spots
    assert np.linalg.norm(np.argwhere(bowel)[:, None] - spots, axis=2).min() * 0.35 > 10
    transform = scene.add_transform(np.eye(4), volume, output, hifu.inputROI)
    slicer.util.updateTransformMatrixFromArray(transform, scene.rigid(2))
    expected = np.array([scene.world(volume, *spot) for spot in spots])
    assert points(hifu, "Spots") == pytest.approx(expected, abs=1e-3)
    fibroid.saveSpots(tmp_path / "spots.csv")
    rows = list(csv.DictReader((tmp_path / "spots.csv").read_text("utf-8-sig").splitlines()))
    assert {row["coordinate_system"] for row in rows} == {"RAS"}
    assert np.array([[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in rows]) == pytest.approx(expected, abs=1e-3)


def test_names_stay_text_in_the_report_and_the_table(fibroid, hifu, tmp_path):
    hifu.outputSegmentation.GetSegmentation().GetNthSegment(0).SetName("=1+1<script>")
    fibroid.plan()
    fibroid.saveReport(tmp_path / "report.html")
    fibroid.saveMeasurements(tmp_path / "table.csv")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "=1+1&lt;script&gt;" in page
    assert "Focal spots" in page
    assert "\n'=1+1<script>," in (tmp_path / "table.csv").read_text("utf-8")
    with pytest.raises(SonoCutError, match="needs a DICOM source"):
        fibroid.saveDicomSeg(tmp_path / "seg.dcm")
