"""Building and reading scenes, by Slicer's own means and never SonoCut's."""

import numpy as np
import slicer
import vtk
from scipy.spatial.transform import Rotation


def add(class_name, name=""):
    node = slicer.mrmlScene.AddNewNodeByClass(class_name, name)
    if node.IsA("vtkMRMLDisplayableNode"):
        node.CreateDefaultDisplayNodes()
    return node


def add_volume(pixels, spacing=(1, 1), colour=False):
    """A frame or volume with this spacing in array order, placed as Slicer places a picture."""
    node = add("vtkMRMLVectorVolumeNode" if colour else "vtkMRMLScalarVolumeNode", "Scan")
    node.SetIJKToRASDirections([[-1, 0, 0], [0, -1, 0], [0, 0, 1]])
    node.SetSpacing(*(*spacing[::-1], 1)[:3])
    slicer.util.updateVolumeFromArray(node, pixels if pixels.ndim - colour == 3 else pixels[None])
    return node


def add_sequence(frames, spacing=(1, 1)):
    """A cine as the DICOM module loads it. Returns the proxy volume and the browser."""
    sequence, browser = add("vtkMRMLSequenceNode", "Cine"), add("vtkMRMLSequenceBrowserNode")
    for index, frame in enumerate(frames):
        sequence.SetDataNodeAtValue(item := add_volume(frame, spacing, frame.ndim == 3), f"{index / 30:.3f}")
        for node in (item.GetDisplayNode(), item):
            slicer.mrmlScene.RemoveNode(node)
    browser.AddSynchronizedSequenceNode(sequence)
    browser.SetSelectedItemNumber(0)
    return browser.GetProxyNode(sequence), browser


def set_file(volume, path):
    """Record where a volume was read from, as Add Data does."""
    volume.AddDefaultStorageNode()
    volume.GetStorageNode().SetFileName(str(path))


def rigid(seed):
    rng = np.random.default_rng(seed)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(rng.uniform(-1, 1, 3)).as_matrix(), rng.uniform(-40, 40, 3)
    return matrix


def add_transform(matrix, *children):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(node, matrix)
    for child in children:
        child.SetAndObserveTransformNodeID(node.GetID())
    return node


def _above(node):
    parent = node.GetParentTransformNode()
    return slicer.util.arrayFromTransformMatrix(parent, toWorld=True) if parent else np.eye(4)


def ijk_to_world(volume):
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return _above(volume) @ slicer.util.arrayFromVTKMatrix(matrix)


def world(volume, *index):
    """The world position of array indices."""
    return (ijk_to_world(volume) @ (*(*index[::-1], 0)[:3], 1))[:3]


def place_roi(roi, volume, box, frame=0):
    """Put a ROI on a box of array indices."""
    low, high = np.reshape(box if len(box) == 6 else (frame, *box[:2], frame + 1, *box[2:]), (2, 3))[:, ::-1]
    matrix = np.linalg.inv(_above(roi)) @ ijk_to_world(volume)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    centre = matrix @ (*(low + high - 1) / 2, 1)
    matrix[:3, :3] /= spacing
    matrix[:, 3] = centre
    with slicer.util.NodeModify(roi):
        roi.SetSize(*(high - low) * spacing)
        roi.SetCenter(*centre[:3])
        roi.GetObjectToNodeMatrix().DeepCopy(slicer.util.vtkMatrixFromArray(matrix))
    return roi


def add_roi(volume, box, frame=0):
    return place_roi(add("vtkMRMLMarkupsROINode", "R"), volume, box, frame)


def segment_ids(node):
    return list(node.GetSegmentation().GetSegmentIDs())


def mask_of(node, segment_id, volume):
    """A segment on a volume's grid, found through world space."""
    labelmap = slicer.vtkOrientedImageData()
    node.GetBinaryLabelmapRepresentation(segment_id, labelmap)
    mask = np.zeros(volume.GetImageData().GetDimensions()[::-1], bool)
    if not labelmap.IsEmpty():
        placement = vtk.vtkMatrix4x4()
        labelmap.GetImageToWorldMatrix(placement)
        voxels = vtk.util.numpy_support.vtk_to_numpy(labelmap.GetPointData().GetScalars()).reshape(
            labelmap.GetDimensions()[::-1]
        )
        ijk = np.argwhere(voxels)[:, ::-1] + labelmap.GetExtent()[::2]
        matrix = np.linalg.inv(ijk_to_world(volume)) @ _above(node) @ slicer.util.arrayFromVTKMatrix(placement)
        exact = ijk @ matrix[:3, :3].T + matrix[:3, 3]
        assert np.allclose(exact, exact.round(), atol=0.01), "the segment is not on the image's grid"
        mask[tuple(exact.round().astype(int)[:, ::-1].T)] = True
    return mask[0] if len(mask) == 1 else mask


def paint(node, segment_id, mask, volume):
    """Set a segment's voxels, as an edit by hand does."""
    labelmap = slicer.vtkOrientedImageData()
    labelmap.SetDimensions(volume.GetImageData().GetDimensions())
    labelmap.GetPointData().SetScalars(vtk.util.numpy_support.numpy_to_vtk(mask.astype(np.uint8).ravel(), deep=True))
    labelmap.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(np.linalg.inv(_above(node)) @ ijk_to_world(volume)))
    assert slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(labelmap, node, segment_id)


def add_segment(node, name, mask, volume):
    segment_id = node.GetSegmentation().AddEmptySegment("", name)
    paint(node, segment_id, mask, volume)
    return segment_id


def save_and_reopen(folder):
    """Through a scene bundle and an emptied scene."""
    assert slicer.mrmlScene.WriteToMRB(str(folder / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(folder / "scene.mrb"))


def state():
    """Every node's ID and saved attributes, to show that nothing changed."""
    nodes = slicer.util.getNodesByClass("vtkMRMLNode")
    return [(node.GetID(), [(name, node.GetAttribute(name)) for name in node.GetAttributeNames()]) for node in nodes]
