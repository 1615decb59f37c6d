"""docs/fibroid.md, step by step. Each step is a method with the name of its heading."""

import csv

import qt

from sonocut import phantoms
from sonocut.crop.box import Box
from sonocut_slicer.store.owners import Part
from Testing.application.case import FIBROID, MOST_CLICKS, PROTOCOL, ApplicationTest

PELVIS = phantoms.pelvis()
SKIN = (62, 320)
BOWEL_BOX = (102, 378, 143, 440)


class FibroidTutorialTest(ApplicationTest):
    @property
    def plan(self):
        return self.user.logic.summary().hifu

    def test_a_report_takes_at_most_eight_clicks(self):
        user = self.user
        self.show(PELVIS)
        user.open_module(*FIBROID)
        user.draw(PELVIS.box)
        exam = self.export()
        assert user.clicks <= MOST_CLICKS, user.clicks
        assert "Fibroid 1" in (exam / "report.html").read_text("utf-8")

    def test_the_whole_tutorial(self):
        self.outline_the_fibroid()
        self.enter_the_protocol()
        self.mark_the_skin_and_the_bowel()
        self.tilt_the_beam()
        self.step_through_the_layers()
        self.export_the_plan()
        self.measure_the_result()

    def outline_the_fibroid(self):
        user = self.user
        user.load_sample("HifuGuidancePhantom")
        user.draw(PELVIS.box)
        self.assert_outlines(PELVIS.mask)
        assert user.rows[0][0] == "Fibroid 1"
        assert 50 < user.logic.summary().measurements.max_diameter_mm < 57

    def enter_the_protocol(self):
        user = self.user
        user.enter_protocol(PROTOCOL)
        self.assert_status("unchecked")
        assert 25 <= len(self.plan.spots) <= 35
        user.type("protocolName", "Tutorial")
        user.choose_file("saveProtocolButton", self.folder / "protocol.json")
        assert "Tutorial" in (self.folder / "protocol.json").read_text("utf-8")

    def mark_the_skin_and_the_bowel(self):
        user = self.user
        user.open_tab("HIFU")
        user.press("skinButton")
        user.click(SKIN)
        assert 40 < self.plan.near_edge_depth_mm < 46
        user.draw(BOWEL_BOX, "bowelButton")
        self.assert_status("blocked by Bowel")
        assert len(self.plan.blocked["Bowel"]) > len(self.plan.spots)
        assert self.plan.status == "clear"

    def tilt_the_beam(self):
        user, upright = self.user, self.plan
        assert "Proposed tilt" in user.read("hifuText")
        user.press("tiltButton")
        assert self.plan.protocol.tilt_deg == upright.proposed_tilt.tilt_deg
        assert len(self.plan.spots) > len(self.plan.blocked.get("Bowel", ()))
        self.assert_status("cone partly outside the image")

    def step_through_the_layers(self):
        user = self.user
        slider = user.reach("layerSlider")
        right_end = qt.QPoint(slider.width - 3, slider.height // 2)
        user.click_on(slider, right_end)
        assert slider.value > 0
        cone = user.logic.jobs.selection.view().part(Part.CONE)
        assert cone.GetDisplayNode().GetVisibility()
        assert cone.GetPolyData().GetNumberOfPoints() > 0

    def export_the_plan(self):
        exam = self.export()
        with (exam / "spots.csv").open(encoding="utf-8-sig", newline="") as table:
            assert len(list(csv.DictReader(table))) == len(self.plan.spots)
        assert "Bowel" in (exam / "report.html").read_text("utf-8")

    def measure_the_result(self):
        user, treated = self.user, phantoms.treated_fibroid()
        non_perfused = treated.parts["non-perfused"]
        self.close_scene()
        user.load_sample("TreatedFibroidPhantom")
        user.draw(treated.box)
        self.assert_outlines(treated.mask)
        user.open_tab("HIFU")
        top, left, bottom, right = Box.around(non_perfused)
        user.draw((top - 3, left - 3, bottom + 3, right + 3), "nonPerfusedButton")
        share = user.logic.jobs.selection.watch().shown.non_perfused.share
        assert abs(share - non_perfused.sum() / treated.mask.sum()) < 0.08, share
        assert "perfused" in user.read("hifuText")
        assert "perfused" in (self.export("after") / "findings.txt").read_text("utf-8")
