"""The segments that play with a sequence, without reading every frame each time that one of them changes."""

from collections.abc import Callable

from slicer import vtkMRMLScene, vtkMRMLSegmentationNode, vtkMRMLSequenceNode

from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.nodes import Observations, inScene
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.mrml.sequences import Playback

Reader = Callable[[vtkMRMLSegmentationNode, int], Patch | None]
"""Gives one segment's mask from the stored node of a position."""


class PlayingSegments:
    """One segmentation's sequence. A frame is read again only once its stored node has told of a change."""

    def __init__(self) -> None:
        self._stamp: object = None
        self._itemCount = 0
        self._items: dict[int, vtkMRMLSegmentationNode] = {}
        self._patches: dict[str, dict[int, Patch]] = {}
        """By segment, and then by position."""
        self._unread: dict[str, set[int]] = {}
        self._itemEvents: list[Observations] = []
        self._removals = Observations(lambda _scene, _event: self.forget())

    def read(self, playing: Playback, segmentId: str, stamp: object, readFrame: Reader) -> dict[int, Patch]:
        """A segment's mask at each position where it has one. `stamp` changes with the place of the frames."""
        self._followItems(playing, stamp)
        patches = self._patches.setdefault(segmentId, {})
        if segmentId not in self._unread:
            self._unread[segmentId] = set(self._items)
        # The proxy tells of a change to the frame in view before that frame's stored node does.
        unread = self._unread[segmentId] | ({playing.position} & self._items.keys())
        for position in unread:
            if patch := readFrame(self._items[position], position):
                patches[position] = patch
            else:
                patches.pop(position, None)
        self._unread[segmentId] = set()
        return dict(sorted(patches.items()))

    def forget(self) -> None:
        """Let go of the sequence, so that all of it is read anew."""
        for observations in (*self._itemEvents, self._removals):
            observations.stop()
        self._stamp, self._items, self._patches, self._unread, self._itemEvents = None, {}, {}, {}, []

    def _followItems(self, playing: Playback, stamp: object) -> None:
        """Slicer gives a frame a stored node as it first comes into view. Any other new node has to be searched for."""
        if stamp == self._stamp and self._takeItem(playing, playing.position):
            self._itemCount += 1
        itemCount = playing.sequence.GetNumberOfDataNodes()
        if (stamp, itemCount) == (self._stamp, self._itemCount):
            return
        self.forget()
        self._stamp, self._itemCount = stamp, itemCount
        self._removals.watch([(playing.sequence.GetSequenceScene(), [vtkMRMLScene.NodeRemovedEvent])])
        for position in range(playing.count):
            self._takeItem(playing, position)

    def _takeItem(self, playing: Playback, position: int) -> bool:
        """Start listening to a frame's stored node. Returns whether it has one that was not known."""
        item = playing.storedAt(position)
        if item is None or position in self._items:
            return False
        self._items[position] = item
        self._markUnread(position)
        observations = Observations(lambda _item, _event: self._markUnread(position))
        observations.watch([(item, segments.CHANGE_EVENTS)])
        self._itemEvents.append(observations)
        return True

    def _markUnread(self, position: int) -> None:
        for unread in self._unread.values():
            unread.add(position)


_bySequence: dict[vtkMRMLSequenceNode, PlayingSegments] = {}


def segmentsOf(playing: Playback) -> PlayingSegments:
    """What has been read of a segmentation's sequence."""
    if playing.sequence not in _bySequence:
        _bySequence[playing.sequence] = PlayingSegments()
    return _bySequence[playing.sequence]


def forgetDeleted() -> None:
    """Free what was read of sequences that have left the scene."""
    for sequence in list(_bySequence):
        if not inScene(sequence):
            _bySequence.pop(sequence).forget()
