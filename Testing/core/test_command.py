"""`sonocut fibroid`, `nodule` and `demo`, and what they write."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
import sys

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

from sonocut import compare, phantoms, read_scan
from sonocut.cli.main import main
from Testing.samples import cine, typed, write_dicom
from Testing.shared import ROOT, shared

NECK = phantoms.neck()
BOX = ["--box", *typed(NECK.box)]
FEATURES = [
    "--composition",
    "solid",
    "--echogenicity",
    "hypoechoic",
    "--margin",
    "smooth",
    "--foci",
    "rim",
    "punctate",
    "--transverse",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(NECK.image).save("neck.png")
    Image.fromarray(NECK.parts["trachea"]).save("trachea.png")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "-o", "out.seg.nrrd", "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out), sitk.GetArrayFromImage(sitk.ReadImage("out.seg.nrrd")) > 0

    return run


def test_a_picture_gives_pixels_until_it_is_calibrated(run, folder):
    facts, mask = run("nodule", "neck.png", *BOX)
    assert compare(mask[0], NECK.mask).iou > 0.9
    assert (facts["area_mm2"], facts["area_px"], facts["needs_review"]) == (None, mask.sum(), False)
    assert Image.open(folder / "out.overlay.png").mode == "RGB"
    oblong = run("nodule", "neck.png", *BOX, "--spacing", "0,2", "0.1")[0]
    assert (oblong["width_mm"], oblong["height_mm"]) == pytest.approx(
        (facts["width_px"] * 0.2, facts["height_px"] * 0.1)
    )
    assert run("nodule", "neck.png", *BOX, "--scale-line", 0, 0, 30, 40, 10)[0]["area_mm2"] == pytest.approx(
        mask.sum() * 0.04
    )


def test_points_settings_and_a_known_size(run):
    assert not run("fibroid", "neck.png", *BOX, "--outside", 125, 120, "--method", "ncut", "--smoothness", 2)[1][
        0, 120, 125
    ]
    mask = run(
        "fibroid",
        "neck.png",
        *BOX,
        "--method",
        "paper",
        "--known-size",
        12,
        11,
        "--spacing",
        0.13,
        "--superpixel-area",
        400,
    )[1]
    assert compare(mask[0], NECK.mask).iou > 0.85


def test_a_volume_keeps_its_grid_and_its_spots_are_in_lps(run, folder):
    scan = phantoms.varied_lesion(1, (40, 96, 80), (1.0, 0.4, 0.5))
    image = sitk.GetImageFromArray(scan.image)
    image.SetSpacing(scan.spacing[::-1])
    image.SetOrigin((3, -4, 5))
    image.SetDirection((0, 1, 0, 0, 0, 1, 1, 0, 0))
    sitk.WriteImage(image, "volume.mha")
    plan = [
        "--margin",
        "1",
        "--spot",
        "2",
        "3",
        "--spot-spacing",
        "2",
        "--spots",
        "spots.csv",
        "--treatment",
        "treat.seg.nrrd",
        "--report",
        "report.html",
    ]
    facts, mask = run("fibroid", "volume.mha", "--box", *typed(scan.box), *plan)
    assert sitk.ReadImage("out.seg.nrrd").IsSameImageGeometryAs(image)
    assert facts["volume_ml"] == pytest.approx(mask.sum() * 0.2 / 1000)
    rows = [line.split(",") for line in (folder / "spots.csv").read_text("utf-8-sig").splitlines()[1:]]
    treatment = sitk.ReadImage("treat.seg.nrrd")
    assert len(rows) == len(facts["hifu"]["spots"]) > 10
    assert all(
        row[4] == "LPS" and treatment[treatment.TransformPhysicalPointToIndex(list(map(float, row[1:4])))]
        for row in rows
    )


def test_a_cine_one_frame_or_all(run, folder):
    frames, masks, box = cine(6, leaves_after=4)
    write_dicom("cine", np.array(frames))
    assert run("nodule", "cine", "--box", *typed(box), "--frame", 2)[1].any((1, 2)).nonzero()[0].tolist() == [2]
    facts, mask = run("nodule", "cine", "--box", *typed(box), "--frame", 1, "--track", "--csv", "frames.csv")
    assert compare(mask, np.array(masks)).iou > 0.9
    assert [row["frame"] for row in facts["frames"]] == [0, 1, 2, 3]
    assert "left the plane" in facts["lost"]
    assert len((folder / "frames.csv").read_text().splitlines()) == 5


def test_only_the_dicom_export_carries_the_patients_identity(run, folder):
    source = pydicom.dcmread(write_dicom("in.dcm", NECK.image, regions=[((0, 0, 300, 380), 0.13, 0.13)]))
    facts, mask = run(
        "nodule", "in.dcm", *BOX, "--dicom-seg", "seg.dcm", "--report", "report.html", "--csv", "table.csv"
    )
    for content in (
        json.dumps(facts).encode(),
        *(path.read_bytes() for path in folder.iterdir() if path.suffix != ".dcm"),
    ):
        assert b"Zqxjk" not in content
        assert b"93817465" not in content
    seg = highdicom.seg.segread("seg.dcm")
    assert (seg.StudyInstanceUID, seg.PatientName) == (source.StudyInstanceUID, "Zqxjké^Wvu")
    assert np.array_equal(seg.get_pixels_by_source_instance([source.SOPInstanceUID])[..., 0], mask)


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("examples_ybr_color.dcm", 17),
        ("OBXXXX1A_rle_2frame.dcm", 1),
        ("color-pl.dcm", None),
        ("gdcm-US-ALOKA-16.dcm", None),
    ],
)
def test_dicom_seg_of_real_files_refers_to_the_right_frame(run, name, frame):
    source = pydicom.dcmread(path := shared("scanner-files", name))
    mask = run("nodule", path, "--box", 120, 50, 220, 115, "--frame", frame or 0, "--dicom-seg", "seg.dcm")[1]
    seg = highdicom.seg.segread("seg.dcm")
    reference = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence[0]
    assert (reference.ReferencedSOPInstanceUID, reference.ReferencedSOPClassUID) == (
        source.SOPInstanceUID,
        source.SOPClassUID,
    )
    assert reference.get("ReferencedFrameNumber") == (frame and frame + 1)
    assert np.array_equal(seg.pixel_array, mask[frame or 0])


def test_the_reports_picture_leaves_out_the_frames_margins(run, folder):
    pictures = []
    for level in (0, 255):
        image = NECK.image.copy()
        image[:30] = image[:, :30] = level
        Image.fromarray(image).save("named.png")
        run("nodule", "named.png", "--box", 65, 85, 190, 215, "--report", "report.html")
        encoded = re.search(r'base64,([^"]+)', (folder / "report.html").read_text("utf-8"))[1]
        pictures.append(np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded)))))
    assert np.array_equal(*pictures)


def test_the_fullest_report_prints_on_one_sheet_in_a_browser_and_text_stays_text(run, folder):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    plan = ["--skin", 0, 4, "--entry", 375, 170, "--trachea", "trachea.png", "--avoid", "trachea.png", *FEATURES]
    facts = run(
        "nodule",
        "neck.png",
        *BOX,
        "--spacing",
        0.13,
        "--method",
        "paper",
        *plan,
        "--report",
        "report.html",
        "--title",
        "<i>A</i> & B",
    )[0]
    assert (facts["biopsy"]["path"]["status"], facts["tirads"]["level"]) == ("blocked", "TR5")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={folder / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    page = (folder / "report.html").as_uri()
    subprocess.run([browser, *flags, "--print-to-pdf=report.pdf", page], check=True, capture_output=True)
    assert len(re.findall(rb"/Type /Page\b", (folder / "report.pdf").read_bytes())) == 1
    dom = subprocess.run([browser, *flags, "--dump-dom", page], check=True, capture_output=True, text=True).stdout
    assert "<h1>&lt;i&gt;A&lt;/i&gt; &amp; B</h1>" in dom
    assert "Research use only" in dom


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("overwrite the input", [*BOX, "--overlay", "./neck.png"]),
        ("overwrite the input", [*BOX, "-o", "neck.png"]),
        ("both named", [*BOX, "--csv", "a", "--report", "a"]),
        ("must end in", [*BOX, "-o", "out.txt"]),
        ("cannot be written", [*BOX, "--report", "neck.png/report.html"]),
        ("outside the image", ["--box", "900", "900", "990", "990"]),
        ("--box takes", ["--box", "1", "2", "3"]),
        ("single frame", ["--box", "0", "0", "0", "50", "50", "50"]),
        ("no frame 3", [*BOX, "--frame", "3"]),
        ("not a Slicer ROI", ["--roi", "trachea.png"]),
        ("iterations must be", [*BOX, "--method", "paper", "--iterations", "2.5"]),
        ("needs a DICOM source", [*BOX, "--dicom-seg", "seg.dcm"]),
    ],
)
def test_bad_input_is_one_line_and_leaves_the_files_as_they_were(folder, capsys, cause, arguments):
    (folder / "out.seg.nrrd").write_text("earlier work")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["nodule", "neck.png", "-o", "out.seg.nrrd", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_wheel_runs_the_demo_outside_the_checkout(folder):
    for name in ("pyproject.toml", "README.md", "LICENSE.txt"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "Libs", "Libs", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        "site",
        ".",
    ]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree("Libs")
    said = subprocess.run(
        ["site/bin/sonocut", "demo"],
        env=os.environ | {"PYTHONPATH": "site"},
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    assert [float(iou) > 0.9 for iou in re.findall(r"IoU ([\d.]+)", said)] == [True] * 6
    assert read_scan("sonocut-demo/nodule-paper.png").frame().shape[-1] == 3
