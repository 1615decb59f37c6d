"""From a ROI to a segment. All the computing comes first, so that an error or a cancel leaves the scene as it was."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer

from sonocut.errors import CancelledError
from sonocut.plan.hifu import known_area
from sonocut.result import Progress, Result
from sonocut.segment import SEGMENTERS
from sonocut.terms import TERMS
from sonocut.tracking import track_both_ways
from sonocut_slicer import follower, markups, segments
from sonocut_slicer.geometry import swapped
from sonocut_slicer.lesion import Lesion, outputFor
from sonocut_slicer.nodes import Node, addNode, inScene, link, linked
from sonocut_slicer.segments import Patch, Writer
from sonocut_slicer.source import Source


@dataclass
class Request:
    """What to outline, read from the parameter node once."""

    organ: str
    volume: Node
    roi: Node
    segmentation: Node
    method: str
    settings: dict[str, Any]
    knownDiameters: tuple[float, ...] = ()
    expectedArea: float = 0.0
    showStages: bool = False


class Run:
    """One outlining, of a frame, a volume or a whole cine."""

    def __init__(self, request: Request, progress: Progress) -> None:
        self._request, self._progress = request, progress
        self.source = Source(request.volume, request.roi)
        self._box = self.source.box(request.roi)
        if request.segmentation:
            segments.checkWritable(request.segmentation)
        spacing = self.source.calibration(self._box).spacing
        self._options = {"method": request.method, "spacing": spacing, **request.settings}
        if request.knownDiameters or request.expectedArea:
            self._options["expected_area"] = (
                known_area(request.knownDiameters, spacing) if request.knownDiameters else request.expectedArea
            )
        if not Lesion.isForeign(request.roi, request.volume):
            for role in ("Inside", "Outside"):
                self._options[role.lower()] = markups.marks(request.roi, role, self.source, thisFrameOnly=True)
        self._found: dict[int, tuple[Patch, str]] = {}
        self._wholeCine = False
        self._last: Result

    def _note(self, frame: int, result: Result) -> None:
        self._found[frame] = Patch.of(result.mask, frame if self.source.slicesAreTime else 0), result.review_reason
        self._last = result

    def outline(self) -> Result:
        """Compute the current frame or volume."""
        image = self.source.image
        image = image.copy() if self.source.playing else image  # playback may overwrite it while progress is shown
        result: Result = SEGMENTERS[self._request.organ](image, self._box, progress=self._progress, **self._options)
        self._note(self.source.frame, result)
        return result

    def follow(self) -> tuple[int, int, str]:
        """Compute every frame: how many were outlined, how many there are, and why the rest were not."""
        frames, lost = self.source.frames(), list[str]()
        self._wholeCine = True
        for frame, result in track_both_ways(
            frames, self.source.frame, self._box, SEGMENTERS[self._request.organ], lost, **self._options
        ):
            self._note(frame, result)
            self._progress(len(self._found) / len(frames))
        return len(self._found), len(frames), " ".join(lost)

    def commit(self) -> Node:
        """Write what was computed, and return the segmentation node that took it."""
        request, source = self._request, self.source
        needed = [
            request.volume,
            request.roi,
            request.segmentation,
            *([source.cine.browser, source.cine.sequence] if source.cine else []),
        ]
        if not all(inScene(node) for node in needed if node is not None):
            raise CancelledError("A node was deleted while the work ran; nothing was changed.")
        with follower.paused():
            if source.playing:
                source.playing.browser.SetPlaybackActive(False)
                source.playing.browser.SetSelectedItemNumber(source.playing.current)
            output = outputFor(
                request.volume, source, request.segmentation, f"{TERMS[request.organ].name} segmentation"
            )
            lesion = Lesion.claim(request.roi, request.volume, output)
            source.scale.keep()
            if source.slicesAreTime:
                self._writeStack(lesion)
            else:
                self._writeFrames(lesion)
            if source.slice is None:
                output.CreateClosedSurfaceRepresentation()
            if request.showStages and not self._wholeCine:
                self._showStages()
        return output

    def _put(self, writer: Writer, lesion: Lesion, patch: Patch, doubts: dict[str, str], name: str = "") -> None:
        term = TERMS[self._request.organ]
        record = {"method": self._last.method, "settings": self._last.settings, "doubts": doubts}
        writer.put("Lesion", lesion.key, patch, term, name or term.name, record)

    def _writeFrames(self, lesion: Lesion) -> None:
        source, output = self.source, lesion.segmentation
        patch, doubt = self._found[source.frame]
        self._put(Writer(output, source), lesion, patch, {"0": doubt})
        if source.playing and self._wholeCine:
            for frame in set(range(source.playing.count)) - {source.frame}:
                writer = Writer(output, source, source.playing.itemAt(output, frame))
                if frame in self._found:
                    self._put(
                        writer, lesion, self._found[frame][0], {"0": self._found[frame][1]}, lesion.segment().GetName()
                    )
                else:
                    writer.drop("Lesion", lesion.key)

    def _writeStack(self, lesion: Lesion) -> None:
        """A cine loaded as one volume has one segment, with each frame's outline on that frame's slice."""
        source, earlier = self.source, None if self._wholeCine else lesion.segment()
        if earlier and not segments.isEdited(earlier):
            grid, doubts = segments.readGrid(lesion.segmentation, earlier, source), lesion.record(source)["doubts"]
        else:
            grid, doubts = np.zeros(source.shape, bool), {}
        for frame, (patch, doubts[str(frame)]) in self._found.items():
            (_, top, left), (_, height, width) = patch.corner, patch.voxels.shape
            grid[frame] = False
            grid[frame, top : top + height, left : left + width] = patch.voxels[0]
        self._put(Writer(lesion.segmentation, source), lesion, Patch.of(grid), doubts)

    def _showStages(self) -> None:
        source, roi = self.source, self._request.roi
        placement = source.toLocal.copy()
        placement[:, 3] += placement[:, 0] * (source.slice or 0)
        for name in self._last.stages:
            if (node := linked(roi, f"Stage{name}")) is None:
                node = addNode(
                    "vtkMRMLScalarVolumeNode" if name == "filtered" else "vtkMRMLLabelMapVolumeNode", f"SonoCut {name}"
                )
                link(roi, f"Stage{name}", node)
            node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(swapped(placement)))
            node.SetAndObserveTransformNodeID(source.volume.GetTransformNodeID())
            slicer.util.updateVolumeFromArray(node, self._last.stage(name)[None])
