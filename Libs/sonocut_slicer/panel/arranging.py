"""Lays out Slicer's views for the image: one large view for a frame, two to compare, four for a volume."""

import numpy as np
import slicer
from slicer import vtkMRMLLayoutNode, vtkMRMLSliceNode, vtkMRMLVolumeNode

from sonocut_slicer.display.viewwatch import ViewWatch
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import views
from sonocut_slicer.mrml.geometry import nearestRotation, toVtk
from sonocut_slicer.mrml.nodes import oneRender

_SECOND_VIEW = "Yellow"
_THREE_VIEWS = (views.MAIN_VIEW, _SECOND_VIEW, "Green")
_CAMERA_DISTANCE = 6.0
"""In sizes of the lesion."""


def imageInView() -> vtkMRMLVolumeNode | None:
    """The image in the main view."""
    return next(filter(None, map(views.imageIn, views.sliceViews())), None)


def isOnScreen(volume: vtkMRMLVolumeNode) -> bool:
    """Whether a view that the user can see shows an image."""
    return any(view.IsMappedInLayout() for view in views.viewsShowing(volume))


def _view(name: str) -> vtkMRMLSliceNode | None:
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def _setLayout(layout: int) -> None:
    manager = slicer.app.layoutManager()
    if manager is not None and manager.layout != layout:
        manager.setLayout(layout)
        slicer.app.processEvents()  # a view is fitted to the size that it has by then


def _fit(view: vtkMRMLSliceNode, volume: vtkMRMLVolumeNode) -> None:
    logic = slicer.app.applicationLogic().GetSliceLogic(view)
    if logic is not None:
        logic.FitSliceToVolume(volume, *view.GetDimensions()[:2])


def _setBackground(view: vtkMRMLSliceNode, volume: vtkMRMLVolumeNode) -> None:
    composite = views.compositeOf(view)
    if composite.GetBackgroundVolumeID() != volume.GetID():  # the other layers were another image's
        composite.SetForegroundVolumeID(None)
        composite.SetLabelVolumeID(None)
    composite.SetBackgroundVolumeID(volume.GetID())


def _showFrame(viewName: str, image: SceneImage) -> None:
    """Upright, as the scanner showed it: columns to the right and rows down."""
    view = _view(viewName)
    if view is None:
        return
    middle = image.toWorld((np.array(image.shape) - 1) / 2)  # first, since a stack takes its frame from the view
    _setBackground(view, image.volume)
    across, down, right = image.grid.toWorld[:3, :3].T
    toWorld = np.eye(4)
    toWorld[:3, :3] = nearestRotation(np.column_stack([right, -down, np.cross(right, -down)]))
    toWorld[:3, 2] *= np.sign(toWorld[:3, 2] @ across)  # so that scrolling forwards goes to the next frame
    view.GetSliceToRAS().DeepCopy(toVtk(toWorld))
    view.UpdateMatrices()
    _fit(view, image.volume)
    view.JumpSliceByCentering(*middle)


def _showVolume(image: SceneImage) -> None:
    _setLayout(vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    for view in filter(None, map(_view, _THREE_VIEWS)):
        _setBackground(view, image.volume)
        view.SetOrientationToDefault()
        view.RotateToVolumePlane(image.volume)
        _fit(view, image.volume)


def show(image: SceneImage, beside: SceneImage | None = None) -> None:
    """Fill the views with an image, or with two frames side by side."""
    if image.ndim == 3:
        _showVolume(image)
        return
    isPair = beside is not None and beside.ndim == 2 and beside.volume is not image.volume
    _setLayout(
        vtkMRMLLayoutNode.SlicerLayoutSideBySideView if isPair else vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView
    )
    with oneRender():
        for name in _THREE_VIEWS:
            _showFrame(name, beside if beside and isPair and name == _SECOND_VIEW else image)


def showVolumesSideBySide(image: SceneImage, beside: SceneImage, centres: list[np.ndarray]) -> None:
    """One plane of each of two volumes, through these world positions."""
    _setLayout(vtkMRMLLayoutNode.SlicerLayoutSideBySideView)
    for name, each, centre in zip(_THREE_VIEWS, (image, beside), centres, strict=False):
        view = _view(name)
        if view is None or each.ndim == 2:
            _showFrame(name, each)
            continue
        _setBackground(view, each.volume)
        view.SetOrientationToAxial()
        view.RotateToVolumePlane(each.volume)
        _fit(view, each.volume)
        view.JumpSliceByCentering(*centre)


def centreOf(watch: ViewWatch, image: SceneImage) -> np.ndarray | None:
    """The middle of a view's outline, in the world."""
    patch = watch.patches.get(image.position)
    return None if patch is None else image.toWorld(patch.box.centre - 0.5)


def centreOn(watch: ViewWatch, image: SceneImage) -> None:
    """Bring every view of a volume to the middle of a lesion."""
    centre = centreOf(watch, image)
    if centre is None or image.ndim == 2:
        return
    for view in views.viewsShowing(image.volume):
        view.JumpSliceByCentering(*centre)
    size = float(np.max(watch.patches[image.position].box.size * image.grid.spacing))
    for node in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        towardsCamera = -np.array(node.GetCamera().GetDirectionOfProjection())
        node.SetFocalPoint(*centre)
        node.SetPosition(*(centre + towardsCamera * size * _CAMERA_DISTANCE))
        node.ResetClippingRange()
