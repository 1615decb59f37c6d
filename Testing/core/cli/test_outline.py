"""`sonocut fibroid` and `sonocut nodule`."""

import json
from pathlib import Path

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

from sonocut import compare, measure, phantoms, read_scan, segment_nodule
from sonocut.cli.main import main
from sonocut.crop.box import Box
from sonocut.read.segments import Segment
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.command_files import growing_cine, mask_of, rows_of, typed_calipers
from Testing.samples import cine, ellipsoid, typed, write_dicom

NECK = phantoms.neck()
BOX = ["--box", *typed(NECK.box)]
WORKSHEET = [
    "--composition",
    "solid",
    "--echogenicity",
    "hypoechoic",
    "--margin",
    "smooth",
    "--foci",
    "rim",
    "punctate",
]
PROTOCOL = ["--margin", 1, "--spot", 2, 3, "--spot-spacing", 2]


@pytest.fixture(autouse=True)
def _pictures(folder):
    Image.fromarray(NECK.image).save("neck.png")
    Image.fromarray(NECK.mask).save("nodule.png")
    Image.fromarray(NECK.parts["trachea"]).save("trachea.png")


@pytest.fixture
def run(facts_of):
    def run(*words):
        return facts_of(*words, "-o", "out.seg.nrrd"), mask_of("out.seg.nrrd")

    return run


@pytest.fixture
def volume():
    scan = phantoms.varied_lesion(1, (40, 96, 80), (1.0, 0.4, 0.5))
    image = sitk.GetImageFromArray(scan.image)
    image.SetSpacing(scan.spacing[::-1])
    image.SetOrigin((3, -4, 5))
    image.SetDirection((0, 1, 0, 0, 0, 1, 1, 0, 0))
    sitk.WriteImage(image, "volume.mha")
    return ["volume.mha", "--box", *typed(scan.box)]


def test_a_picture_gives_pixels_until_it_is_calibrated(run, facts_of):
    facts, mask = run("nodule", "neck.png", *BOX)
    assert compare(mask[0], NECK.mask).iou > 0.9
    assert (facts["area_mm2"], facts["area_px"], facts["needs_review"]) == (None, mask.sum(), False)
    assert "uncalibrated" in facts_of.notes
    assert Image.open("out.overlay.png").mode == "RGB"

    oblong, _ = run("nodule", "neck.png", *BOX, "--spacing", "0,2", "0.1")
    assert oblong["width_mm"] == pytest.approx(oblong["width_px"] * 0.2)
    assert oblong["height_mm"] == pytest.approx(oblong["height_px"] * 0.1)

    by_line, _ = run("nodule", "neck.png", *BOX, "--scale-line", 0, 0, 30, 40, 10)
    assert by_line["area_mm2"] == pytest.approx(mask.sum() * 0.04)


def test_each_prompt_gives_the_outline_that_python_gives(run):
    exact = Box.around(NECK.mask)
    _, tight = run("nodule", "neck.png", "--box", *typed(exact), "--tight")
    assert np.array_equal(tight[0], segment_nodule(NECK.image, exact, tight=True).mask)

    calipers = typed_calipers(NECK.mask)
    points = np.array(calipers, float).reshape(4, 2)[:, ::-1]
    _, from_calipers = run("nodule", "neck.png", "--calipers", *calipers)
    assert np.array_equal(from_calipers[0], segment_nodule(NECK.image, calipers=points).mask)

    _, corrected = run("nodule", "neck.png", "--mask", "nodule.png", "--outside", 125, 120)
    assert np.array_equal(corrected[0], segment_nodule(NECK.image, mask=NECK.mask, outside=[(120, 125)]).mask)
    assert NECK.mask[120, 125]
    assert not corrected[0, 120, 125]


def test_a_mask_without_points_is_planned_on_as_it_is(run):
    facts, mask = run("nodule", "neck.png", "--mask", "nodule.png", "--spacing", 0.13, "--biopsy")
    assert np.array_equal(mask[0], NECK.mask)
    assert facts["method"] == "made elsewhere"
    column, row = facts["biopsy"]["target"]
    assert NECK.mask[round(row), round(column)]


