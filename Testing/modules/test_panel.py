"""The panel, with the mouse in a real slice view."""

import numpy as np
import pytest
import qt
import slicer

from sonocut import compare, phantoms
from sonocut.crop.box import Box
from sonocut_slicer.store.owners import StoredLesion
from Testing.host import application, scene
from Testing.modules.shown import is_shown, part, points
from Testing.samples import cine

NECK = phantoms.neck()
PLAIN_TISSUE = (200, 20, 260, 80)


class User:
    def __init__(self, widget, view):
        self.widget, self.view, self.logic = widget, view, widget.logic

    @property
    def parameters(self):
        return self.logic.getParameterNode()

    def find(self, name):
        return slicer.util.findChild(self.widget.parent, name)

    def load(self, scan):
        volume = scene.add_volume(scan.image, scan.spacing)
        self.view.show(volume)
        application.idle()
        return volume

    def press(self, name):
        assert self.find(name).enabled
        self.find(name).click()
        application.idle()

    def click(self, *pixel):
        self.view.click(scene.world(self.view.logic.GetBackgroundLayer().GetVolumeNode(), *pixel))
        application.idle()

    def draw(self, box, button="boxButton"):
        self.press(button)
        self.click(box[0] - 0.5, box[1] - 0.5)
        self.click(box[2] - 0.5, box[3] - 0.5)

    def open_tab(self, title):
        tabs = self.find("tabs")
        tabs.currentIndex = [tabs.tabText(index) for index in range(tabs.count)].index(title)

    def pick(self, name, text):
        combo = self.find(name)
        assert combo.findText(text) >= 0
        combo._raw.activated.emit(combo.findText(text))
        application.idle()

    def type(self, name, text):
        field = self.find(name)
        field.text, field.modified = text, True
        field._raw.editingFinished.emit()
        application.idle()

    def go_to_row(self, index):
        lesions = self.find("lesionList")
        lesions.setCurrentItem(lesions.topLevelItem(index))
        application.idle()

    @property
    def status(self):
        return self.find("statusText").plainText.replace("\xa0", " ")

    @property
    def rows(self):
        lesions = self.find("lesionList")
        return [[lesions.topLevelItem(row).text(cell) for cell in range(3)] for row in range(lesions.topLevelItemCount)]


@pytest.fixture
def thyroid_user(panel, view):
    return User(panel("ThyroidNcut"), view)


@pytest.fixture
def fibroid_user(panel, view):
    return User(panel("FibroidSegmentation"), view)


@pytest.mark.parametrize("name", application.MODULES)
def test_two_clicks_give_an_outline_and_its_figures(panel, view, name):
    user = User(panel(name), view)
    assert "Load an ultrasound image" in user.status
    user.load(NECK)
    user.press("boxButton")
    assert user.find("boxButton").checked
    assert "two opposite corners" in user.status
    user.click(*NECK.box[:2])
    user.click(*NECK.box[2:])
    assert not user.find("boxButton").checked
    assert compare(user.logic.summary().mask, NECK.mask).iou > 0.9
    assert user.rows[0][1].startswith(f"{user.logic.summary().measurements.max_diameter_mm:.1f}")
    assert "Largest diameter" in user.find("sizesText").text
    assert len(slicer.util.getNodesByClass("vtkMRMLMarkupsROINode")) == 1


def test_calipers_give_an_outline_that_follows_their_ends(thyroid_user):
    user = thyroid_user
    volume = user.load(NECK)
    user.press("calipersButton")
    for end in ((145, 82), (145, 171), (100, 128), (189, 128)):
        user.click(*end)
    assert compare(user.logic.summary().mask, NECK.mask).iou > 0.88
    user.view.drag([scene.world(volume, 145, column) for column in (171, 180, 195)])
    application.idle()
    assert Box.around(user.logic.summary().mask)[3] == pytest.approx(195, abs=4)
    user.press("undoButton")
    assert Box.around(user.logic.summary().mask)[3] == pytest.approx(171, abs=4)


def test_a_tool_that_is_given_up_leaves_nothing(thyroid_user):
    user = thyroid_user
    user.load(NECK)
    user.press("calipersButton")
    for end in ((145, 82), (145, 171), (100, 128)):
        user.click(*end)
    user.press("calipersButton")
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsNode")
    assert not StoredLesion.all()


