"""`sonocut evaluate`."""

from pathlib import Path

import pytest
from PIL import Image

from sonocut import compare, phantoms, read_scan, segment_nodule
from sonocut.cli import evaluate
from sonocut.cli.main import main
from sonocut.crop.box import Box
from sonocut.read.segments import Segment
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.command_files import rows_of
from Testing.samples import ellipsoid, typed

SCAN = phantoms.nodule()
BOX = " ".join(typed(SCAN.box))


@pytest.fixture(autouse=True)
def _pictures_and_no_workers(folder, monkeypatch):
    monkeypatch.setattr(evaluate, "in_parallel", lambda work, items, *_: map(work, items))
    Image.fromarray(SCAN.image).save("scan.png")
    Image.fromarray(SCAN.mask).save("mask.png")


def iou_of(**prompt):
    return compare(segment_nodule(SCAN.image, **prompt).mask, SCAN.mask).iou


def test_no_result_counts_as_zero(facts_of):
    rows = f"scan.png,mask.png,nodule,{BOX},\nscan.png,mask.png,fibroid,{BOX},10\n"
    Path("cases.csv").write_text("image,mask,organ,box,expected_area\n" + rows)
    (line,) = facts_of("evaluate", "cases.csv", "--method", "paper", "-o", "each.csv")
    scores = compare(segment_nodule(SCAN.image, SCAN.box, method="paper").mask, SCAN.mask)
    assert (line["cases"], line["no_result"]) == (2, 1)
    assert (line["iou"], line["dice"], line["hd"]) == pytest.approx((scores.iou / 2, scores.dice / 2, scores.hd))
    assert [(row["bad_input"], bool(row["error"])) for row in rows_of("each.csv")] == [
        ("False", False),
        ("False", True),
    ]


def test_xus_method_is_given_the_references_area(facts_of):
    Path("cases.csv").write_text(f"image,mask,box,expected_area\nscan.png,mask.png,{BOX},NA\n")
    (line,) = facts_of("evaluate", "cases.csv", "--method", "paper", "--organ", "fibroid")
    assert line["iou"] > 0.7


def test_each_usual_column_is_scored_by_set_and_boxes_can_be_tight(facts_of):
    exact = Box.around(SCAN.mask)
    cells = ",".join(" ".join(map(str, box)) for box in (exact, SCAN.box))
    Path("cases.csv").write_text(f"image,mask,set,snug,loose\nscan.png,mask.png,a,{cells}\n")
    lines = facts_of("evaluate", "cases.csv")
    assert [(line["boxes"], line["set"]) for line in lines] == [
        (box, name) for box in ("loose", "snug") for name in ("a", "all")
    ]
    assert lines[0]["iou"] == iou_of(box=SCAN.box)
    assert facts_of("evaluate", "cases.csv", "--boxes", "snug", "--tight")[0]["iou"] == iou_of(box=exact, tight=True)


def test_calipers_come_from_the_reference_where_the_table_has_none(facts_of):
    Path("cases.csv").write_text("image,mask\nscan.png,mask.png\n")
    (line,) = facts_of("evaluate", "cases.csv", "--calipers")
    assert (line["boxes"], line["no_result"]) == ("calipers", 0)
    assert line["iou"] > 0.85
    assert "reference's own diameters" in facts_of.notes


def test_the_reference_is_never_the_prompt(capsys):
    Path("cases.csv").write_text("image,mask\nscan.png,mask.png\n")
    assert main(["evaluate", "cases.csv"]) == 1
    assert "has no box" in capsys.readouterr().err


def test_of_two_nodules_in_a_reference_the_one_in_the_box_counts(facts_of):
    other = Segment("other", {0: ellipsoid(SCAN.mask.shape, (20, 25), (15, 20))})
    write_seg_nrrd(Path("two.seg.nrrd"), read_scan("scan.png"), [other, Segment("this", {0: SCAN.mask})])
    Path("cases.csv").write_text(f"image,mask,box\nscan.png,two.seg.nrrd,{BOX}\n")
    assert facts_of("evaluate", "cases.csv")[0]["iou"] == iou_of(box=SCAN.box)
