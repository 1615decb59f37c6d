"""Segment Editor without its window: Slicer's real editor logic, behind the few calls that an effect makes."""

import contextlib
import types
from unittest import mock

import numpy as np
import qt
import slicer
import vtk

from sonocut_slicer.effect.session import Session
from Testing.host import scene
from Testing.host.application import idle

_Logic = slicer.vtkSlicerSegmentEditorLogic


class ScriptedEffect:
    """What the effect uses of qSlicerSegmentEditorScriptedEffect."""

    ModificationModeAdd, ModificationModeRemove = _Logic.ModificationModeAdd, _Logic.ModificationModeRemove
    ConfirmedWithoutDialog = 1

    def __init__(self, logic):
        self._logic = logic
        self.actors = []
        self.frame = qt.QWidget()
        qt.QVBoxLayout(self.frame)
        self.frame.show()

    def parameterSetNode(self):
        return self._logic.GetSegmentEditorNode()

    def parameter(self, name):
        return self.parameterSetNode().GetAttribute(f"SonoCut.{name}")

    def parameterDefined(self, name):
        return bool(self.parameter(name))

    def setParameter(self, name, value):
        self.parameterSetNode().SetAttribute(f"SonoCut.{name}", value)

    def saveStateForUndo(self):
        self._logic.SaveStateForUndo()

    def modifySegmentByLabelmap(self, node, segment_id, labelmap, mode):
        self._logic.ModifySegmentByLabelmap(node, segment_id, labelmap, mode, False, False)

    def confirmCurrentSegmentVisible(self):
        return self.ConfirmedWithoutDialog

    def addOptionsWidget(self, widget):
        self.frame.layout().addWidget(widget)

    def addActor2D(self, _view, actor):
        self.actors.append(actor)

    def removeActor2D(self, _view, actor):
        self.actors.remove(actor)

    def scheduleRender(self, _view):
        pass


class Editor:
    """The effect, active on a volume that a view shows. Places are array indices of that volume."""

    def __init__(self, view, volume, segmentation=None, orientation="Axial"):
        self.view, self.volume = view, volume
        view.show(volume, orientation, along_volume=True)
        self.node = scene.add("vtkMRMLSegmentEditorNode")
        self.logic = _Logic()
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.logic.SetSegmentEditorNode(self.node)
        self.logic.SetSegmentationHistory(slicer.vtkSegmentationHistory())
        self.segmentation = segmentation or scene.add("vtkMRMLSegmentationNode", "Mine")
        self.logic.SetSegmentationNode(self.segmentation)
        self.logic.SetSourceVolumeNode(volume)
        self.logic.GetReferenceImageGeometryString()  # gives a new segmentation the volume's voxels
        self.effect = ScriptedEffect(self.logic)
        self.session = Session(self.effect)
        self.session.activate()
        self._interactor = vtk.vtkGenericRenderWindowInteractor()
        self._widget = types.SimpleNamespace(mrmlSliceNode=lambda: view.node)

    def close(self):
        self.session.close()
        self.effect.frame.hide()
        self.logic.SetSegmentEditorNode(None)
        self.logic.SetMRMLScene(None)

    def widget(self, name):
        return slicer.util.findChild(self.effect.frame, f"sonoCut{name}")

    @property
    def status(self):
        idle()
        return self.widget("Status").plainText.replace("\xa0", " ").strip()

    def select(self, segment_id):
        self.node.SetSelectedSegmentID(segment_id)
        idle()
        return segment_id

    def add(self, name, mask):
        return self.select(scene.add_segment(self.segmentation, name, mask, self.volume))

    def mask(self, segment_id=None):
        return scene.mask_of(self.segmentation, segment_id or self.node.GetSelectedSegmentID(), self.volume)

    def go_to(self, *index):
        self.view.node.JumpSliceByOffsetting(*scene.world(self.volume, *index))
        self.session.onViewChanged()

    def send(self, event, index, shift=False):
        to_pixels = np.linalg.inv(slicer.util.arrayFromVTKMatrix(self.view.node.GetXYToRAS()))
        x, y = (to_pixels @ (*scene.world(self.volume, *index), 1))[:2]
        self._interactor.SetEventInformation(round(x), round(y), 0, int(shift))
        with mock.patch.object(slicer.util, "WaitCursor", contextlib.nullcontext):
            is_taken = self.session.onMouse(self._interactor, getattr(vtk.vtkCommand, f"{event}Event"), self._widget)
        idle()
        return is_taken

    def drag(self, start, end):
        self.send("LeftButtonPress", start)
        self.send("MouseMove", end)
        self.send("LeftButtonRelease", end)

    def click(self, *index):
        self.drag(index, index)

    def box(self, box, *on_slice):
        """Drag round a box of pixels on a frame, or on one slice."""
        low, high = np.reshape(box, (2, 2)) - 0.5
        self.drag((*on_slice, *low), (*on_slice, *high))

    def undo(self):
        self.logic.Undo()
        idle()

    def redo(self):
        self.logic.Redo()
        idle()
