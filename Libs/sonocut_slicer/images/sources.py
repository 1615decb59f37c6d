"""Which files a volume node was loaded from, and whose it is. Each way of loading leaves another trace, or none."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import slicer
from slicer import vtkMRMLStorableNode, vtkMRMLVolumeNode

from sonocut.calibration import same_spacing
from sonocut.read.loaded import Loaded, describe_loaded, holds_pixels
from sonocut.read.patient import patient_digest, study_date
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.mrml.folders import hierarchy
from sonocut_slicer.mrml.grid import Grid

_SOP_CLASS, _MODALITY, _INSTANCE_NUMBER = "0008,0016", "0008,0060", "0020,0013"
_ENHANCED_US_VOLUME = "1.2.840.10008.5.1.4.1.1.6.2"
_NUMBER_IN_NAME = re.compile(r"\[(\d+)\]")
"""The Enhanced US Volume plug-in ends a node's name with the instance number."""
_PATIENT_ATTRIBUTES = ("DICOM.PatientID", "DICOM.PatientName", "DICOM.PatientBirthDate")
_REMEMBERED = 64


def instanceUids(volume: vtkMRMLVolumeNode) -> str:
    """The DICOM instances that most of the DICOM module's plug-ins note on a node, with spaces between."""
    return volume.GetAttribute("DICOM.instanceUIDs") or ""


def storedFileCount(node: vtkMRMLStorableNode) -> int:
    """How many files Add Data has stacked into a node; 0 or 1 if it has stacked none."""
    storage = node.GetStorageNode()
    return storage.GetNumberOfFileNames() if storage else 0


def storedName(node: vtkMRMLStorableNode) -> str:
    """The file that a node was last read from or saved to, or an empty string."""
    storage = node.GetStorageNode()
    return storage.GetFullNameFromFileName() if storage and storage.GetFileName() else ""


@functools.lru_cache(maxsize=_REMEMBERED)
def _described(files: tuple[Path, ...], shape: tuple[int, ...], _changed: int) -> Loaded | None:
    return describe_loaded(files, shape)


def described(files: tuple[Path, ...], shape: tuple[int, ...]) -> Loaded | None:
    """What files say of a node of this shape, if they are all there."""
    if not files or not all(path.is_file() for path in files):
        return None
    return _described(files, shape, files[0].stat().st_mtime_ns)


def inDatabase(volume: vtkMRMLVolumeNode) -> tuple[Path, ...]:
    """The files of the instances that are noted on a node."""
    database = getattr(slicer, "dicomDatabase", None)
    if database is None:
        return ()
    return tuple(Path(database.fileForInstance(uid) or "") for uid in instanceUids(volume).split())


def inStorage(node: vtkMRMLStorableNode, sliceCount: int) -> tuple[Path, ...]:
    """The files that Add Data read. A header and its data file are listed too, but are no stack."""
    if sliceCount > 1 and storedFileCount(node) == sliceCount:
        storage = node.GetStorageNode()
        return tuple(Path(storage.GetFullNameFromNthFileName(index)) for index in range(sliceCount))
    return (Path(storedName(node)),) if storedName(node) else ()


def _enhancedVolumes(database: Any) -> Iterator[str]:
    studies = (study for patient in database.patients() for study in database.studiesForPatient(patient))
    for series in (series for study in studies for series in database.seriesForStudy(study)):
        names = database.filesForSeries(series)
        if names and database.fileValue(names[0], _MODALITY) == "US":
            yield from (name for name in names if database.fileValue(name, _SOP_CLASS) == _ENHANCED_US_VOLUME)


def byPixels(volume: vtkMRMLVolumeNode, grid: Grid) -> Loaded | None:
    """The Enhanced US Volume in the database that has a node's pixels. Its plug-in notes no file on the node."""
    database = getattr(slicer, "dicomDatabase", None)
    number = _NUMBER_IN_NAME.search(volume.GetName() or "")
    couldBeOne = grid.shape[0] > 1 and (number or same_spacing([volume.GetSpacing()[2]], 1))
    if not couldBeOne or database is None or not getattr(database, "isOpen", False):
        return None
    matches = {}
    for name in _enhancedVolumes(database):
        loaded = described((Path(name),), grid.shape)
        if loaded and loaded.dicom and holds_pixels(Path(name), grid.pixels):
            matches[name] = loaded
    numbered = [name for name in matches if number and database.fileValue(name, _INSTANCE_NUMBER) == number[1]]
    candidates = [matches[name] for name in numbered or matches]
    # Copies with the same pixels will do only if they say the same.
    return candidates[0] if len({loaded.facts for loaded in candidates}) == 1 else None


def _filedUnder(volume: vtkMRMLVolumeNode, level: str, names: tuple[str, ...]) -> list[str]:
    """Attributes of the patient or the study that the Data module files a node under. Without one they are empty."""
    tree = hierarchy()
    item = tree.GetItemByDataNode(volume) if tree else 0
    ancestor = tree.GetItemAncestorAtLevel(item, level) if item else 0
    return [tree.GetItemAttribute(ancestor, name) if ancestor else "" for name in names]


def visitInHierarchy(volume: vtkMRMLVolumeNode) -> Visit:
    """The patient and the date that the Data module files a node under."""
    patient = patient_digest(*_filedUnder(volume, "Patient", _PATIENT_ATTRIBUTES))
    return Visit(patient, study_date(*_filedUnder(volume, "Study", ("DICOM.StudyDate",))))
