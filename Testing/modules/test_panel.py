"""The panels, driven as a user drives them."""

import importlib.util
import types
import unittest

import numpy as np
import pytest
import qt
import slicer

from sonocut import compare, phantoms, read_scan
from sonocut.crop.box import bounds
from sonocut.metrics import contour
from sonocut.read.cases import read_cases
from sonocut.read.masks import read_mask
from sonocut.settings import METHODS, declared
from sonocut_slicer import job
from sonocut_slicer.nodes import linked
from sonocut_slicer.parameters import camelCase
from Testing.host import application, pythonqt, scene
from Testing.samples import cine, ellipsoid
from Testing.shared import shared

SCAN = phantoms.nodule()


def draw(button, view, volume, first, second):
    button.click()
    view.click(scene.world(volume, *first))
    view.click(scene.world(volume, *second))


def outlines(widget):
    output = widget.parameters.outputSegmentation
    return [scene.mask_of(output, key, widget.parameters.inputVolume) for key in scene.segment_ids(output)]


@pytest.mark.parametrize(("name", "dataset"), list(zip(application.MODULES, ("mmotu", "ddti"), strict=True)))
def test_a_real_frame_a_mouse_drawn_box_and_apply(panel, view, name, dataset):
    cases = read_cases(shared("ultrasound", "cases.csv"))
    case = next(case for case in cases if (case.cells["set"], case.cells["split"]) == (dataset, "train"))
    pixels, box = read_scan(case.path("image")).frame(), case.box("snug")
    volume = scene.add_volume(pixels, colour=pixels.ndim == 3)
    view.show(volume)
    widget = panel(name)
    assert widget.ui.imageSelector.currentNode() is volume
    widget.ui.liveCheckBox.checked = False
    draw(widget.ui.drawButton, view, volume, box[:2], box[2:])
    before = view.render()
    assert widget.parameters.outputSegmentation is None
    widget.ui.applyButton.click()
    (mask,) = outlines(widget)
    assert compare(mask, read_mask(case.path("mask"), mask.shape)).iou > 0.7
    assert (view.render() != before).any(2).sum() > contour(mask).sum()
    assert "Uncalibrated" in widget.ui.scaleLabel.text
    assert " px" in widget.ui.resultLabel.text
    assert "mm" not in widget.ui.resultLabel.text


@pytest.mark.parametrize("by_our_button", [True, False])
def test_a_box_drawn_on_an_oblique_frame_is_the_rectangle_seen(panel, view, by_our_button):
    volume = scene.add_volume(SCAN.image, SCAN.spacing)
    volume.SetIJKToRASDirections((np.diag([-1, -1, 1]) @ scene.rigid(7)[:3, :3]).tolist())
    view.show(volume, along_volume=True)
    widget = panel("ThyroidNcut")
    if not by_our_button:
        widget.ui.roiSelector.setCurrentNode(scene.add("vtkMRMLMarkupsROINode"))
    draw(widget.ui.drawButton, view, volume, SCAN.box[:2], SCAN.box[2:])
    assert widget.logic.process().box == pytest.approx(np.add(SCAN.box, 0.5), abs=1.5)


@pytest.mark.parametrize(("orientation", "axis"), [("Axial", 0), ("Coronal", 1), ("Sagittal", 2)])
def test_a_lesion_deeper_than_the_drawn_box_is_not_cut_off(panel, view, orientation, axis):
    truth = ellipsoid((112,) * 3, (55.5,) * 3, np.roll((36, 16, 18), axis))
    volume = scene.add_volume(phantoms.b_mode(truth * -12.0, np.random.default_rng(axis), psf=(1, 0.9, 1)), (0.5,) * 3)
    view.show(volume, orientation)
    widget = panel("FibroidSegmentation")
    corners = np.reshape(bounds(truth, 4), (2, 3))
    corners[:, axis] = 56
    draw(widget.ui.drawButton, view, volume, *corners)
    assert compare(outlines(widget)[0], truth).iou > 0.8
    assert "runs past the box" in widget.ui.resultLabel.text


