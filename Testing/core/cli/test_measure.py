"""`sonocut measure`."""

from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from sonocut import measure, phantoms, read_scan
from sonocut.read.segments import Segment
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.command_files import rows_of
from Testing.samples import ellipsoid, typed

SCAN = phantoms.nodule()
SMALL = ellipsoid(SCAN.mask.shape, (30, 30), (9, 14))


@pytest.fixture(autouse=True)
def _pictures(folder):
    Image.fromarray(SCAN.image).save("scan.png")
    Image.fromarray(SCAN.mask).save("mask.png")


def test_a_mask_gets_the_figures_that_python_gives(facts_of, folder):
    facts = facts_of("measure", "scan.png", "mask.png", "--spacing", 0.2)
    expected = measure(SCAN.mask, 0.2, SCAN.image).figures()
    assert {name: facts[name] for name in expected} == pytest.approx(expected)
    assert sorted(path.name for path in folder.iterdir()) == ["mask.png", "scan.png"]


def test_an_outline_of_the_command_measures_as_it_did_when_it_was_made(facts_of):
    made = facts_of("nodule", "scan.png", "--box", *typed(SCAN.box), "--spacing", 0.2, "-o", "a.seg.nrrd")
    measured = facts_of("measure", "scan.png", "a.seg.nrrd")
    assert (measured["name"], measured["method"]) == ("Nodule", "made elsewhere")
    assert [measured[name] for name in ("area_mm2", "height_mm")] == [made[name] for name in ("area_mm2", "height_mm")]


def test_the_scale_that_a_mask_carries_gives_way_to_the_users(facts_of):
    made = facts_of("nodule", "scan.png", "--box", *typed(SCAN.box), "--spacing", 0.2, "-o", "a.seg.nrrd")
    assert facts_of("nodule", "scan.png", "--mask", "a.seg.nrrd", "-o", "b.seg.nrrd")["area_mm2"] == made["area_mm2"]
    assert facts_of("measure", "scan.png", "a.seg.nrrd", "--spacing", 0.4)["area_mm2"] == 4 * made["area_mm2"]


def test_two_nodules_in_one_file_are_measured_apart(facts_of, refusal_of):
    write_seg_nrrd(
        Path("two.seg.nrrd"), read_scan("scan.png"), [Segment("=big", {0: SCAN.mask}), Segment("small", {0: SMALL})]
    )
    facts = facts_of("measure", "scan.png", "two.seg.nrrd", "--csv", "both.csv")
    assert "area_px" not in facts
    assert [(each["name"], each["area_px"]) for each in facts["segments"]] == [
        ("=big", SCAN.mask.sum()),
        ("small", SMALL.sum()),
    ]
    assert [row["lesion"] for row in rows_of("both.csv")] == ["'=big", "small"]
    assert facts_of("measure", "scan.png", "two.seg.nrrd", "--segment", "Small")["area_px"] == SMALL.sum()
    assert "small" in refusal_of("measure", "scan.png", "two.seg.nrrd", "--segment", "smal")

    Image.fromarray(SCAN.image).save("scan-2.png")
    assert "overwrite the input" in refusal_of("measure", "scan-2.png", "two.seg.nrrd", "--overlay", "scan.png")
    facts_of("measure", "scan.png", "two.seg.nrrd", "--overlay", "seen.png")
    assert sorted(path.name for path in Path().glob("seen*")) == ["seen-2.png", "seen.png"]


def test_pages_are_frames_until_their_distance_is_given(facts_of):
    masks = [SMALL, SCAN.mask, SMALL]
    for name, pages in (("scan.tif", [SCAN.image] * 3), ("mask.tif", masks)):
        first, *others = map(Image.fromarray, pages)
        first.save(name, save_all=True, append_images=others)

    frames = facts_of("measure", "scan.tif", "mask.tif", "--spacing", 0.2)
    assert (frames["frame"], frames["volume_ml"], frames["area_px"]) == (1, None, SCAN.mask.sum())
    assert [row["area_px"] for row in frames["frames"]] == [mask.sum() for mask in masks]

    volume = facts_of("measure", "scan.tif", "mask.tif", "--spacing", 0.2, "--slice-spacing", 5)
    assert volume["volume_ml"] == pytest.approx(np.sum(masks) * 0.2 * 0.2 * 5 / 1000)


def test_one_slice_of_a_volume_has_an_area_and_no_volume(facts_of):
    for name, slices in (
        ("scan.nrrd", [SCAN.image] * 6),
        ("mask.nrrd", [SCAN.mask & (index == 4) for index in range(6)]),
    ):
        image = sitk.GetImageFromArray(np.array(slices, np.uint8))
        image.SetSpacing((0.2, 0.2, 0.5))
        sitk.WriteImage(image, name)
    facts = facts_of("measure", "scan.nrrd", "mask.nrrd")
    assert (facts["frame"], facts["volume_ml"]) == (4, None)
    assert facts["area_mm2"] == pytest.approx(SCAN.mask.sum() * 0.04)


def test_an_empty_mask_is_refused(refusal_of):
    Image.fromarray(np.zeros_like(SCAN.mask)).save("empty.png")
    assert "is empty" in refusal_of("measure", "scan.png", "empty.png")


def test_a_lesion_that_is_half_off_the_image_is_refused(refusal_of):
    for name, pixels, left in (("scan.nrrd", SCAN.image, 0), ("mask.nrrd", SMALL.astype(np.uint8), -6)):
        image = sitk.GetImageFromArray(pixels)
        image.SetSpacing((0.2, 0.2))
        image.SetOrigin((left, 0))
        sitk.WriteImage(image, name)
    assert "does not lie on the image" in refusal_of("measure", "scan.nrrd", "mask.nrrd")
