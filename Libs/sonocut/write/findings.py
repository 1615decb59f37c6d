"""An exam's findings as plain text, to paste into a reporting system."""

from collections.abc import Iterable

from sonocut.measurement.perfusion import result_headline
from sonocut.text import Row, with_unit
from sonocut.workflow.findings import ExamFindings, LesionFindings
from sonocut.write import wording

_INDENT = "  "


def _one_line(text: str) -> str:
    """What the user typed, without line breaks that would pass for findings of their own."""
    return " ".join(text.split())


def _in_a_line(rows: Iterable[Row]) -> str:
    known = [f"{label}: {with_unit(value, unit)}" for label, value, unit in rows if value is not None]
    return ". ".join(known) + "."


def _heading(findings: LesionFindings) -> str:
    lesion = findings.lesion
    return f"{lesion.name} ({lesion.location})" if lesion.location else lesion.name


def _size(lesion: LesionFindings) -> str:
    volume = "" if lesion.volume_ml is None else f", {with_unit(lesion.volume_ml, 'ml')}"
    return f"{lesion.size_text or 'not outlined'}{volume}"


def _details(exam: ExamFindings, lesion: LesionFindings) -> list[str]:
    lines = [f"Size: {_size(lesion)}."]
    if lesion.size_mm is not None and lesion.size_mm not in lesion.diameters_mm:
        lines.append(f"Largest diameter in any view: {with_unit(lesion.size_mm, 'mm')}.")
    if lesion.tirads is not None:
        features = "; ".join(f"{name} {choice}" for name, choice in lesion.tirads.features.items())
        score = wording.score_of(lesion) or f"incomplete (missing: {', '.join(lesion.tirads.missing)})"
        lines.append(f"ACR TI-RADS {score}: {features}.")
    if advice := wording.advice_of(exam, lesion):
        lines.append(f"Advice: {advice}.")
    if lesion.growth is not None and lesion.earlier is not None:
        lines.append(f"Earlier size: {_size(lesion.earlier)}. {lesion.growth.headline.text}.")
        lines += [f"{_INDENT}{change.label}: {change.text}." for change in lesion.growth.changes]
    if lesion.non_perfused_share is not None:
        lines.append(f"{result_headline(lesion.non_perfused_share).text}.")
    for view, label in wording.view_labels(lesion).items():
        if view.non_perfused is not None:
            lines.append(f"After treatment ({label.lower()}). {_in_a_line(view.non_perfused.rows())}")
        if view.biopsy is not None and view in lesion.planned_views:
            lines.append(f"Biopsy plan ({label.lower()}). {_in_a_line(view.biopsy.rows())}")
        if view.hifu is not None:
            lines.append(f"HIFU plan ({label.lower()}). {_in_a_line(view.hifu.result_rows())}")
    return lines + [f"Note: {note}" for note in wording.all_notes(lesion)]


def _impression(exam: ExamFindings) -> list[str]:
    lines = []
    for number, lesion in enumerate(exam.lesions, 1):
        statements = [f"{_heading(lesion)}: {_size(lesion)}", wording.score_of(lesion), wording.advice_of(exam, lesion)]
        statements += [remark.text for remark in wording.remarks_of(exam, lesion)]
        lines.append(f"{number}. {'. '.join(filter(None, statements))}.")
    lines += [_in_a_line([row]) for row in exam.rows()]
    return [*lines, *exam.notes] or ["No lesion is outlined."]


def findings_text(exam: ExamFindings) -> str:
    """The impression first, and then each lesion. It names the patient only if the exam's title does."""
    header = [wording.title_of(exam.exam), wording.dates_of(exam.exam)]
    paragraphs = [[_one_line(line) for line in header if line], ["IMPRESSION", *map(_one_line, _impression(exam))]]
    for number, lesion in enumerate(exam.lesions):
        heading = ["FINDINGS"] if number == 0 else []
        details = [_INDENT + " ".join(line.splitlines()) for line in _details(exam, lesion)]
        paragraphs.append([*heading, _one_line(_heading(lesion)), *details])
    paragraphs.append([*wording.method_notes(exam), wording.DISCLAIMER])
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"
