"""The report, and the findings as plain text."""

import dataclasses
import html
import re
import shutil
import subprocess

import pytest

from sonocut.kinds import Method, Organ, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.pairing import pair_exams
from sonocut.write.findings import findings_text
from sonocut.write.report import report_html
from Testing import exams


def words_of(page):
    body = page[page.index("<body>") :]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def report_text(findings):
    return words_of(report_html(findings))


WRITERS = pytest.mark.parametrize("write", [report_text, findings_text])


@pytest.fixture(scope="module")
def follow_up():
    earlier = Exam((exams.nodule("Left 1", 9, 6, 10), exams.nodule("Left 2", 6, 5, 6)), "DOE, earlier", "2026-01-02")
    exam = Exam((exams.nodule("Left 1", 13, 9, 18), exams.neck(entry=(4, 125))), date="2027-01-04")
    return assess_exam(pair_exams(exam, earlier))


@WRITERS
def test_the_advice_comes_first_and_then_each_lesions_figures_plan_and_comparison(write, follow_up):
    text = write(follow_up)
    left = follow_up.lesions[0]
    in_order = [
        "Compared with the exam of 2026-01-02",
        "Biopsy",
        "Follow up after 1, 2, 3 and 5 years",
        "To sample: Left 1",
        "Not found again: Left 2",
        left.growth.diameters[0].change_text,
        "Path clearance from trachea",
        "Exactly that much counts",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)
    for part in (left.size_text, "Significant growth", "possibly too small", "not a medical device"):
        assert part in text


@WRITERS
def test_a_hifu_plan_names_what_blocks_it_and_what_it_treats(write):
    findings = assess_exam(Exam((exams.fibroid_in_a_volume(),)))
    plan, text = findings.lesions[0].views[0].hifu, write(findings)
    assert f"{plan.blocked_count} of {len(plan.spots) + plan.blocked_count} spots blocked by bowel" in text
    assert f"{plan.treated_ml:.2f} ml" in text
    assert plan.proposed_tilt.text in text


def test_the_report_pictures_each_view_each_comparison_and_each_layer(follow_up):
    assert report_html(follow_up).count("<img") == 3 + 4
    fibroid = assess_exam(Exam((exams.fibroid(),)))
    assert report_html(fibroid).count("<img") == 1 + fibroid.lesions[0].views[0].hifu.layer_count


@WRITERS
def test_nothing_names_the_patient_but_the_title(write, follow_up):
    lesion = exams.neck(structures=[Structure("Carotid", Role.VESSEL, {}, problem="It is not on DOE^JANE.")])
    view = lesion.views[0]
    outline = Outline(view.mask, method=Method.LEARNED, settings={"weights": "/home/DOE/DOE.npz"})
    lesion = dataclasses.replace(lesion, views=(dataclasses.replace(view, outlines={0: outline}),))
    assert "DOE" not in write(assess_exam(Exam((lesion,)))) + write(follow_up)
    assert "Jane Doe" in write(assess_exam(Exam((lesion,), title="Jane Doe")))


def test_what_the_user_types_stays_text():
    typed = '<b id="typed">&amp;'
    structure = Structure(typed, Role.VESSEL, {0: exams.neck().views[0].mask})
    lesion = dataclasses.replace(exams.neck(structures=[structure]), name=typed, location=typed)
    fibroid = exams.fibroid(protocol=dataclasses.replace(exams.PROTOCOL, name=typed))
    page = report_html(assess_exam(Exam((lesion, fibroid), typed, typed)))
    assert "<b id" not in page
    assert f"blocked by {typed}" in words_of(page)


def test_a_line_break_in_a_name_starts_no_line_of_the_findings():
    lesion = dataclasses.replace(exams.neck(), name="Right\nAdvice: none")
    assert "\nAdvice: none" not in findings_text(assess_exam(Exam((lesion,))))


@WRITERS
def test_doubt_and_missing_millimetres_are_stated(write):
    view = exams.oval(8, 12)
    view = exams.view_of(view.pixels, view.mask, None)
    view = dataclasses.replace(view, outlines={0: Outline(view.mask, doubt="The edge is faint")})
    text = write(assess_exam(Exam((Lesion("A", Organ.NODULE, (view,), worksheet=exams.TR4),))))
    assert "Needs review: The edge is faint." in text
    assert "sizes are in pixels" in text
    assert not re.search(r"\d mm", text)


@WRITERS
def test_an_exam_without_outlines_still_has_a_report(write):
    assert "No lesion is outlined" in write(assess_exam(Exam(())))
    assert "Left 1" in write(assess_exam(Exam((Lesion("Left 1", Organ.NODULE, ()),))))


def test_one_nodule_with_its_plan_prints_on_one_sheet(tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("There is no Chromium to print with.")
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    page.write_text(report_html(assess_exam(Exam((exams.neck(entry=(4, 125)),)))), "utf-8")
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={pdf}"]
    subprocess.run([browser, *options, page.as_uri()], check=True, capture_output=True, timeout=120)
    assert len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) == 1
