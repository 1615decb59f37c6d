"""An exam's DICOM files: a SEG for each DICOM image, and a measurement report in each of their studies.

They are the only output that carries the patient's identity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sonocut.workflow.findings import ExamFindings
from sonocut.write import dicom_source
from sonocut.write.dicom_report import build_report
from sonocut.write.dicom_seg import Seg, build_seg, by_scale


@dataclass(frozen=True)
class DicomExport:
    """What was written."""

    names: tuple[str, ...]
    notes: tuple[str, ...]
    """For the user: which geometry was generated, and which images were left out."""


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}.dcm"] if count == 1 else [f"{stem}-{number}.dcm" for number in range(1, count + 1)]


def write_dicom_exam(findings: ExamFindings, place: Callable[[str], Path]) -> DicomExport:
    """Write the files for the images that came from DICOM. `place` says where the file with each name goes."""
    lesions = [item.lesion for item in findings.lesions]
    segs: list[Seg] = []
    notes = []
    for image in findings.exam.images:
        for outlined in by_scale(image, lesions) if image.scan.is_dicom else ():
            try:
                segs.append(build_seg(outlined))
            except dicom_source.SourceMissingError as error:
                names = ", ".join(dict.fromkeys(item.lesion.name for item in outlined))
                notes.append(f"A view of {names} is in no DICOM file. {error}")
    by_study: dict[str, list[Seg]] = {}
    for seg in segs:
        by_study.setdefault(seg.dataset.StudyInstanceUID, []).append(seg)
    reports = [build_report(findings.lesions, of_study) for of_study in by_study.values()]

    names_in_order = (*_numbered("segmentation", len(segs)), *_numbered("measurements", len(reports)))
    for name, dataset in zip(names_in_order, (*(seg.dataset for seg in segs), *reports), strict=True):
        dicom_source.save(dataset, place(name))
    notes += [seg.note for seg in segs if seg.note]
    return DicomExport(names_in_order, tuple(dict.fromkeys(notes)))
