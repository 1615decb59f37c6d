"""The image's structures to avoid: those that are marked, and any other segment that could be."""

import functools

from slicer.i18n import tr as _

from sonocut.kinds import Role
from sonocut.terms import STRUCTURE_TERMS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.logic.segmentsearch import freeSegments
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.state import PanelState


class StructuresMenu:
    """A button whose menu is filled as it opens."""

    def __init__(self, jobs: Jobs, run: controls.Run, roles: tuple[Role, ...]) -> None:
        self._jobs, self._run, self._roles = jobs, run, roles
        self._menu = controls.Menu(run, self._entries)
        self.widget = self._menu.button(
            "structuresButton", _("Stop avoiding a structure, or avoid an existing segment.")
        )

    def _entries(self) -> list[controls.MenuEntry]:
        avoiding, image = self._jobs.avoiding, self._jobs.selection.image()
        entries = [
            controls.MenuEntry(
                _("Stop avoiding {name}").format(name=each.name), functools.partial(avoiding.dismiss, each)
            )
            for each in image.stored.record.structures
        ]
        for segment in freeSegments(image):
            for role in self._roles:
                title = _("Take {segment} as: {role}").format(segment=segment.name, role=_(STRUCTURE_TERMS[role].name))
                mark = functools.partial(avoiding.markSegment, segment.node, segment.segmentId, role)
                entries.append(controls.MenuEntry(title, mark))
        return entries

    def show(self, state: PanelState) -> None:
        """Show the state."""
        count = len(state.image.stored.record.structures) if state.image else 0
        self.widget.text = _("Marked: {count}").format(count=count)
