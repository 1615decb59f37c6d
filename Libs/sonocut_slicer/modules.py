"""The two modules, by organ.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import slicer
from slicer import vtkMRMLScriptedModuleNode

from sonocut.kinds import Organ

MODULE_NAMES = {Organ.FIBROID: "FibroidSegmentation", Organ.NODULE: "ThyroidNcut"}


def parameterNodes() -> dict[Organ, vtkMRMLScriptedModuleNode]:
    """The parameter node of each module that has one in this scene."""
    found = {
        organ: slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLScriptedModuleNode")
        for organ, name in MODULE_NAMES.items()
    }
    return {organ: node for organ, node in found.items() if node}
