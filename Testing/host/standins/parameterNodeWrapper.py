"""Stands in for slicer.parameterNodeWrapper, for the types and widgets that the modules use.

It stores them the same way, and likewise looks a node up only when it is set or the parameter node is modified.
"""

import types
import typing
import weakref

import qt
import slicer
import vtk


class WithinRange:
    def __init__(self, minimum, maximum):
        self.minimum, self.maximum = minimum, maximum


class Choice:
    def __init__(self, choices):
        self.choices = choices


class _Member:
    def __init__(self, name, hint, default):
        self.name = name
        self.kind, *self.notes = typing.get_args(hint) or [hint]
        self.default = default
        self.is_node = issubclass(self.kind, slicer.vtkMRMLNode)

    def note(self, kind):
        return next((note for note in self.notes if isinstance(note, kind)), None)

    def __get__(self, wrapper, _owner=None):
        node = wrapper.parameterNode
        if not node.HasParameter(self.name):
            self.__set__(wrapper, self.default)
        text = node.GetParameter(self.name)
        return wrapper.nodes[self.name] if self.is_node else text == "True" if self.kind is bool else self.kind(text)

    def __set__(self, wrapper, value):
        if not isinstance(value, (int, float) if self.kind is float else self.kind) and not (
            self.is_node and value is None
        ):
            raise TypeError(f"{self.name} takes {self.kind.__name__}, not {type(value).__name__}")
        for note in self.notes:
            if hasattr(note, "validate"):
                note.validate(value)
        with slicer.util.NodeModify(wrapper.parameterNode):
            wrapper.parameterNode.SetParameter(self.name, "" if self.is_node else str(value))
            if self.is_node:
                wrapper.parameterNode.SetNodeReferenceID(self.name, value.GetID() if value else None)
                wrapper.nodes[self.name] = value

    def bind(self, widget):
        """The widget's signal, and functions that read and write it. The widget's exact class decides."""
        pair = (type(widget), self.kind)
        if pair == (qt.QComboBox, str):
            choices = self.note(Choice).choices
            widget.clear()
            widget.addItems(choices)
            return (
                widget.currentIndexChanged,
                lambda: choices[widget.currentIndex],
                lambda v: widget.setCurrentIndex(choices.index(v)),
            )
        name, signal = {
            (qt.QCheckBox, bool): ("checked", "toggled"),
            (qt.QLineEdit, str): ("text", "textChanged"),
            (qt.QSpinBox, int): ("value", "valueChanged"),
            (qt.QDoubleSpinBox, float): ("value", "valueChanged"),
        }[pair]
        if limits := self.note(WithinRange):
            widget.setRange(limits.minimum, limits.maximum)
        return getattr(widget, signal), lambda: getattr(widget, name), lambda value: setattr(widget, name, value)


def _connect_gui(self, root):
    links, busy = [], []

    def show(*_event):
        busy.append(True)
        for name, _signal, _slot, write in links:
            write(getattr(self, name))
        busy.pop()

    for widget in root.findChildren(qt.QWidget):
        if name := widget.property("SlicerParameterName"):
            signal, read, write = self._members[name].bind(widget)
            links.append((name, signal, lambda *_, name=name, read=read: busy or setattr(self, name, read()), write))
    show()
    for _name, signal, slot, _write in links:
        signal.connect(slot)
    return links, self.AddObserver(vtk.vtkCommand.ModifiedEvent, show)


def _disconnect_gui(self, tag):
    for _name, signal, slot, _write in tag[0]:
        signal.disconnect(slot)
    self.RemoveObserver(tag[1])


def _remembered_nodes(node, wrapper):
    names = [name for name, member in wrapper._members.items() if member.is_node]
    nodes = {}

    def look_up(caller, _event=None):
        nodes.update({name: caller.GetNodeReference(name) for name in names})

    look_up(node)
    weakref.finalize(wrapper, node.RemoveObserver, node.AddObserver(vtk.vtkCommand.ModifiedEvent, look_up))
    return nodes


def parameterNodeWrapper(cls):
    hints = typing.get_type_hints(cls, include_extras=True)
    cls._members = {name: _Member(name, hint, getattr(cls, name, None)) for name, hint in hints.items()}
    for name, member in cls._members.items():
        setattr(cls, name, member)

    def start(self, parameterNode):
        self.parameterNode = parameterNode
        self.nodes = _remembered_nodes(parameterNode, self)
        for name in self._members.keys() - set(parameterNode.GetParameterNames()):
            getattr(self, name)

    cls.__init__, cls.connectGui, cls.disconnectGui = start, _connect_gui, _disconnect_gui
    cls.default = lambda self, name: types.SimpleNamespace(value=self._members[name].default)
    for name in ("StartModify", "EndModify", "AddObserver", "RemoveObserver"):
        setattr(cls, name, lambda self, *arguments, name=name: getattr(self.parameterNode, name)(*arguments))
    return cls
