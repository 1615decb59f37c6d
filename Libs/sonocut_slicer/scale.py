"""The true millimetres of a volume node, which Slicer's own spacing often is not."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from sonocut.calibration import Calibration, Region, Scale, from_header
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.read.files import open_scan
from sonocut.read.scan import Kind
from sonocut_slicer.nodes import Node, recall, remember


def sourceFile(volume: Node) -> Path | None:
    """The file that a volume came from, by way of the DICOM database or its storage node."""
    uids, database = (volume.GetAttribute("DICOM.instanceUIDs") or "").split(), getattr(slicer, "dicomDatabase", None)
    names = [database.fileForInstance(uids[0])] if len(uids) == 1 and database else []
    if (storage := volume.GetStorageNode()) and storage.GetNumberOfFileNames() <= 1:
        names.append(storage.GetFileName())
    return next((Path(name) for name in names if name and Path(name).is_file()), None)


@functools.lru_cache(maxsize=16)
def _describe(path: Path, _changed: int) -> dict[str, Any] | None:
    try:
        scan = open_scan(path)
    except SonoCutError:  # Slicer reads more formats than we do; the node then speaks for itself
        return None
    placed = np.linalg.norm(scan.to_lps[:3, 1::-1], axis=0).tolist()
    speaks = scan.is_dicom or not scan.scale.stated or not np.allclose(scan.scale.stated[1:], placed)
    return {
        "scale": dataclasses.asdict(scan.scale),
        "placed": placed,
        "isCine": scan.kind is Kind.CINE,
        "speaks": speaks,
    }


class VolumeScale:
    """Decides a volume's calibration. What it learns is kept on `keeper`: the volume, or the sequence that it shows."""

    def __init__(self, volume: Node, keeper: Node, shape: tuple[int, ...]) -> None:
        self._volume, self._keeper, self._shape = volume, keeper, list(shape)
        self._file = self._kept("File")
        if self._file is None and (path := sourceFile(volume)):
            described = _describe(path, path.stat().st_mtime_ns)
            self._file = described if described and list(described["scale"]["shape"]) == self._shape[1:] else None

    def _kept(self, name: str) -> dict[str, Any] | None:
        kept = recall(self._keeper, name)
        return kept if kept and kept["shape"] == self._shape else None  # a cropped copy inherits the attributes

    def keep(self) -> None:
        """Record what the file says, since a saved scene holds the pixels without their header."""
        if self._file and not self._kept("File"):
            remember(self._keeper, "File", self._file | {"shape": self._shape})

    @property
    def isCine(self) -> bool:
        """Whether the file's frames are time."""
        return bool(self._file and self._file["isCine"])

    @property
    def pixelAspect(self) -> float | None:
        """A pixel's height over its width, if the file has a say."""
        return float(self._file["scale"]["pixel_aspect"]) if self._file and self._file["speaks"] else None

    def setByUser(self, spacing: tuple[float, ...]) -> None:
        """Take this as the true spacing, for as long as the node's own stays what it is now."""
        remember(
            self._keeper, "Calibration", {"spacing": spacing, "node": self._volume.GetSpacing(), "shape": self._shape}
        )

    def calibration(self, box: Box, toWorld: np.ndarray) -> Calibration:
        """The scale for a box, on the last axes of a grid that `toWorld` places."""
        count, own = len(box) // 2, self._volume.GetSpacing()
        given = self._kept("Calibration")
        if given and len(given["spacing"]) >= count and np.allclose(given["node"], own, rtol=1e-5):
            return Calibration(tuple(given["spacing"][-count:]))
        axes = toWorld[:3, 3 - count : 3]
        steps = np.linalg.norm(axes, axis=0)
        # A spacing that Slicer did not get from the file, or a scaling transform, is the user's word.
        untouched = self._file and any(
            np.allclose(steps[-2:], loaded, rtol=1e-4) for loaded in (self._file["placed"], 1)
        )
        if self._file and self._file["speaks"] and untouched:
            scale = self._file["scale"]
            return Scale(**scale | {"regions": [Region(**region) for region in scale["regions"]]}).calibration(box)
        if not self._file and self._shape[0] == 1 and self._volume.GetAttribute("DICOM.instanceUIDs"):
            return Calibration(None, "its DICOM file is not at hand, so its spacing cannot be checked")
        if not np.allclose(axes.T @ axes / np.outer(steps, steps), np.eye(count), atol=0.01):
            return Calibration(None, "its grid is sheared")
        return from_header(steps.tolist())