def test_the_image_in_view_is_the_one_that_is_outlined(thyroid_user):
    user, second = thyroid_user, phantoms.nodule(2)
    first_volume = user.load(NECK)
    user.draw(NECK.box)
    first_outline = user.parameters.outputSegmentation
    user.load(second)
    assert not is_shown(first_outline)
    user.draw(second.box)
    assert compare(user.logic.summary().mask, second.mask).iou > 0.9
    user.go_to_row(0)
    assert user.view.logic.GetBackgroundLayer().GetVolumeNode() is first_volume
    assert is_shown(first_outline)


def test_a_moved_box_outlines_again_and_scrolling_does_not(thyroid_user):
    user, (frames, masks, box) = thyroid_user, cine(3)
    volume, browser = scene.add_sequence(frames)
    user.view.show(volume)
    application.idle()
    user.draw(box)
    browser.SetSelectedItemNumber(1)
    application.idle()
    assert "no outline on this image or frame" in user.status
    scene.place_roi(user.parameters.inputROI, volume, np.add(box, 2))
    application.idle()
    assert compare(user.logic.summary().mask, masks[1]).iou > 0.9
    user.press("followButton")
    assert "3 of 3" in user.status


def test_points_correct_until_the_tool_is_stopped(thyroid_user):
    user = thyroid_user
    user.load(NECK)
    user.draw(NECK.box)
    user.press("outsideButton")
    user.click(110, 125)
    user.click(150, 90)
    assert user.find("outsideButton").checked
    assert not user.logic.summary().mask[110, 125]
    assert not user.logic.summary().mask[150, 90]
    user.press("outsideButton")
    user.press("undoButton")
    assert len(points(user.parameters, "Outside")) == 1
    assert user.logic.summary().mask[150, 90]


def test_a_doubt_stands_out_until_it_is_accepted(thyroid_user):
    user = thyroid_user
    user.load(NECK)
    user.draw(PLAIN_TISSUE)
    assert user.status.strip().startswith("Needs review")
    assert user.rows[0][2] == "Needs review"
    user.press("acceptButton")
    assert "Needs review" not in user.status + user.rows[0][2]


def test_two_planes_are_one_nodule_with_one_advice(thyroid_user):
    user, sagittal = thyroid_user, phantoms.nodule(2)
    user.load(NECK)
    user.draw(NECK.box)
    user.pick("planeChooser", "Transverse")
    user.press("addViewButton")
    user.load(sagittal)
    user.draw(sagittal.box)
    assert [row[0].strip() for row in user.rows] == ["Nodule 1", "transverse", "sagittal"]
    assert user.rows[0][1].endswith("ml")
    user.open_tab("TI-RADS")
    user.pick("compositionChooser", "solid")
    user.pick("echogenicityChooser", "very hypoechoic")
    user.pick("marginChooser", "smooth")
    user.press("noneFocus")
    user.press("punctateFocus")
    assert not user.find("noneFocus").checked
    assert "TR5: biopsy" in user.status


def test_the_biopsy_tab_plans_with_no_button(thyroid_user):
    user = thyroid_user
    user.load(NECK)
    user.draw(NECK.box)
    user.open_tab("Biopsy")
    user.press("skinButton")
    user.click(4, 50)
    assert "trachea not marked" in user.find("biopsyText").text
    user.draw((112, 208, 298, 332), "tracheaButton")
    assert user.logic.summary().biopsy.path.status == "clear"
    user.draw((40, 100, 70, 150), "vesselButton")
    user.press("entryButton")
    user.click(4, 125)
    assert "blocked by Vessel" in user.status
    user.press("proposeButton")
    assert "Path: clear" in user.status
    user.press("biopsyBox")
    assert len(points(user.parameters, "Needle")) == 0


