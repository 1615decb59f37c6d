"""The papers' intermediate images, as volumes that lie on the frame."""

import numpy as np
import slicer

from sonocut.result import Result
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml.geometry import toVtk
from sonocut_slicer.mrml.grid import REVERSED_AXES
from sonocut_slicer.mrml.nodes import addNode
from sonocut_slicer.store.owners import Part, StoredView, markAsOurs

STAGE_PARTS = {
    "filtered": Part.FILTERED_STAGE,
    "superpixels": Part.SUPERPIXEL_STAGE,
    "partition": Part.PARTITION_STAGE,
}


def showStages(view: StoredView, image: SceneImage, result: Result) -> None:
    """Keep each of a result's stages as a volume of the view."""
    toWorld = image.grid.toWorld.copy()
    toWorld[:3, 3] = image.toWorld(np.zeros(image.ndim))
    toLocal = np.linalg.inv(image.grid.above) @ toWorld
    for name in result.stages:
        values = result.stage(name)
        node = view.part(STAGE_PARTS[name])
        if node is None:
            isGrey = values.dtype.kind == "f"
            node = addNode("vtkMRMLScalarVolumeNode" if isGrey else "vtkMRMLLabelMapVolumeNode", name)
            markAsOurs(node)
            view.setPart(STAGE_PARTS[name], node)
        node.SetIJKToRASMatrix(toVtk(toLocal[:, REVERSED_AXES]))
        node.SetAndObserveTransformNodeID(image.volume.GetTransformNodeID())
        slicer.util.updateVolumeFromArray(node, values[None])
