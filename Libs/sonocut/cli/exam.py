"""`sonocut exam`."""

import argparse
import dataclasses
import json
from pathlib import Path

from sonocut.cli.options import ExamOptions, ProtocolOptions, TableOptions, group_of
from sonocut.cli.outputs import cautions_of, warn
from sonocut.cli.status import Status
from sonocut.cli.translate.exam_table import exam_from_table
from sonocut.cli.translate.lesions import protocol_of
from sonocut.errors import SonoCutError
from sonocut.folder.exporting import export_exam
from sonocut.folder.opening import read_exam
from sonocut.folder.records import EXAM_FILE
from sonocut.kinds import Method
from sonocut.model.exam import Exam
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.findings import ExamFindings
from sonocut.workflow.pairing import pair_exams
from sonocut.workflow.resuming import with_work_from
from sonocut.write.facts import exam_facts
from sonocut.write.findings import findings_text


def _options_of(arguments: argparse.Namespace) -> ExamOptions:
    return ExamOptions(
        table=group_of(TableOptions, arguments),
        protocol=group_of(ProtocolOptions, arguments),
        output=arguments.output,
        previous=arguments.previous and _folder_of(arguments.previous),
        method=Method(arguments.method),
        boxes=arguments.boxes or "",
        title=arguments.title or "",
        date=arguments.date or "",
        json=arguments.json,
    )


def _folder_of(path: Path) -> Path:
    """An exam's folder, which the user may name by its exam.json."""
    return path.parent if path.name == EXAM_FILE else path


def run(arguments: argparse.Namespace) -> Status:
    """Make an exam from a table or open it from a folder, print its findings, and export it."""
    options = _options_of(arguments)
    earlier = None if options.previous is None else read_exam(options.previous)
    if options.previous and options.output and options.output.exists() and options.output.samefile(options.previous):
        raise SonoCutError(f"The folder {options.output} holds the earlier exam. Choose a new folder for this one.")

    source = _folder_of(options.table.cases)
    exam, notes = _opened(source, options, earlier) if source.is_dir() else _outlined(options, earlier)
    findings = assess_exam(exam)
    export = None if options.output is None else export_exam(findings, options.output)

    if options.json:
        print(json.dumps(exam_facts(findings)))
    else:
        print(findings_text(findings).rstrip())
        if export is not None:
            print(f"\nWrote the exam to {options.output}. Its report is {export.report}")
    problems = _problems(findings)
    warn([*_cautions(findings), *problems, *notes, *(export.notes if export else ())])
    return Status.PARTLY_DONE if problems else Status.DONE


def _opened(folder: Path, options: ExamOptions, earlier: Exam | None) -> tuple[Exam, list[str]]:
    """A saved exam, with any title, date and protocol that the user gives now."""
    saved = read_exam(folder)
    exam = dataclasses.replace(saved, title=options.title or saved.title, date=options.date or saved.date)
    protocol = protocol_of(options.protocol)
    if protocol is not None:
        lesions = tuple(dataclasses.replace(lesion, protocol=protocol) for lesion in exam.lesions)
        exam = dataclasses.replace(exam, lesions=lesions)
    return (exam if earlier is None else pair_exams(exam, earlier)), []


def _outlined(options: ExamOptions, earlier: Exam | None) -> tuple[Exam, list[str]]:
    """A table's exam. If it was exported to this folder before, the masks that were edited there still count."""
    if options.output is None:
        raise SonoCutError("Name the folder to export the exam to, with -o.")
    made = exam_from_table(options, earlier)
    exam, notes = made.exam, made.notes
    if (options.output / EXAM_FILE).exists():
        exam, resumed_notes = with_work_from(exam, read_exam(options.output))
        notes = [*notes, *resumed_notes]
    return (exam if earlier is None else pair_exams(exam, earlier, made.earlier_names)), notes


def _cautions(findings: ExamFindings) -> list[str]:
    views = [(lesion.lesion.name, view) for lesion in findings.lesions for view in lesion.views]
    return [f"{name}: {caution}" for name, view in views for caution in cautions_of(view, in_table=True)]


def _problems(findings: ExamFindings) -> list[str]:
    """Why something that was asked for is missing."""
    problems = []
    for lesion in findings.lesions:
        causes = [lesion.tirads_problem, *(view.plan_problem for view in lesion.views)]
        problems += [f"{lesion.lesion.name}: {cause}" for cause in causes if cause]
    return problems
