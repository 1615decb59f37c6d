"""What each module does as Slicer loads it."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from sonocut_slicer.logic import followSavedLesions
from sonocut_slicer.nodes import Node, addNode


def addPhantom(name: str, phantom: Any) -> Node:
    """A phantom as a volume node, placed as Slicer places a frame."""
    volume = addNode("vtkMRMLScalarVolumeNode", name)
    volume.SetIJKToRASDirections([[-1, 0, 0], [0, -1, 0], [0, 0, 1]])
    volume.SetSpacing(*(*phantom.spacing[::-1], 1.0)[:3])
    slicer.util.updateVolumeFromArray(volume, phantom.image.reshape(-1, *phantom.image.shape[-2:]))
    return volume


def _registerSamples(samples: dict[str, str], thumbnail: str) -> None:
    import SampleData

    def simulate(source: Any) -> None:
        from sonocut import phantoms

        volume = addPhantom(source.sampleName, getattr(phantoms, samples[source.sampleName])())
        slicer.util.setSliceViewerLayers(background=volume, fit=True)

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
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndImportEvent, followSavedLesions)
        followSavedLesions()
        if hasattr(slicer.modules, "sampledata"):
            _registerSamples(samples, module.resourcePath(f"Icons/{module.moduleName}.png"))

    if slicer.util.mainWindow() and slicer.util.mainWindow().visible:  # added to a running Slicer, as by drag and drop
        onStartup()
    else:
        slicer.app.connect("startupCompleted()", onStartup)
