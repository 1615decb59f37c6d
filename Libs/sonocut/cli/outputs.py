"""What the subcommands for one image write and print."""

import dataclasses
import sys
from collections.abc import Iterable
from pathlib import Path

from sonocut.atomic import check_outputs, together
from sonocut.cli.options import OutputOptions
from sonocut.errors import SonoCutError
from sonocut.read.scan import Scan
from sonocut.read.segments import Segment
from sonocut.terms import TERMS
from sonocut.text import Row, with_unit
from sonocut.workflow.findings import ExamFindings, ViewFindings
from sonocut.write.edits import Scratch
from sonocut.write.facts import Facts, frame_facts, outline_facts
from sonocut.write.masks import segment_of
from sonocut.write.picture import draw_picture
from sonocut.write.seg_nrrd import write_seg_nrrd
from sonocut.write.table import write_facts


def with_default_overlay(options: OutputOptions) -> OutputOptions:
    """A segmentation always comes with its picture, by default beside it."""
    if options.output is None or options.overlay is not None:
        return options
    stem = options.output.name.removesuffix(".nrrd").removesuffix(".seg")
    return dataclasses.replace(options, overlay=options.output.parent / f"{stem}.overlay.png")


def check_paths(options: OutputOptions, inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that cannot be written, before any work."""
    check_outputs(options.paths, inputs)
    for path in (options.output, options.treatment):
        if path is not None and path.suffix != ".nrrd":
            raise SonoCutError(f"The output {path} must end in .seg.nrrd, which Slicer opens as a segmentation.")


def check_source(options: OutputOptions, scan: Scan) -> None:
    """Refuse outputs that do not go with the image that was read."""
    check_outputs(options.paths, scan.files)
    if options.dicom_seg and not scan.is_dicom:
        raise SonoCutError("A DICOM SEG needs a DICOM source to refer to.")


def overlay_paths(options: OutputOptions, lesion_count: int) -> list[Path]:
    """One picture for each lesion, if pictures are asked for. From the second on, their names have a number."""
    first = options.overlay
    if first is None:
        return []
    return [first, *(first.with_stem(f"{first.stem}-{number}") for number in range(2, lesion_count + 1))]


def write_overlay(path: Path, findings: ViewFindings) -> None:
    """The picture as PNG, whatever the file is called."""
    draw_picture(findings).save(path, "PNG", compress_level=1)


def write_outputs(options: OutputOptions, findings: ExamFindings) -> list[str]:
    """Write every file that is asked for, or none, and give the notes for the user. Each lesion has one view."""
    with together() as scratch:
        notes = _write_outlines(options, findings, scratch)
        _write_documents(options, findings, scratch)
        _write_hifu_plan(options, findings, scratch)
    return [note for note in notes if note]


def _write_outlines(options: OutputOptions, findings: ExamFindings, scratch: Scratch) -> list[str]:
    lesions = findings.exam.lesions
    image = lesions[0].views[0].image
    notes = []
    if options.output:
        segments = [segment_of(lesion, lesion.views[0]) for lesion in lesions]
        notes.append(write_seg_nrrd(scratch(options.output), image.scan, segments))
    for path, lesion in zip(overlay_paths(options, len(lesions)), findings.lesions, strict=False):
        write_overlay(scratch(path), lesion.views[0])
    if options.dicom_seg:
        from sonocut.write.dicom_seg import write_dicom_seg  # highdicom is slow to load

        notes.append(write_dicom_seg(scratch(options.dicom_seg), image, lesions))
    return notes


def _write_documents(options: OutputOptions, findings: ExamFindings, scratch: Scratch) -> None:
    if options.csv:
        write_facts(scratch(options.csv), _table_rows(findings))
    if options.report:
        from sonocut.write.report import report_html

        scratch(options.report).write_text(report_html(findings), "utf-8")
    if options.text:
        from sonocut.write.findings import findings_text

        scratch(options.text).write_text(findings_text(findings), "utf-8")


def _table_rows(findings: ExamFindings) -> list[Facts]:
    """One row for each lesion or, if any is outlined on several frames, for each lesion and frame."""
    views = [lesion.views[0] for lesion in findings.lesions]
    is_by_frame = any(len(view.view.outlines) > 1 for view in views)
    rows = []
    for lesion, view in zip(findings.exam.lesions, views, strict=True):
        own_rows = frame_facts(view) if is_by_frame else [outline_facts(view) | {"frame": view.view.frame}]
        rows += [row | {"lesion": lesion.name} for row in own_rows]
    return rows


def _write_hifu_plan(options: OutputOptions, findings: ExamFindings, scratch: Scratch) -> None:
    planned = findings.lesions[0].views[0]
    if planned.hifu is None:
        return
    if options.spots:
        from sonocut.write.exam_tables import write_spots

        write_spots(scratch(options.spots), findings)
    if options.treatment:
        term = TERMS["treatment"]
        segment = Segment(term.name, {planned.view.frame: planned.hifu.treatment}, term, planned.calibration.spacing)
        write_seg_nrrd(scratch(options.treatment), planned.view.image.scan, [segment])
    if options.save_protocol:
        from sonocut.plan.protocol import write_protocol

        write_protocol(scratch(options.save_protocol), planned.hifu.protocol)


def print_rows(rows: Iterable[Row]) -> None:
    """One line for each figure."""
    for label, value, unit in rows:
        print(f"{label}: {with_unit(value, unit)}")


def cautions_of(findings: ViewFindings, in_table: bool = False) -> list[str]:
    """What the user must know before trusting a view's figures, and the option or column that mends it."""
    cautions = []
    if findings.calibration.reason:
        cure = "a spacing column" if in_table else "--spacing or --scale-line"
        cautions.append(
            f"The image is uncalibrated, so sizes are in pixels: {findings.calibration.reason}. "
            f"Give {cure} for millimetres."
        )
    if findings.height_problem:
        cure = "a beam column" if in_table else "--beam"
        is_volume = findings.view.frame is None
        cautions.append(f"{findings.height_problem} Give {cure}." if is_volume else findings.height_problem)
    if findings.review_reason:
        cautions.append(f"Needs review: {findings.review_reason}")
    return cautions


def warn(notes: Iterable[str]) -> None:
    """Each note once, apart from the results."""
    for note in dict.fromkeys(notes):
        if note:
            print(note, file=sys.stderr)
