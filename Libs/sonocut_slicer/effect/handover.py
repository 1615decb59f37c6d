"""Takes the selected segment into a module, to be measured and planned."""

from slicer.i18n import tr as _

from sonocut.errors import SonoCutError
from sonocut_slicer.effect.target import Target
from sonocut_slicer.logic.base import SonoCutLogic


def takeInto(logic: SonoCutLogic, target: Target) -> None:
    """Make the segment a module's chosen lesion."""
    if target.lesionView:
        logic.jobs.selection.selectView(target.lesionView)
        return
    if target.segment is None:
        raise SonoCutError(_("Select a segment."))
    logic.selectVolume(target.image.volume)
    logic.adoptSegment(target.node, target.segmentId)
