"""What a scene holds, in format 2. These annotations are the format: changing one needs a migration.

Positions are array indices of the image, so they hold whatever happens to its spacing or transform.
"""

import base64
import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.kinds import Method, Organ, Plane, Provenance, Role
from sonocut.model.lesion import KnownSize
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol
from sonocut_slicer.mrml.patch import Patch

FORMAT = 2

Points = tuple[tuple[float, ...], ...]

_POINT_DECIMALS = 3
"""Of a pixel. A point then reads the same after its way through world coordinates."""


def asPoints(indices: np.ndarray | None) -> Points:
    """Rows of indices as a record keeps them."""
    if indices is None:
        return ()
    return tuple(tuple(point) for point in np.round(np.asarray(indices, float), _POINT_DECIMALS).tolist())


def asArray(points: Points, ndim: int) -> np.ndarray:
    """A record's points as rows of indices. Those of another number of axes are left out."""
    return np.array([point for point in points if len(point) == ndim], float).reshape(-1, ndim)


@dataclass(frozen=True)
class PackedMask:
    """A mask that no segment holds."""

    box: Box
    bits: str

    @classmethod
    def of(cls, mask: np.ndarray | None) -> "PackedMask | None":
        """None for a mask that is absent or empty."""
        patch = None if mask is None else Patch.of(mask)
        if patch is None:
            return None
        compressed = zlib.compress(np.packbits(patch.voxels).tobytes())
        return cls(patch.box, base64.urlsafe_b64encode(compressed).decode())

    def unpacked(self, shape: tuple[int, ...]) -> np.ndarray | None:
        """The whole mask; None if the image no longer has room for it."""
        if self.box.ndim != len(shape) or self.box.clipped(shape) != self.box:
            return None
        packed = np.frombuffer(zlib.decompress(base64.urlsafe_b64decode(self.bits)), np.uint8)
        voxels = np.unpackbits(packed, count=math.prod(self.box.size)).view(bool)
        return Patch(self.box, voxels.reshape(self.box.size)).expanded(shape)


@dataclass(frozen=True)
class PromptRecord:
    """What the user has placed for a lesion on one frame."""

    box: Box | None = None
    tight: bool = False
    calipers: Points = ()
    inside: Points = ()
    outside: Points = ()

    @property
    def hasShape(self) -> bool:
        """Whether there is a box or calipers."""
        return self.box is not None or bool(self.calipers)


@dataclass(frozen=True)
class OutlineRecord:
    """How the outline on one frame was made. The outline itself is a segment."""

    provenance: Provenance
    digest: str
    """Of the mask as it was written. A segment that differs has been edited by hand."""
    prompt: PromptRecord = field(default_factory=PromptRecord)
    corrects: PackedMask | None = None
    """The outline that the prompt's points correct."""
    method: Method | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    doubt: str = ""
    doubted: PackedMask | None = None
    """The mask that the doubt is about, to tell how much of it an edit has left."""
    isAccepted: bool = False


@dataclass(frozen=True)
class ViewRecord:
    """A lesion on one image."""

    segmentId: str
    plane: Plane | None = None
    entry: Points = ()
    measuredPosition: int | None = None
    """The frame that the user chose to measure; otherwise it is the one where the lesion is largest."""
    isAdopted: bool = False
    """The segment was the user's own before it became a lesion, so it outlives the view."""
    sharesSegmentation: bool = False
    """Its segmentation node was chosen for it, and may hold other lesions."""

    @property
    def nonPerfusedId(self) -> str:
        """The segment of the part that takes up no contrast after treatment."""
        return f"{self.segmentId}_nonPerfused"


@dataclass(frozen=True)
class LesionRecord:
    """What is entered for a lesion."""

    name: str
    organ: Organ
    trackingId: str
    location: str = ""
    worksheet: Worksheet = field(default_factory=Worksheet)
    knownSize: KnownSize = field(default_factory=KnownSize)
    wantsBiopsy: bool = False
    protocol: Protocol | None = None
    examTitle: str = ""
    examDate: str = ""
    """What the user typed for the exam. Its lesions hold it, so that it cannot pass to another patient."""
    isEarlier: bool = False
    """It belongs to an earlier exam that was opened for comparison."""
    openedFor: str = ""
    """The patient of the exam that it was opened beside. Its own images may not tell."""
    openedForDate: str | None = None
    """The study date of that exam. None, in a scene that was saved without it, is the patient's first in the scene."""


@dataclass(frozen=True)
class StructureRecord:
    """A segment to avoid."""

    key: str
    """Names the reference to its segmentation node."""
    segmentId: str
    role: Role
    name: str
    """As last seen, to name it if its segment is deleted."""


@dataclass(frozen=True)
class EnteredSpacing:
    """The user's word for an image's true spacing."""

    mm: tuple[float, ...]
    nodeSpacing: tuple[float, ...]
    """The volume node's own spacing at the time. One that is typed in later replaces this record."""
    lineMm: float | None = None
    """The true length of the scale line, if the spacing comes from that. It then follows the line's ends."""


@dataclass(frozen=True)
class ImageRecord:
    """What the user has said of an image, and marked on it."""

    spacing: EnteredSpacing | None = None
    beam: Points = ()
    """Two points on a line that runs from the probe into the body."""
    slicesAreTime: bool | None = None
    """None leaves it to the file."""
    skin: Points = ()
    scaleLine: Points = ()
    structures: tuple[StructureRecord, ...] = ()
