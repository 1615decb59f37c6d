"""One file and one box, from pixels to a summary: the step that every subcommand shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sonocut.calibration import Calibration
from sonocut.crop.box import Box
from sonocut.crop.checks import checked_image, checked_spacing
from sonocut.errors import SonoCutError
from sonocut.measurement import measure
from sonocut.read.scan import Scan
from sonocut.result import Result
from sonocut.segment import SEGMENTERS
from sonocut.summary import Summary
from sonocut.terms import TERMS
from sonocut.write.picture import draw_picture
from sonocut.write.seg_nrrd import write_seg_nrrd


def pipeline_of(organ: str) -> str:
    """Whose function outlines this organ."""
    return "fibroid" if organ == "lesion" else organ


@dataclass
class Job:
    """The frame or volume of a scan that a box means, and its scale. Everything is in array order."""

    scan: Scan
    organ: str
    """A key of `SEGMENTERS`, or "lesion" where the user did not say."""
    box: Box
    frame: int | None = None
    spacing: Sequence[float] | None = None
    image: np.ndarray = field(init=False)
    calibration: Calibration = field(init=False)

    def __post_init__(self) -> None:
        if len(self.box) == 6 and self.frame is not None:
            raise SonoCutError("A box of six numbers covers a volume, so it takes no frame.")
        self.image, self.box = checked_image(
            self.scan.volume() if len(self.box) == 6 else self.scan.frame(self.frame), self.box
        )
        given = checked_spacing(self.spacing, len(self.box) // 2)
        self.calibration = Calibration(given) if given else self.scan.calibration(self.box)

    def segment(self, **options: Any) -> Result:
        """Outline the lesion."""
        result: Result = SEGMENTERS[pipeline_of(self.organ)](
            self.image, self.box, spacing=self.calibration.spacing, **options
        )
        return result

    def summarise(self, result: Result) -> Summary:
        """Measure an outline."""
        sizes = measure(result.mask, self.calibration.spacing, self.image)
        title = TERMS[self.organ].name
        return Summary(
            title,
            self.image,
            result.mask,
            self.calibration,
            sizes,
            result.method,
            result.settings,
            result.review_reason,
        )

    def on_whole_grid(self, mask: np.ndarray) -> np.ndarray:
        """A mask with every frame of the scan; the other frames are empty."""
        if mask.ndim == 3:
            return mask
        whole = np.zeros(self.scan.pixels.shape[:3], bool)
        whole[self.frame or 0] = mask
        return whole

    def write(self, summary: Summary, segmentation: Path, overlay: Path, whole: np.ndarray | None = None) -> None:
        """Write the outline (or the `whole` tracked one) and its picture."""
        write_seg_nrrd(
            segmentation,
            self.on_whole_grid(summary.mask) if whole is None else whole,
            self.scan.to_lps,
            TERMS[self.organ],
        )
        draw_picture(summary).save(overlay, "PNG", compress_level=1)
