"""The chosen lesion's measurements, and a fibroid's known size."""

from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut.model.lesion import KnownSize
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.logic.parameters import MOST_KNOWN_AREA, MOST_KNOWN_MM
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.state import PanelState


class KnownSizeRow:
    """The diameters from an earlier examination; on an uncalibrated image, an area in pixels."""

    def __init__(self, lesions: Lesions, run: controls.Run) -> None:
        self._lesions = lesions
        self._diameters: list[float | None] = [None, None]
        self._length = controls.NumberField("knownLength", _("length, mm"), run, lambda mm: self._setDiameter(0, mm))
        self._width = controls.NumberField("knownWidth", _("width, mm"), run, lambda mm: self._setDiameter(1, mm))
        self._area = controls.NumberField("expectedArea", _("area, pixels"), run, self._setArea)
        caption = controls.label(_("Known size"))
        self.widget = controls.row(caption, self._length.widget, self._width.widget, self._area.widget)
        self.widget.toolTip = _("From an earlier examination, in this plane. Xu's method needs it; the others use it.")

    def _setDiameter(self, index: int, mm: float | None) -> None:
        if mm is not None and not 0 < mm <= MOST_KNOWN_MM:
            raise SonoCutError(_("A known diameter must be above 0 and at most {most} mm.").format(most=MOST_KNOWN_MM))
        self._diameters[index] = mm
        self._lesions.describe(knownSize=KnownSize(tuple(filter(None, self._diameters))))

    def _setArea(self, area: float | None) -> None:
        if area is not None and not 0 < area <= MOST_KNOWN_AREA:
            raise SonoCutError(_("A known area must be above 0, and no larger than an image."))
        self._lesions.describe(knownSize=KnownSize(area=area))

    def show(self, state: PanelState) -> None:
        """Show the state."""
        known = state.record.knownSize if state.record else KnownSize()
        isCalibrated = state.calibration is None or state.calibration.spacing is not None
        self._diameters = [*known.diameters_mm, None, None][:2]
        self._length.show(self._diameters[0])
        self._width.show(self._diameters[1])
        self._area.show(known.area)
        self._length.widget.visible = self._width.widget.visible = isCalibrated or bool(known.diameters_mm)
        self._area.widget.visible = not isCalibrated or known.area is not None
        self.widget.enabled = state.record is not None


class SizesTab:
    """The figures of the frame in view, after those of the whole lesion if it has more to say."""

    def __init__(self, knownSize: KnownSizeRow | None) -> None:
        self.title = _("Sizes")
        self._knownSize = knownSize
        self._figures = controls.paragraph("sizesText")
        self.widget = controls.column(*([knownSize.widget] if knownSize else []), self._figures)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        if self._knownSize:
            self._knownSize.show(state)
        findings, shown = state.findings, state.shown
        rows = findings.size_rows() if findings and len(findings.views) > 1 else []
        notes = [*(shown.notes if shown else ()), *(findings.notes if findings else ())]
        if shown:
            rows += [(shown.label, "", "")] if rows else []
            rows += shown.measurement_rows()
        self._figures.text = text.figures(rows, notes)
