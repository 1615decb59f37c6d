"""Two parts of the common panel: the image's scale, and the segments to avoid."""

from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _

import sonocut_slicer as work
from sonocut_slicer.nodes import Node

if TYPE_CHECKING:
    from sonocut_slicer.panel import SonoCutWidget


class ScaleSection:
    """Says what the millimetres rest on, and offers the ways to get or apply them."""

    def __init__(self, panel: "SonoCutWidget") -> None:
        self._ui, logic = panel.ui, panel.logic
        panel.onClick("scaleLineButton", lambda: panel.place("ScaleLine", fresh=True))
        panel.onClick("calibrateButton", logic.calibrateByLine)
        panel.onClick("confirmSpacingButton", logic.confirmSpacing)
        panel.onClick("applyCalibrationButton", panel.applyCalibration)
        self._ui.slicesAreTimeCheckBox.connect("clicked(bool)", lambda on: panel.do(lambda: logic.setSlicesAreTime(on)))

    def show(self, source: "work.source.Source | None", roi: Node) -> None:
        """Update for an image, or for none."""
        ui = self._ui
        calibration = work.rescale.calibrationAt(source, roi) if source else None
        spacing = calibration.spacing if calibration else None
        pending = bool(source and calibration and spacing and not calibration.agrees(source.slicerSpacing))
        ui.scaleSection.visible = source is not None
        ui.applyCalibrationButton.visible = pending
        ui.confirmSpacingButton.visible = bool(source and not spacing and source.slice is None)
        if source is None or calibration is None:
            ui.scaleLabel.text = ""
            return
        size = " x ".join(f"{step:.4g}" for step in (spacing or source.slicerSpacing)[::-1])
        ui.confirmSpacingButton.text = _("Confirm that the voxels are {size} mm").format(size=size)
        ui.scaleLineRow.visible = source.slice is not None
        ui.slicesAreTimeCheckBox.visible = source.shape[0] > 1 and not source.scale.isCine
        ui.slicesAreTimeCheckBox.checked = source.slicesAreTime
        if not spacing:
            ui.scaleLabel.text = _("Uncalibrated, so sizes are in pixels: {reason}.").format(reason=calibration.reason)
        elif pending:
            ui.scaleLabel.text = _("Pixels are {size} mm. Slicer's own rulers are wrong until this is applied.").format(
                size=size
            )
        else:
            ui.scaleLabel.text = _("Pixels are {size} mm.").format(size=size)


class NeighbourSection:
    """Lets the user mark any other segment as one to avoid, or as the trachea."""

    def __init__(self, panel: "SonoCutWidget") -> None:
        self._panel, self._ui = panel, panel.ui
        self._listed: list[tuple[Node, str, str, str]] = []
        self._roles = {"": _("no role"), "avoid": _("avoid")} | (
            {"trachea": _("trachea")} if panel.logic.organ == "nodule" else {}
        )
        self._ui.roleComboBox.addItems(list(self._roles.values()))
        self._ui.neighbourComboBox.connect("currentIndexChanged(int)", self._showRole)
        self._ui.roleComboBox.connect("activated(int)", self._onRole)

    def _showRole(self, index: int) -> None:
        if 0 <= index < len(self._listed):
            role = self._listed[index][3]
            self._ui.roleComboBox.currentIndex = list(self._roles).index(role if role in self._roles else "avoid")

    def _onRole(self, index: int) -> None:
        node, segmentId, *_rest = self._listed[self._ui.neighbourComboBox.currentIndex]
        self._panel.do(lambda: self._panel.logic.markSegment(node, segmentId, list(self._roles)[index]))
        self._panel.replan()

    def show(self, lesion: Any) -> None:
        """List the segments round a lesion."""
        found = work.planning.neighbours(lesion) if lesion else ()
        listed = [(node, key, segment.GetName(), work.planning.roleOf(segment)) for node, key, segment in found]
        self._ui.neighbourRow.enabled = bool(listed)
        if listed != self._listed:
            combo, self._listed = self._ui.neighbourComboBox, listed
            index = max(min(combo.currentIndex, len(listed) - 1), 0)
            combo.clear()
            combo.addItems([f"{name} ({_(role)})" if role else name for _node, _key, name, role in listed])
            combo.currentIndex = index
