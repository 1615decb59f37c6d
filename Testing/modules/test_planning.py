"""Measurements and plans in the scene."""

import csv

import numpy as np
import pytest
import slicer

from sonocut import SonoCutError, colours, compare, phantoms
from sonocut.crop.box import Box
from sonocut.kinds import Role
from sonocut.terms import TERMS
from Testing.host import scene
from Testing.modules.shown import part, points, table
from Testing.samples import ellipsoid

NECK = phantoms.neck()
VESSEL = np.zeros_like(NECK.mask)
VESSEL[50:70, 90:160] = True


def spots_shown(parameters, role="Spots"):
    """The middle of each drawn spot."""
    surface = part(parameters, role).GetPolyData()
    if not surface.GetNumberOfPoints():
        return np.zeros((0, 3))
    count = int(table(parameters)["Focal spots"])
    return slicer.util.arrayFromModelPoints(part(parameters, role)).reshape(count, -1, 3).mean(1)


def colour_of(parameters, role):
    return pytest.approx(part(parameters, role).GetDisplayNode().GetColor())


@pytest.fixture
def hifu(fibroid, choose):
    parameters = choose(fibroid, phantoms.fibroid())
    fibroid.process()
    parameters.safetyMargin, parameters.spotWidth, parameters.spotLength = 3, 3, 8
    parameters.spotSpacingAcross, parameters.spotSpacingAlong = 3, 6
    return parameters


