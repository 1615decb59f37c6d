"""The method's settings, which for Xu's are Table 1 of the paper, and its stages."""

import math
from collections.abc import Callable

import qt
from slicer.i18n import tr as _

from sonocut.abilities import abilities
from sonocut.settings import Setting, declared
from sonocut_slicer.display.stages import STAGE_PARTS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.logic.parameters import camelCase
from sonocut_slicer.mrml import views
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.runner import Runner
from sonocut_slicer.panel.state import PanelState, Section
from sonocut_slicer.store.owners import Part

_DECIMALS = 3
_FIELD_WIDTH = 170
_LABEL_OPACITY = 0.5
_BOUND_TO = "SlicerParameterName"
"""The property by which Slicer binds a widget to a member of the parameter node."""


def _field(setting: Setting) -> qt.QWidget:
    if isinstance(setting.default, str):
        return qt.QComboBox() if setting.choices else qt.QLineEdit()
    if isinstance(setting.default, int):
        field = qt.QSpinBox()
    else:
        field = qt.QDoubleSpinBox()
        field.decimals = _DECIMALS
        field.singleStep = 10.0 ** math.floor(math.log10(setting.default / 2))
    field.keyboardTracking = False
    field.suffix = f" {setting.unit}" if setting.unit else ""
    return field


def _rowFor(setting: Setting) -> qt.QWidget:
    field = _field(setting)
    field.objectName = f"{camelCase(setting.name)}Field"
    field.setProperty(_BOUND_TO, camelCase(setting.name))
    field.setFixedWidth(_FIELD_WIDTH)
    caption = qt.QLabel(_(setting.label) + (f" ({setting.symbol})" if setting.symbol else ""))
    row = controls.row(caption, field)
    default = _("Default: {value}.").format(value=setting.default) if setting.default != "" else ""
    row.toolTip = f"{_(setting.help)} {default}"
    return row


class SettingsTab:
    """Shows the chosen method's rows only. `extras` are further parts of one module."""

    def __init__(self, jobs: Jobs, runner: Runner, reset: Callable[[], None], extras: list[Section]) -> None:
        self.title = _("Settings")
        self._jobs, self._runner, self._extras = jobs, runner, extras
        self._rows = {name: _rowFor(setting) for name, setting in declared(jobs.selection.organ).items()}
        self._stage = controls.Chooser(
            "stageChooser", _("Lay a stage of the method over the frame."), runner.run, self._showStage
        )
        live = qt.QCheckBox(_("Outline at every change"))
        live.objectName = "liveBox"
        live.setProperty(_BOUND_TO, "liveUpdate")
        nowTip = _("Outline the chosen lesion from its box or calipers again.")
        self._now = controls.button("outlineButton", _("Outline now"), nowTip, runner.run, self._outline)
        resetter = controls.button(
            "resetButton", _("Reset"), _("Put every setting back to its default."), runner.run, reset
        )
        self.widget = controls.column(
            self._stage.widget,
            *self._rows.values(),
            controls.row(live, self._now, resetter),
            *(extra.widget for extra in extras),
        )

    def _outline(self) -> None:
        self._jobs.outlining.process(self._runner.progress)

    def _showStage(self, part: Part | None) -> None:
        selection = self._jobs.selection
        selection.parameters.showStages = part is not None
        if part is not None:
            self._outline()
        node = selection.view().part(part) if part else None
        isLabels = node is not None and node.IsA("vtkMRMLLabelMapVolumeNode")
        for view in views.viewsShowing(selection.image().volume):
            layers = views.compositeOf(view)
            layers.SetLabelVolumeID(node.GetID() if node and isLabels else None)
            layers.SetLabelOpacity(_LABEL_OPACITY)
            layers.SetForegroundVolumeID(node.GetID() if node and not isLabels else None)
            layers.SetForegroundOpacity(1.0)

    def _shownStage(self, state: PanelState) -> Part | None:
        layers = [views.compositeOf(view) for view in views.viewsShowing(state.volume)] if state.volume else []
        shownIds = {each.GetLabelVolumeID() for each in layers} | {each.GetForegroundVolumeID() for each in layers}
        nodes = {part: state.view.view.part(part) for part in STAGE_PARTS.values()} if state.view else {}
        return next((part for part, node in nodes.items() if node and node.GetID() in shownIds), None)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        organ, method = self._jobs.selection.organ, self._jobs.selection.parameters.method
        used = declared(organ, method)
        for name, row in self._rows.items():
            row.visible = name in used
        stages = [(_("Show the stage: {name}").format(name=_(name)), part) for name, part in STAGE_PARTS.items()]
        self._stage.show([(_("Show no stage"), None), *stages], self._shownStage(state))
        self._stage.widget.visible = abilities(organ, method).has_stages
        self._stage.widget.enabled = state.shown is not None and state.image is not None and state.image.ndim == 2
        self._now.enabled = state.view is not None
        for extra in self._extras:
            extra.show(state)
