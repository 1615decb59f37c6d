"""How a segment's outlines were made, kept on the segment itself.

A segment that is no lesion has no owner to hold its doubt. A tag also goes back with Segment Editor's undo.
"""

from collections.abc import Iterable

from slicer import vtkMRMLSegmentationNode, vtkSegment

from sonocut.plain import from_plain, to_plain
from sonocut_slicer.mrml.segments import getTag
from sonocut_slicer.store import attributes
from sonocut_slicer.store.records import OutlineRecord

TAG = attributes.PREFIX + "Outlines"

Notes = dict[int, OutlineRecord]
"""By position."""


def notesOf(segment: vtkSegment | None) -> Notes:
    """What `keepNote` has kept on a segment."""
    text = getTag(segment, TAG) if segment else ""
    return from_plain(Notes, attributes.unpack(text)) if text else {}


def notesOn(holders: Iterable[vtkMRMLSegmentationNode], segmentId: str) -> Notes:
    """A segment's notes from every node that holds it: a sequence has one for each frame."""
    notes: Notes = {}
    for holder in holders:
        notes |= notesOf(holder.GetSegmentation().GetSegment(segmentId))
    return notes


def keepNote(segment: vtkSegment, position: int, record: OutlineRecord) -> None:
    """Keep how a segment's outline at one position was made."""
    notes = notesOf(segment)
    if notes.get(position) != record:
        segment.SetTag(TAG, attributes.pack(to_plain({**notes, position: record})))