@pytest.fixture
def biopsy(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    thyroid.marks("Skin").AddControlPointWorld(scene.world(parameters.inputVolume, 4, 50))
    thyroid.plan()
    return parameters


def mark(logic, name, mask, role, node=None):
    node = node or scene.add("vtkMRMLSegmentationNode", name)
    key = scene.add_segment(node, name, mask, logic.getParameterNode().inputVolume)
    logic.markSegment(node, key, role)
    return node, key


def test_the_table_and_diameters_follow_a_hand_edit(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    output, oval = parameters.outputSegmentation, ellipsoid(NECK.mask.shape, (150, 125), (30, 50))
    oval[20, 350] = True
    scene.paint(output, scene.segment_ids(output)[0], oval, parameters.inputVolume)
    assert float(table(parameters)["Largest diameter"]) == pytest.approx(13, rel=0.02)
    assert part(parameters, "Diameter2").GetLineLengthWorld() == pytest.approx(7.8, rel=0.02)
    output.GetSegmentation().RemoveAllSegments()
    assert table(parameters) == {}
    assert len(points(parameters, "Diameter1")) == 0


def test_a_path_is_neither_clear_nor_green_before_the_trachea_is_marked(thyroid, biopsy):
    volume = biopsy.inputVolume
    assert table(biopsy)["Path"] == "trachea not marked"
    assert colour_of(biopsy, "Needle") == colours.UNCHECKED.fractions
    trachea_box = Box.around(NECK.parts["trachea"])
    thyroid.jobs.avoiding.markByBox(scene.add_roi(volume, trachea_box), Role.TRACHEA)
    assert table(biopsy)["Path"] == "clear"
    assert colour_of(biopsy, "Needle") == colours.CLEAR.fractions

    mark(thyroid, "Carotid", VESSEL, "vessel")
    thyroid.marks("Entry").AddControlPointWorld(scene.world(volume, 4, 125))
    assert table(biopsy)["Path"] == "blocked by Carotid"
    assert colour_of(biopsy, "Needle") == colours.BLOCKED.fractions
    assert points(biopsy, "Needle")[0] == pytest.approx(scene.world(volume, 4, 125), abs=1e-3)
    assert table(biopsy)["Proposed path"] == "clear"


def test_a_region_of_the_partition_can_be_the_trachea(thyroid, biopsy):
    biopsy.partitionROI = scene.add_roi(biopsy.inputVolume, Box.around(NECK.parts["view"]))
    thyroid.writePartition()
    thyroid.nameRegion(scene.world(biopsy.inputVolume, 190, 270), "trachea")
    assert table(biopsy)["Path"] == "clear"
    (trachea,) = thyroid.findings().exam.images[0].structures
    assert compare(trachea.mask_on(0), NECK.parts["trachea"] & NECK.parts["view"]).iou > 0.75


def test_a_new_partition_keeps_named_regions_and_a_named_nodule_is_measured(thyroid, choose):
    parameters = choose(thyroid, NECK, box=Box.around(NECK.parts["view"]))
    parameters.partitionROI = parameters.inputROI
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


LOSSES = {
    "segment deleted": lambda node, key: node.GetSegmentation().RemoveSegment(key),
    "node deleted": lambda node, _key: slicer.mrmlScene.RemoveNode(node),
    "moved off the image": lambda node, _key: scene.add_transform(np.eye(4) + np.eye(4, k=3) * 900, node),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_structure_never_stops_counting_silently(thyroid, biopsy, loss):
    mark(thyroid, "Airway", NECK.parts["trachea"], "trachea")
    node, key = mark(thyroid, "Carotid", VESSEL, "avoid")
    thyroid.marks("Entry").AddControlPointWorld(scene.world(biopsy.inputVolume, 4, 125))
    node.SetReferenceImageGeometryParameterFromVolumeNode(scene.add_volume(NECK.image, NECK.spacing))
    assert thyroid.summary().biopsy.path.status == "blocked"
    LOSSES[loss](node, key)
    path = thyroid.summary().biopsy.path
    assert (path.status, path.unchecked) == ("unchecked", ("Carotid",))
    thyroid.jobs.avoiding.dismiss(thyroid.jobs.selection.image().stored.record.structures[1])
    assert thyroid.summary().biopsy.path.status == "clear"


def test_a_structure_on_one_frame_leaves_the_others_unchecked(thyroid, choose):
    volume, browser = scene.add_sequence([NECK.image] * 3, NECK.spacing)
    parameters = choose(thyroid, NECK, volume)
    thyroid.track()
    mark(thyroid, "Airway", NECK.parts["trachea"], "trachea")
    mark(thyroid, "Carotid", VESSEL, "avoid", parameters.outputSegmentation)
    thyroid.marks("Skin").AddControlPointWorld(scene.world(volume, 4, 50))
    assert thyroid.plan().biopsy.path.status == "clear"
    browser.SetSelectedItemNumber(1)
    assert thyroid.summary().biopsy.path.unchecked == ("Carotid",)


def test_a_segment_coded_as_the_trachea_counts_until_it_is_dismissed(thyroid, biopsy):
    output = biopsy.outputSegmentation
    key = scene.add_segment(output, "Airway", NECK.parts["trachea"], biopsy.inputVolume)
    output.GetSegmentation().GetSegment(key).SetTag("TerminologyEntry", TERMS["trachea"].slicer_entry)
    assert table(biopsy)["Path"] == "clear"
    thyroid.markSegment(output, key, "")
    assert table(biopsy)["Path"] == "trachea not marked"


def test_the_worksheet_is_scored_at_once_and_belongs_to_its_nodule(thyroid, choose):
    parameters = choose(thyroid, NECK)
    thyroid.process()
    parameters.composition, parameters.echogenicity, parameters.margin = "solid", "very hypoechoic", "smooth"
    parameters.shape, parameters.fociPunctate = "wider than tall", True
    assert (table(parameters)["TI-RADS level"], thyroid.summary().tirads.advice) == ("TR5", "biopsy")
    parameters.fociNone = True
    assert "TI-RADS level" not in table(parameters)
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


def test_a_plan_comes_back_whole_and_follows_the_outline(fibroid, hifu, tmp_path):
    fibroid.marks("Skin").AddControlPointWorld(scene.world(hifu.inputVolume, 10, 10))
    spots, rows = spots_shown(hifu), table(hifu)
    assert len(spots) > 40
    scene.save_and_reopen(tmp_path)
    parameters = fibroid.getParameterNode()
    assert spots_shown(parameters) == pytest.approx(spots, abs=1e-3)
    assert table(parameters) == rows

    output, mask = parameters.outputSegmentation, fibroid.summary().mask
    scene.paint(output, scene.segment_ids(output)[0], np.roll(mask, 10, 0), parameters.inputVolume)
    assert spots_shown(parameters) == pytest.approx(spots - (0, 3.5, 0), abs=1e-3)
    slicer.mrmlScene.RemoveNode(output)
    assert len(spots_shown(parameters)) == 0
    assert scene.segment_ids(part(parameters, "Treatment")) == []
    with pytest.raises(SonoCutError, match="no current"):
        fibroid.saveSpots(tmp_path / "spots.csv")


def test_spots_stay_right_under_a_transform_and_keep_from_marked_segments(fibroid, hifu, tmp_path):
    volume = hifu.inputVolume
    bowel = ellipsoid((360, 420), (180, 310), (40, 30))
    mark(fibroid, "Bowel", bowel, "avoid")
    hifu.avoidDistance = 10
    spots = fibroid.plan().hifu.spots
    assert np.linalg.norm(np.argwhere(bowel)[:, None] - spots, axis=2).min() * 0.35 > 10
    transform = scene.add_transform(np.eye(4), volume)
    slicer.util.updateTransformMatrixFromArray(transform, scene.rigid(2))
    expected = np.array([scene.world(volume, *spot) for spot in spots])
    assert spots_shown(hifu) == pytest.approx(expected, abs=1e-3)
    fibroid.saveSpots(tmp_path / "spots.csv")
    rows = list(csv.DictReader((tmp_path / "spots.csv").read_text("utf-8-sig").splitlines()))
    assert {row["coordinate_system"] for row in rows} == {"RAS"}
    assert np.array([[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in rows]) == pytest.approx(expected, abs=1e-3)


def test_a_volume_has_no_height_and_no_plan_until_its_beam_is_drawn(fibroid, choose):
    scan = phantoms.varied_lesion(1, (64, 64, 64), (0.8, 0.8, 0.8))
    parameters = choose(fibroid, scan)
    parameters.safetyMargin, parameters.spotWidth, parameters.spotLength = 1, 3, 6
    parameters.spotSpacingAcross, parameters.spotSpacingAlong = 3, 6
    fibroid.process()
    assert fibroid.summary().measurements.height_mm is None
    with pytest.raises(SonoCutError, match="beam"):
        fibroid.plan()
    for column in (5, 30):
        fibroid.marks("Beam").AddControlPointWorld(scene.world(parameters.inputVolume, 32, 32, column))
    summary = fibroid.summary()
    assert summary.hifu.beam.direction == pytest.approx((0, 0, 1))
    assert summary.measurements.height_mm == pytest.approx(0.8 * Box.around(summary.mask).size[2], abs=0.8)


def test_names_stay_text_in_the_report_and_the_table(fibroid, hifu, tmp_path):
    hifu.outputSegmentation.GetSegmentation().GetNthSegment(0).SetName("=1+1<script>")
    fibroid.saveReport(tmp_path / "report.html")
    fibroid.saveMeasurements(tmp_path / "table.csv")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "=1+1&lt;script&gt;" in page
    assert "Focal spots" in page
    assert "\n'=1+1<script>," in (tmp_path / "table.csv").read_text("utf-8")
    with pytest.raises(SonoCutError, match="needs a DICOM source"):
        fibroid.saveDicomSeg(tmp_path / "seg.dcm")
