"""The report of a whole exam: a self-contained page that prints cleanly.

It names the patient only where the user has typed a name, as the exam's title for instance.
"""

import math
from collections.abc import Iterable, Sequence

from sonocut import colours
from sonocut.headline import Headline, Severity
from sonocut.model.view import View
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.text import counted, with_unit
from sonocut.workflow.findings import ExamFindings, LesionFindings, ViewFindings
from sonocut.write import wording
from sonocut.write.markup import Markup, figures, image, joined, page, table, tag
from sonocut.write.picture import draw_layer, draw_picture, draw_to_scale, legend
from sonocut.write.report_style import STYLE

_COMPARISON_SIDE = 360
_COMPARISON_ROOM = 1.5
"""Compared pictures are this many times as wide as the lesion at its largest."""
_LAYER_SIDE = 260
_MAX_LAYER_PICTURES = 20
"""Of more layers than this, every second or third is pictured. The table has them all."""
_FILE_SETTING = "weights"
"""Its value is a path, which may hold a name."""


def _remark(headline: Headline) -> Markup:
    kind = "remark grave" if headline.severity >= Severity.NEEDS_REVIEW else "remark"
    return tag("div", headline.text, kind=kind, style=f"border-color: {colours.OF_SEVERITY[headline.severity].hex}")


def _notes(notes: Sequence[str]) -> Markup:
    return tag("ul", *(tag("li", note) for note in notes), kind="notes") if notes else Markup()


def _summary_row(exam: ExamFindings, findings: LesionFindings) -> dict[str, str]:
    lesion = findings.lesion
    advice = wording.advice_of(exam, findings)
    volume = "" if findings.volume_ml is None else with_unit(findings.volume_ml, "ml")
    return {
        "Lesion": joined([tag("b", lesion.name), tag("div", lesion.location)]),
        "Advice": advice and tag("b", advice),
        "TI-RADS": joined(tag("div", part, kind="unbroken") for part in wording.score_parts(findings)),
        "Size": tag("span", findings.size_text, kind="unbroken"),
        "Volume": volume and tag("span", volume, kind="unbroken"),
        "Remarks": joined(map(_remark, wording.remarks_of(exam, findings))),
    }


def _summary(exam: ExamFindings) -> Markup:
    """One row a lesion. A column that no lesion fills is left out."""
    rows = [_summary_row(exam, lesion) for lesion in exam.lesions]
    columns = [column for column in rows[0] if any(row[column] for row in rows)] if rows else []
    cells = [[row[column] for column in columns] for row in rows]
    overview = table(columns, cells, "summary") if rows else tag("p", "No lesion is outlined.")
    choices = [tag("p", tag("b", f"{label}: "), with_unit(value, unit)) for label, value, unit in exam.rows()]
    return tag("section", tag("h2", "Summary"), overview, *choices, _notes(exam.notes))


def _how_made(findings: ViewFindings) -> str:
    view, spacing = findings.view, findings.calibration.spacing
    sentences = [f"Outline: {view.outline.origin}."]
    if view.frame is not None and view.image.scan.shape[0] > 1:
        sentences.insert(0, f"Frame {view.frame}, counted from 0.")
    settings = [
        f"{name} {value}" if name != _FILE_SETTING else "the site's own weights"
        for name, value in view.outline.settings.items()
        if value != ""
    ]
    if settings:
        sentences.append(f"Settings: {', '.join(settings)}.")
    if spacing is not None:
        sentences.append(f"Spacing: {' x '.join(f'{step:.4g}' for step in spacing[::-1])} mm.")
    return " ".join(sentences)


def _figures_of(findings: ViewFindings, label: str) -> list[Markup]:
    """A frame's picture, or two cuts through a volume."""
    if findings.view.frame is not None:
        caption = tag("figcaption", tag("b", f"{label}. "), _how_made(findings))
        return [tag("figure", image(draw_picture(findings), label), caption)]
    captions = (f"One cut; lines are projected onto it. {_how_made(findings)}", "The cut at right angles to it.")
    return [
        tag("figure", image(draw_picture(findings, turn=turn), label), tag("figcaption", tag("b", f"{label}. "), text))
        for turn, text in enumerate(captions)
    ]


def _legend(views: Iterable[ViewFindings]) -> Markup:
    entries = dict.fromkeys(entry for view in views for entry in legend(view))
    keys = [tag("span", tag("i", style=f"background: {colour.hex}"), name, kind="key") for name, colour in entries]
    return tag("p", *keys, kind="small")


def _measurements(lesion: LesionFindings) -> Markup:
    """The figures of all views, with a column for each."""
    labels = wording.view_labels(lesion)
    columns = [{label: with_unit(value, unit) for label, value, unit in view.measurement_rows()} for view in labels]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [(name, *(column.get(name, "") for column in columns)) for name in names]
    header = ("", *(label.replace(" view", "") for label in labels.values())) if len(labels) > 1 else ()
    return tag("div", tag("h3", "Measurements"), table(header, rows, "numbers"), kind="block")


def _tables(lesion: LesionFindings) -> list[Markup]:
    labels = wording.view_labels(lesion)
    has_own_size = len(lesion.views) > 1 and lesion.diameters  # that of a single view is among its measurements
    blocks = [figures("Size", lesion.size_rows())] if has_own_size else []
    if lesion.views:
        blocks.append(_measurements(lesion))
    if lesion.tirads is not None:
        blocks.append(figures("ACR TI-RADS", lesion.tirads.rows(has_heading=True)))
    for view in lesion.planned_views:
        if view.biopsy is not None:
            blocks.append(figures(f"Biopsy plan: {labels[view].lower()}", view.biopsy.rows()))
    return blocks


