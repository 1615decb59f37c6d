"""Calipers and tight boxes as prompts."""

import numpy as np
import pytest
from scipy import ndimage

from sonocut import SonoCutError, compare, measure, phantoms, segment_fibroid, segment_nodule
from sonocut.calipers import arcs
from sonocut.crop.box import Box
from sonocut.settings import METHODS
from Training.prompts import border_of, true_calipers

SCAN = phantoms.fibroid(2)
CALIPERS = true_calipers(border_of(SCAN.mask)) - 0.5


def options_for(segment, method):
    needs_area = (segment, method) == (segment_fibroid, "paper")
    return {"method": method} | ({"expected_area": SCAN.mask.sum()} if needs_area else {})


def test_the_arcs_through_an_ellipses_axes_are_that_ellipse():
    curve = arcs(np.array([(50.0, 10), (50, 90), (30, 50), (70, 50)]))
    np.testing.assert_allclose(np.hypot((curve[:, 0] - 50) / 20, (curve[:, 1] - 50) / 40), 1)


@pytest.mark.parametrize("segment", [segment_fibroid, segment_nodule])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("prompt", [{"calipers": CALIPERS}, {"box": Box.around(SCAN.mask), "tight": True}])
def test_every_method_outlines_from_calipers_and_from_a_tight_box(segment, method, prompt):
    result = segment(SCAN.image, **prompt, **options_for(segment, method))
    assert compare(result.mask, SCAN.mask).iou > 0.88
    assert result.mask[Box(result.box).slices].sum() > 0.95 * result.mask.sum()


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (2, 3, 0, 1), (3, 2, 1, 0)])
def test_the_order_of_diameters_and_of_their_ends_does_not_matter(order):
    usual = segment_nodule(SCAN.image, calipers=CALIPERS).mask
    assert compare(segment_nodule(SCAN.image, calipers=CALIPERS[list(order)]).mask, usual).iou > 0.995


@pytest.mark.parametrize("seed", range(8))
def test_the_outline_passes_near_each_end_even_where_the_image_disagrees(seed):
    rng = np.random.default_rng(seed)
    centre = CALIPERS.mean(axis=0)
    calipers = centre + (CALIPERS - centre) * rng.uniform(0.7, 1.3, (4, 1))
    mask = segment_nodule(SCAN.image, calipers=calipers).mask
    border = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    gaps = np.linalg.norm(border[:, None] - calipers, axis=2).min(axis=0)
    assert gaps.max() < 0.04 * np.linalg.norm(CALIPERS[0] - CALIPERS[1])


def test_a_tight_box_holds_the_outline_and_is_filled_although_the_lesion_has_a_darker_core():
    rows, cols = np.ogrid[:200, :240]
    radius = np.hypot((rows - 100) / 50, (cols - 120) / 70)
    image = phantoms.b_mode(-3.0 * (radius < 1) - 15.0 * (radius < 0.55), np.random.default_rng(0), psf=(0.9, 1.6))
    box = Box.around(radius < 1)
    mask = segment_nodule(image, box, tight=True).mask
    assert compare(mask, radius < 1).iou > 0.85
    assert mask[box.slices].sum() == mask.sum()


def test_points_correct_an_outline_from_calipers_even_beyond_them():
    beyond = np.round(CALIPERS[0] + 0.3 * (CALIPERS[0] - CALIPERS[1])).astype(int).clip(0, 350)
    within = np.round(0.9 * CALIPERS[2] + 0.1 * CALIPERS[3]).astype(int)
    mask = segment_nodule(SCAN.image, calipers=CALIPERS, inside=[beyond], outside=[within]).mask
    assert (mask[tuple(beyond)], mask[tuple(within)]) == (True, False)


@pytest.mark.parametrize("calipers", [[(0, 0), (0, 30), (-2, 15), (12, 15)], [(50, 50), (50, 57), (48, 53), (52, 53)]])
@pytest.mark.parametrize("method", ["learned", "ncut"])
def test_calipers_in_a_corner_or_round_a_tiny_lesion_give_an_outline(calipers, method):
    assert segment_nodule(SCAN.image, calipers=calipers, method=method).mask.any()


@pytest.mark.parametrize(
    ("cause", "changes"),
    [
        ("four points", {"calipers": CALIPERS[:3]}),
        ("four points", {"calipers": np.ones((4, 3))}),
        ("finite", {"calipers": CALIPERS * np.nan}),
        ("too short", {"calipers": CALIPERS[[0, 1, 2, 2]]}),
        ("do not cross", {"calipers": CALIPERS[[0, 2, 1, 3]]}),
        ("do not cross", {"calipers": [(50, 50), (50, 90), (100, 70), (140, 70)]}),
        ("off the image", {"calipers": CALIPERS + 400}),
        ("one frame", {"image": np.ones((30, 400, 400))}),
        ("box and calipers", {"box": SCAN.box}),
        ("got none", {"calipers": None}),
    ],
)
def test_bad_calipers_name_their_cause(cause, changes):
    with pytest.raises(SonoCutError, match=cause):
        segment_nodule(**{"image": SCAN.image, "calipers": CALIPERS} | changes)


@pytest.mark.parametrize("rim_mm", [5, 8])
def test_calipers_on_a_bright_rim_give_the_whole_lesion_or_a_doubt(rim_mm):
    scan = phantoms.hifu_frame()
    is_core = ndimage.distance_transform_edt(scan.mask, sampling=scan.spacing) > rim_mm
    echoes = ndimage.gaussian_filter(np.select([is_core, scan.mask], [-60.0, 70.0]), 1.2)
    image = np.clip(scan.image + echoes, 0, 255).astype(np.uint8)
    calipers = np.concatenate(measure(scan.mask, None).diameters)
    assert not segment_fibroid(scan.image, calipers=calipers).needs_review
    result = segment_fibroid(image, calipers=calipers)
    assert compare(result.mask, scan.mask).iou > 0.9 or "may leave out a rim" in result.review_reason