def test_points_settings_and_a_known_size_reach_the_method(run):
    _, mask = run("fibroid", "neck.png", *BOX, "--outside", 125, 120, "--method", "ncut", "--smoothness", 2)
    assert not mask[0, 120, 125]
    known = ["--known-size", 12, 11, "--spacing", 0.13, "--superpixel-area", 400]
    _, mask = run("fibroid", "neck.png", *BOX, "--method", "paper", *known)
    assert compare(mask[0], NECK.mask).iou > 0.85


def test_xus_method_takes_an_area_for_each_of_several_tumours(run):
    scan = phantoms.three_tumours()
    Image.fromarray(scan.image).save("three.png")
    areas = [part.sum() for part in scan.parts.values()]
    _, mask = run(
        "fibroid",
        "three.png",
        "--box",
        *typed(scan.box),
        "--method",
        "paper",
        "--tumours",
        3,
        "--expected-area",
        *areas,
    )
    assert compare(mask[0], scan.mask).iou > 0.8


def test_a_volume_keeps_its_grid_and_its_spots_are_in_lps_and_in_layers(run, volume):
    files = ["--spots", "spots.csv", "--treatment", "treat.seg.nrrd", "--report", "report.html"]
    facts, mask = run("fibroid", *volume, "--beam", 0, 1, 0, *PROTOCOL, *files)
    source = sitk.ReadImage("volume.mha")
    assert sitk.ReadImage("out.seg.nrrd").IsSameImageGeometryAs(source)
    assert facts["volume_ml"] == pytest.approx(mask.sum() * 0.2 / 1000)

    rows, treatment = rows_of("spots.csv"), sitk.ReadImage("treat.seg.nrrd")
    assert len(rows) == len(facts["hifu"]["spots"]) > 10
    for row, spot in zip(rows, facts["hifu"]["spots"], strict=True):
        place = [float(row[f"{axis}_mm"]) for axis in "xyz"]
        assert row["coordinate_system"] == "LPS"
        assert source.TransformPhysicalPointToContinuousIndex(place) == pytest.approx(spot, abs=1e-3)
        assert treatment[treatment.TransformPhysicalPointToIndex(place)]
    layers, depths = [int(row["layer"]) for row in rows], [float(row["depth_mm"]) for row in rows]
    assert layers == sorted(layers)
    assert layers[0] == 1 < layers[-1]
    assert depths[0] > depths[-1]


def test_a_volume_has_a_height_and_a_plan_only_with_a_beam(run, volume, facts_of, refusal_of):
    assert "beam" in refusal_of("fibroid", *volume, *PROTOCOL, "-o", "out.seg.nrrd")
    facts, mask = run("fibroid", *volume)
    assert facts["height_mm"] is None
    assert "--beam" in facts_of.notes
    through_slices, _ = run("fibroid", *volume, "--beam", 0, 0, 1)
    assert through_slices["height_mm"] == pytest.approx(Box.around(mask).size[0], abs=1)


def test_a_saved_protocol_gives_the_same_plan_and_a_box_marks_what_blocks_it(run):
    fibroid = ["fibroid", "neck.png", *BOX, "--spacing", 0.5]
    cone = ["--aperture", 60, "--focal-length", 150, "--avoid-distance", 1]
    typed_in, _ = run(*fibroid, *PROTOCOL, *cone, "--protocol-name", "Bench", "--save-protocol", "bench.json")
    from_file, _ = run(*fibroid, "--protocol", "bench.json")
    assert from_file["hifu"] == typed_in["hifu"]
    assert from_file["hifu"]["protocol"]["aperture_mm"] == 60

    bowel = ["--skin", 100, 4, "--avoid-box", 60, 20, 120, 60, "--avoid-name", "bowel"]
    blocked = run(*fibroid, "--protocol", "bench.json", *bowel)[0]["hifu"]
    assert list(blocked["blocked"]) == ["bowel"]
    assert blocked["blocked_count"] > 0
    assert len(blocked["spots"]) + blocked["blocked_count"] == len(from_file["hifu"]["spots"])