def test_apply_says_what_is_missing_and_errors_are_sentences(panel):
    widget = panel("FibroidSegmentation")
    ui = widget.ui
    assert (ui.applyButton.enabled, ui.missingLabel.text) == (False, "Choose an image.")
    volume = scene.add_volume(SCAN.image, SCAN.spacing)
    application.idle()
    assert "Draw a box" in ui.missingLabel.text
    ui.roiSelector.setCurrentNode(scene.add_roi(volume, SCAN.box))
    ui.methodComboBox.currentIndex = METHODS.index("paper")
    application.idle()
    assert not ui.applyButton.enabled
    assert "known size" in ui.missingLabel.text
    ui.knownLengthSpinBox.value = 2
    application.idle()
    ui.applyButton.click()
    assert ui.messageLabel.text.startswith("Xu's method found no tumour")


@pytest.mark.parametrize("name", application.MODULES)
def test_only_the_methods_settings_show_and_reset_restores_them(panel, name):
    widget = panel(name)
    settings = declared(widget.logic.organ)
    rows = {setting: getattr(widget.ui, f"{camelCase(setting)}Field").parent() for setting in settings}
    for index, method in enumerate(METHODS):
        widget.ui.methodComboBox.currentIndex = index
        application.idle()
        assert {setting for setting, row in rows.items() if not row.isHidden()} == declared(
            widget.logic.organ, method
        ).keys()
    assert all(settings[setting].help in row.toolTip for setting, row in rows.items())
    assert widget.ui.settingsSection.collapsed
    assert widget.ui.planningSection.collapsed
    widget.ui.smoothnessField.value = 2.5
    assert widget.parameters.smoothness == 2.5
    widget.ui.resetButton.click()
    assert widget.ui.smoothnessField.value == 1


def test_the_outline_follows_a_drag_and_a_point_and_stale_moves_are_dropped(panel, view, monkeypatch):
    scan = phantoms.three_tumours()
    volume = scene.add_volume(scan.image, scan.spacing)
    view.show(volume)
    widget = panel("FibroidSegmentation")
    draw(widget.ui.drawButton, view, volume, (20, 25), (170, 175))
    nodes = slicer.mrmlScene.GetNumberOfNodes()
    view.render()
    view.drag([scene.world(volume, 95, col) for col in (100, 150, 200, 250, 298)])
    (mask,) = outlines(widget)
    assert compare(mask, scan.parts["tumour 2"]).iou > 0.9
    assert slicer.mrmlScene.GetNumberOfNodes() == nodes
    widget.ui.outsideButton.click()
    view.click(scene.world(volume, 60, 298))
    assert mask[60, 298]
    assert not outlines(widget)[0][60, 298]
    widget.ui.clearPointsButton.click()
    assert np.array_equal(outlines(widget)[0], mask)

    runs = []
    monkeypatch.setattr(widget.logic, "process", runs.append)
    for step in range(20):
        scene.place_roi(widget.parameters.inputROI, volume, (20, 25 + step, 170, 175))
    application.idle()
    assert len(runs) == 1


def test_a_second_box_adds_a_lesion(panel, view):
    scan = phantoms.three_tumours()
    view.show(volume := scene.add_volume(scan.image, scan.spacing))
    widget = panel("FibroidSegmentation")
    draw(widget.ui.drawButton, view, volume, (20, 25), (170, 175))
    draw(widget.ui.drawButton, view, volume, (170, 125), (320, 275))
    first, second = outlines(widget)
    assert compare(first, scan.parts["tumour 1"]).iou > 0.9
    assert compare(second, scan.parts["tumour 3"]).iou > 0.9


