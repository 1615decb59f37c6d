"""The TI-RADS worksheet. Its score shows as soon as it is complete."""

import dataclasses
import functools
from typing import Any

from slicer.i18n import tr as _

from sonocut.plan.features import POINTS, Feature, Foci, Worksheet
from sonocut.text import Row
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.state import PanelState

_CHOSEN_FROM_A_LIST = (Feature.COMPOSITION, Feature.ECHOGENICITY, Feature.MARGIN, Feature.SHAPE)
_FOCI_IN_FIRST_ROW = 2


class TiradsTab:
    """One worksheet for each nodule."""

    def __init__(self, lesions: Lesions, run: controls.Run) -> None:
        self.title = _("TI-RADS")
        self._lesions = lesions
        self._worksheet = Worksheet()
        self._choosers = {
            feature: controls.Chooser(
                f"{feature}Chooser", _(feature.capitalize()), run, functools.partial(self._set, feature)
            )
            for feature in _CHOSEN_FROM_A_LIST
        }
        fociTip = _("Echogenic foci: tick all that apply.")
        self._foci = {
            focus: controls.checkBox(
                f"{focus.name.lower()}Focus", _(str(focus)), fociTip, run, functools.partial(self._setFocus, focus)
            )
            for focus in Foci
        }
        composition, echogenicity, margin, shape = (chooser.widget for chooser in self._choosers.values())
        foci = list(self._foci.values())
        self._score = controls.paragraph("tiradsText")
        self._entries = controls.column(
            controls.grid([[composition, echogenicity], [margin, shape]]),
            controls.row(controls.label(_("Foci:")), *foci[:_FOCI_IN_FIRST_ROW]),
            controls.row(*foci[_FOCI_IN_FIRST_ROW:]),
        )
        self.widget = controls.column(self._entries, self._score)

    def _set(self, feature: Feature, choice: Any) -> None:
        self._lesions.describe(worksheet=dataclasses.replace(self._worksheet, **{str(feature): choice}))

    def _setFocus(self, focus: Foci, isTicked: bool) -> None:
        """None and any other exclude each other, so the newer tick wins."""
        others = [other for other in self._worksheet.foci if other != focus]
        if isTicked:
            others = [] if focus is Foci.NONE else [other for other in others if other != Foci.NONE]
        ticked = {*others, *([focus] if isTicked else [])}
        self._set(Feature.FOCI, tuple(str(each) for each in Foci if each in ticked))

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self._worksheet = state.record.worksheet if state.record else Worksheet()
        self._entries.enabled = state.record is not None
        tirads = state.findings.tirads if state.findings else None
        for feature, chooser in self._choosers.items():
            measured = tirads.features.get(feature) if tirads and feature is Feature.SHAPE else None
            isMeasured = measured and self._worksheet.shape is None
            unset = _("measured: {shape}").format(shape=_(measured)) if isMeasured else f"{_(feature.capitalize())}?"
            choices = [(unset, None), *((_(choice), choice) for choice in POINTS[feature])]
            chooser.show(choices, getattr(self._worksheet, feature))
        for focus, box in self._foci.items():
            box.checked = focus in self._worksheet.foci
        rows: list[Row] = tirads.rows()[len(tirads.features) :] if tirads else []
        notes = [*tirads.near_thresholds] if tirads else []
        if state.findings and state.findings.tirads_problem:
            notes.append(state.findings.tirads_problem)
        self._score.text = text.figures(rows, notes)
