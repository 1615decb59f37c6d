"""Matrices between MRML and numpy."""

from collections.abc import Callable

import numpy as np
import slicer
import vtk
from slicer import vtkMRMLTransformableNode
from vtk.util import numpy_support

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError

_LEAST_DETERMINANT = 1e-12
_PLACE_DECIMALS = 9
_SAME_VOXELS = 1e-4
"""Of a voxel."""


def toArray(matrix: vtk.vtkMatrix4x4) -> np.ndarray:
    """A VTK matrix as an array."""
    return np.array(matrix.GetData()).reshape(4, 4)


def toVtk(matrix: np.ndarray) -> vtk.vtkMatrix4x4:
    """An array as a VTK matrix."""
    return slicer.util.vtkMatrixFromArray(matrix)


def filledBy(getter: Callable[[vtk.vtkMatrix4x4], object]) -> np.ndarray:
    """The matrix that a VTK getter writes into its argument."""
    matrix = vtk.vtkMatrix4x4()
    getter(matrix)
    return toArray(matrix)


def parentToWorld(node: vtkMRMLTransformableNode) -> np.ndarray:
    """The transforms above a node, which must be linear."""
    parent = node.GetParentTransformNode()
    if parent is None:
        return np.eye(4)
    if not parent.IsTransformToWorldLinear():
        raise SonoCutError(
            f"{node.GetName()} is under a non-linear transform. Harden it in the Data module, or remove it."
        )
    matrix = filledBy(parent.GetMatrixTransformToWorld)
    if not abs(np.linalg.det(matrix)) > _LEAST_DETERMINANT:
        raise SonoCutError(f"{node.GetName()} is under a transform that flattens it.")
    return matrix


def relativePlace(above: np.ndarray, otherAbove: np.ndarray) -> bytes:
    """A value that changes when one node moves against another, and not when their transforms move both."""
    relative = np.linalg.solve(otherAbove, above).round(_PLACE_DECIMALS)
    return (relative + 0.0).tobytes()  # the sum has no negative zeros


def areSameVoxels(placement: np.ndarray, other: np.ndarray) -> bool:
    """Whether two matrices put each index in the same place."""
    return np.allclose(np.linalg.solve(placement, other), np.eye(4), atol=_SAME_VOXELS)


def startingAt(placement: np.ndarray, box: Box) -> np.ndarray:
    """The placement, from (col, row, slice), of the array that a box cuts out of another."""
    moved = placement.copy()
    moved[:, 3] = placement @ (*box.low[::-1], 1)
    return moved


def vtkPointsOf(points: np.ndarray) -> vtk.vtkPoints:
    """Rows of three coordinates as VTK takes them."""
    result = vtk.vtkPoints()
    result.SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(points, float), deep=True))
    return result


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Rows of points, moved by a 4 x 4 matrix."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def nearestRotation(axes: np.ndarray) -> np.ndarray:
    """The right-handed unit axes that lie closest to the columns of `axes`."""
    left, _, right = np.linalg.svd(axes[:3, :3] / np.linalg.norm(axes[:3, :3], axis=0))
    rotation = left @ right
    rotation[:, 2] *= np.sign(np.linalg.det(rotation))
    return np.asarray(rotation)