def test_one_click_names_the_trachea_and_moving_the_entry_replans(panel, view):
    neck = phantoms.neck()
    view.show(volume := scene.add_volume(neck.image, neck.spacing))
    widget = panel("ThyroidNcut")
    ui = widget.ui
    draw(ui.drawButton, view, volume, neck.box[:2], neck.box[2:])
    ui.skinButton.click()
    view.click(scene.world(volume, 6, 300))
    ui.planButton.click()
    assert "trachea not marked" in ui.planLabel.text
    draw(ui.partitionBoxButton, view, volume, (70, 50), (240, 350))
    ui.tracheaButton.click()
    view.click(scene.world(volume, 190, 270))
    ui.entryButton.click()
    view.click(scene.world(volume, 165, 370))
    assert "blocked by trachea" in ui.planLabel.text
    linked(widget.parameters.inputROI, "Entry").SetNthControlPointPositionWorld(0, scene.world(volume, 6, 60))
    application.idle()
    assert "blocked" not in ui.planLabel.text
    ui.compositionComboBox.currentIndex = 1
    assert "missing: echogenicity" in ui.planLabel.text


def test_cancel_stops_a_cine_and_closing_the_scene_is_safe(panel, monkeypatch):
    monkeypatch.setattr(job, "_PATIENCE", 0)
    frames, _masks, box = cine(6)
    volume = scene.add_sequence(frames)[0]
    widget = panel("ThyroidNcut")
    widget.ui.roiSelector.setCurrentNode(scene.add_roi(volume, box))
    for interrupt in (lambda: widget.ui.cancelButton.click(), lambda: slicer.mrmlScene.Clear()):
        application.idle()
        qt.QTimer.singleShot(0, interrupt)
        widget.ui.trackButton.click()
        assert widget.ui.messageLabel.text.startswith("Cancelled")
        assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert widget.ui.missingLabel.text == "Choose an image."


def test_an_open_panel_shows_a_reopened_scene_and_survives_deletions(panel, choose, tmp_path):
    widget = panel("ThyroidNcut")
    choose(widget.logic)
    application.idle()
    widget.ui.applyButton.click()
    result = widget.ui.resultLabel.text
    scene.save_and_reopen(tmp_path)
    application.idle()
    assert widget.ui.resultLabel.text == result
    assert len(outlines(widget)) == 1
    other = scene.add_volume(SCAN.image)
    for node in (widget.parameters.outputSegmentation, widget.parameters.inputROI, widget.parameters.inputVolume):
        slicer.mrmlScene.RemoveNode(node)
        application.idle()
    assert widget.ui.imageSelector.currentNode() is other
    assert widget.ui.resultLabel.text == ""


def test_the_buttons_save_files_and_open_segment_editor(panel, choose, tmp_path, monkeypatch):
    widget = panel("ThyroidNcut")
    parameters = choose(widget.logic)
    application.idle()
    widget.ui.applyButton.click()
    monkeypatch.setattr(
        pythonqt.QtWidgets.QFileDialog, "getSaveFileName", lambda _parent, _title, name, _kind: str(tmp_path / name)
    )
    widget.ui.reportButton.click()
    widget.ui.measurementsButton.click()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["measurements.csv", "report.html"]
    calls = []
    editor = types.SimpleNamespace(
        setSegmentationNode=calls.append, setSourceVolumeNode=calls.append, setCurrentSegmentID=calls.append
    )
    monkeypatch.setattr(slicer.util, "selectModule", calls.append)
    monkeypatch.setattr(slicer.util, "getModuleWidget", lambda _name: types.SimpleNamespace(editor=editor))
    widget.ui.editButton.click()
    output = parameters.outputSegmentation
    assert calls == ["SegmentEditor", output, parameters.inputVolume, *scene.segment_ids(output)]


def test_without_scikit_image_the_self_test_is_skipped_with_the_command(monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: None if name == "skimage" else real(name, *rest)
    )
    monkeypatch.setattr("slicer.packaging.pip_ensure", lambda *_, **__: None)
    module, instance = application.load("ThyroidNcut")
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromModule(module).run(result)
    assert result.wasSuccessful()
    assert [test.id().rpartition(".")[2] for test, _reason in result.skipped] == ["test_ncut", "test_paper"]
    with pytest.raises(unittest.SkipTest, match=r'pip_install\("scikit-image"\)'):
        instance.runTest()