def test_a_second_outline_gives_the_non_perfused_share(run):
    left_part = NECK.mask & (np.arange(NECK.mask.shape[1]) < 130)
    Image.fromarray(left_part).save("dark.png")
    facts, _ = run("fibroid", "neck.png", "--mask", "nodule.png", "--spacing", 0.5, "--non-perfused", "dark.png")
    assert facts["non_perfused_share"] == pytest.approx(left_part.sum() / NECK.mask.sum())


@pytest.mark.parametrize(
    "trachea", [["--trachea", "trachea.png"], ["--trachea-box", *typed(Box.around(NECK.parts["trachea"]))]]
)
def test_the_trachea_blocks_a_needle_whether_it_is_a_mask_or_a_box(run, trachea):
    plan = ["--spacing", 0.13, "--skin", 0, 4, "--entry", 375, 170, *trachea, *WORKSHEET, "--transverse"]
    facts, _ = run("nodule", "neck.png", *BOX, *plan, "--text", "findings.txt")
    assert (facts["biopsy"]["path"]["status"], facts["biopsy"]["path"]["crosses"]) == ("blocked", ["trachea"])
    assert (facts["biopsy"]["path"]["entry"], facts["tirads"]["level"]) == ([375, 170], "TR5")
    assert "TR5" in Path("findings.txt").read_text("utf-8")


def test_a_segment_to_avoid_that_is_on_another_frame_keeps_the_path_from_being_clear(run):
    write_dicom("cine", np.array([NECK.image] * 3))
    trachea = Segment("airway", {1: NECK.parts["trachea"]})
    carotid = ellipsoid(NECK.mask.shape, (280, 20), (8, 8))
    words = ["nodule", "cine", *BOX, "--frame", 1, "--skin", 0, 4, "--trachea", "trachea.png"]
    for frame, status, unchecked in ((1, "clear", []), (2, "unchecked", ["carotid"])):
        write_seg_nrrd(Path("both.seg.nrrd"), read_scan("cine"), [trachea, Segment("carotid", {frame: carotid})])
        path = run(*words, "--avoid", "both.seg.nrrd")[0]["biopsy"]["path"]
        assert (path["status"], path["unchecked"]) == (status, unchecked)


def test_a_cine_gives_one_frame_or_all_until_the_lesion_leaves(run, facts_of):
    frames, masks, box = cine(6, leaves_after=4)
    write_dicom("cine", np.array(frames))
    facts, mask = run("nodule", "cine", "--box", *typed(box), "--frame", 2)
    assert (facts["frame"], np.flatnonzero(mask.any((1, 2))).tolist()) == (2, [2])

    facts, _ = run("nodule", "cine", "--box", *typed(box), "--frame", 1, "--track", "--csv", "frames.csv")
    assert [row["frame"] for row in facts["frames"]] == [0, 1, 2, 3]
    assert [row["area_px"] for row in facts["frames"]] == pytest.approx([masks[0].sum()] * 4, rel=0.1)
    assert facts["lost"] in facts_of.notes
    assert facts["lost"]
    assert [row["frame"] for row in rows_of("frames.csv")] == ["0", "1", "2", "3"]


def test_a_followed_lesion_is_measured_where_it_is_largest(run, facts_of):
    scan = phantoms.nodule(1)
    frames, masks = growing_cine(scan, [1.0, 1.08, 1.16, 1.08])
    write_dicom("cine", frames)
    facts, _ = run("nodule", "cine", "--box", *typed(scan.box), "--track")
    assert facts["frame"] == 2
    assert facts["area_px"] == max(row["area_px"] for row in facts["frames"])
    assert facts["max_diameter_px"] == pytest.approx(measure(masks[2], None).max_diameter_px, rel=0.08)

    column, row = np.argwhere(masks[3])[50, ::-1]
    corrected = facts_of(
        "nodule", "cine", "--mask", "out.seg.nrrd", "--frame", 3, "--outside", column, row, "-o", "new.seg.nrrd"
    )
    areas = [row["area_px"] for row in facts_of("measure", "cine", "new.seg.nrrd")["frames"]]
    assert areas == [*(row["area_px"] for row in facts["frames"][:3]), corrected["area_px"]]


