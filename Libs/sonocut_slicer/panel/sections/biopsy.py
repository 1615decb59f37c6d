"""The biopsy plan, and the marks that it needs."""

import functools

from slicer.i18n import tr as _

from sonocut.kinds import Role
from sonocut.terms import STRUCTURE_TERMS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.sections.structures import StructuresMenu
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.store.owners import Part


class BiopsyTab:
    """Any mark made here asks for the chosen nodule's plan, which then follows every change."""

    def __init__(self, jobs: Jobs, tools: Tools, run: controls.Run, roles: tuple[Role, ...]) -> None:
        self.title = _("Biopsy")
        self._jobs, self._tools = jobs, tools
        skin = tools.button("skinButton", _("Skin"), _("Click on the skin. A second point tilts it."), self._startSkin)
        structures = [
            tools.button(
                f"{role}Button",
                _(STRUCTURE_TERMS[role].name),
                _("Draw a box round it. The needle keeps away from it."),
                functools.partial(self._startStructure, role),
            )
            for role in roles
        ]
        entryTip = _("Choose where the needle goes in. Without this, an entry is proposed.")
        self._entry = tools.button("entryButton", _("Entry"), entryTip, self._startEntry)
        proposeTip = _("Drop your entry, and take the proposed one.")
        self._propose = controls.button("proposeButton", _("Propose"), proposeTip, run, self._dropEntry)
        for button in (skin, *structures, self._entry, self._propose):
            button.setMinimumWidth(1)
        self._marked = StructuresMenu(jobs, run, roles)
        wantedTip = _("Untick to leave this nodule's plan out of the views and the report.")
        self._wanted = controls.checkBox(
            "biopsyBox", _("Plan a biopsy of this nodule"), wantedTip, run, self._setWanted
        )
        self._figures = controls.paragraph("biopsyText")
        self.widget = controls.column(
            controls.row(skin, *structures, self._entry, self._propose),
            controls.row(self._wanted, self._marked.widget),
            self._figures,
        )

    def _setWanted(self, isWanted: bool) -> None:
        view = self._jobs.selection.choice.view
        if view is None or view.lesion.record.wantsBiopsy == isWanted:
            return
        with self._jobs.selection.changing(view.lesion):
            view.lesion.change(wantsBiopsy=isWanted)
            for each in () if isWanted else view.lesion.views():
                each.change(entry=())

    def _dropEntry(self) -> None:
        self._jobs.lesions.describeView(entry=())

    def _startSkin(self, name: str) -> None:
        self._tools.startMark(name, Part.SKIN, _("Click on the skin."), lambda: self._setWanted(True))

    def _startEntry(self, name: str) -> None:
        self._tools.startMark(name, Part.ENTRY, _("Click where the needle goes in."), lambda: self._setWanted(True))

    def _startStructure(self, role: Role, name: str) -> None:
        self._tools.startStructure(name, role, "", lambda: self._setWanted(True))

    def show(self, state: PanelState) -> None:
        """Show the state."""
        shown = state.shown
        self.widget.enabled = state.image is not None
        self._entry.enabled = self._wanted.enabled = state.view is not None
        self._propose.enabled = state.view is not None and bool(state.view.view.record.entry)
        self._wanted.checked = bool(state.record and state.record.wantsBiopsy)
        self._marked.show(state)
        if shown and shown.biopsy:
            self._figures.text = text.figures(shown.biopsy.rows(), shown.biopsy.notes)
        else:
            self._figures.text = text.figures([], [state.planProblem])
