"""Scenes with several images and lesions: going between them, deleting, saving and opening."""

import json

import numpy as np
import slicer

from sonocut import phantoms
from sonocut.crop.box import Box
from sonocut_slicer.store.owners import StoredLesion
from Testing.application import events
from Testing.application.case import FIBROID, THYROID, TRACHEA_BOX, ApplicationTest
from Testing.application.launch import ROOT

NECK = phantoms.neck()
OTHER = phantoms.nodule(2)
FORMAT_1 = ROOT / "Testing/modules/format-1"


def _shown_outlines():
    nodes = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    displays = {node.GetName(): node.GetDisplayNode() for node in nodes}
    return [name for name, display in displays.items() if display.GetVisibility() and display.GetVisibleSegmentIDs()]


class SceneTest(ApplicationTest):
    def outline_two_nodules(self):
        """The first has a biopsy plan. The second, on another image, is the chosen one."""
        user = self.user
        self.show(NECK, "First")
        user.open_module(*THYROID)
        user.draw(NECK.box)
        user.open_tab("Biopsy")
        user.press("skinButton")
        user.click((4, 50))
        user.draw(TRACHEA_BOX, "tracheaButton")
        self.show(OTHER, "Second")
        user.draw(OTHER.box)

    def open_scene(self, path):
        slicer.util.loadScene(str(path))
        events.idle()

    def test_each_lesion_shows_on_its_own_image_only(self):
        user = self.user
        self.outline_two_nodules()
        assert [row[0] for row in user.rows] == ["Nodule 1", "Nodule 2"]
        self.assert_outlines(OTHER.mask)
        assert _shown_outlines() == ["Nodule 2 outline"]
        user.press("skinButton")
        user.click((4, 50))
        self.assert_status("trachea not marked")
        user.go_to_row(0)
        assert user.image_in_view().GetName() == "First"
        self.assert_outlines(NECK.mask)
        self.assert_status("Path: clear")
        assert "Nodule 2 outline" not in _shown_outlines()
        user.pick("imageChooser", "Second")
        self.assert_outlines(OTHER.mask)

    def test_of_two_lesions_on_one_image_only_the_chosen_one_has_handles(self):
        user, scan = self.user, phantoms.three_tumours()
        self.show(scan)
        user.open_module(*FIBROID)
        truths = [scan.parts["tumour 1"], scan.parts["tumour 2"]]
        for truth in truths:
            user.draw(np.add(Box.around(truth), (-8, -8, 8, 8)))
        for row, truth in enumerate(truths):
            user.go_to_row(row)
            self.assert_outlines(truth)
            boxes = slicer.util.getNodesByClass("vtkMRMLMarkupsROINode")
            assert [box.GetName() for box in boxes if box.GetDisplayVisibility()] == [f"Fibroid {row + 1} box"]
            assert len(_shown_outlines()) == 2

    def test_a_saved_scene_comes_back_whole_and_can_be_worked_on(self):
        user = self.user
        self.outline_two_nodules()
        rows, mask = user.rows, user.logic.summary().mask
        assert slicer.util.saveScene(str(self.folder / "exam.mrb"))
        self.close_scene()
        assert user.rows == []
        self.open_scene(self.folder / "exam.mrb")
        assert user.rows == rows
        assert (user.logic.summary().mask == mask).all()
        assert _shown_outlines() == ["Nodule 2 outline"]
        user.go_to_row(0)
        assert set(_shown_outlines()) == {"Nodule 1 outline", "Structures to avoid"}
        self.assert_status("Path: clear")
        user.press("outsideButton")
        user.click((112, 128))
        assert not user.logic.summary().mask[112, 128]
        assert [row[0] for row in user.rows] == ["Nodule 1", "Nodule 2"]

    def test_a_scene_of_format_1_opens_with_its_outlines_and_plans(self):
        user = self.user
        figures = json.loads((FORMAT_1 / "figures.json").read_text())["exam"]
        self.open_scene(FORMAT_1 / "exam.mrb")
        for module, names in ((FIBROID, ("planned", "edited")), (THYROID, ("nodule", "plain"))):
            user.open_module(*module)
            areas = []
            for row in range(len(user.rows)):
                user.go_to_row(row)
                areas.append(int(user.logic.summary().mask.sum()))
            assert sorted(areas) == sorted(figures[name]["pixels"] for name in names)
        user.go_to_row(areas.index(figures["nodule"]["pixels"]))
        self.assert_status("blocked by Carotid")
        self.assert_status("TR5: biopsy")
        assert (self.export() / "report.html").is_file()

    def test_deleting_a_folder_in_the_data_module_removes_that_lesion_and_no_other(self):
        user = self.user
        self.outline_two_nodules()
        user.open_module("Data")
        tree = user.find("SubjectHierarchyTreeView")
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        folder = hierarchy.GetItemChildWithName(hierarchy.GetSceneItemID(), "Nodule 1")
        index = tree.sortFilterProxyModel().indexFromSubjectHierarchyItem(folder)
        tree.scrollTo(index)
        place = tree.visualRect(index).center()
        user.click_on(tree.viewport(), place)
        user.choose_from_menu(lambda: events.right_click(tree.viewport(), place), "Delete")
        assert [lesion.record.name for lesion in StoredLesion.all()] == ["Nodule 2"]
        assert not slicer.util.getNodes("Nodule 1*")
        user.open_module(*THYROID)
        assert [row[0] for row in user.rows] == ["Nodule 2"]
        assert _shown_outlines() == ["Nodule 2 outline"]
        self.assert_outlines(OTHER.mask)
