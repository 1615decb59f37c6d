"""A `Summary` as findings, for the callers that still make one."""

import dataclasses
from typing import Any

from sonocut.kinds import Method, Organ, Provenance, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.read.scan import Kind, Scan
from sonocut.workflow.assessing import conclude_exam, conclude_lesion
from sonocut.workflow.findings import ExamFindings, ViewFindings


def findings_of(summary: Any) -> ExamFindings:
    """An exam of one lesion with one view."""
    frame = 0 if summary.mask.ndim == 2 else None
    scan = Scan.from_array(summary.image, kind=Kind.VOLUME if frame is None else Kind.FRAME)
    structures = tuple(Structure(name, Role.AVOID, {frame: mask}) for name, mask in summary.avoid.items())
    method = next((method for method in Method if summary.method.startswith(method)), None)
    provenance = Provenance.EDITED if "edited" in summary.method else Provenance.OUTLINED
    outline = Outline(summary.mask, provenance, None, method, summary.settings, summary.review_reason)
    view = View.of(Image("", scan, structures=structures), frame, outline)
    lesion = Lesion(summary.title, Organ.LESION, (view,))
    findings = ViewFindings(view, summary.calibration, summary.measurements, summary.biopsy, summary.hifu)
    concluded = dataclasses.replace(conclude_lesion(lesion, [findings]), tirads=summary.tirads)
    return conclude_exam(Exam((lesion,), summary.title), [concluded])