def test_a_known_size_and_a_protocol_take_effect_as_they_are_typed(fibroid_user):
    user, scan = fibroid_user, phantoms.fibroid()
    user.load(scan)
    user.pick("methodChooser", "Xu 2015, as published")
    user.draw(scan.box)
    assert "known size" in user.status
    user.type("knownLength", "52,5")
    assert compare(user.logic.summary().mask, scan.mask).iou > 0.85
    user.open_tab("Protocol")
    user.type("margin_mm", "abc")
    assert "abc is not a number" in user.status
    for name in ("margin_mm", "spot_across_mm", "spot_along_mm", "spacing_across_mm", "spacing_along_mm"):
        user.type(name, "5")
    user.open_tab("HIFU")
    everything = part(user.parameters, "Spots").GetPolyData().GetNumberOfPoints()
    user.find("layerSlider").value = 2
    application.idle()
    assert 0 < part(user.parameters, "Spots").GetPolyData().GetNumberOfPoints() < everything / 3
    assert is_shown(part(user.parameters, "Cone"))


def test_a_protocol_is_saved_with_its_suffix_and_opened_again(fibroid_user, monkeypatch, tmp_path):
    user = fibroid_user
    user.load(NECK)
    user.draw(NECK.box)
    user.open_tab("Protocol")
    user.type("protocolName", "Ours")
    user.type("margin_mm", "2")
    monkeypatch.setattr(qt.QFileDialog, "getSaveFileName", lambda *_: str(tmp_path / "ours"), raising=False)
    user.press("saveProtocolButton")
    user.type("margin_mm", "7")
    monkeypatch.setattr(qt.QFileDialog, "getOpenFileName", lambda *_: str(tmp_path / "ours.json"), raising=False)
    user.press("openProtocolButton")
    assert user.parameters.safetyMargin == 2


def test_export_never_strews_files_and_closing_the_scene_clears_the_message(thyroid_user, monkeypatch, tmp_path):
    user = thyroid_user
    user.load(NECK)
    user.draw(NECK.box)
    (tmp_path / "letter.txt").touch()
    monkeypatch.setattr(qt.QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path), raising=False)
    user.press("exportButton")
    assert {path.name for path in tmp_path.iterdir()} == {"letter.txt", "SonoCut exam 1"}
    assert (tmp_path / "SonoCut exam 1/report.html").is_file()
    assert "Saved" in user.status
    slicer.mrmlScene.Clear()
    application.idle()
    assert "Saved" not in user.status
    assert user.rows == []


def test_a_line_on_the_scale_bar_calibrates(thyroid_user):
    user = thyroid_user
    user.view.show(scene.add_volume(NECK.image))
    application.idle()
    user.draw(NECK.box)
    assert user.rows[0][1].endswith("px")
    user.press("scaleButton")
    user.draw((20.5, 10.5, 220.5, 10.5), "scaleLineButton")
    user.type("scaleLineLength", "30")
    assert user.logic.summary().calibration.spacing == pytest.approx((0.15, 0.15), rel=0.01)
    user.press("applyScaleButton")
    assert user.parameters.inputVolume.GetSpacing()[0] == pytest.approx(0.15, rel=0.01)


def test_the_scale_follows_its_line_and_a_new_line_needs_its_own_length(thyroid_user):
    user = thyroid_user
    user.view.show(volume := scene.add_volume(NECK.image))
    application.idle()
    user.draw(NECK.box)
    user.press("scaleButton")
    user.draw((20.5, 10.5, 220.5, 10.5), "scaleLineButton")
    user.type("scaleLineLength", "30")
    user.view.drag([scene.world(volume, row, 10) for row in (220, 240, 260)])
    application.idle()
    assert user.logic.summary().calibration.spacing == pytest.approx((0.125, 0.125), rel=0.01)
    user.press("undoButton")
    assert user.logic.summary().calibration.spacing == pytest.approx((0.15, 0.15), rel=0.01)
    user.draw((20.5, 30.5, 120.5, 30.5), "scaleLineButton")
    assert user.logic.summary().calibration.spacing == pytest.approx((0.15, 0.15), rel=0.01)
    assert (user.find("scaleLineLength").text, "enter the line's length" in user.status) == ("", True)


def test_a_box_is_tight_only_if_that_was_said_of_it(thyroid_user):
    user = thyroid_user
    user.load(NECK)
    user.draw(NECK.box)
    user.press("boxButton")
    user.press("tightBox")
    user.click(*PLAIN_TISSUE[:2])
    user.click(*PLAIN_TISSUE[2:])
    user.go_to_row(0)
    assert not user.find("tightBox").checked
    user.press("outsideButton")
    user.click(110, 125)
    lesions = user.logic.findings().exam.lesions
    assert [lesion.views[0].outline.prompt.tight for lesion in lesions] == [False, True]
    user.press("outsideButton")
    user.press("tightBox")
    assert user.logic.summary().lesion.views[0].view.outline.prompt.tight
    user.press("undoButton")
    assert not user.find("tightBox").checked


