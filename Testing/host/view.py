"""A real slice view that renders off screen and takes mouse events."""

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from Testing.host.application import idle

_MANAGERS = (
    "vtkMRMLSegmentationsDisplayableManager2D",
    "vtkMRMLMarkupsDisplayableManager",
    "vtkMRMLCrosshairDisplayableManager",
)


class SliceView:
    def __init__(self, size=(800, 600)):
        application = slicer.app.applicationLogic()
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.node = self.logic.AddSliceNode("Red")
        self.node.SetDimensions(*size, 1)
        self._mapper, actor, renderer = vtk.vtkImageMapper(), vtk.vtkActor2D(), vtk.vtkRenderer()
        self._mapper.SetColorWindow(255)
        self._mapper.SetColorLevel(127.5)
        actor.SetMapper(self._mapper)
        actor.GetProperty().SetDisplayLocationToBackground()
        renderer.AddViewProp(actor)
        renderer.GetActiveCamera().ParallelProjectionOn()
        self._window = vtk.vtkRenderWindow()
        self._window.SetOffScreenRendering(True)
        self._window.SetMultiSamples(0)
        self._window.SetSize(*size)
        self._window.AddRenderer(renderer)
        self._interactor = vtk.vtkGenericRenderWindowInteractor()
        self._interactor.SetRenderWindow(self._window)
        self._interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self._group = slicer.vtkMRMLDisplayableManagerGroup()
        self._group.SetRenderer(renderer)
        for name in _MANAGERS:
            manager = getattr(slicer, name)()
            manager.SetMRMLApplicationLogic(application)
            self._group.AddDisplayableManager(manager)
        self._group.SetMRMLDisplayableNode(self.node)
        self._style = slicer.vtkMRMLSliceViewInteractorStyle()
        self._style.SetSliceLogic(self.logic)
        self._style.SetDisplayableManagers(self._group)
        self._style.SetInteractor(self._interactor)

    def show(self, volume, orientation="Axial", along_volume=False):
        self.logic.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
        self.node.SetOrientation(orientation)
        if along_volume:
            self.node.RotateToVolumePlane(volume)
        self.logic.FitSliceToAll()
        self.logic.SnapSliceOffsetToIJK()

    def _send(self, world, *events):
        place = np.linalg.inv(slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS())) @ (*world, 1)
        self._interactor.SetEventPosition(round(place[0]), round(place[1]))
        for event in ("MouseMoveEvent", *events):
            self._interactor.InvokeEvent(event)
            idle()

    def click(self, world):
        self._send(world, "LeftButtonPressEvent", "LeftButtonReleaseEvent")

    def drag(self, path):
        self._send(path[0], "LeftButtonPressEvent")
        for world in path[1:]:
            self._send(world)
        self._send(path[-1], "LeftButtonReleaseEvent")

    def render(self):
        """The view as RGB rows."""
        self._mapper.SetInputConnection(self.logic.GetImageDataConnection())
        self._window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self._window)
        grab.ReadFrontBufferOff()
        grab.Update()
        return (
            numpy_support.vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
            .reshape(*self._window.GetSize()[::-1], 3)[::-1]
            .copy()
        )
