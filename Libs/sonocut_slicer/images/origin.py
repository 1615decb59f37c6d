"""What a volume node's file says of it. Slicer's own spacing and axes are often not the true ones."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer import vtkMRMLVolumeNode

from sonocut.calibration import Scale, is_sheared, same_spacing
from sonocut.errors import SonoCutError
from sonocut.plain import from_plain
from sonocut.read.files import open_scan
from sonocut.read.scan import Frames, Kind, Scan
from sonocut_slicer.mrml.grid import REVERSED_AXES, Grid
from sonocut_slicer.store import attributes
from sonocut_slicer.store.owners import StoredImage

_FACTS = "File"
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True)
class FileFacts:
    """What a scene keeps of a file's header, since it saves the pixels without it."""

    gridShape: tuple[int, ...]
    scale: Scale
    loadedSpacing: tuple[float, ...]
    """The spacing of rows and columns that Slicer gives the file."""
    isCine: bool
    overridesNode: bool
    """Whether the file says more of its scale than the node's spacing does."""
    patient: str = ""


def sourceFile(volume: vtkMRMLVolumeNode) -> Path | None:
    """The file that a volume came from, by way of the DICOM database or its storage node."""
    uids = (volume.GetAttribute("DICOM.instanceUIDs") or "").split()
    database = getattr(slicer, "dicomDatabase", None)
    names = [database.fileForInstance(uids[0])] if len(uids) == 1 and database else []
    storage = volume.GetStorageNode()
    if storage and storage.GetNumberOfFileNames() <= 1:
        names.append(storage.GetFileName())
    return next((Path(name) for name in names if name and Path(name).is_file()), None)


@functools.lru_cache(maxsize=16)
def _opened(path: Path, _changed: int) -> Scan | None:
    try:
        return open_scan(path)
    except SonoCutError:  # Slicer reads more formats than we do; the node then speaks for itself
        return None


def keepFormat1(stored: StoredImage, kept: dict[str, Any]) -> None:
    """Take over what a scene of format 1 kept of a file."""
    scale = from_plain(Scale, kept["scale"])
    facts = FileFacts(tuple(kept["shape"]), scale, tuple(kept["placed"]), kept["isCine"], kept["speaks"])
    attributes.write(stored.node, _FACTS, facts)


def keepScan(stored: StoredImage, scan: Scan, grid: Grid) -> None:
    """Keep what is known of a scan whose pixels SonoCut itself put into a volume node."""
    facts = FileFacts(grid.shape, scan.scale, grid.spacing[1:], scan.kind is not Kind.VOLUME, True, scan.patient)
    attributes.write(stored.node, _FACTS, facts)


class Origin:
    """The file behind a volume node. For a sequence, `grid` is that of the frame that shows."""

    def __init__(self, volume: vtkMRMLVolumeNode, stored: StoredImage, grid: Grid) -> None:
        self._volume = volume
        self._stored = stored
        self._grid = grid

    @functools.cached_property
    def _file(self) -> Scan | None:
        path = sourceFile(self._volume)
        scan = _opened(path, path.stat().st_mtime_ns) if path else None
        return scan if scan and tuple(scan.shape[1:]) == self._grid.shape[1:] else None

    @functools.cached_property
    def _facts(self) -> FileFacts | None:
        kept = attributes.read(self._stored.node, _FACTS, FileFacts)
        if kept and kept.gridShape == self._grid.shape:
            return kept
        if (scan := self._file) is None:
            return None
        loaded = tuple(np.linalg.norm(scan.to_lps[:3, 1::-1], axis=0).tolist())
        overrides = scan.is_dicom or not scan.scale.stated or not np.allclose(scan.scale.stated[-2:], loaded)
        return FileFacts(self._grid.shape, scan.scale, loaded, scan.kind is Kind.CINE, overrides, scan.patient)

    def keep(self) -> None:
        """Put what the file says into the scene."""
        if self._facts:
            attributes.write(self._stored.node, _FACTS, self._facts)

    @property
    def isCine(self) -> bool:
        """Whether the file says that its slices are time."""
        return self._facts is not None and self._facts.isCine

    def _scale(self) -> Scale:
        facts, grid = self._facts, self._grid
        if facts and facts.overridesNode:
            # A spacing that Slicer did not get from the file, or a scaling transform, is the user's word.
            inPlane = grid.spacing[1:]
            if same_spacing(inPlane, facts.loadedSpacing) or same_spacing(inPlane, 1):
                return facts.scale
        if not facts and grid.shape[0] == 1 and self._volume.GetAttribute("DICOM.instanceUIDs"):
            return Scale(grid.shape[1:], reason="its DICOM file is not at hand, so its spacing cannot be checked")
        return Scale(
            grid.shape[1:],
            grid.spacing,
            pixel_aspect=grid.spacing[1] / grid.spacing[2],
            is_frame_sheared=is_sheared(grid.toWorld[:3, 1:3]),
            is_volume_sheared=is_sheared(grid.toWorld[:3, :3]),
        )

    def scan(self, kind: Kind, count: int, frames: Callable[[], Frames]) -> Scan:
        """The node's `count` frames or slices, with their true meaning."""
        shape = (count, *self._grid.shape[1:])
        toLps = _RAS_TO_LPS @ self._grid.toWorld[:, REVERSED_AXES]
        patient = self._facts.patient if self._facts else ""
        isSequence = count != self._grid.shape[0]
        scan = Scan(kind, shape, toLps, self._scale(), frames, patient=patient, is_sequence=isSequence)
        if self._file and tuple(self._file.shape) == shape:
            return dataclasses.replace(scan, path=self._file.path, dicom=self._file.dicom, beam=self._file.beam)
        return scan
