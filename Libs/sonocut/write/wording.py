"""What the report and the plain text both say, in the same words."""

import sonocut
from sonocut.headline import Headline, Severity
from sonocut.measurement import growth
from sonocut.model.exam import Exam
from sonocut.organs import ORGANS
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.plan.tirads import MEASUREMENT_ERROR, Advice
from sonocut.text import counted, listed, with_unit
from sonocut.workflow.findings import MAX_REPORTED, MAX_SAMPLED, ExamFindings, LesionFindings, ViewFindings

DISCLAIMER = f"Research use only. SonoCut {sonocut.__version__} is not a medical device."


def title_of(exam: Exam) -> str:
    """What the user typed, or else which part of the body the exam is of."""
    regions = [ORGANS[lesion.organ].term.region for lesion in exam.lesions]
    names = dict.fromkeys(region.meaning.lower() for region in regions if region is not None)
    return exam.title or (f"Ultrasound of the {listed(names)}" if names else "Ultrasound report")


def dates_of(exam: Exam) -> str:
    """The exam's date and the earlier one's, as far as the user typed them."""
    sentences = [f"Exam of {exam.date}."] if exam.date else []
    if exam.earlier is not None:
        earlier = f"the exam of {exam.earlier.date}" if exam.earlier.date else "an earlier exam"
        sentences.append(f"Compared with {earlier}.")
    return " ".join(sentences)


def advice_of(exam: ExamFindings, lesion: LesionFindings) -> str:
    """A nodule's advice in full; empty for a lesion that gets none."""
    tirads = lesion.tirads
    if tirads is None or tirads.advice is None:
        return "Not scored" if lesion in exam.unscored else ""
    if exam.is_passed_over(lesion):
        return "Large enough for a biopsy, but two others come first"
    return "Biopsy" if tirads.advice is Advice.BIOPSY else tirads.advice_text.capitalize()


def score_parts(lesion: LesionFindings) -> list[str]:
    """A nodule's level and its points, if it has them."""
    tirads = lesion.tirads
    if tirads is None or tirads.points is None:
        return []
    return [str(tirads.level), f"({counted(tirads.points, 'point')})"]


def score_of(lesion: LesionFindings) -> str:
    """The same on one line."""
    return " ".join(score_parts(lesion))


def _treated(plan: HifuPlan) -> Headline:
    amount = with_unit(plan.treated_mm2, "mm²") if plan.treated_ml is None else with_unit(plan.treated_ml, "ml")
    whole = "this plane of the fibroid" if plan.treated_ml is None else "the fibroid"
    return Headline(f"Treats {amount}, {plan.share_of_fibroid:.0%} of {whole}")


def remarks_of(exam: ExamFindings, lesion: LesionFindings) -> list[Headline]:
    """A lesion's headlines, but for the advice itself."""
    tirads = lesion.tirads
    remarks = list(lesion.headlines)
    if tirads is not None and tirads.advice is not None:
        remarks.remove(tirads.headline)
    if tirads is not None and tirads.near_thresholds:
        remarks.append(Headline("Near a threshold", Severity.ADVICE))
    remarks += [_treated(view.hifu) for view in lesion.views if view.hifu is not None]
    if lesion in exam.new:
        remarks.append(Headline("New", Severity.ADVICE))
    return sorted(remarks, key=lambda remark: remark.severity, reverse=True)


def view_labels(lesion: LesionFindings) -> dict[ViewFindings, str]:
    """What to call each view. Those that would be called the same are numbered."""
    labels = [view.label for view in lesion.views]
    return {
        view: label if labels.count(label) == 1 else f"{label} {labels[: index + 1].count(label)}"
        for index, (view, label) in enumerate(zip(lesion.views, labels, strict=True))
    }


def all_notes(lesion: LesionFindings) -> list[str]:
    """A lesion's own notes and its views'. Where there are several views, a note says which it is about."""
    notes = list(lesion.notes)
    for view, label in view_labels(lesion).items():
        notes += [f"{label}: {note}" if len(lesion.views) > 1 else note for note in view.notes]
    return notes


def method_notes(exam: ExamFindings) -> list[str]:
    """The rules behind this exam's figures."""
    notes = []
    if any(lesion.volume_ml is not None and not lesion.size.is_from_voxels for lesion in exam.lesions):
        notes.append("A volume from two planes is that of an ellipsoid: pi/6 times the three diameters.")
    if any(lesion.tirads is not None for lesion in exam.lesions):
        notes.append(
            "ACR TI-RADS is a clinician's worksheet, with values from secondary sources; it is no diagnosis. "
            f"A size or shape is near a threshold if an error of {MEASUREMENT_ERROR:.0%} could change the advice."
        )
    if len(exam.to_report) > 1:
        notes.append(
            f"The {MAX_REPORTED} nodules with most points are reported, and at most {MAX_SAMPLED} are sampled; "
            "size breaks a tie."
        )
    if any(lesion.growth is not None for lesion in exam.lesions):
        notes.append(growth.RULE)
    if any(view.plan is not None for lesion in exam.lesions for view in lesion.views):
        notes.append("A path is checked against the structures that are marked, and no others.")
    return notes
