"""Sequences: the items behind a proxy node, and a segmentation that plays with them."""

from dataclasses import dataclass

import slicer
from slicer import vtkMRMLNode, vtkMRMLSegmentationNode, vtkMRMLSequenceBrowserNode, vtkMRMLSequenceNode

from sonocut_slicer.mrml.nodes import addNode, nodesOf, removeNode


@dataclass(frozen=True)
class Playback:
    """The sequence that a proxy node shows, and the browser that plays it."""

    browser: vtkMRMLSequenceBrowserNode
    sequence: vtkMRMLSequenceNode

    @classmethod
    def of(cls, proxy: vtkMRMLNode) -> "Playback | None":
        """None if the node is no proxy."""
        for browser in nodesOf("vtkMRMLSequenceBrowserNode"):
            if sequence := browser.GetSequenceNode(proxy):
                return cls(browser, sequence)
        return None

    @property
    def count(self) -> int:
        """The number of frames."""
        return int(self.browser.GetNumberOfItems())

    @property
    def position(self) -> int:
        """The frame that shows."""
        return max(int(self.browser.GetSelectedItemNumber()), 0)

    @property
    def stamp(self) -> object:
        """Changes when an item is added or replaced, or when all of them are moved."""
        ends = (self.shownAt(0), self.shownAt(self.count - 1))
        return (self.count, self.sequence.GetMTime(), *(item.GetMTime() for item in ends if item))

    @property
    def items(self) -> list[vtkMRMLNode]:
        """Every stored node."""
        return [self.sequence.GetNthDataNode(index) for index in range(self.sequence.GetNumberOfDataNodes())]

    def _value(self, position: int) -> str:
        return str(self.browser.GetMasterSequenceNode().GetNthIndexValue(position))

    def shownAt(self, position: int) -> vtkMRMLNode | None:
        """The stored node that shows at a frame: its own, or else the one before."""
        return self.sequence.GetDataNodeAtValue(self._value(position), False)

    def storedAt(self, position: int) -> vtkMRMLNode | None:
        """A frame's own stored node."""
        return self.sequence.GetDataNodeAtValue(self._value(position), True)

    def segmentationAt(self, position: int) -> vtkMRMLSegmentationNode:
        """A frame's stored segmentation to write to, made if the frame has none yet."""
        stored = self.storedAt(position)
        if stored is None:
            stored = self.sequence.SetDataNodeAtValue(vtkMRMLSegmentationNode(), self._value(position))
        self.sequence.StorableModified()
        return stored

    def rejoinProxies(self) -> None:
        """In a scene just opened a proxy is a copy of its item, and a change to one of them would miss the other."""
        slicer.app.applicationLogic().GetModuleLogic("Sequences").UpdateProxyNodesFromSequences(self.browser)

    def alongside(self, proxy: vtkMRMLNode) -> "Playback | None":
        """The playback of another node, if it changes with these frames."""
        sequence = self.browser.GetSequenceNode(proxy)
        return Playback(self.browser, sequence) if sequence else None

    def remove(self) -> None:
        """Take the sequence out of the browser and the scene."""
        self.browser.RemoveSynchronizedSequenceNode(self.sequence.GetID())
        removeNode(self.sequence)

    def adopt(self, segmentation: vtkMRMLSegmentationNode) -> None:
        """Give a segmentation node a sequence of its own, in which a frame without an outline shows none."""
        if self.alongside(segmentation) is None:
            master = self.browser.GetMasterSequenceNode()
            sequence = addNode("vtkMRMLSequenceNode", f"{segmentation.GetName()}, all frames")
            sequence.SetIndexName(master.GetIndexName())
            sequence.SetIndexUnit(master.GetIndexUnit())
            sequence.SetIndexType(master.GetIndexType())
            sequence.SetDataNodeAtValue(segmentation, self._value(self.position))
            self.browser.AddProxyNode(segmentation, sequence, False)
        sequence = self.browser.GetSequenceNode(segmentation)
        if self.browser.GetSaveChanges(sequence):
            return
        with slicer.util.NodeModify(self.browser):
            self.browser.SetMissingItemMode(sequence, vtkMRMLSequenceBrowserNode.MissingItemCreateFromDefault)
            self.browser.SetSaveChanges(sequence, True)
            self.browser.SetOverwriteProxyName(sequence, False)


def holdersOf(node: vtkMRMLSegmentationNode) -> list[vtkMRMLSegmentationNode]:
    """Every node that holds segments for a segmentation node: itself, and the stored one of each frame."""
    playback = Playback.of(node)
    return [node, *playback.items] if playback else [node]


def removeWithItems(proxy: vtkMRMLNode) -> None:
    """Take a node out of the scene, with the sequence that it shows."""
    if playback := Playback.of(proxy):
        playback.remove()
    removeNode(proxy)