def test_only_the_dicom_export_carries_the_patients_identity(run, folder):
    source = pydicom.dcmread(write_dicom("in.dcm", NECK.image, regions=[((0, 0, 300, 380), 0.13, 0.13)]))
    files = ["--dicom-seg", "seg.dcm", "--report", "report.html", "--csv", "table.csv", "--text", "findings.txt"]
    facts, mask = run("nodule", "in.dcm", *BOX, *files)
    contents = [json.dumps(facts).encode(), *(path.read_bytes() for path in folder.iterdir() if path.suffix != ".dcm")]
    assert not [content for content in contents if b"Zqxjk" in content or b"93817465" in content]
    seg = highdicom.seg.segread("seg.dcm")
    assert (seg.StudyInstanceUID, seg.PatientName) == (source.StudyInstanceUID, "Zqxjké^Wvu")
    assert np.array_equal(seg.pixel_array, mask[0])


def test_a_shape_that_is_a_near_thing_is_said_to_be(run, facts_of):
    run("nodule", "neck.png", "--mask", "nodule.png", "--spacing", 0.13, *WORKSHEET[:-2], "none", "--transverse")
    assert "near the threshold" in facts_of.notes


def test_without_json_the_figures_are_printed_in_lines(capsys):
    words = ["nodule", "neck.png", *BOX, "--spacing", "0.13", *WORKSHEET, "--transverse", "--biopsy"]
    assert main([*words, "-o", "out.seg.nrrd"]) == 0
    lines = dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines()[:-1])
    assert float(lines["Largest diameter"].removesuffix(" mm")) == pytest.approx(12.5, abs=1.5)
    assert lines["TI-RADS level"] == "TR5"


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("overwrite the input", [*BOX, "--overlay", "./neck.png"]),
        ("overwrite the input", [*BOX, "-o", "neck.png"]),
        ("overwrite the input", ["--mask", "nodule.png", "--overlay", "nodule.png"]),
        ("both named", [*BOX, "--csv", "a", "--report", "a"]),
        ("must end in", [*BOX, "-o", "out.txt"]),
        ("cannot be written", [*BOX, "--report", "neck.png/report.html"]),
        ("outside the image", ["--box", 900, 900, 990, 990]),
        ("--box takes", ["--box", 1, 2, 3]),
        ("--calipers takes", ["--calipers", 1, 2, 3, 4]),
        ("needs a box", ["--mask", "nodule.png", "--tight"]),
        ("--beam takes", [*BOX, "--beam", 0, 0]),
        ("--entry takes one point", [*BOX, "--entry", 1, 2, 3, 4]),
        ("single frame", ["--box", 0, 0, 0, 50, 50, 50]),
        ("no frame 3", [*BOX, "--frame", 3]),
        ("not a Slicer ROI", ["--roi", "trachea.png"]),
        ("iterations must be", [*BOX, "--method", "paper", "--iterations", 2.5]),
        ("both none and present", [*BOX, "--foci", "none", "rim"]),
        ("needs a DICOM source", [*BOX, "--dicom-seg", "seg.dcm"]),
    ],
)
def test_bad_input_is_one_line_and_leaves_the_files_as_they_were(folder, refusal_of, cause, words):
    (folder / "out.seg.nrrd").write_text("earlier work")
    assert cause in refusal_of("nodule", "neck.png", "-o", "out.seg.nrrd", *words)


@pytest.mark.parametrize("words", [["--spots", "spots.csv"], ["--skin", 1, 1], ["--margin", 2]])
def test_a_hifu_plan_is_refused_without_the_whole_protocol(refusal_of, words):
    assert "needs --margin, --spot" in refusal_of("fibroid", "neck.png", *BOX, "-o", "out.seg.nrrd", *words)
