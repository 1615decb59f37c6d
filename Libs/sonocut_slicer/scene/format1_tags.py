"""Reads the segment tags and the parameters of a scene of format 1."""

import contextlib
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from slicer import vtkMRMLSegmentationNode, vtkSegment

from sonocut.crop.box import Box
from sonocut.kinds import Organ
from sonocut.organs import ORGANS
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.images.sequence import SequenceImage
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.store import attributes
from sonocut_slicer.store.entries import FOCI_PARAMETERS
from sonocut_slicer.store.owners import newKey

_LESION, _TREATMENT, _DIGEST, _RECORD = (
    attributes.PREFIX + name for name in ("Lesion", "Treatment", "Digest", "Record")
)
_DIGEST_LETTERS = 20
_BOX_ROOM = 5
"""Format 1 kept no box for a frame of a cine. One is made with this fraction of the outline's size all round."""


@dataclass(frozen=True)
class LesionSegments:
    """A lesion's segment at each position that has one of its own, all under one ID."""

    segmentId: str
    segments: dict[int, vtkSegment]


def recordOf(segment: vtkSegment) -> dict[str, Any]:
    """The method, the settings and the doubts that a segment was made with."""
    text = segments.getTag(segment, _RECORD)
    return (attributes.unpack(text) if text else None) or {}


def isEdited(segment: vtkSegment) -> bool:
    """Whether a segment differs from what was written into it."""
    patch = segments.storedPatch(segment)
    if patch is None:
        return False
    content = repr(patch.voxels.shape).encode() + np.packbits(patch.voxels).tobytes()
    return segments.getTag(segment, _DIGEST) != hashlib.sha256(content).hexdigest()[:_DIGEST_LETTERS]


def _holderAt(image: SceneImage, node: vtkMRMLSegmentationNode) -> dict[int, vtkMRMLSegmentationNode]:
    playing = image.playback.alongside(node) if isinstance(image, SequenceImage) else None
    if playing is None:
        return {0: node}
    items = {position: playing.storedAt(position) for position in range(image.count)}
    return {position: item for position, item in items.items() if item}


def _taggedIds(holder: vtkMRMLSegmentationNode, tag: str, key: str) -> list[str]:
    held = holder.GetSegmentation()
    return [segmentId for segmentId in held.GetSegmentIDs() if segments.getTag(held.GetSegment(segmentId), tag) == key]


def takeLesionSegments(image: SceneImage, node: vtkMRMLSegmentationNode, key: str) -> LesionSegments:
    """Find a lesion's segments by their tag, which is removed. Those that took over from an edit had other IDs."""
    holders = _holderAt(image, node)
    ids = {position: found[0] for position, holder in holders.items() if (found := _taggedIds(holder, _LESION, key))}
    distinct = set(ids.values())
    isInTheWay = any(
        position not in ids and holder.GetSegmentation().GetSegment(segmentId)
        for position, holder in holders.items()
        for segmentId in distinct
    )
    commonId = distinct.pop() if len(distinct) == 1 and not isInTheWay else f"SonoCutLesion_{newKey()}"
    taken = {}
    for position, segmentId in ids.items():
        held = holders[position].GetSegmentation()
        segment = taken[position] = held.GetSegment(segmentId)
        segment.RemoveTag(_LESION)
        if segmentId != commonId:
            held.SeparateSegmentLabelmap(segmentId)
            held.RemoveSegment(segmentId)
            held.AddSegment(segment, commonId)
    return LesionSegments(commonId, taken)


def dropTreatment(image: SceneImage, node: vtkMRMLSegmentationNode, key: str) -> None:
    """Remove a lesion's treatment region, which is derived again. One that the user edited stays."""
    for holder in _holderAt(image, node).values():
        for segmentId in _taggedIds(holder, _TREATMENT, key):
            if not isEdited(holder.GetSegmentation().GetSegment(segmentId)):
                holder.GetSegmentation().RemoveSegment(segmentId)


def organOf(segment: vtkSegment | None, hasWorksheet: bool) -> Organ:
    """Format 1 told the organ only by a segment's coding."""
    coding = segments.getTag(segment, segments.TERMINOLOGY_TAG) if segment else ""
    code, _meaning = ORGANS[Organ.NODULE].term.type
    return Organ.NODULE if f"^{code}^" in coding or hasWorksheet else Organ.FIBROID


def boxRound(patch: Patch, shape: tuple[int, ...]) -> Box:
    """A box that a user might have drawn round an outline."""
    return patch.box.widened(patch.box.size // _BOX_ROOM + 1).clipped(shape)


def parameterValue(text: str) -> Any:
    """A number, a truth value or a word, as a parameter node holds it."""
    with contextlib.suppress(ValueError):
        return json.loads(text.lower())
    return text


def worksheetValues(planInputs: dict[str, Any]) -> dict[str, Any]:
    """The worksheet that a plan was made with, under the names of the module's parameters."""
    worksheet = planInputs.get("tirads", {})
    foci = {name: choice in worksheet.get("foci", ()) for name, choice in FOCI_PARAMETERS.items()}
    return worksheet | foci
