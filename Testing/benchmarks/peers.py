"""The methods to compare with, from library calls. Each takes grey levels of a box and gives a mask of it."""

import functools
import importlib.util

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage import draw, feature, filters, measure, segmentation

from sonocut.calipers import arcs, longer_first
from sonocut.crop.box import Box
from sonocut.crop.window import resize
from sonocut.methods.zhao.choice import pick_nodule
from sonocut.methods.zhao.graph import partition
from sonocut.settings import Zhao

_SIZE = 128
_RADIUS = np.hypot.outer(*[np.linspace(-1, 1, _SIZE)] * 2)
_ELLIPSE_SCALE = {"snug": 0.91, "loose": 0.68, "wide": 0.50}
_LESION, _BACKGROUND = 1, 2
_BORDER_PX = 3
_SEEDS = np.pad(
    (_RADIUS < 0.3)[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX] * _LESION, _BORDER_PX, constant_values=_BACKGROUND
)
"""The middle of the box is lesion, and its border is not."""
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SPREAD = (0.229, 0.224, 0.225)
_SAM_SIZE = 1024


def shape_of(prompt, shape):
    """The outline that needs no image: four arcs through the calipers, or the ellipse that fills the box."""
    if "calipers" in prompt:
        return draw.polygon2mask(shape, arcs(longer_first(prompt["calipers"])))
    box = Box(prompt["box"])
    mask = np.zeros(shape, bool)
    mask[draw.ellipse(*(box.centre - 0.5), *(box.size / 2), shape)] = True
    return mask


def _central(labels):
    """The region that best matches an ellipse in the middle of the box."""
    middle = _RADIUS < 0.75
    shared = np.bincount(labels.ravel(), middle.ravel())
    either = np.bincount(labels.ravel()) + middle.sum() - shared
    return ndimage.binary_fill_holes(labels == (shared / either).argmax())


def edges(grey):
    return _central(measure.label(ndimage.binary_dilation(feature.canny(grey, 3), iterations=2) + 1))


def threshold(grey):
    smooth = filters.gaussian(grey, 2)
    return _central(measure.label((smooth > filters.threshold_otsu(smooth)) + 1))


def split_and_merge(grey):
    """A quadtree, whose neighbouring blocks of like mean are joined."""
    means = grey.copy()
    for side in (2, 4, 8, 16, 32):
        block = np.ones((side, side))
        spread = np.kron(measure.block_reduce(grey, side, np.std), block)
        mean = np.kron(measure.block_reduce(grey, side, np.mean), block)
        means = np.where((spread < 0.1) | (side == 2), mean, means)
    return _central(measure.label((means // 0.25).astype(int) + 1))


def watershed(grey):
    """With grow-cut's seeds as markers; without any it gives hundreds of regions."""
    return segmentation.watershed(filters.sobel(filters.gaussian(grey, 2)), _SEEDS) == _LESION


def active_contour(grey):
    speed = sitk.GetImageFromArray(segmentation.inverse_gaussian_gradient(grey, 300, 2).astype(np.float32))
    start = sitk.GetImageFromArray(((_RADIUS - 0.75) * _SIZE / 2).astype(np.float32))
    level = sitk.GeodesicActiveContourLevelSet(start, speed, 0.001, 0.0, 1.0, 3.0, 500)
    return sitk.GetArrayFromImage(level) < 0


def plain_ncut(grey):
    """Zhao's graph and cut on the unfiltered crop."""
    return pick_nodule(partition(grey, Zhao()), grey)


def grow_cut(grey):
    """Slicer's own grow-cut filter, seeded with the middle of the box and its border."""
    from slicer_core import vtkImageGrowCutSegment
    from vtk import vtkImageData
    from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

    def volume(plane):
        image = vtkImageData()
        image.SetDimensions(_SIZE, _SIZE, 3)  # the filter leaves out a volume's outermost voxels
        image.GetPointData().SetScalars(numpy_to_vtk(np.tile(plane.astype(np.int16).ravel(), 3), deep=True))
        return image

    cut = vtkImageGrowCutSegment()
    cut.SetIntensityVolume(volume(grey * 255))
    cut.SetSeedLabelVolume(volume(_SEEDS))
    cut.Update()
    return vtk_to_numpy(cut.GetOutput().GetPointData().GetScalars()).reshape(3, _SIZE, _SIZE)[1] == _LESION


def in_box(method):
    """A method on a 128 x 128 resampling of the box, as Zhao's are."""

    def run(case, kind):
        where = Box(case.boxes[kind]).slices
        mask = np.zeros_like(case.mask)
        grey = resize(case.grey[where], (_SIZE, _SIZE))
        found = _ELLIPSE_SCALE[kind] > _RADIUS if method is None else method((grey - grey.min()) / np.ptp(grey))
        mask[where] = resize(found, mask[where].shape) > 0.5
        return mask

    return run


class Sam:
    """SAM 2.1 tiny in float32, with a box prompt and one mask. A frame's embedding is kept for its next box."""

    def __init__(self):
        import torch
        from transformers import Sam2Model

        torch.set_grad_enabled(False)
        self._torch = torch
        self._model = Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny").eval()
        self._image = None
        self._embedding = None

    def _embed(self, image):
        rgb = np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)) / 255
        standard = self._torch.tensor((rgb - _IMAGENET_MEAN) / _IMAGENET_SPREAD, dtype=self._torch.float32)
        batch = standard.permute(2, 0, 1)[None]
        pixels = self._torch.nn.functional.interpolate(batch, _SAM_SIZE, mode="bilinear", antialias=True)
        return self._model.get_image_embeddings(pixels)

    def __call__(self, image, box):
        if image is not self._image:
            self._image = image
            self._embedding = self._embed(image)
        corners = np.reshape(tuple(box), (2, 2)) / image.shape[:2] * _SAM_SIZE
        boxes = self._torch.tensor(corners, dtype=self._torch.float32).flip(1).reshape(1, 1, 4)
        answer = self._model(image_embeddings=self._embedding, input_boxes=boxes, multimask_output=False)
        logits = self._torch.nn.functional.interpolate(answer.pred_masks[0], image.shape[:2], mode="bilinear")
        return logits[0, 0].numpy() > 0


@functools.cache
def sam():
    """None, with a note, without the peers extra."""
    if importlib.util.find_spec("transformers"):
        return Sam()
    print("SAM 2.1 is left out: it needs pip install '.[peers]'")
    return None


CLASSICAL = {
    "ellipse": in_box(None),
    "grow-cut": in_box(grow_cut),
    "edges": in_box(edges),
    "threshold": in_box(threshold),
    "split-and-merge": in_box(split_and_merge),
    "watershed": in_box(watershed),
    "geodesic active contour": in_box(active_contour),
    "plain Ncut": in_box(plain_ncut),
}
