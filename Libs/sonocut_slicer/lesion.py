"""A lesion is a ROI with everything tied to it: its image, segment, measurements and plan."""

import uuid
from typing import Any

import numpy as np
import slicer
import vtk

from sonocut.crop.box import bounds
from sonocut.errors import SonoCutError
from sonocut.measurement import measure
from sonocut.summary import Summary
from sonocut.write.text import Row, as_text, shown
from sonocut_slicer import markups, segments
from sonocut_slicer.cine import Cine
from sonocut_slicer.nodes import Node, addNode, allLinked, link, linked, nodesOf, recall, remember
from sonocut_slicer.source import Source


def showRows(owner: Node, role: str, name: str, rows: list[Row]) -> None:
    """Fill an owner's table node."""
    if (table := linked(owner, role)) is None:
        link(owner, role, table := addNode("vtkMRMLTableNode", name))
        table.SetLocked(True)
        table.SetUseColumnTitleAsColumnHeader(True)
    cells = [
        (as_text(label), as_text(value) if isinstance(value, str) else shown(value, unit), unit)
        for label, value, unit in rows
    ]
    content = vtk.vtkTable()
    for index, title in enumerate(("Figure", "Value", "Unit")):
        column = vtk.vtkStringArray()
        column.SetName(title)
        for row in cells:
            column.InsertNextValue(row[index])
        content.AddColumn(column)
    table.SetAndObserveTable(content)


class Lesion:
    """Reads a lesion's state from the scene, where all of it is kept."""

    def __init__(self, roi: Node) -> None:
        self.roi = roi
        self.volume, self.segmentation = linked(roi, "Image"), linked(roi, "Segmentation")
        self.key: str = recall(roi, "Key", "")

    @classmethod
    def all(cls) -> list["Lesion"]:
        """The scene's lesions. A cloned ROI carries its original's key, and is none until it is outlined."""
        lesions: dict[str, Lesion] = {}
        for lesion in map(cls, nodesOf("vtkMRMLMarkupsROINode")):
            if lesion.key and lesion.volume and lesion.segmentation:
                lesions.setdefault(lesion.key, lesion)
        return list(lesions.values())

    @classmethod
    def of(cls, roi: Node, volume: Node) -> "Lesion | None":
        """The lesion that a ROI has on a volume."""
        return next((lesion for lesion in cls.all() if lesion.roi is roi and lesion.volume is volume), None)

    @staticmethod
    def isForeign(roi: Node, volume: Node) -> bool:
        """Whether what is tied to a ROI belongs to another image, or to the ROI that it was cloned from."""
        key = recall(roi, "Key")
        first = next((other for other in nodesOf("vtkMRMLMarkupsROINode") if recall(other, "Key") == key), roi)
        return bool(key) and (first is not roi or linked(roi, "Image") is not volume)

    @classmethod
    def claim(cls, roi: Node, volume: Node, segmentation: Node) -> "Lesion":
        """Make a ROI a lesion of this volume. What it had on another is left as it is."""
        if cls.isForeign(roi, volume):
            for role in allLinked(roi):
                link(roi, role, None)
            for name in ("Key", "Plan", "Measured"):
                remember(roi, name, None)
        if not recall(roi, "Key"):
            remember(roi, "Key", uuid.uuid4().hex[:12])
        link(roi, "Image", volume)
        link(roi, "Segmentation", segmentation)
        return cls(roi)

    def segmentId(self, role: str = "Lesion") -> str | None:
        """The lesion's segment (or its "Treatment") on the current frame."""
        return next(iter(segments.tagged(self.segmentation.GetSegmentation(), role, self.key)), None)

    def segment(self, role: str = "Lesion") -> Node:
        """The vtkSegment with `segmentId`."""
        key = self.segmentId(role)
        return self.segmentation.GetSegmentation().GetSegment(key) if key else None

    def mask(self, source: Source) -> np.ndarray:
        """The outline as it is now, hand edits included."""
        segment = self.segment()
        mask = source.view(segments.readGrid(self.segmentation, segment, source)) if segment else None
        if mask is None or not mask.any():
            raise SonoCutError("There is no outline on this image or frame yet.")
        return mask

    def record(self, source: Source) -> dict[str, Any]:
        """How the outline was made: method, settings, box and any doubt."""
        record = segments.recallOn(self.segment(), "Record")
        return dict(record | {"doubt": record["doubts"].get(str(source.slice or 0), "")})

    def summary(self, source: Source, mask: np.ndarray) -> Summary:
        """Measure the outline."""
        record, calibration = self.record(source), source.calibration(bounds(mask))
        method, doubt = record["method"], record["doubt"]
        if segments.isEdited(self.segment()):
            method, doubt = f"{method}, then edited by hand", ""
        sizes = measure(mask, calibration.spacing, source.image)
        return Summary(
            self.segment().GetName(), source.image, mask, calibration, sizes, method, record["settings"], doubt
        )

    def showMeasurements(self, source: Source | None, summary: Summary | None, problem: str = "") -> None:
        """Bring the table and the diameters up to date; without a summary, empty them."""
        rows: list[Row] = [*summary.measurements.rows()] if summary else []
        notes = [problem] if problem else []
        if summary and summary.review_reason:
            notes.append(f"Needs review: {summary.review_reason}")
        remember(self.roi, "Measured", {"rows": rows, "notes": notes})
        showRows(self.roi, "Table", f"{summary.title if summary else 'Lesion'} measurements", rows)
        diameters = summary.measurements.diameters if summary else ()
        if source and summary:
            for role, ends in zip(markups.DIAMETERS, diameters, strict=False):
                markups.draw(self.roi, role, source, ends, summary.calibration.agrees(source.slicerSpacing))
        markups.withdraw(self.roi, markups.DIAMETERS[len(diameters) :])


def outputFor(volume: Node, source: Source, chosen: Node, name: str) -> Node:
    """The segmentation node to write to: the chosen one, unless its segments would then show on the wrong frames."""
    if chosen and not (source.playing and source.playing.plays(chosen)):
        inTheWay = Cine.of(chosen) or (source.playing and chosen.GetSegmentation().GetNumberOfSegments())
        chosen = None if inTheWay else chosen
    if chosen is None:
        chosen = addNode("vtkMRMLSegmentationNode", name)
        chosen.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
        chosen.GetDisplayNode().SetOpacity2DFill(0.15)
        chosen.GetDisplayNode().SetSliceIntersectionThickness(2)
    chosen.CreateDefaultDisplayNodes()
    if referenceOf(chosen) is None:
        chosen.SetNodeReferenceID(chosen.GetReferenceImageGeometryReferenceRole(), volume.GetID())
    if source.playing:
        source.playing.adopt(chosen)
    return chosen


def referenceOf(segmentation: Node) -> Node:
    """The image that a segmentation node was made on, if it is known."""
    return segmentation.GetNodeReference(slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole())
