"""`sonocut batch`."""

import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sonocut import compare, phantoms, read_scan, segment_nodule
from sonocut.cli.batch import command
from sonocut.cli.main import main
from sonocut.cli.translate import images
from sonocut.crop.box import Box
from sonocut.read.segments import Segment
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.command_files import edit_mask, growing_cine, mask_of, rows_of, trimmed, typed_calipers
from Testing.samples import typed, write_dicom

SCAN = phantoms.nodule()
BOX = " ".join(typed(SCAN.box))


@pytest.fixture(autouse=True)
def _pictures(folder):
    Image.fromarray(SCAN.image).save("scan.png")
    Image.fromarray(SCAN.mask).save("mask.png")


@pytest.fixture
def batch(monkeypatch):
    """Runs a batch in this process, which spares each run the start of a worker, and gives its rows."""
    monkeypatch.setattr(command, "in_parallel", lambda work, items, *_: map(work, items))

    def run(*words, table=None, status=0, output="out"):
        if table is not None:
            Path("cases.csv").write_text(table, "utf-8")
        assert main(["batch", "cases.csv", "-o", output, *words]) == status
        return rows_of(f"{output}/results.csv")

    return run


def test_a_batch_goes_on_past_bad_cases_and_redoes_only_what_changed(batch, capsys):
    lines = [f"=1+1,scan.png,{BOX},0.5", f"lost,absent.png,{BOX},", f"../ü,scan.png,{BOX},NA", "bad,scan.png,a,"]
    rows = batch(table="\n".join(["case,image,box,spacing", *lines]), status=1)
    statuses = [("'=1+1", "ok"), ("lost", "failed"), ("../ü", "ok"), ("bad", "failed")]
    assert [(row["case"], row["status"]) for row in rows] == statuses
    assert float(rows[0]["area_mm2"]) == float(rows[0]["area_px"]) / 4
    assert rows[2]["area_mm2"] == ""
    said = capsys.readouterr().err
    assert "absent.png" in said
    assert "1 mask: placed on the image as Slicer loads it, with a spacing that is not the true one" in said

    mask = Path("out", rows[2]["mask"])
    assert mask.parent == Path("out/masks")
    assert compare(mask_of(mask)[0], SCAN.mask).iou > 0.9
    written = mask.stat().st_mtime_ns
    os.utime("scan.png", (1e9, 1e9))
    assert (batch(status=1), mask.stat().st_mtime_ns) == (rows, written)

    Image.fromarray(SCAN.image[::-1]).save("scan.png")
    assert batch(status=1)[2]["area_px"] != rows[2]["area_px"]


def test_an_edited_mask_is_measured_as_it_is_whatever_else_changes(batch):
    (row,) = batch(table=f"case,image,box\nA,scan.png,{BOX}\n")
    mask, overlay = Path("out", row["mask"]), Path("out", row["overlay"])
    picture = overlay.read_bytes()
    area = str(edit_mask(mask, trimmed).sum())
    edited = mask.read_bytes()
    assert (row["edited"], row["area_px"] == area) == ("False", False)

    def check(row):
        assert (row["edited"], row["area_px"], mask.read_bytes()) == ("True", area, edited)
        return row

    assert check(*batch())["method"] == "learned, then edited by hand"
    assert overlay.read_bytes() != picture
    longer_table = f"case,image,box,split,spacing,organ\nB,scan.png,{BOX},,,nodule\nA,scan.png,{BOX},val,0.5,nodule\n"
    assert float(check(batch(table=longer_table)[1])["area_mm2"]) == int(area) / 4
    check(batch("--method", "ncut")[1])
    for record in Path("out/.done").iterdir():
        record.write_text("")
    assert batch("--method", "ncut")[0]["edited"] == "False"
    assert check(batch()[1])["needs_review"] == "False"

    Image.fromarray(SCAN.image[::-1]).save("scan.png")
    assert "image has changed" in check(batch()[1])["review_reason"]


