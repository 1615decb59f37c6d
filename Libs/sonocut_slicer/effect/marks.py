"""From a mark in a view to a prompt on the image."""

import numpy as np
from slicer import vtkMRMLSliceNode
from slicer.i18n import tr as _

from sonocut.crop.box import Box
from sonocut.crop.roi import roi_box
from sonocut.errors import SonoCutError
from sonocut.prompt import Prompt
from sonocut_slicer.effect.gesture import Mark, Shape
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import views
from sonocut_slicer.mrml.geometry import toArray, transformed

_ALIGNED_COSINE = 0.999


def checkShows(view: vtkMRMLSliceNode, image: SceneImage) -> None:
    """Refuse a view of another image. Segment Editor keeps its source volume when the user turns to the next scan."""
    composite = views.compositeOf(view)
    isLaidOver = composite.GetForegroundVolumeID() == image.volume.GetID() and composite.GetForegroundOpacity() > 0
    if views.imageIn(view) is not image.volume and not isLaidOver:
        problem = _("This view does not show {name}, which is the Source volume.").format(name=image.volume.GetName())
        raise SonoCutError(f"{problem} {_('Choose the image in view as the Source volume.')}")


def _viewAxes(view: vtkMRMLSliceNode) -> np.ndarray:
    """Rows: across the view, up it, and out of it."""
    return toArray(view.GetSliceToRAS())[:3, :3].T


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(abs(first @ second) / np.linalg.norm(first) / np.linalg.norm(second))


def _sliceUnder(mark: Mark, image: SceneImage) -> int:
    """The slice of the grid that holds the marked frame."""
    outOfFrame = image.grid.toIndex[0, :3]
    if _cosine(_viewAxes(mark.view)[2], outOfFrame) < _ALIGNED_COSINE:
        problem = _("This view cuts across the frame.")
        cure = _("Use a view that shows it whole, or press the warning button beside Segmentation to turn the views.")
        raise SonoCutError(f"{problem} {cure}")
    index = round(float(transformed(image.grid.toIndex, mark.world.mean(axis=0))[0]))
    if not 0 <= index < image.grid.shape[0]:
        raise SonoCutError(_("This view lies in front of the frame or behind it. Scroll back to the image."))
    return index


def _liesAlongRows(view: vtkMRMLSliceNode, image: SceneImage) -> bool:
    """Whether a box in the view is a box on the frame. If it is turned, the box round it is not tight."""
    alongRow = image.grid.toWorld[:3, 2]
    return max(_cosine(axis, alongRow) for axis in _viewAxes(view)[:2]) > _ALIGNED_COSINE


def _boxOf(mark: Mark, image: SceneImage, onSlice: int | None) -> Box:
    axes = _viewAxes(mark.view)
    across, up, _out = axes @ (mark.world[1] - mark.world[0])
    if min(abs(across), abs(up)) < min(image.grid.spacing):
        raise SonoCutError(_("The box has no width or no height. Drag from one corner to the opposite one."))
    edges = axes * np.array([[across], [up], [0]])
    return roi_box(mark.world.mean(axis=0), edges, image.grid.toIndex[:3], image.grid.shape, onSlice)


def promptOf(mark: Mark, image: SceneImage, isTight: bool, mask: np.ndarray | None) -> Prompt:
    """A mark as a prompt. A click on the segment's `mask` is an outside point, and any other an inside point."""
    onSlice = _sliceUnder(mark, image) if image.ndim == 2 else None
    indices = image.toIndices(mark.world)
    noPoints = indices[:0]
    if mark.shape is Shape.BOX:
        # In a volume the box's depth is a guess, so it is never tight.
        tight = isTight and image.ndim == 2 and _liesAlongRows(mark.view, image)
        return Prompt(_boxOf(mark, image, onSlice), tight, inside=noPoints, outside=noPoints)
    if mark.shape is Shape.CALIPERS:
        return Prompt(calipers=indices)
    pixel = np.floor(indices + 0.5)
    if (pixel < 0).any() or (pixel >= image.shape).any():
        raise SonoCutError(_("The click is off the image."))
    if mask is not None and mask[tuple(pixel[0].astype(int))]:
        return Prompt(inside=noPoints, outside=pixel)
    return Prompt(inside=pixel, outside=noPoints)
