"""The image with its scale, and the method."""

from collections.abc import Callable

from slicer.i18n import tr as _

from sonocut.abilities import abilities
from sonocut.calibration import Calibration
from sonocut.kinds import Method
from sonocut_slicer.logic.selection import Selection
from sonocut_slicer.packages import ensurePackages
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.viewing import offeredImages

_SCALE_WIDTH = 125


def _scaleText(calibration: Calibration | None) -> str:
    if calibration is None:
        return _("No image")
    if calibration.spacing is None:
        return _("Calibrate...")
    steps = [f"{step:.3g}" for step in calibration.spacing[::-1]]
    return _("{step} mm a pixel").format(step=steps[0]) if len(set(steps)) == 1 else f"{'×'.join(steps)} mm"


class Header:
    """Two rows at the top."""

    def __init__(self, selection: Selection, run: controls.Run, openScale: Callable[[], None]) -> None:
        self._selection = selection
        self._images = controls.Chooser("imageChooser", _("The image in view."), run, selection.selectVolume)
        self._scale = controls.button("scaleButton", "", _("What the millimetres rest on."), run, openScale)
        self._scale.setFixedWidth(_SCALE_WIDTH)
        self._methods = controls.Chooser("methodChooser", _("How the outline is found."), run, self._setMethod)
        tightTip = _("Tick if your box touches the lesion on all four sides. The outline is then closer.")
        self._tight = controls.checkBox("tightBox", _("My box is tight"), tightTip, run, self._setTight)
        self._tight.setFixedWidth(_SCALE_WIDTH)
        self.widget = controls.grid(
            [
                [controls.label(_("Image")), self._images.widget, self._scale],
                [controls.label(_("Method")), self._methods.widget, self._tight],
            ]
        )

    def _setMethod(self, method: Method) -> None:
        ensurePackages(self._selection.organ, method)
        self._selection.parameters.method = str(method)

    def _setTight(self, isTight: bool) -> None:
        self._selection.parameters.tightBox = isTight

    def show(self, state: PanelState) -> None:
        """Show the state."""
        organ, parameters = self._selection.organ, self._selection.parameters
        self._images.show([(volume.GetName(), volume) for volume in offeredImages()], state.volume)
        self._scale.text = _scaleText(state.calibration)
        self._scale.enabled = state.image is not None
        self._methods.show(
            [(_(abilities(organ, method).title), method) for method in Method], Method(parameters.method)
        )
        self._tight.checked = parameters.tightBox
