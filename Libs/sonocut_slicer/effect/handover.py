"""Takes the selected segment into a module, to be measured and planned."""

from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut_slicer.effect.target import Target
from sonocut_slicer.logic.base import SonoCutLogic
from sonocut_slicer.store import segmentnotes


def takeInto(logic: SonoCutLogic, target: Target) -> None:
    """Make the segment a module's chosen lesion. A new lesion keeps the box or calipers, and any doubt."""
    selection = logic.jobs.selection
    if target.lesionView:
        selection.selectView(target.lesionView)
        return
    if target.segment is None:
        raise SonoCutError(_("Select a segment."))
    notes = segmentnotes.notesOn(target.image.holders(target.node), target.segmentId)
    logic.selectVolume(target.image.volume)
    with selection.follower.paused():
        logic.adoptSegment(target.node, target.segmentId)
        view = selection.view()
        for position, note in notes.items():
            if view.outlineAt(position):
                view.setOutlineAt(position, note)
