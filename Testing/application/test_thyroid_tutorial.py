"""docs/thyroid.md, step by step. Each step is a method with the name of its heading."""

import qt
import slicer

from sonocut import phantoms
from Testing.application.case import MOST_CLICKS, THYROID, TRACHEA_BOX, ApplicationTest
from Testing.application.user import plain

NECK = phantoms.neck()
CALIPER_ENDS = ((145, 82), (145, 171), (100, 128), (189, 128))
NEAR_THE_EDGE = (112, 128)
SKIN = (4, 50)
BEYOND_THE_TRACHEA = (200, 365)


class ThyroidTutorialTest(ApplicationTest):
    def test_a_report_takes_at_most_eight_clicks(self):
        user = self.user
        self.show(NECK)
        user.open_module(*THYROID)
        user.draw(NECK.box)
        exam = self.export()
        assert user.clicks <= MOST_CLICKS, user.clicks
        self.assert_outlines(NECK.mask)
        assert "Nodule 1" in (exam / "report.html").read_text("utf-8")

    def test_the_whole_tutorial(self):
        self.outline_the_nodule()
        self.correct_the_outline()
        self.add_the_second_plane()
        self.score_it()
        self.plan_the_biopsy()
        exam = self.export_the_exam()
        self.follow_it_up(exam)

    def outline_the_nodule(self):
        user = self.user
        user.load_sample("NeckPhantom")
        assert slicer.app.layoutManager().layout == slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView
        user.press("calipersButton")
        user.click(*CALIPER_ENDS)
        self.assert_outlines(NECK.mask)
        assert user.rows[0][0] == "Nodule 1"
        assert round(user.logic.summary().measurements.max_diameter_mm) == 12
        user.open_tab("Sizes")
        assert "Largest diameter" in user.read("sizesText")

    def correct_the_outline(self):
        user = self.user
        first = user.logic.summary().mask
        user.drag(CALIPER_ENDS[1], (145, 190))
        assert user.logic.summary().mask[145, 185]
        user.press("undoButton")
        assert (user.logic.summary().mask == first).all()
        user.press("outsideButton")
        user.click(NEAR_THE_EDGE)
        assert not user.logic.summary().mask[NEAR_THE_EDGE]
        user.key(qt.Qt.Key_Escape)
        assert not user.find("outsideButton").checked
        user.press("undoButton")
        assert (user.logic.summary().mask == first).all()

    def add_the_second_plane(self):
        user, sagittal = self.user, phantoms.nodule()
        user.pick("locationChooser", "Right lobe, middle")
        user.pick("planeChooser", "Transverse")
        user.press("addViewButton")
        user.load_sample("NodulePhantom")
        user.draw(sagittal.box)
        self.assert_outlines(sagittal.mask)
        assert [row[0] for row in user.rows] == ["Nodule 1", "transverse", "sagittal"]
        assert "Volume" in user.read("sizesText")
        user.go_to_row(1)
        in_view = [user.image_in_view(view).GetName() for view in ("Red", "Yellow")]
        assert in_view == ["NeckPhantom", "NodulePhantom"], in_view

    def score_it(self):
        user = self.user
        user.open_tab("TI-RADS")
        user.pick("compositionChooser", "solid")
        user.pick("echogenicityChooser", "hypoechoic")
        user.pick("marginChooser", "smooth")
        user.press("punctateFocus")
        assert user.find("shapeChooser").currentText.startswith("measured")
        self.assert_status("TR5: biopsy")

    def plan_the_biopsy(self):
        user = self.user
        user.open_tab("Biopsy")
        user.press("skinButton")
        user.click(SKIN)
        self.assert_status("trachea not marked")
        user.draw(TRACHEA_BOX, "tracheaButton")
        self.assert_status("Path: clear")
        user.press("entryButton")
        user.click(BEYOND_THE_TRACHEA)
        self.assert_status("blocked by trachea")
        assert "Proposed path clear" in user.read("biopsyText")
        user.press("proposeButton")
        self.assert_status("Path: clear")

    def export_the_exam(self):
        user = self.user
        user.open_tab("Exam")
        user.type("examTitle", "First visit")
        exam = self.export()
        user.reach("reportButton")
        assert {"report.html", "findings.txt", "measurements.csv", "masks"} <= {path.name for path in exam.iterdir()}
        report = plain((exam / "report.html").read_text("utf-8"))
        assert all(words in report for words in ("First visit", "Right lobe, middle", "TR5", "clear"))
        user.choose_from_menu(lambda: user.press("moreButton"), "Copy the findings as text")
        assert "TR5" in slicer.app.clipboard().text()
        return exam

    def follow_it_up(self, earlier):
        user, grown = self.user, phantoms.grown_nodule()
        self.close_scene()
        user.load_sample("GrownNodulePhantom")
        user.draw(grown.box)
        user.pick("planeChooser", "Transverse")
        user.open_tab("Exam")
        user.choose_file("earlierButton", earlier)
        self.assert_status("Significant growth")
        assert user.find("pairChooser").currentText.startswith("Was: Nodule 1")
        assert (slicer.util.arrayFromVolume(user.image_in_view("Yellow"))[0] == NECK.image).all()
        assert "Significant growth" in (self.export("second visit") / "findings.txt").read_text("utf-8")