def _layer_figures(findings: ViewFindings, plan: HifuPlan) -> Markup:
    numbers = range(1, plan.layer_count + 1, math.ceil(plan.layer_count / _MAX_LAYER_PICTURES))
    pictures = []
    for number in numbers:
        caption = tag("figcaption", f"Layer {number}: {counted(len(plan.layer(number)), 'spot')}")
        pictures.append(tag("figure", image(draw_layer(findings, number, _LAYER_SIDE), f"Layer {number}"), caption))
    seen = "with its cone" if findings.view.frame is not None else "as the transducer sees it"
    return joined([tag("h3", f"Layers, deepest first, each {seen}"), tag("div", *pictures, kind="layers")])


def _hifu(findings: ViewFindings, label: str) -> Markup:
    plan = findings.hifu
    if plan is None:
        return Markup()
    blocks = [figures(f"HIFU plan: {label.lower()}", plan.result_rows()), figures("Device", plan.protocol_rows())]
    if not plan.layer_count:
        return tag("div", *blocks, kind="pair")
    layers = [
        (str(number), str(len(plan.layer(number))), with_unit(plan.layer_depth_mm(number), "mm"))
        for number in range(1, plan.layer_count + 1)
    ]
    header = ("Layer", "Spots", f"Depth from {plan.depth_from}")
    half = math.ceil(len(layers) / 2)
    halves = [table(header, rows, "numbers") for rows in (layers[:half], layers[half:]) if rows]
    return joined([tag("div", *blocks, kind="pair"), _layer_figures(findings, plan), tag("div", *halves, kind="pair")])


def _are_cut_alike(first: View, second: View) -> bool:
    """Whether both are volumes, or frames of one plane."""
    if first.frame is None or second.frame is None:
        return first.frame == second.frame
    return first.plane is second.plane


def _side_by_side(lesion: LesionFindings, earlier: LesionFindings) -> Markup:
    """Each earlier view beside today's of the same plane, all at one scale so that growth can be seen."""
    largest_mm = max(lesion.size_mm or 0, earlier.size_mm or 0)
    unmatched = list(lesion.views)
    pairs = []
    for then in earlier.views:
        now = next((view for view in unmatched if _are_cut_alike(view.view, then.view)), None)
        unmatched = [view for view in unmatched if view is not now]
        cells = []
        for when, view in (("Earlier", then), ("Now", now)):
            if view is not None:
                picture = draw_to_scale(view, _COMPARISON_ROOM * largest_mm, _COMPARISON_SIDE)
                cells.append(tag("figure", image(picture, when), tag("figcaption", f"{when}: {view.label.lower()}")))
        pairs.append(tag("div", *cells, kind="comparison"))
    return tag("div", *pairs, kind="pair")


def _comparison(lesion: LesionFindings) -> Markup:
    growth, earlier = lesion.growth, lesion.earlier
    if growth is None or earlier is None:
        return Markup()
    rows = [
        (change.label, with_unit(change.before, change.unit), with_unit(change.after, change.unit), change.change_text)
        for change in growth.changes
    ]
    if wording.score_of(earlier):
        rows.append(("TI-RADS", wording.score_of(earlier), wording.score_of(lesion), ""))
    changes = table(("", "Earlier", "Now", "Change"), rows, "numbers") if rows else ""
    heading = tag("h3", "Comparison with the earlier exam")
    return tag("div", heading, _remark(growth.headline), changes, _side_by_side(lesion, earlier), kind="together")


def _lesion(exam: ExamFindings, findings: LesionFindings) -> Markup:
    lesion, labels = findings.lesion, wording.view_labels(findings)
    statements = (findings.size_text, wording.score_of(findings), wording.advice_of(exam, findings))
    pictures = [figure for view, label in labels.items() for figure in _figures_of(view, label)]
    tables = _tables(findings)
    if len(pictures) == 1:  # the tables fill the room beside a lone picture
        body = [tag("div", tag("div", *pictures, _legend(findings.views), kind="block"), *tables, kind="columns")]
    else:
        body = [tag("div", *pictures, kind="pair"), _legend(findings.views), tag("div", *tables, kind="columns")]
    opening = [
        tag("h2", lesion.name, tag("span", lesion.location)),
        tag("p", tag("b", ". ".join(filter(None, statements)))),
        _notes(wording.all_notes(findings)),
    ]
    return tag(
        "section",
        tag("div", *opening, *body, kind="together"),
        *(_hifu(view, label) for view, label in labels.items()),
        _comparison(findings),
    )


def _closing(exam: ExamFindings) -> Markup:
    methods = tag("p", " ".join([*wording.method_notes(exam), wording.DISCLAIMER]), kind="small")
    lines = [tag("div", label) for label in ("Reported by", "Signature", "Date")]
    return tag("footer", methods, tag("div", *lines, kind="signature"), kind="together")


def report_html(exam: ExamFindings) -> str:
    """The page: a summary with the advice, and then each lesion's views, figures, plan and comparison."""
    title = wording.title_of(exam.exam)
    header = tag("header", tag("h1", title), tag("p", wording.dates_of(exam.exam)), tag("b", wording.DISCLAIMER))
    lesions = [_lesion(exam, lesion) for lesion in exam.lesions]
    return page(title, STYLE, header, _summary(exam), *lesions, _closing(exam))
