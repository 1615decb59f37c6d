"""The Segment Editor effect, by mouse."""

import numpy as np
import qt
import slicer
from scipy.spatial.transform import Rotation

from sonocut import compare, phantoms
from sonocut.crop.box import Box
from sonocut_slicer.extension import addPhantom
from Testing.application import events
from Testing.application.case import LEAST_IOU, ApplicationTest
from Testing.application.user import plain

SCAN = phantoms.nodule()
ROW, COL = Box.around(SCAN.mask).centre.astype(int)
LEFT, RIGHT = np.flatnonzero(SCAN.mask[ROW])[[0, -1]]
TOP, BOTTOM = np.flatnonzero(SCAN.mask[:, COL])[[0, -1]]
PLAIN_TISSUE = ((5, 5), (50, 60))


class EffectTest(ApplicationTest):
    def open_editor(self, adds_segment=True):
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
        self.user.open_module("Segmentation", "Segment Editor")
        slicer.util.resetSliceViews()
        self.editor = self.user.module.editor
        if adds_segment:
            self.press("AddSegmentButton")
        self.press("SonoCut")

    def press(self, name):
        self.user.scroll_to(self.user.find(name))
        self.user.press(name)

    def mask(self):
        node, volume = self.editor.segmentationNode(), self.editor.sourceVolumeNode()
        labelmap = slicer.vtkOrientedImageData()
        node.GetBinaryLabelmapRepresentation(self.editor.currentSegmentID(), labelmap)
        if labelmap.IsEmpty():
            return np.zeros(volume.GetImageData().GetDimensions()[::-1], bool).squeeze()
        return slicer.util.arrayFromSegmentBinaryLabelmap(node, self.editor.currentSegmentID(), volume).squeeze() > 0

    @property
    def status(self):
        return plain(self.user.find("sonoCutStatus").html)

    def test_a_box_outlines_a_click_corrects_and_undo_takes_each_back(self):
        self.show(SCAN)
        self.open_editor()
        assert not self.user.find("SonoCut").icon.isNull()
        self.user.drag(SCAN.box[:2], SCAN.box[2:])
        outlined = self.mask()
        assert compare(outlined, SCAN.mask).iou > LEAST_IOU
        red, green, _blue = self.editor.segmentationNode().GetSegmentation().GetNthSegment(0).GetColor()
        assert red > green
        self.user.click((ROW, RIGHT + 6))
        assert self.mask()[ROW, RIGHT + 6]
        self.user.key(qt.Qt.Key_Z, qt.Qt.ControlModifier)
        assert np.array_equal(self.mask(), outlined)
        self.press("UndoButton")
        assert not self.mask().any()

    def test_calipers_make_a_segment_that_becomes_a_lesion_and_goes_on_following(self):
        self.show(SCAN)
        self.open_editor(adds_segment=False)
        self.press("sonoCutCalipers")
        self.user.drag((ROW, LEFT), (ROW, RIGHT))
        self.user.click((TOP, COL), (BOTTOM, COL))
        self.press("sonoCutToThyroidNcut")
        assert slicer.util.selectedModule() == "ThyroidNcut"
        self.assert_outlines(SCAN.mask)
        logic = self.user.logic
        before = logic.summary().measurements.area_px
        self.open_editor(adds_segment=False)
        self.user.click((ROW, LEFT + 6))
        assert logic.summary().measurements.area_px == self.mask().sum() < before

    def test_a_painted_segment_is_corrected_within_the_intensity_range(self):
        self.show(SCAN)
        self.open_editor()
        self.press("Paint")
        self.user.drag((ROW, LEFT + 10), (ROW, COL))
        painted, limit = self.mask(), np.median(SCAN.image)
        self.press("SonoCut")
        self.editor.mrmlSegmentEditorNode().SetSourceVolumeIntensityMaskRange(0, limit)
        self.editor.mrmlSegmentEditorNode().SetSourceVolumeIntensityMask(True)
        self.user.click((ROW, COL + 12))
        added = self.mask() & ~painted
        assert (self.mask() >= painted).all()
        assert 0 < SCAN.image[added].max() <= limit

    def test_a_doubt_and_an_error_show_in_the_options(self):
        self.show(SCAN)
        self.open_editor()
        self.user.drag(*PLAIN_TISSUE)
        assert self.status.startswith("Needs review")
        self.press("sonoCutAccept")
        assert "review" not in self.status
        self.show(phantoms.fibroid(), "Next")
        self.user.drag(SCAN.box[:2], SCAN.box[2:])
        assert self.status.startswith("Error This view does not show Phantom")

    def test_on_a_sequence_the_segment_stays_selected_and_each_frame_has_its_own_outline(self):
        sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", "Cine")
        frame = addPhantom("Frame", SCAN)
        for index in range(3):
            sequence.SetDataNodeAtValue(frame, str(index))
        slicer.mrmlScene.RemoveNode(frame)
        browser = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
        browser.AddSynchronizedSequenceNode(sequence)
        browser.SetSelectedItemNumber(0)
        slicer.util.setSliceViewerLayers(background=browser.GetProxyNode(sequence), fit=True)
        self.open_editor()
        selected = self.editor.currentSegmentID()
        for position in (0, 2):
            browser.SetSelectedItemNumber(position)
            events.idle()
            self.user.drag(SCAN.box[:2], SCAN.box[2:])
        self.press("UndoButton")
        assert not self.mask().any()
        self.press("RedoButton")
        browser.SetSelectedItemNumber(1)
        events.idle()
        assert slicer.util.saveScene(str(self.folder / "cine.mrb"))
        self.close_scene()
        slicer.util.loadScene(str(self.folder / "cine.mrb"))
        (browser,) = slicer.util.getNodesByClass("vtkMRMLSequenceBrowserNode")
        for position in (1, 0, 2):
            browser.SetSelectedItemNumber(position)
            events.idle()
            assert self.editor.currentSegmentID() == selected
            assert self.mask().any() == (position != 1)

    def test_an_oblique_frame_is_refused_until_the_view_is_turned_as_the_error_says(self):
        volume = self.show(SCAN)
        volume.SetIJKToRASDirections(Rotation.from_rotvec((0.3, 0.2, 3)).as_matrix().tolist())
        self.open_editor()
        surface = slicer.app.layoutManager().sliceWidget("Red").sliceView()
        events.drag(surface, [events.middle_of(surface), events.middle_of(surface) + qt.QPoint(60, 60)])
        assert "press the warning button" in self.status
        self.press("SliceRotateWarningButton")
        self.user.drag(SCAN.box[:2], SCAN.box[2:])
        assert compare(self.mask(), SCAN.mask).iou > LEAST_IOU

    def test_a_box_on_one_slice_outlines_a_volume(self):
        scan = phantoms.varied_lesion(1, (80, 80, 80), (1, 1, 1))
        volume = self.show(scan)
        self.open_editor()
        box = Box(scan.box)
        middle = int(box.centre[0])
        slicer.app.layoutManager().sliceWidget("Red").sliceLogic().SetSliceOffset(middle * volume.GetSpacing()[2])
        self.user.drag((middle, *box.low[1:]), (middle, *box.high[1:]))
        assert compare(self.mask(), scan.mask).iou > 0.8

    def test_the_effect_is_listed_once_and_works_after_a_reload(self):
        slicer.util.reloadScriptedModule("ThyroidNcut")
        self.show(SCAN)
        self.open_editor()
        assert list(self.editor.availableEffectNames()).count("SonoCut") == 1
        self.user.drag(SCAN.box[:2], SCAN.box[2:])
        assert compare(self.mask(), SCAN.mask).iou > LEAST_IOU
