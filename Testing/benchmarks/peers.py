"""The methods to compare with, from library calls. Each takes grey levels of a box and gives a mask of it."""

import functools
import importlib.util

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

from sonocut.crop.box import slices
from sonocut.crop.window import resize
from sonocut.methods.zhao.choice import pick_nodule
from sonocut.methods.zhao.graph import partition
from sonocut.settings import Zhao

_SIZE = 128
_RADIUS = np.hypot.outer(*[np.linspace(-1, 1, _SIZE)] * 2)
_SEEDS = np.pad(_RADIUS[3:-3, 3:-3] < 0.3, 3).astype(int) + np.pad(
    np.zeros((_SIZE - 6,) * 2, int), 3, constant_values=2
)
_ELLIPSE_SCALE = {"snug": 0.91, "loose": 0.68, "wide": 0.50}


def _central(labels):
    """The region that best matches an ellipse in the middle of the box."""
    middle = _RADIUS < 0.75
    shared = np.bincount(labels.ravel(), middle.ravel())
    return ndimage.binary_fill_holes(
        labels == (shared / (np.bincount(labels.ravel()) + middle.sum() - shared)).argmax()
    )


def edges(grey):
    return _central(measure.label(ndimage.binary_dilation(feature.canny(grey, 3), iterations=2) + 1))


def threshold(grey):
    smooth = filters.gaussian(grey, 2)
    return _central(measure.label((smooth > filters.threshold_otsu(smooth)) + 1))


def split_and_merge(grey):
    """A quadtree, whose neighbouring blocks of like mean are joined."""
    means = grey.copy()
    for side in (2, 4, 8, 16, 32):
        spread, mean = (
            np.kron(measure.block_reduce(grey, side, how), np.ones((side, side))) for how in (np.std, np.mean)
        )
        means = np.where((spread < 0.1) | (side == 2), mean, means)
    return _central(measure.label((means // 0.25).astype(int) + 1))


def watershed(grey):
    """With grow-cut's seeds as markers; without any it gives hundreds of regions."""
    return segmentation.watershed(filters.sobel(filters.gaussian(grey, 2)), _SEEDS) == 1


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
    return vtk_to_numpy(cut.GetOutput().GetPointData().GetScalars()).reshape(3, _SIZE, _SIZE)[1] == 1


def in_box(method):
    """A method on a 128 x 128 resampling of the box, as Zhao's are."""

    def run(case, kind):
        where, mask = slices(case.boxes[kind]), np.zeros_like(case.mask)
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
        self._torch, self._model, self._image = (
            torch,
            Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny").eval(),
            None,
        )

    def __call__(self, image, box):
        torch, interpolate = self._torch, self._torch.nn.functional.interpolate
        if image is not self._image:
            rgb = torch.tensor(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)) / 255, dtype=torch.float32)
            rgb = (rgb - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
            pixels = interpolate(rgb.permute(2, 0, 1)[None], 1024, mode="bilinear", antialias=True)
            self._image, self._embedding = image, self._model.get_image_embeddings(pixels)
        corners = (
            torch.tensor(np.reshape(box, (2, 2)) / image.shape[:2] * 1024, dtype=torch.float32).flip(1).reshape(1, 1, 4)
        )
        logits = self._model(image_embeddings=self._embedding, input_boxes=corners, multimask_output=False).pred_masks[
            0
        ]
        return interpolate(logits, image.shape[:2], mode="bilinear")[0, 0].numpy() > 0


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
