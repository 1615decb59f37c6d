"""Tables of cases: reading them, `sonocut batch` and `sonocut evaluate`."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from sonocut import SonoCutError, compare, phantoms, read_scan, segment_nodule
from sonocut.cli.main import main
from sonocut.cli.pool import in_parallel
from sonocut.read.cases import read_cases
from sonocut.write.text import as_text
from Testing.samples import typed
from Testing.shared import ROOT

SCAN = phantoms.nodule()
BOX = ",".join(typed(SCAN.box))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "Libs"), str(ROOT)]))
    Image.fromarray(SCAN.image).save("scan.png")
    Image.fromarray(SCAN.mask).save("mask.png")


def table(text, encoding="utf-8"):
    Path("cases.csv").write_bytes(text.encode(encoding))
    return Path("cases.csv")


def results():
    return list(csv.DictReader(Path("out/results.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        "image,x0,y0,x1,y1,spacing\nMüller/a.png,1,2,30,40,0.125\n",
        "\ufeffImage; X0 ;Y0;X1;Y1;Spacing;;\r\nMüller\\a.png;1,0;2;30;40;0,125;;\r\n;;;;;;;\r\n",
        'sep=,\nMy cases,,\n\nfile,box,spacing\n"Müller/a.png","1, 2, 30, 40","0,125"',
        "path\tspacing\ty1\tx1\ty0\tx0\rMüller/a.png\t1,25E-01\t40\t30\t2\t1\r",
    ],
)
def test_tables_from_any_locale_read_the_same(text):
    (case,) = read_cases(table(text))
    assert (case.path("image"), case.box(), case.number("spacing")) == (Path("Müller/a.png"), (2, 1, 40, 30), 0.125)


@pytest.mark.parametrize(
    ("cause", "text"),
    [
        ("may group thousands", "image;area\na;1.234"),
        ("may group thousands", 'image,area\na,"1,234"'),
        ("not one number", "image;area\na;1 234"),
        ("not a plain number", "image,area\na,many"),
        ("more cells", "image,area\na,1,5"),
        ("twice", "image,area,area\na,1,2"),
        ("no header", "a,b\n1,2"),
        ("CSV UTF-8", "image,area\nMüller,1"),
    ],
)
def test_an_ambiguous_table_names_its_cause(cause, text):
    with pytest.raises(SonoCutError, match=cause):
        [case.number("area") for case in read_cases(table(text, "cp1252"))]


def test_names_stay_text_in_a_spreadsheet():
    assert [as_text(name)[0] for name in ("=A1", " +1", "-x", "@a", "\tx", "007", "1-2", "1e5")] == ["'"] * 8
    assert [as_text(name) for name in ("", "case 7", "e")] == ["", "case 7", "e"]


def test_a_batch_goes_on_past_bad_cases_and_redoes_only_what_changed(capsys):
    table(
        f"case,image,x0,y0,x1,y1,spacing\n=1+1,scan.png,{BOX},0.5\nlost,absent.png,{BOX},\n../ü,scan.png,{BOX},\nbad,scan.png,a,b,c,d,\n",
        "cp1252",
    )
    command = ["batch", "cases.csv", "-o", "out", "--encoding", "cp1252"]
    assert main(command) == 1
    rows = results()
    assert [(row["case"], row["status"]) for row in rows] == [
        ("'=1+1", "ok"),
        ("lost", "failed"),
        ("../ü", "ok"),
        ("bad", "failed"),
    ]
    assert float(rows[0]["area_mm2"]) == float(rows[0]["area_px"]) / 4
    assert rows[2]["area_mm2"] == ""
    assert "absent.png" in capsys.readouterr().err
    mask = Path("out", rows[2]["mask"])
    assert mask.parent == Path("out/masks")
    assert compare(read_scan(mask).frame(), SCAN.mask).iou > 0.9
    written = mask.stat().st_mtime_ns
    main(command)
    assert (results(), mask.stat().st_mtime_ns) == (rows, written)
    Image.fromarray(SCAN.image[::-1]).save("scan.png")
    main(command)
    assert results()[2]["area_px"] != rows[2]["area_px"]


def test_a_killed_batch_resumes_with_nothing_half_written():
    table("case,image,x0,y0,x1,y1\n" + "".join(f"c{number},scan.png,{BOX}\n" for number in range(60)))
    with subprocess.Popen(
        [sys.executable, "-m", "sonocut", "batch", "cases.csv", "-o", "out"], stderr=subprocess.PIPE
    ) as batch:
        while len(list(Path("out/.done").glob("*.json"))) < 5 and batch.poll() is None:
            time.sleep(0.01)
        batch.kill()
        batch.stderr.read()  # ends when the workers have left too
    assert not Path("out/results.csv").exists()
    assert all(read_scan(path).pixels.any() for path in Path("out/masks").glob("*.nrrd"))
    assert main(["batch", "cases.csv", "-o", "out"]) == 0
    assert [row["case"] for row in results()] == [f"c{number}" for number in range(60)]
    assert not list(Path("out").rglob(".sonocut-partial*"))


def test_an_item_that_kills_its_process_fails_alone():
    code = ["1", "2", "__import__('os')._exit(1)", "4", "5"]
    assert list(in_parallel(eval, code, 2, lambda _item: "crashed")) == [1, 2, "crashed", 4, 5]


def test_a_worker_keeps_to_one_thread_in_libraries_that_it_loads_later(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    code = "__import__('scipy.linalg') and __import__('threadpoolctl').threadpool_info()"
    (libraries,) = in_parallel(eval, [code], 1, lambda _item: [])
    assert {library["num_threads"] for library in libraries} == {1}


def test_evaluate_counts_no_result_as_zero(capsys):
    table(
        f"image,mask,organ,x0,y0,x1,y1,expected_area\nscan.png,mask.png,nodule,{BOX},\nscan.png,mask.png,fibroid,{BOX},10\n"
    )
    assert main(["evaluate", "cases.csv", "--method", "paper", "--json", "-o", "each.csv"]) == 0
    (line,) = json.loads(capsys.readouterr().out)
    scores = compare(segment_nodule(SCAN.image, SCAN.box, method="paper").mask, SCAN.mask)
    assert (line["cases"], line["no_result"]) == (2, 1)
    assert (line["iou"], line["dice"], line["hd"]) == pytest.approx((scores.iou / 2, scores.dice / 2, scores.hd))


@pytest.mark.parametrize("typed_as", ["1,204.5", "1.204,5", "1\xa0204,5", "1'204.5", "１２０４．５"])
def test_unmistakable_grouping_is_read(typed_as):
    (case,) = read_cases(table(f"image;area\na;{typed_as}"))
    assert case.number("area") == 1204.5
