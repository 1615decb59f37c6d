"""What the image's millimetres rest on, what its slices are, and which way its beam runs."""

from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.stack import StackImage
from sonocut_slicer.logic.calibrating import Calibrating
from sonocut_slicer.mrml import markups
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.placing import Placed
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.scene import reading
from sonocut_slicer.store.owners import Part


class ImageTab:
    """Shows only the rows that apply to the image."""

    def __init__(self, calibrating: Calibrating, tools: Tools, run: controls.Run) -> None:
        self.title = _("Image")
        self._calibrating, self._tools = calibrating, tools
        self._scale = controls.paragraph("scaleText")
        lineTip = _("Click two far marks of the picture's scale bar.")
        line = tools.button("scaleLineButton", _("Draw on the scale bar"), lineTip, self._startLine)
        self._length = controls.NumberField("scaleLineLength", _("its length, mm"), run, self._setLength)
        self._lineRow = controls.row(line, self._length.widget)
        self._confirm = controls.button(
            "confirmButton", "", _("Take Slicer's spacing as true."), run, calibrating.confirmSpacing
        )
        applyTip = _("The figures are right already. This rescales the image, so that Slicer's own tools agree.")
        self._apply = controls.button(
            "applyScaleButton", _("Give the image this spacing"), applyTip, run, calibrating.applyCalibration
        )
        slicesTip = _("Whether the slices are moments in time or planes in space.")
        self._slices = controls.Chooser("slicesChooser", slicesTip, run, calibrating.setSlicesAreTime)
        self._step = controls.NumberField("sliceSpacing", _("or slices, mm apart"), run, self._setStep)
        self._slicesRow = controls.row(self._slices.widget, self._step.widget)
        beamTip = _("Height, shape, depth and plans need it. Click near the probe, and then deeper.")
        self._beam = tools.button("beamButton", _("Draw the beam's direction"), beamTip, self._startBeam)
        self.widget = controls.column(
            self._scale, self._lineRow, self._confirm, self._apply, self._slicesRow, self._beam
        )

    def _startLine(self, name: str) -> None:
        self._tools.start(name, Part.SCALE_LINE, _("Click two far marks of the scale bar."), self._finishLine)

    def _finishLine(self, placed: Placed) -> str:
        self._calibrating.drawScaleLine(markups.placedPoints(placed.node))
        return _("Now enter the line's length.")

    def _setLength(self, mm: float | None) -> None:
        if mm is not None:
            self._calibrating.calibrateByLine(mm)

    def _setStep(self, mm: float | None) -> None:
        if mm is None:
            raise SonoCutError(_("Enter the distance between the slices."))
        self._calibrating.setSliceSpacing(mm)

    def _startBeam(self, name: str) -> None:
        self._tools.startMark(name, Part.BEAM, _("Click near the probe, and then deeper in the beam's direction."))

    def _showScale(self, state: PanelState, image: SceneImage) -> None:
        calibration, own = state.calibration, image.grid.spacing[-image.ndim :]
        spacing = calibration.spacing if calibration else None
        if calibration is None or spacing is None:
            sentence = _("Uncalibrated, so sizes are in pixels: {reason}.").format(
                reason=calibration.reason if calibration else ""
            )
        else:
            sentence = _("A pixel is {size} mm.").format(size=" x ".join(f"{step:.4g}" for step in spacing[::-1]))
        self._scale.text = text.escaped(sentence)
        self._confirm.text = _("Confirm that the voxels are {size} mm").format(
            size=" x ".join(f"{step:.3g}" for step in own[::-1])
        )
        self._confirm.visible = spacing is None and image.ndim == 3
        self._apply.visible = calibration is not None and spacing is not None and not calibration.agrees(own)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        image = state.image
        self.widget.visible = image is not None
        if image is None:
            return
        self._showScale(state, image)
        self._length.show(reading.scaleLineMm(image))
        self._length.widget.enabled = bool(image.stored.record.scaleLine)
        self._lineRow.visible = image.ndim == 2
        self._slicesRow.visible = image.grid.shape[0] > 1
        self._slices.show(
            [(_("The slices are a cine"), True), (_("The slices are a volume"), False)], isinstance(image, StackImage)
        )
        self._step.show(None)
        self._beam.visible = image.ndim == 3
