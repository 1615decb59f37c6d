"""What each module does as Slicer loads it.

Slicer imports this file at start-up, so whatever needs numpy is imported only once it is needed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _

from sonocut_slicer.effect.registering import registerEffect
from sonocut_slicer.mrml.nodes import AFTER_SLICER, addNode, nodesOf
from sonocut_slicer.store import attributes

if TYPE_CHECKING:
    from sonocut.phantoms import Phantom

_AS_A_PICTURE = [[-1, 0, 0], [0, -1, 0], [0, 0, 1]]
"""The directions that Slicer gives a picture's axes."""


def addPhantom(name: str, phantom: Phantom) -> slicer.vtkMRMLScalarVolumeNode:
    """A phantom as a volume node, placed as Slicer places a frame."""
    volume = addNode("vtkMRMLScalarVolumeNode", slicer.mrmlScene.GenerateUniqueName(name))
    volume.SetIJKToRASDirections(_AS_A_PICTURE)
    volume.SetSpacing(*(*phantom.spacing[::-1], 1.0)[:3])
    slicer.util.updateVolumeFromArray(volume, phantom.image.reshape(-1, *phantom.image.shape[-2:]))
    return volume


def followSavedLesions(*_event: object) -> None:
    """Start following a scene that holds SonoCut's work, of any format, even if no module is ever opened."""
    hasRecords = any(attributes.has(node, attributes.KIND) for node in nodesOf("vtkMRMLScriptedModuleNode"))
    hasFormat1 = any(attributes.has(roi, attributes.FORMAT_1_KEY) for roi in nodesOf("vtkMRMLMarkupsROINode"))
    if hasRecords or hasFormat1:
        from sonocut_slicer.display.follower import theFollower

        theFollower().refresh()


def _registerSamples(moduleName: str, samples: dict[str, str], thumbnail: str) -> None:
    import SampleData

    def simulate(source: Any) -> None:
        from sonocut import phantoms

        volume = addPhantom(source.sampleName, getattr(phantoms, samples[source.sampleName])())
        slicer.util.setSliceViewerLayers(background=volume, fit=True)
        if slicer.util.mainWindow():
            slicer.util.selectModule(moduleName)

    for name in samples:
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category="SonoCut",
            sampleName=name,
            uris=[],
            fileNames=[],
            nodeNames=[],
            thumbnailFileName=thumbnail,
            customDownloader=simulate,
        )


def describeModule(module: Any, title: str, helpText: str, paper: str, samples: dict[str, str]) -> None:
    """Fill in a module's details. `samples` maps names in Sample Data to functions of `sonocut.phantoms`."""
    module.parent.title = title
    module.parent.categories = [_("Segmentation")]
    module.parent.contributors = ["The SonoCut contributors"]
    module.parent.helpText = helpText + " " + _("Research use only: this is not a medical device.")
    module.parent.acknowledgementText = _("Implements {paper}.").format(paper=paper)

    def onStartup() -> None:
        # At the end of an import Slicer's own modules have not finished, and would leave an outline hidden.
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndBatchProcessEvent, followSavedLesions, AFTER_SLICER)
        followSavedLesions()
        registerEffect()
        if hasattr(slicer.modules, "sampledata"):
            _registerSamples(module.moduleName, samples, module.resourcePath(f"Icons/{module.moduleName}.png"))

    window = slicer.util.mainWindow()
    if window and window.visible:  # added to a running Slicer, as by drag and drop
        onStartup()
    else:
        slicer.app.connect("startupCompleted()", onStartup)
