"""The one export: everything about an exam, as a folder."""

import contextlib
import dataclasses
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from sonocut.atomic import together
from sonocut.errors import SonoCutError
from sonocut.folder.opening import patient_in
from sonocut.folder.records import DICOM_FOLDER, EXAM_FILE, MASK_FOLDER, ExamRecord, is_dicom, path_in
from sonocut.folder.replacing import last_export, plan_replacement
from sonocut.folder.saving import record_exam, segmentation_name, write_archive
from sonocut.model.exam import Exam
from sonocut.plain import to_plain
from sonocut.workflow.findings import ExamFindings
from sonocut.write import exam_tables
from sonocut.write.edits import Scratch, digest_of, keep_copy
from sonocut.write.facts import lesion_facts, outline_facts
from sonocut.write.findings import findings_text
from sonocut.write.masks import segment_of
from sonocut.write.report import report_html
from sonocut.write.seg_nrrd import write_seg_nrrd

REPORT = "report.html"
TEXT = "findings.txt"
MEASUREMENTS = "measurements.csv"
FRAMES = "frames.csv"
SPOTS = "spots.csv"


@dataclass(frozen=True)
class Export:
    """What was written."""

    exam: Path
    """exam.json, by which the folder is opened again."""
    report: Path
    text: Path
    measurements: Path
    frames: Path | None
    """Only if a cine was followed."""
    spots: Path | None
    """Only with a HIFU plan."""
    masks: tuple[Path, ...]
    dicom: tuple[Path, ...]
    """The segmentations and the measurement report, for DICOM sources. No other file tells who the patient is."""
    notes: tuple[str, ...]
    """Sentences for the user."""


@dataclass
class _Staging:
    """The files of an export, while they are still scratch files."""

    folder: Path
    scratch: Scratch
    written: dict[str, Path] = field(default_factory=dict)
    """The scratch file of each name in the folder."""
    notes: list[str] = field(default_factory=list)

    def place(self, name: str) -> Path:
        """Where to write the file of this name."""
        self.written[name] = self.scratch(self.folder / name)
        return self.written[name]

    def final(self, name: str) -> Path | None:
        """Where the file of this name ends up, if it was written."""
        return self.folder / name if name in self.written else None

    def finals(self, subfolder: str) -> tuple[Path, ...]:
        """Where the files of a subfolder end up."""
        return tuple(self.folder / name for name in self.written if name.startswith(f"{subfolder}/"))


def export_exam(findings: ExamFindings, folder: str | os.PathLike[str]) -> Export:
    """Write an exam's report, findings, tables, masks and DICOM files, so that `read_exam` opens it again.

    All of it is written, or none. It replaces the folder's last export of the same exam, and keeps a copy of any
    file that was edited since. It leaves other files alone, and refuses a folder that holds another exam.
    """
    folder = Path(folder)
    if not findings.lesions:
        raise SonoCutError("There is nothing to export: no lesion is outlined.")
    record, archives = record_exam(findings.exam)
    last = last_export(folder, record)
    if last is not None:
        _check_same_patient(findings.exam, folder, last)

    with together() as scratch:
        staging = _Staging(folder, scratch)
        _write_documents(findings, staging)
        _write_masks(findings.exam, staging)
        for archive in archives:
            write_archive(staging.place(archive.name), archive)
        unrenewed = _write_dicom(findings, staging, last)

        replacement = plan_replacement(folder, last, [*staging.written, *unrenewed])
        staging.notes += [keep_copy(edited, folder, scratch) for edited in replacement.to_keep]

        files = {name: "" if is_dicom(name) else digest_of(path) for name, path in staging.written.items()}
        record = dataclasses.replace(record, files=files | dict.fromkeys(unrenewed, ""))
        staging.place(EXAM_FILE).write_text(_exam_json(record, findings), "utf-8")

    for path in replacement.to_remove:
        with contextlib.suppress(OSError):
            path.unlink()
    return Export(
        exam=folder / EXAM_FILE,
        report=folder / REPORT,
        text=folder / TEXT,
        measurements=folder / MEASUREMENTS,
        frames=staging.final(FRAMES),
        spots=staging.final(SPOTS),
        masks=staging.finals(MASK_FOLDER),
        dicom=staging.finals(DICOM_FOLDER),
        notes=tuple(dict.fromkeys(filter(None, staging.notes))),
    )


def _check_same_patient(exam: Exam, folder: Path, last: ExamRecord) -> None:
    patients = {image.scan.patient for image in exam.images} | {patient_in(folder, last)}
    if len(patients - {""}) > 1:
        raise SonoCutError(f"The folder {folder} holds an exam of another patient. Choose a new folder for this one.")


def _write_documents(findings: ExamFindings, staging: _Staging) -> None:
    staging.place(REPORT).write_text(report_html(findings), "utf-8")
    staging.place(TEXT).write_text(findings_text(findings), "utf-8")
    exam_tables.write_measurements(staging.place(MEASUREMENTS), findings)
    if exam_tables.has_followed_cines(findings):
        exam_tables.write_frames(staging.place(FRAMES), findings)
    if exam_tables.has_spots(findings):
        exam_tables.write_spots(staging.place(SPOTS), findings)


def _write_masks(exam: Exam, staging: _Staging) -> None:
    for lesion_index, lesion in enumerate(exam.lesions):
        for view_index, view in enumerate(lesion.views):
            path = staging.place(segmentation_name(lesion_index, view_index))
            staging.notes.append(write_seg_nrrd(path, view.image.scan, [segment_of(lesion, view)]))


def _write_dicom(findings: ExamFindings, staging: _Staging, last: ExamRecord | None) -> list[str]:
    """Write the DICOM files, and name those of the last export that stay because they cannot be made again."""
    scans = [image.scan for image in findings.exam.images]
    if any(scan.is_dicom for scan in scans):
        from sonocut.write.dicom_exam import write_dicom_exam

        dicom = write_dicom_exam(findings, lambda name: staging.place(f"{DICOM_FOLDER}/{name}"))
        staging.notes += dicom.notes
        return []

    # An exam that was opened from a folder knows its patient, but has no DICOM source to refer to.
    names = [name for name in (last.files if last else ()) if is_dicom(name)]
    unrenewed = [name for name in names if path_in(staging.folder, name).is_file()]
    if unrenewed:
        staging.notes.append("The DICOM files stay as they were: new ones can be made only from the source images.")
    elif any(scan.patient for scan in scans):
        staging.notes.append("There are no DICOM files: they can be made only from the source images.")
    return unrenewed


def _exam_json(record: ExamRecord, findings: ExamFindings) -> str:
    """The record, with the figures beside it for other programs. SonoCut itself computes those afresh."""
    plain = to_plain(record)
    for plain_lesion, lesion in zip(plain["lesions"], findings.lesions, strict=True):
        plain_lesion.update(lesion_facts(lesion, findings))
        for plain_view, view in zip(plain_lesion["views"], lesion.views, strict=True):
            plain_view["measurements"] = outline_facts(view)
    return json.dumps(plain, indent=1, ensure_ascii=False) + "\n"
