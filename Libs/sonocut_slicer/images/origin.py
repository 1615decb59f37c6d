"""What a volume node's files say of it. Slicer's own spacing and axes are often not the true ones."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from slicer import vtkMRMLVolumeNode

from sonocut.calibration import Scale
from sonocut.plain import from_plain
from sonocut.read.loaded import FileFacts, Loaded, scale_in_viewer
from sonocut.read.placing import LPS_TO_RAS
from sonocut.read.scan import Frames, Kind, Scan
from sonocut_slicer.images import sources
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.mrml.grid import Grid
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.store import attributes
from sonocut_slicer.store.owners import StoredImage, newKey

_KEPT = "File"
_REMEMBERED = 256
_DIGEST_LETTERS = 12

_dicomFilesByKey: dict[str, tuple[Path, ...]] = {}
"""Saving a scene makes a node forget its DICOM files. Their paths may name the patient, so they are not saved."""
_found: dict[tuple[object, ...], Loaded | None] = {}
"""By all that the search depends on. It reads headers and the database, which is too slow for every live update."""


@dataclass(frozen=True)
class Kept:
    """What a scene keeps of an image's files, since it saves the pixels without their headers."""

    facts: FileFacts
    key: str = ""
    """Empty unless the files are DICOM."""
    instances: str = ""
    """A digest of the instances that were noted on the node. Each frame of a sequence may have its own."""


def keepFormat1(stored: StoredImage, kept: dict[str, Any]) -> None:
    """Take over what a scene of format 1 kept of a file."""
    scale = from_plain(Scale, kept["scale"])
    spacings, steps = [tuple(kept["placed"])], [scale.step]
    if kept["speaks"]:  # the file said more of its scale than the node did
        spacings.append((1.0, 1.0))
        steps.append(1.0)
    if kept["isCine"]:
        scale = scale.with_step(0.0)
    facts = FileFacts(tuple(kept["shape"]), scale, tuple(spacings), tuple(steps), kept["isCine"])
    attributes.write(stored.node, _KEPT, Kept(facts))


def keepScan(stored: StoredImage, scan: Scan, grid: Grid) -> None:
    """Keep what is known of a scan whose pixels SonoCut itself put into a volume node."""
    facts = dataclasses.replace(FileFacts.of(scan), shape=grid.shape, is_cine=scan.kind is not Kind.VOLUME)
    attributes.write(stored.node, _KEPT, Kept(facts))


class Origin:
    """The files behind a volume node. For a sequence, `grid` is that of the frame that shows."""

    def __init__(
        self, volume: vtkMRMLVolumeNode, stored: StoredImage, grid: Grid, playback: Playback | None = None
    ) -> None:
        self._volume = volume
        self._stored = stored
        self._grid = grid
        self._storable = playback.sequence if playback else volume
        count = playback.count if playback and grid.shape[0] == 1 else grid.shape[0]
        self._shape = (count, *grid.shape[1:])
        self._uids = sources.instanceUids(volume)

    @functools.cached_property
    def _instances(self) -> str:
        return hashlib.sha256(self._uids.encode()).hexdigest()[:_DIGEST_LETTERS] if self._uids else ""

    @functools.cached_property
    def _kept(self) -> Kept | None:
        kept = attributes.read(self._stored.node, _KEPT, Kept)
        if kept is None or kept.facts.shape != self._grid.shape:  # the node was cropped or resampled since
            return None
        isOfOtherInstances = kept.instances and self._instances and kept.instances != self._instances
        return None if isOfOtherInstances else kept

    def _search(self) -> Loaded | None:
        kept, shape = self._kept, self._shape
        remembered = _dicomFilesByKey.get(kept.key, ()) if kept else ()
        loaded = sources.described(sources.inDatabase(self._volume), shape) or sources.described(remembered, shape)
        if loaded is not None:
            return loaded
        loaded = sources.described(sources.inStorage(self._storable, shape[0]), shape)
        if loaded is not None and loaded.is_dicom:
            return loaded
        if self._uids:  # it came from DICOM, so any other file is a saved copy of what Slicer made of it
            return None
        mayBeEnhanced = kept.key if kept else True
        return (sources.byPixels(self._volume, self._grid) if mayBeEnhanced else None) or loaded

    @functools.cached_property
    def _loaded(self) -> Loaded | None:
        stamp = self._grid.volume.GetImageData().GetMTime()
        key = (self._volume.GetID(), stamp, self._shape, self._uids, sources.storedName(self._storable))
        if key not in _found:
            if len(_found) >= _REMEMBERED:
                _found.clear()
            _found[key] = self._search()
        return _found[key]

    @functools.cached_property
    def _facts(self) -> FileFacts | None:
        if self._kept is not None:
            return self._kept.facts
        return None if self._loaded is None else self._loaded.facts

    def keep(self) -> None:
        """Put what the files say into the scene."""
        loaded = self._loaded
        if self._kept is not None or loaded is None:
            return
        key = newKey() if loaded.is_dicom else ""
        if key:
            _dicomFilesByKey[key] = loaded.files
        facts = dataclasses.replace(loaded.facts, shape=self._grid.shape)
        attributes.write(self._stored.node, _KEPT, Kept(facts, key, self._instances))

    @property
    def isCine(self) -> bool:
        """Whether the file says that its slices are time."""
        return self._facts is not None and self._facts.is_cine

    @functools.cached_property
    def visit(self) -> Visit:
        """Whose image it is, and of which date."""
        accounts = (self._facts, self._loaded.facts if self._loaded else None)
        inFiles = [Visit(facts.patient, facts.study_date) for facts in accounts if facts]
        return Visit.firstKnown([*inFiles, sources.visitInHierarchy(self._volume)])

    def scan(self, kind: Kind, count: int, frames: Callable[[], Frames]) -> Scan:
        """The node's `count` frames or slices, with their true meaning."""
        shape = (count, *self._grid.shape[1:])
        toLps = np.asarray(LPS_TO_RAS @ self._grid.placement)
        facts, loaded = self._facts, self._loaded
        stackedCount = sources.storedFileCount(self._volume) if count > 1 else 0
        lostFiles = len(self._uids.split()) or (count if stackedCount == count else 0)
        return Scan(
            kind,
            shape,
            toLps,
            scale_in_viewer(facts, shape, toLps, lostFiles),
            frames,
            beam=facts.beam if facts else None,
            patient=self.visit.patient,
            study_date=self.visit.date,
            dicom=loaded.dicom if loaded else None,
            parts=loaded.files if loaded else (),
            is_sequence=count != self._grid.shape[0],
            to_patient=loaded.to_patient if loaded else None,
            volume_advice=facts.volume_advice if facts else "",
        )
