"""Stand-ins for the two widgets of CTK and Slicer that the panels use. A test checks them against the real headers."""

import slicer
from PySide6 import QtCore, QtGui, QtWidgets


def _stored(kind, name, default, changed=None):
    def write(self, value):
        self.__dict__[f"_{name}"] = value
        if changed:
            getattr(self, changed)()

    return QtCore.Property(kind, lambda self: self.__dict__.get(f"_{name}", default), write)


class ctkCollapsibleButton(QtWidgets.QWidget):
    """A title bar, and children that show while it is not collapsed."""

    text = _stored(str, "text", "")
    collapsed = _stored(bool, "collapsed", False, "_fold")

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setContentsMargins(0, 24, 0, 0)

    def _fold(self):
        self.setMinimumHeight(24)
        self.setMaximumHeight(24 if self.collapsed else 16777215)

    def paintEvent(self, _event):
        painter, bar = QtGui.QPainter(self), QtCore.QRect(0, 0, self.width(), 24)
        painter.fillRect(bar, self.palette().midlight())
        painter.drawText(bar, QtCore.Qt.AlignmentFlag.AlignVCenter, ("  ▸ " if self.collapsed else "  ▾ ") + self.text)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    """Lists the scene's nodes of some types. When the current one is deleted, the choice moves, as in Slicer."""

    currentNodeChanged = QtCore.Signal(object)
    nodeTypes = _stored("QStringList", "nodeTypes", [])
    hideChildNodeTypes = _stored("QStringList", "hideChildNodeTypes", [])
    showChildNodeTypes = _stored(bool, "showChildNodeTypes", True)
    noneEnabled = _stored(bool, "noneEnabled", False)
    noneDisplay = _stored(str, "noneDisplay", "None")
    addEnabled = _stored(bool, "addEnabled", True)
    removeEnabled = _stored(bool, "removeEnabled", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._nodes, self._current, self._tags = None, [], None, []
        self._combo = QtWidgets.QComboBox(self)
        self._combo.activated.connect(lambda index: self.setCurrentNode(self._nodes[index]))
        QtWidgets.QHBoxLayout(self).addWidget(self._combo)
        self.layout().setContentsMargins(0, 0, 0, 0)

    def setMRMLScene(self, scene):
        for tag in self._tags:
            self._scene.RemoveObserver(tag)
        self._scene = scene
        self._tags = (
            [scene.AddObserver(event, self._list) for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent)]
            if scene
            else []
        )
        if scene:
            self._list()

    def _accepts(self, node):
        if node.GetHideFromEditors() or any(map(node.IsA, self.hideChildNodeTypes)):
            return False
        return any(map(node.IsA, self.nodeTypes)) if self.showChildNodeTypes else node.GetClassName() in self.nodeTypes

    def _list(self, *_event):
        place = self._combo.currentIndex()
        self._nodes = [None] * self.noneEnabled + list(
            filter(self._accepts, slicer.util.getNodesByClass("vtkMRMLNode"))
        )
        self._combo.clear()
        self._combo.addItems([node.GetName() if node else self.noneDisplay for node in self._nodes])
        gone = self._current not in self._nodes and self._nodes
        self.setCurrentNode(self._nodes[min(place, len(self._nodes) - 1)] if gone else self._current)

    def currentNode(self):
        return self._current

    def setCurrentNode(self, node):
        node = node if node in self._nodes else None
        self._combo.setCurrentIndex(self._nodes.index(node) if node in self._nodes else -1)
        if node is not self._current:
            self._current = node
            self.currentNodeChanged.emit(node)