def test_a_mask_that_cannot_be_read_fails_its_case_and_a_deleted_one_is_made_again(batch):
    (row,) = batch(table=f"case,image,box\nA,scan.png,{BOX}\n")
    mask = Path("out", row["mask"])
    mask.write_bytes(mask.read_bytes()[:-50])
    assert mask.name in batch(status=1)[0]["error"]
    mask.unlink()
    assert batch() == [row]
    for name in ("mask", "overlay"):
        Path("out", row[name]).write_bytes(b"")
        assert batch() == [row]
        assert Path("out", row[name]).read_bytes()


def test_a_case_that_is_only_measured_again_keeps_its_method_and_its_frame(batch):
    frames, masks = growing_cine(SCAN, [1.0, 1.16])
    write_dicom("cine", frames)
    write_seg_nrrd(Path("cine.seg.nrrd"), read_scan("cine"), [Segment("A", dict(enumerate(masks)))])
    row, column = np.argwhere(SCAN.mask)[100]
    rows = batch(table=f"image,mask,frame,outside\nscan.png,mask.png,,\ncine,cine.seg.nrrd,0,{column} {row}\n")
    assert [(row["method"], row["measured_frame"]) for row in rows] == [("made elsewhere", "0"), ("learned", "0")]
    shutil.rmtree("out/overlays")
    assert batch() == rows


def test_a_table_of_results_that_the_user_has_worked_in_is_kept(batch):
    rows = batch(table=f"case,image,box\nA,scan.png,{BOX}\n")
    assert batch() == rows
    assert not Path("out/kept").exists()
    Path("out/results.csv").write_text("with my own column")
    assert batch() == rows
    assert [path.read_text() for path in Path("out/kept").iterdir()] == ["with my own column"]


def test_rows_of_one_lesion_that_differ_otherwise_keep_their_own_files(batch):
    rows = batch(table=f"image,box,spacing\nscan.png,{BOX},0.1\nscan.png,{BOX},0.2\n")
    assert rows[0]["mask"] != rows[1]["mask"]
    assert float(rows[1]["area_mm2"]) == pytest.approx(4 * float(rows[0]["area_mm2"]))


def test_the_results_keep_the_inputs_columns_and_feed_evaluate(batch, facts_of):
    Path("cases.csv").write_text(
        "Name;File;mask;bbox;spacing;Reader's note;group;age;status\n"
        f"007;scan.png;mask.png;{' '.join(map(str, SCAN.box))};1,125;=cmd;012;61,5;seen\n"
        "lost;absent.png;;1 1 50 50;;;;;\n"
    )
    row, _ = batch("--boxes", "bbox", "--organ", "nodule", status=1, output="deep/out")
    kept = ["'007", "../../scan.png", "../../mask.png", "1.125", "'=cmd", "'012", "61.5", "seen", "nodule"]
    titles = ["case", "image", "input_mask", "spacing", "Reader's note", "group", "age", "input_status", "organ"]
    assert [row[title] for title in titles] == kept

    (line,) = facts_of("evaluate", "deep/out/results.csv", "--jobs", 1)
    assert (line["cases"], line["iou"]) == (1, 1)


def test_each_prompt_can_be_a_column(batch):
    exact, calipers = Box.around(SCAN.mask), typed_calipers(SCAN.mask)
    row, column = np.argwhere(SCAN.mask)[100]
    rows = batch(
        table="image,box,tight,calipers,mask,outside\n"
        f"scan.png,{' '.join(typed(exact))},yes,,,\n"
        f"scan.png,,,{' '.join(calipers)},,\n"
        f"scan.png,,,,mask.png,{column} {row}\n"
    )
    expected = [
        segment_nodule(SCAN.image, exact, tight=True),
        segment_nodule(SCAN.image, calipers=np.array(calipers, float).reshape(4, 2)[:, ::-1]),
        segment_nodule(SCAN.image, mask=SCAN.mask, outside=[(row, column)]),
    ]
    for each, result in zip(rows, expected, strict=True):
        assert np.array_equal(mask_of(Path("out", each["mask"]))[0], result.mask)


