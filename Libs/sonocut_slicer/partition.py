"""Zhao's partition as segments, which one click names."""

import colorsys
import dataclasses
from typing import Any

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.segment import segment_nodule
from sonocut.terms import TERMS
from sonocut_slicer import follower, segments
from sonocut_slicer.lesion import Lesion, outputFor
from sonocut_slicer.nodes import PREFIX, Node
from sonocut_slicer.segments import Patch, Writer
from sonocut_slicer.source import Source

NAMES = ("nodule", "gland", "trachea")
_FROM_REGIONS = "regions of Zhao's partition"


def writePartition(volume: Node, roi: Node, segmentation: Node, settings: dict[str, Any]) -> Node:
    """Replace the unnamed regions of an earlier partition, and return the segmentation node."""
    source = Source(volume, roi)
    if source.slice is None:
        raise SonoCutError("A partition is made on one frame. In a volume, mark any segment as the trachea instead.")
    if segmentation:
        segments.checkWritable(segmentation)
    labels = segment_nodule(source.image, source.box(roi), method="paper", **settings).stage("partition")
    with follower.paused():
        output = outputFor(volume, source, segmentation, "Nodule segmentation")
        writer = Writer(output, source)
        writer.drop("Region", "unnamed")
        for number in np.unique(labels[labels > 0]).tolist():
            term = dataclasses.replace(TERMS["tissue"], colour=colorsys.hsv_to_rgb(number * 0.382 % 1, 0.45, 0.9))
            key = writer.add(Patch.of(labels == number, source.slice), term, f"Region {number}")
            writer.segments.GetSegment(key).SetTag(PREFIX + "Region", "unnamed")
    return output


def nameRegion(volume: Node, roi: Node, output: Node, world: Any, name: str) -> None:
    """Name the region at a world position. Regions named as the nodule together become the ROI's outline."""
    if name not in NAMES:
        raise SonoCutError(f"A region is named {', '.join(NAMES)}, not {name!r}.")
    source, clicked = Source(volume, roi), None
    pixel = np.floor(source.indices(np.array(world)) + 0.5).astype(int)
    if output and ((pixel >= 0) & (pixel < source.shape[-len(pixel) :])).all():
        found = output.GetSegmentation()
        for key in [key for state in ("unnamed", "named") for key in segments.tagged(found, "Region", state)]:
            if (mask := source.view(segments.readGrid(output, found.GetSegment(key), source)))[tuple(pixel)]:
                clicked = key
                break
    if clicked is None:
        raise SonoCutError("No region of the partition lies there. Show the partition, then click inside a region.")
    if name == "nodule" and roi is None:
        raise SonoCutError("Draw a box round the nodule first.")
    with follower.paused():
        segment = found.GetSegment(clicked)
        if name != "nodule":
            segments.describe(segment, TERMS[name], segments.freeName(found, TERMS[name].name))
            segment.SetTag(PREFIX + "Region", "named")
            segment.RemoveTag(PREFIX + "Role")
            return
        lesion, writer = Lesion.claim(roi, volume, output), Writer(output, source)
        if (earlier := lesion.segment()) and lesion.record(source)["method"] == _FROM_REGIONS:
            writer.replace(
                str(lesion.segmentId()),
                Patch.of(mask | source.view(segments.readGrid(output, earlier, source)), source.slice),
            )
        else:
            record = {"method": _FROM_REGIONS, "settings": {}, "doubts": {}}
            writer.put(
                "Lesion", lesion.key, Patch.of(mask, source.slice), TERMS["nodule"], TERMS["nodule"].name, record
            )
        lesion.segment().RemoveTag(PREFIX + "Digest")  # the user chose it, so it counts as edited and is never replaced
        found.RemoveSegment(clicked)
