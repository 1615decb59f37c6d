"""Takes over the cases of a folder that release 0.1 began.

Its files are named by a digest of the whole row, and its records do not say what was written. So its masks are never
overwritten: they are measured as they are, and a case that has to be redone gets new files.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sonocut.cli.batch.record import mask_name, read_plain, record_name, stem_of
from sonocut.cli.options import BatchOptions
from sonocut.read.cases import Case
from sonocut.workflow.findings import ViewFindings
from sonocut.write.edits import stamp_of

_SAME_BRIGHTNESS = 0.01


@dataclass(frozen=True)
class OldCase:
    """A case as 0.1 left it."""

    stem: str
    facts: dict[str, Any]
    """Its record, which is empty if that was lost."""
    was_saved_later: bool
    """The mask's file is newer than the record, which 0.1 wrote last."""

    def is_edited(self, findings: ViewFindings) -> bool:
        """Whether a mask is not the one that 0.1 wrote. One that was moved has its size, but lies on other pixels."""
        old_size = self.facts.get("area_px") or self.facts.get("volume_px")
        has_other_size = np.count_nonzero(findings.view.mask) != old_size
        return has_other_size or (self.was_saved_later and self._has_other_brightness(findings))

    def is_of_another_image(self, image: Path, findings: ViewFindings) -> bool:
        """Whether the image was replaced since. A copy has another time, but the same size and brightness."""
        _, old_stamp, _ = self.facts["version"]
        stamp = list(stamp_of(image))
        return stamp != old_stamp and (stamp[0] != old_stamp[0] or self._has_other_brightness(findings))

    def _has_other_brightness(self, findings: ViewFindings) -> bool:
        before, now = self.facts.get("brightness_ratio") or 0, findings.measurements.brightness_ratio or 0
        return not math.isclose(before, now, rel_tol=_SAME_BRIGHTNESS)


def old_case(case: Case, options: BatchOptions) -> OldCase | None:
    """What 0.1 made of this row with those of these options that it had, if anything."""
    table = options.table
    method = case.text("method").lower() or options.method
    stem = stem_of(case.name, case.cells, method, table.organ, options.boxes, dict(table.settings))
    mask, record = options.output / mask_name(stem), options.output / record_name(stem)
    if not mask.is_file():
        return None
    was_saved_later = not record.is_file() or mask.stat().st_mtime_ns > record.stat().st_mtime_ns
    return OldCase(stem, read_plain(record), was_saved_later)
