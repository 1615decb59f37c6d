"""The image and the view that each module is working on. They are references of the module's parameter node."""

from dataclasses import dataclass

from slicer import vtkMRMLScriptedModuleNode, vtkMRMLVolumeNode

from sonocut_slicer.modules import parameterNodes
from sonocut_slicer.mrml.nodes import inScene, link, linked
from sonocut_slicer.store.owners import StoredView

_CHOSEN = "Chosen"


@dataclass(frozen=True)
class Choice:
    """One module's."""

    volume: vtkMRMLVolumeNode | None
    view: StoredView | None

    @classmethod
    def of(cls, parameters: vtkMRMLScriptedModuleNode) -> "Choice":
        """A script chooses a view by its ROI. One without a box is chosen by a reference of its own."""
        volume = inScene(parameters.GetNodeReference("inputVolume"))
        roi = inScene(parameters.GetNodeReference("inputROI"))
        chosenNode = linked(parameters, _CHOSEN)
        view = StoredView.withBox(roi) if roi else StoredView(chosenNode) if chosenNode else None
        isOnVolume = view is not None and view.image.node is not None and view.image.volume is volume
        return cls(volume, view if isOnVolume else None)


def chooseView(parameters: vtkMRMLScriptedModuleNode, view: StoredView | None) -> None:
    """Note a module's view."""
    link(parameters, _CHOSEN, view.node if view else None)


def allChoices() -> list[Choice]:
    """Those of the modules that have been used in this scene."""
    return [Choice.of(node) for node in parameterNodes().values()]
