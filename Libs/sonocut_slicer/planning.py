"""A lesion's plan in the scene. Its inputs are kept on the ROI, with a digest of everything that it was made from."""

import dataclasses
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.plan.biopsy import plan_biopsy
from sonocut.plan.hifu import plan_hifu
from sonocut.plan.tirads import score_tirads
from sonocut.summary import Summary
from sonocut.terms import TERMS
from sonocut_slicer import markups, segments
from sonocut_slicer.lesion import Lesion, referenceOf, showRows
from sonocut_slicer.nodes import PREFIX, Node, linked, nodesOf, recall, remember
from sonocut_slicer.segments import Patch, Writer, getTag
from sonocut_slicer.source import Source

ROLES = ("", "avoid", "trachea")
OUT_OF_DATE = "Out of date: the outline or its surroundings changed. Plan again."


def segmentationsOn(lesion: Lesion) -> list[Node]:
    """The segmentation nodes that can hold a lesion's neighbours: all but those made on another image."""
    return [
        node
        for node in nodesOf("vtkMRMLSegmentationNode")
        if node is lesion.segmentation or referenceOf(node) in (None, lesion.volume)
    ]


def neighbours(lesion: Lesion) -> Iterator[tuple[Node, str, Node]]:
    """Node, ID and segment of each segment that could be marked."""
    for node in segmentationsOn(lesion):
        for key in node.GetSegmentation().GetSegmentIDs():
            segment = node.GetSegmentation().GetSegment(key)
            if getTag(segment, "Lesion") != lesion.key and not getTag(segment, "Treatment"):
                yield node, key, segment


def roleOf(segment: Node) -> str:
    """One of `ROLES`. Unless marked otherwise, a segment coded as the trachea is the trachea."""
    if marked := getTag(segment, "Role"):
        return marked if marked in ROLES else ""
    return (
        "trachea"
        if f"^{TERMS['trachea'].type[0]}^" in "".join(getTag(segment, "TerminologyEntry", "").split("~")[:3])
        else ""
    )


def setRole(segment: Node, role: str) -> None:
    """Mark a segment as one to avoid, as the trachea, or as neither."""
    if role not in ROLES:
        raise SonoCutError(f"A segment's role is avoid, trachea or empty, not {role!r}.")
    segment.SetTag(PREFIX + "Role", role or "none")


