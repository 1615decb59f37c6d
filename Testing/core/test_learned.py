"""The learned method's doubts, its weights files, and its accuracy on real lesions."""

from pathlib import Path

import numpy as np
import pytest

from sonocut import SonoCutError, compare, phantoms, segment_fibroid, segment_nodule, track
from sonocut.crop.box import Box
from sonocut.methods.learned.layers import FORMAT, SHIPPED, load
from Testing.benchmarks.common import load_cases
from Testing.samples import cine, ellipsoid
from Testing.shared import shared
from Training.prompts import border_of, true_calipers

FORMAT_1 = Path(__file__).with_name("weights-format-1.npz")
SCAN = phantoms.fibroid(2)


@pytest.fixture(scope="module")
def real_cases():
    return load_cases(shared("ultrasound", "cases.csv"), every=8)


def test_the_shipped_weights_are_of_the_present_format_and_within_10_mb():
    assert load().format == FORMAT
    assert SHIPPED.stat().st_size < 10e6


def test_weights_of_format_1_serve_for_every_prompt():
    prompts = [
        {"box": SCAN.box},
        {"box": Box.around(SCAN.mask), "tight": True},
        {"calipers": true_calipers(border_of(SCAN.mask))},
        {"mask": SCAN.mask, "outside": np.argwhere(SCAN.mask)[:1]},
    ]
    for prompt in prompts:
        assert compare(segment_fibroid(SCAN.image, weights=FORMAT_1, **prompt).mask, SCAN.mask).iou > 0.93
    frames, masks, box = cine()
    results = list(track(frames, box, segment_nodule, weights=FORMAT_1))
    assert compare(results[len(frames) - 1].mask, masks[-1]).iou > 0.9


@pytest.mark.parametrize(
    ("cause", "arrays"), [("later release", {"format": FORMAT + 1}), ("does not fit", {"format": FORMAT, "other": 1})]
)
def test_weights_for_another_network_are_refused(tmp_path, cause, arrays):
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(SonoCutError, match=cause):
        segment_nodule(SCAN.image, SCAN.box, weights=tmp_path / "other.npz")


def test_a_click_that_leaves_a_doubted_outline_as_it_was_leaves_the_doubt(real_cases):
    doubted = [(case, result) for case in real_cases if (result := case.segment("wide")).needs_review]
    kept = 0
    for case, first in doubted:
        middle = np.argwhere(first.mask)[first.mask.sum() // 2]
        clicked = case.segment("wide", inside=[middle])
        if compare(clicked.mask, first.mask).iou > 0.85:
            assert clicked.needs_review
            kept += 1
    assert kept >= 3


def test_a_second_look_makes_an_uncertain_outline_the_same_in_the_mirror():
    tissue = phantoms.b_mode(np.zeros((256, 256)), np.random.default_rng(0), psf=(0.9, 1.6))
    box = (60, 70, 180, 186)  # as far from the left side as from the right
    direct = segment_nodule(tissue, box)
    mirrored = segment_nodule(tissue[:, ::-1], box)
    assert compare(direct.mask, mirrored.mask[:, ::-1]).iou > 0.999
    assert direct.presence == pytest.approx(mirrored.presence, abs=1e-4)


def test_a_click_in_plain_tissue_does_not_make_it_a_lesion():
    assert segment_nodule(SCAN.image, (5, 5, 90, 110), inside=[(48, 58)]).needs_review


@pytest.mark.parametrize(("prompt", "least_iou"), [("calipers", 0.88), ("tight, exact", 0.87), ("loose", 0.79)])
def test_real_lesions_are_outlined_about_as_well_as_the_benchmarks_say(real_cases, prompt, least_iou):
    assert np.mean([compare(case.outline(prompt), case.mask).iou for case in real_cases]) > least_iou


@pytest.mark.parametrize("radius", [20, 40, 80])
@pytest.mark.parametrize("edge", ["sharp", "sharp and noise-free", "speckled"])
def test_a_very_dark_lesion_gets_no_rim_that_is_not_there(edge, radius):
    rng = np.random.default_rng(radius)
    lesion = ellipsoid((300, 300), (150, 150), (radius, 1.2 * radius))
    image = np.where(lesion, 30.0, 140.0)
    if edge == "sharp":
        image *= rng.gamma(15, 1 / 15, lesion.shape)
    if edge == "speckled":
        image = phantoms.b_mode(lesion * -30.0, rng, psf=(0.9, 1.6))
    mask = segment_nodule(image, Box.around(lesion).widened(radius // 3)).mask
    assert 0.88 < mask.sum() / lesion.sum() < 1.07  # bright speckle spreads into a small lesion
