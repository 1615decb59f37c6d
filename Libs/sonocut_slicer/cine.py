"""Sequences: the frames behind a proxy volume, and a segmentation that plays with them."""

import slicer

from sonocut_slicer.nodes import Node, addNode, nodesOf


class Cine:
    """The sequence that a proxy volume shows, at its current frame."""

    def __init__(self, browser: Node, sequence: Node) -> None:
        self.browser, self.sequence = browser, sequence
        self.count: int = browser.GetNumberOfItems()
        self.current: int = browser.GetSelectedItemNumber()

    @classmethod
    def of(cls, volume: Node) -> "Cine | None":
        """None if the volume is no proxy."""
        for browser in nodesOf("vtkMRMLSequenceBrowserNode"):
            if sequence := browser.GetSequenceNode(volume):
                return cls(browser, sequence)
        return None

    def _value(self, index: int) -> str:
        return str(self.browser.GetMasterSequenceNode().GetNthIndexValue(index))

    def volumeAt(self, index: int) -> Node:
        """The stored image that shows at a frame."""
        return self.sequence.GetDataNodeAtValue(self._value(index), False)

    def plays(self, segmentation: Node) -> bool:
        """Whether a segmentation node changes with the frames."""
        return self.browser.GetSequenceNode(segmentation) is not None

    def adopt(self, segmentation: Node) -> None:
        """Give a segmentation node a sequence of its own, in which a frame without an outline shows none."""
        if not self.plays(segmentation):
            sequence = addNode("vtkMRMLSequenceNode", f"{segmentation.GetName()} sequence")
            for name in ("IndexName", "IndexUnit", "IndexType"):
                getattr(sequence, f"Set{name}")(getattr(self.browser.GetMasterSequenceNode(), f"Get{name}")())
            sequence.SetDataNodeAtValue(segmentation, self._value(self.current))
            self.browser.AddProxyNode(segmentation, sequence, False)
        sequence = self.browser.GetSequenceNode(segmentation)
        with slicer.util.NodeModify(self.browser):
            self.browser.SetMissingItemMode(sequence, slicer.vtkMRMLSequenceBrowserNode.MissingItemCreateFromDefault)
            self.browser.SetSaveChanges(sequence, True)
            self.browser.SetOverwriteProxyName(sequence, False)

    def itemAt(self, segmentation: Node, index: int) -> Node:
        """The stored segmentation of one frame, made if the frame has none yet."""
        sequence, value = self.browser.GetSequenceNode(segmentation), self._value(index)
        stored = sequence.GetDataNodeAtValue(value, True) or sequence.SetDataNodeAtValue(
            slicer.vtkMRMLSegmentationNode(), value
        )
        sequence.StorableModified()
        return stored


def storedNodes(node: Node) -> list[Node]:
    """The items of the sequence that a node shows, if any."""
    cine = Cine.of(node)
    return (
        [cine.sequence.GetNthDataNode(index) for index in range(cine.sequence.GetNumberOfDataNodes())] if cine else []
    )
