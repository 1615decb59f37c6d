"""The nodule that the tests of the effect mark, and masks on its frame."""

import numpy as np

from sonocut import phantoms
from sonocut.crop.box import Box
from Testing.host import scene

SCAN = phantoms.nodule()
TRUE_BOX = Box.around(SCAN.mask)
ROW, COL = TRUE_BOX.centre.astype(int)
LEFT, RIGHT = np.flatnonzero(SCAN.mask[ROW])[[0, -1]]
TOP, BOTTOM = np.flatnonzero(SCAN.mask[:, COL])[[0, -1]]
PLAIN_TISSUE = (5, 5, 50, 60)


def block(*box):
    mask = np.zeros_like(SCAN.mask)
    mask[Box(box).slices] = True
    return mask


def segmentation_on(shape, spacing):
    """An empty segmentation with the voxels of another volume."""
    other = scene.add_volume(np.zeros(shape, np.uint8), spacing)
    node = scene.add("vtkMRMLSegmentationNode", "Mine")
    node.SetReferenceImageGeometryParameterFromVolumeNode(other)
    return node, other
