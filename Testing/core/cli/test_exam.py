"""`sonocut exam`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sonocut import phantoms
from sonocut.cli.main import main
from sonocut.crop.box import Box
from Testing.command_files import edit_mask, mask_of, rows_of, trimmed
from Testing.samples import typed, write_dicom

NECK, ALONG = phantoms.neck(), phantoms.nodule()
NECK_BOX, ALONG_BOX = (" ".join(typed(scan.box)) for scan in (NECK, ALONG))
HEADER = "lesion,image,box,spacing,plane,location,composition,echogenicity,margin,foci"


@pytest.fixture(autouse=True)
def _pictures(folder):
    Image.fromarray(NECK.image).save("across.png")
    Image.fromarray(ALONG.image).save("along.png")


def table(*lines):
    Path("exam.csv").write_text("\n".join(lines) + "\n", "utf-8")
    return "exam.csv"


def two_planes(spacing=0.13, name="Right 1"):
    return table(
        HEADER,
        f"{name},across.png,{NECK_BOX},{spacing},transverse,Right lobe,Solid,very-hypoechoic,smooth,punctate",
        f"{name.upper()},along.png,{ALONG_BOX},{spacing},Long,,,,,NA",
    )


def lesions_in(folder):
    return json.loads(Path(folder, "exam.json").read_text("utf-8"))["lesions"]


def test_two_planes_are_one_nodule_with_three_diameters_and_one_advice(capsys, facts_of):
    assert main(["exam", two_planes(), "-o", "out"]) == 0
    assert Path("out/findings.txt").read_text("utf-8").strip() in capsys.readouterr().out
    (lesion,) = lesions_in("out")
    assert (lesion["name"], lesion["organ"], lesion["location"]) == ("Right 1", "nodule", "Right lobe")
    assert len(lesion["diameters_mm"]) == 3
    assert lesion["volume_ml"] == pytest.approx(np.pi / 6 * np.prod(lesion["diameters_mm"]) / 1000, rel=0.02)
    assert (lesion["tirads"]["level"], lesion["growth"]) == ("TR5", None)

    rows = rows_of("out/measurements.csv")
    names = [(row["lesion"], row["view"], row["plane"], row["image"]) for row in rows]
    assert names == [("Right 1", "1", "transverse", "1"), ("Right 1", "2", "sagittal", "2")]
    alone = facts_of("nodule", "across.png", "--box", *NECK_BOX.split(), "--spacing", 0.13, "-o", "a.seg.nrrd")
    assert float(rows[0]["max_diameter_mm"]) == pytest.approx(alone["max_diameter_mm"], abs=1e-4)


@pytest.mark.parametrize("other", ["Côté1", "Co\u0302te\u0301 1"])
def test_a_name_that_is_typed_again_is_the_same_lesion(facts_of, other):
    views = table("lesion,image,box", f"Côté 1,across.png,{NECK_BOX}", f"{other},along.png,{ALONG_BOX}")
    (lesion,) = facts_of("exam", views, "-o", "out")["lesions"]
    assert len(lesion["views"]) == 2


def test_a_follow_up_needs_only_the_earlier_folder_and_opens_again_without_it(facts_of):
    facts_of("exam", two_planes(0.1), "-o", "first")
    now = facts_of("exam", two_planes(0.13), "-o", "second", "--previous", "first")
    assert now["lesions"][0]["growth"]["significant"] is True
    assert lesions_in("second")[0]["growth"]["significant"] is True
    assert lesions_in("second")[0]["tracking_id"] == lesions_in("first")[0]["tracking_id"]
    assert (
        facts_of("exam", two_planes(0.102), "-o", "same", "--previous", "first/exam.json")["lesions"][0]["growth"][
            "significant"
        ]
        is False
    )

    shutil.rmtree("first")
    for source in Path().glob("*.png"):
        source.unlink()
    assert facts_of("exam", "second", "-o", "third") == now
    for name in ("report.html", "findings.txt", "measurements.csv"):
        assert Path("third", name).read_bytes() == Path("second", name).read_bytes()


def test_a_renamed_lesion_is_paired_by_its_previous_column(facts_of):
    facts_of("exam", two_planes(), "-o", "first")
    renamed = table(
        "lesion,image,box,spacing,previous", f"A,across.png,{NECK_BOX},0.13,Right 1", f"B,along.png,{ALONG_BOX},0.13,"
    )
    facts = facts_of("exam", renamed, "-o", "second", "--previous", "first")
    assert [lesion["growth"] is not None for lesion in facts["lesions"]] == [True, False]


def test_a_follow_up_never_guesses_which_earlier_lesion_a_row_shows(facts_of, refusal_of):
    across, along = f"across.png,{NECK_BOX},0.13", f"along.png,{ALONG_BOX},0.13"
    facts_of("exam", table("image,box,spacing", across, along), "-o", "first")
    follow_up = ["-o", "second", "--previous", "first"]
    assert "Add a lesion column" in refusal_of("exam", table("image,box,spacing", along), *follow_up)
    both = table("lesion,image,box,spacing,previous", f"A,{across},Lesion 1", f"A,{along},Lesion 2")
    assert "differ in its previous name" in refusal_of("exam", both, *follow_up)
    named = facts_of("exam", table("image,box,spacing,previous", f"{along},Lesion 2"), *follow_up)
    assert (named["lesions"][0]["growth"]["significant"], named["not_found"]) == (False, ["Lesion 1"])


def test_running_a_table_again_keeps_edited_masks_and_tracking_ids(facts_of):
    before = facts_of("exam", two_planes(), "-o", "out")["lesions"][0]["views"]
    tracking_id = lesions_in("out")[0]["tracking_id"]
    area = edit_mask("out/masks/lesion-1-view-2.seg.nrrd", trimmed).sum()
    for _ in range(2):
        views = facts_of("exam", two_planes(), "-o", "out")["lesions"][0]["views"]
        assert [view["area_px"] for view in views] == [before[0]["area_px"], area]
        assert "edited" in facts_of.notes
    assert lesions_in("out")[0]["tracking_id"] == tracking_id

    other_box = Path("exam.csv").read_text("utf-8").replace(ALONG_BOX, " ".join(typed(Box(ALONG.box).widened(1))))
    assert facts_of("exam", table(other_box), "-o", "out")["lesions"][0]["views"][1]["method"] == "learned"
    assert [mask_of(path).sum() for path in Path("out/kept").iterdir()] == [area]


def test_an_export_never_replaces_a_mask_that_its_table_names(facts_of, refusal_of):
    facts_of("exam", two_planes(), "-o", "out")
    own_mask = table("lesion,image,mask", "A,along.png,out/masks/lesion-1-view-2.seg.nrrd")
    assert "would overwrite" in refusal_of("exam", own_mask, "-o", "out")


def test_a_structure_that_one_row_marks_counts_for_every_lesion_on_that_image(facts_of):
    trachea = " ".join(typed(Box.around(NECK.parts["trachea"])))
    marked = table(
        "lesion,organ,image,box,spacing,skin,entry,trachea_box",
        f"A,nodule,across.png,{NECK_BOX},0.13,0 4,,{trachea}",
        f"B,nodule,./across.png,{NECK_BOX},0.13,,375 170,",
    )
    plans = [lesion["views"][0]["biopsy"] for lesion in facts_of("exam", marked, "-o", "out")["lesions"]]
    assert [plan["path"]["status"] for plan in plans] == ["clear", "blocked"]
    assert plans[0]["target_depth_mm"] == plans[1]["target_depth_mm"] > 0
    assert [row["image"] for row in rows_of("out/measurements.csv")] == ["1", "1"]


def test_a_structure_that_rows_mark_on_their_own_frames_is_marked_on_each(facts_of):
    write_dicom("cine", np.array([NECK.image] * 3))
    trachea = " ".join(typed(Box.around(NECK.parts["trachea"])))
    lines = [
        f"{name},nodule,cine,{frame},{NECK_BOX},0.13,0 4,{box}"
        for frame, (name, box) in enumerate([("A", trachea), ("B", trachea), ("C", "")])
    ]
    facts = facts_of("exam", table("lesion,organ,image,frame,box,spacing,skin,trachea_box", *lines), "-o", "out")
    statuses = [lesion["views"][0]["biopsy"]["path"]["status"] for lesion in facts["lesions"]]
    assert statuses == ["clear", "clear", "unchecked"]
    assert facts_of("exam", "out") == facts


def test_fibroids_take_the_protocol_of_the_options_unless_their_row_differs(facts_of):
    fibroids = table("image,box,spacing,margin", f"across.png,{NECK_BOX},0.5,", f"along.png,{ALONG_BOX},0.5,6")
    facts = facts_of("exam", fibroids, "-o", "out", "--margin", 2, "--spot", 4, 8, "--spot-spacing", 4, 8)
    assert [lesion["name"] for lesion in facts["lesions"]] == ["Fibroid 1", "Fibroid 2"]
    plans = [lesion["views"][0]["hifu"] for lesion in facts["lesions"]]
    assert [plan["protocol"]["margin_mm"] for plan in plans] == [2, 6]
    expected = ["Fibroid 1"] * len(plans[0]["spots"]) + ["Fibroid 2"] * len(plans[1]["spots"])
    assert [row["lesion"] for row in rows_of("out/spots.csv")] == expected


def test_a_plan_that_cannot_be_made_is_said_and_the_rest_is_exported(capsys):
    uncalibrated = table("image,box,margin,spot,spot_spacing", f"across.png,{NECK_BOX},2,4,4")
    assert main(["exam", uncalibrated, "-o", "out"]) == 1
    (row,) = rows_of("out/measurements.csv")
    assert row["plan_problem"]
    assert f"Fibroid 1: {row['plan_problem']}" in capsys.readouterr().err


def test_an_earlier_exam_that_was_made_later_is_refused(facts_of, refusal_of):
    for year in ("2025", "2026"):
        write_dicom(f"{year}.dcm", NECK.image, StudyDate=f"{year}0301")
        facts_of("exam", table("lesion,image,box", f"A,{year}.dcm,{NECK_BOX}"), "-o", year)
    facts_of("exam", "2026", "--previous", "2025")
    assert "was made later" in refusal_of("exam", "2025", "--previous", "2026")


def test_views_from_two_dates_make_no_exam(refusal_of):
    for year in ("2025", "2026"):
        write_dicom(f"{year}.dcm", NECK.image, StudyDate=f"{year}0301")
    both = table("lesion,image,box", f"A,2025.dcm,{NECK_BOX}", f"B,2026.dcm,{NECK_BOX}")
    assert "different dates" in refusal_of("exam", both, "-o", "both")


def test_two_patients_never_meet_in_an_exam_a_follow_up_or_a_folder(facts_of, refusal_of):
    write_dicom("a.dcm", NECK.image)
    write_dicom("b.dcm", NECK.image, PatientID="other", PatientName="Other")
    rows = {name: f"A,{name}.dcm,{NECK_BOX}" for name in "ab"}
    facts_of("exam", table("lesion,image,box", rows["a"]), "-o", "first")
    assert "different patients" in refusal_of("exam", table("lesion,image,box", *rows.values()), "-o", "both")
    other = table("lesion,image,box", rows["b"])
    assert "different patients" in refusal_of("exam", other, "-o", "second", "--previous", "first")
    assert "another patient" in refusal_of("exam", other, "-o", "first")
    assert "holds the earlier exam" in refusal_of("exam", other, "-o", "first", "--previous", "first")


@pytest.mark.parametrize(
    ("cause", "second_row"),
    [
        (
            "Lines 2 and 3 are views of one lesion, but differ in its composition",
            f"A,along.png,{ALONG_BOX},,,,cystic,,,",
        ),
        ("Line 3: the TI-RADS echogenicity must be one of", f"A,along.png,{ALONG_BOX},,,,,dark,,"),
        ("Line 3: the plane must be", f"A,along.png,{ALONG_BOX},,oblique,,,,,"),
        ("Line 3 names no lesion", f",along.png,{ALONG_BOX},,,,,,,"),
        ("sonocut: Line 3: spacing is", f"B,along.png,{ALONG_BOX},wide,,,,,,"),
        ("sonocut: Line 3 has no box", "B,along.png,,,,,,,,"),
        ("Line 3: The file absent.png", f"B,absent.png,{ALONG_BOX},,,,,,,"),
    ],
)
def test_one_bad_row_stops_the_exam_and_is_named(refusal_of, cause, second_row):
    assert cause in refusal_of("exam", table(HEADER, f"A,across.png,{NECK_BOX},,,,solid,,,", second_row), "-o", "out")


def test_two_planes_without_a_lesions_name_are_not_taken_for_two_lesions(refusal_of):
    unnamed = table("image,box,plane", f"across.png,{NECK_BOX},transverse", f"along.png,{ALONG_BOX},sagittal")
    assert "Add a lesion column" in refusal_of("exam", unnamed, "-o", "out")