def test_a_frame_is_shown_upright_however_it_lies(thyroid_user):
    volume = scene.add_volume(NECK.image, NECK.spacing)
    scene.add_transform(scene.rigid(3), volume)
    thyroid_user.view.show(volume, "Coronal")
    application.idle()
    to_screen = np.linalg.inv(slicer.util.arrayFromVTKMatrix(thyroid_user.view.node.GetXYToRAS()))
    corner, below, right = (to_screen @ (*scene.world(volume, *pixel), 1) for pixel in ((0, 0), (9, 0), (0, 9)))
    assert np.sign(np.round([(below - corner)[:3], (right - corner)[:3]], 3)).tolist() == [[0, -1, 0], [1, 0, 0]]
    thyroid_user.draw(NECK.box)
    assert compare(thyroid_user.logic.summary().mask, NECK.mask).iou > 0.9
    assert min(thyroid_user.parameters.inputROI.GetSize()) > 0.01


def test_the_width_never_changes_and_names_stay_text(thyroid_user):
    user = thyroid_user
    least_width = user.widget.parent.minimumSizeHint.width()
    user.load(NECK).SetName("A very long name " * 20)
    user.draw(NECK.box)
    output = user.parameters.outputSegmentation
    key = scene.add_segment(output, "<h1>" + "wide " * 30, NECK.parts["trachea"], user.parameters.inputVolume)
    user.logic.markSegment(output, key, "vessel")
    user.logic.marks("Skin").AddControlPointWorld(scene.world(user.parameters.inputVolume, 4, 50))
    user.logic.plan()
    user.open_tab("Biopsy")
    application.idle()
    assert "&lt;h1&gt;" in user.find("biopsyText").text
    assert user.widget.parent.minimumSizeHint.width() == least_width <= 420


def test_cancel_stops_long_work_and_changes_nothing(thyroid_user, monkeypatch):
    user, (frames, _masks, box) = thyroid_user, cine(6)
    user.view.show(scene.add_sequence(frames)[0])
    application.idle()
    user.draw(box)
    monkeypatch.setattr("sonocut_slicer.panel.runner._PATIENCE_S", 0)
    seen = []

    def cancel():
        seen.append((user.find("progressBar").visible, user.find("boxButton").enabled))
        user.find("cancelButton").click()

    qt.QTimer.singleShot(0, cancel)
    user.press("followButton")
    assert seen == [(True, False)]
    assert "Cancelled" in user.status
    assert list(user.logic.jobs.selection.watch().patches) == [0]


def test_an_error_that_was_not_foreseen_shows_in_the_status(thyroid_user):
    def fail():
        raise PermissionError("The folder is locked.")

    with pytest.raises(PermissionError):
        thyroid_user.widget.panel.runner.run(fail)
    application.idle()
    assert "The folder is locked." in thyroid_user.status


def test_the_thyroid_module_never_asks_for_scikit_image(thyroid_user, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda *_: None)
    user = thyroid_user
    user.load(NECK)
    user.pick("methodChooser", "Zhao 2013, as published")
    user.draw(NECK.box)
    user.open_tab("Settings")
    user.draw(Box.around(NECK.parts["view"]), "partitionButton")
    user.press("tracheaRegionButton")
    user.click(190, 270)
    assert "Error" not in user.status
    assert [each.name for each in user.logic.findings().exam.images[0].structures] == ["Trachea"]


def test_stacked_stills_that_are_called_a_cine_stay_on_the_frame_in_view(fibroid_user):
    user = fibroid_user
    volume = scene.add_volume(np.stack([NECK.image] * 9), (1, 1, 1))
    user.view.show(volume)
    application.idle()
    assert "say so under Image" in user.status
    slicer.util.getNode("vtkMRMLSliceNodeRed").JumpSliceByOffsetting(0, 0, 6)
    user.logic.setSlicesAreTime(True)
    application.idle()
    assert "Calipers or Box" in user.status
    assert user.logic.jobs.selection.image().position == 6
