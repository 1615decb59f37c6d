"""Matrices between MRML and numpy."""

import numpy as np
import slicer
import vtk

from sonocut.errors import SonoCutError
from sonocut_slicer.nodes import Node

_SWAP = [2, 1, 0, 3]


def toArray(matrix: "vtk.vtkMatrix4x4") -> np.ndarray:
    """A VTK matrix as an array."""
    return np.asarray(slicer.util.arrayFromVTKMatrix(matrix))


def filledBy(getter: Node) -> np.ndarray:
    """The matrix that a VTK getter writes into its argument."""
    matrix = vtk.vtkMatrix4x4()
    getter(matrix)
    return toArray(matrix)


def swapped(matrix: np.ndarray) -> np.ndarray:
    """A matrix that takes (i, j, k) as one that takes array indices (k, j, i), or the reverse."""
    return matrix[:, _SWAP]


def parentToWorld(node: Node) -> np.ndarray:
    """The transforms above a node, which must be linear."""
    parent = node.GetParentTransformNode()
    if parent is None:
        return np.eye(4)
    if not parent.IsTransformToWorldLinear():
        raise SonoCutError(
            f"{node.GetName()} is under a non-linear transform. Harden it in the Data module, or remove it."
        )
    matrix = filledBy(parent.GetMatrixTransformToWorld)
    if not abs(np.linalg.det(matrix)) > 1e-12:
        raise SonoCutError(f"{node.GetName()} is under a transform that flattens it.")
    return matrix


def apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Transform rows of points."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])