class Planner:
    """Plans one lesion, as it and its surroundings are now."""

    def __init__(self, lesion: Lesion, source: Source, summary: Summary) -> None:
        self._lesion, self._source, self._summary = lesion, source, summary
        self._skin = markups.marks(lesion.volume, "Skin", source)
        self._entry = markups.marks(lesion.roi, "Entry", source)
        self._avoid: dict[str, np.ndarray] = {}
        for node, _key, segment in neighbours(lesion):
            if role := roleOf(segment):
                name = (
                    "trachea"
                    if role == "trachea"
                    else segment.GetName() + " (segment)" * (segment.GetName() == "trachea")
                )
                self._avoid[name] = source.view(segments.readGrid(node, segment, source)) | self._avoid.get(name, False)

    def _digest(self) -> str:
        patches = {name: Patch.of(mask) for name, mask in (self._avoid | {"": self._summary.mask}).items()}
        numbers = [self._skin, self._entry, np.multiply(self._summary.calibration.spacing or (), 1000)]
        treatment = self._lesion.segment("Treatment")
        state = [
            sorted((name, patch.corner, patch.digest()) for name, patch in patches.items()),
            [(np.round(values, 2) + 0.0).tolist() for values in numbers],
            [self._source.frame, treatment is not None and not segments.isEdited(treatment)],
        ]
        return hashlib.sha256(repr(state).encode()).hexdigest()[:20]

    def compute(self, inputs: dict[str, Any]) -> Summary:
        """The summary with a plan: of HIFU if `inputs` has a protocol, and otherwise of a biopsy."""
        summary = dataclasses.replace(self._summary, avoid=self._avoid)
        mask, spacing = summary.mask, summary.calibration.spacing
        if "hifu" in inputs:
            return dataclasses.replace(
                summary, hifu=plan_hifu(mask, spacing, avoid=self._avoid, skin=self._skin, **inputs["hifu"])
            )
        others = {name: other for name, other in self._avoid.items() if name != "trachea"}
        biopsy = plan_biopsy(
            mask,
            spacing,
            image=summary.image,
            skin=self._skin,
            entry=self._entry,
            trachea=self._avoid.get("trachea"),
            avoid=others,
        )
        tirads = score_tirads(summary.measurements, **inputs["tirads"]) if any(inputs["tirads"].values()) else None
        return dataclasses.replace(summary, biopsy=biopsy, tirads=tirads)

    def show(self, inputs: dict[str, Any], planned: Summary) -> None:
        """Put a computed plan into the scene."""
        roi, source = self._lesion.roi, self._source
        trueMm = planned.calibration.agrees(source.slicerSpacing)
        markups.withdraw(roi, markups.PLAN)
        if biopsy := planned.biopsy:
            markups.draw(roi, "Target", source, biopsy.target[None])
            for role, path in (("Needle", biopsy.path), ("ProposedNeedle", biopsy.alternative)):
                if path:
                    markups.draw(
                        roi,
                        role,
                        source,
                        np.array([path.entry, biopsy.target]),
                        trueMm,
                        markups.RED if path.crosses else None,
                    )
        if hifu := planned.hifu:
            term = TERMS["treatment"]
            Writer(self._lesion.segmentation, source).put(
                "Treatment", self._lesion.key, Patch.of(hifu.treatment, source.slice), term, term.name
            )
            markups.draw(roi, "Spots", source, hifu.spots)
        rows = planned.plan_rows()
        remember(
            roi,
            "Plan",
            {"inputs": inputs, "digest": self._digest(), "rows": rows, "placed": self._placement(), "current": True},
        )
        showRows(roi, "PlanTable", f"{planned.title} plan", rows)
        _showTreatment(self._lesion, True)

    def _placement(self) -> list[float]:
        return list((self._source.toWorld.round(3) + 0.0).ravel().tolist())

    def refresh(self) -> None:
        """Withdraw a plan that no longer fits, and draw it again if it fits once more or its image has moved."""
        plan = recall(self._lesion.roi, "Plan")
        if plan["digest"] != self._digest():
            withdraw(self._lesion)
        elif not plan["current"] or plan["placed"] != self._placement():
            self.show(plan["inputs"], self.compute(plan["inputs"]))


def _showTreatment(lesion: Lesion, current: bool) -> None:
    if key := lesion.segmentId("Treatment"):
        segment = lesion.segment("Treatment")
        segment.SetName(segment.GetName().removesuffix(" (out of date)") + ("" if current else " (out of date)"))
        lesion.segmentation.GetDisplayNode().SetSegmentVisibility(key, current or segments.isEdited(segment))


def withdraw(lesion: Lesion) -> None:
    """Take a plan out of every view and table; its inputs stay."""
    if plan := recall(lesion.roi, "Plan"):
        if plan["current"]:
            remember(lesion.roi, "Plan", plan | {"current": False})
            markups.withdraw(lesion.roi, markups.PLAN)
            if linked(lesion.roi, "PlanTable"):
                showRows(lesion.roi, "PlanTable", "", [("Plan", OUT_OF_DATE, "")])
        _showTreatment(lesion, False)


def currentSummary(lesion: Lesion) -> tuple[Source, Summary]:
    """The lesion's figures, with its plan if that is current."""
    source = Source(lesion.volume, lesion.roi)
    summary, plan = lesion.summary(source, lesion.mask(source)), recall(lesion.roi, "Plan")
    return source, Planner(lesion, source, summary).compute(plan["inputs"]) if plan and plan["current"] else summary