def test_cines_are_followed_and_stills_beside_them_are_outlined(batch, facts_of):
    write_dicom("cine", growing_cine(SCAN, [1.0, 1.08, 1.16, 1.08])[0])
    followed, still = batch("--track", table=f"image,box\ncine,{BOX}\nscan.png,{BOX}\n")
    assert (followed["frame"], followed["measured_frame"], followed["outlined_frames"]) == ("0", "2", "4")
    assert still["outlined_frames"] == "1"
    assert float(followed["area_px"]) > 1.2 * float(still["area_px"])
    (line,) = facts_of("evaluate", "out/results.csv", "--jobs", 1)
    assert (line["cases"], line["iou"]) == (2, 1)


def test_rows_on_one_cine_decode_it_once(batch, monkeypatch):
    write_dicom("cine", growing_cine(SCAN, [1.0, 1.1, 1.2])[0])
    files = []
    monkeypatch.setattr(images, "read_scan", lambda file, **choice: files.append(file) or read_scan(file, **choice))
    rows = batch(table="image,box,frame\n" + "".join(f"cine,{BOX},{frame}\n" for frame in range(3)))
    areas = [int(row["area_px"]) for row in rows]
    assert areas[0] < areas[1] < areas[2]
    assert files == [Path("cine")]


def test_a_kind_that_names_a_nodule_is_a_nodule(batch):
    rows = batch(table=f"image,box,kind\nscan.png,{BOX},Thyroid nodule\nscan.png,{BOX},liver mass\n")
    assert [row["organ"] for row in rows] == ["nodule", "fibroid"]


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copy], ids=["with its times", "with new times"])
def test_a_folder_of_the_first_release_resumes_whole(batch, folder, copy):
    with tarfile.open(Path(__file__).with_name("batch-0.1.tar.gz")) as archive:
        archive.extractall("saved", filter="data")
    shutil.copytree("saved", folder, copy_function=copy, dirs_exist_ok=True)
    before = rows_of("results/results.csv")
    masks = [Path("results", row["mask"]) for row in before]
    areas = [row["area_px"] or row["volume_px"] for row in before]
    areas[0], areas[4] = (str(edit_mask(masks[index], trimmed).sum()) for index in (0, 4))
    contents = [mask.read_bytes() for mask in masks]

    rows = batch(output="results")
    assert list(rows[0])[: len(before[0])] == list(before[0])
    assert [row["mask"] for row in rows] == [row["mask"] for row in before]
    assert [row["area_px"] or row["volume_px"] for row in rows] == areas
    assert [row["edited"] for row in rows] == ["True", "False", "False", "False", "True"]
    for column in ("method", "review_reason"):
        assert [row[column] for row in rows[1:4]] == [row[column] for row in before[1:4]]

    Image.fromarray(np.flip(Image.open("scan1.png"))).save("scan1.png")
    assert batch(output="results")[1]["mask"] != before[1]["mask"]
    assert [mask.read_bytes() for mask in masks] == contents


def test_a_mask_of_the_first_release_that_was_only_moved_outlasts_a_new_option(batch):
    with tarfile.open(Path(__file__).with_name("batch-0.1.tar.gz")) as archive:
        archive.extractall(filter="data")
    before = rows_of("results/results.csv")
    edit_mask(Path("results", before[0]["mask"]), lambda mask: np.roll(mask, 4, -1))
    moved, untouched, *_ = batch("--tight", output="results")
    assert (moved["mask"], moved["edited"]) == (before[0]["mask"], "True")
    assert untouched["mask"] != before[1]["mask"]


def test_a_killed_batch_resumes_with_nothing_half_written():
    Path("cases.csv").write_text("case,image,box\n" + "".join(f"c{number},scan.png,{BOX}\n" for number in range(60)))
    words = ["batch", "cases.csv", "-o", "out"]
    with subprocess.Popen([sys.executable, "-m", "sonocut", *words], stderr=subprocess.PIPE) as process:
        while len(list(Path("out/.done").glob("*.json"))) < 5 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
        process.stderr.read()  # ends when the workers have left too
    assert not Path("out/results.csv").exists()
    assert all(read_scan(path).pixels.any() for path in Path("out/masks").glob("[!.]*.nrrd"))

    assert main(words) == 0
    rows = rows_of("out/results.csv")
    assert [(row["case"], row["edited"]) for row in rows] == [(f"c{number}", "False") for number in range(60)]
    assert not list(Path("out").rglob(".sonocut-partial*"))
