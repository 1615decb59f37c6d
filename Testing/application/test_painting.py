"""The Paint button, Segment Editor, and the way back."""

import slicer

from sonocut import phantoms
from Testing.application.case import THYROID, ApplicationTest

NECK = phantoms.neck()
BESIDE_THE_NODULE = (145, 185)


class PaintingTest(ApplicationTest):
    def test_a_stroke_in_segment_editor_is_measured_and_survives_a_correction(self):
        user = self.user
        self.show(NECK)
        user.open_module(*THYROID)
        user.draw(NECK.box)
        before = user.logic.summary()
        user.press("paintButton")
        assert slicer.util.selectedModule() == "SegmentEditor"
        assert user.module.editor.activeEffect().name == "Paint"
        user.drag((145, 160), (145, 190))
        user.open_module(*THYROID)
        painted = user.logic.summary()
        assert painted.mask[BESIDE_THE_NODULE]
        assert painted.mask[before.mask].all()
        assert painted.measurements.max_diameter_mm > before.measurements.max_diameter_mm + 1
        assert user.rows[0][1].startswith(f"{painted.measurements.max_diameter_mm:.1f}")
        user.press("outsideButton")
        user.click((150, 92))
        corrected = user.logic.summary().mask
        assert not corrected[150, 92]
        assert corrected[BESIDE_THE_NODULE]
        assert len(user.rows) == 1
