"""Correcting an existing outline with points."""

import numpy as np
import pytest
from scipy import ndimage

from sonocut import SonoCutError, compare, phantoms, segment_fibroid, segment_nodule
from sonocut.crop.box import Box
from sonocut.settings import METHODS
from Testing.samples import ellipsoid

SCAN = phantoms.fibroid(2)
EXTENT = Box.around(SCAN.mask)
ROW, COL = EXTENT.centre.astype(int)
LEFT, RIGHT = np.flatnonzero(SCAN.mask[ROW])[[0, -1]]
SIZE = np.sqrt(SCAN.mask.sum())
EVERY_METHOD = pytest.mark.parametrize("method", METHODS)


def disc(row, col, radius):
    rows, cols = np.ogrid[: SCAN.mask.shape[0], : SCAN.mask.shape[1]]
    return np.hypot(rows - row, cols - col) < radius


@EVERY_METHOD
@pytest.mark.parametrize("segment", [segment_fibroid, segment_nodule])
def test_a_point_mends_a_dent_and_a_bulge_and_nothing_else(segment, method):
    flawed = SCAN.mask & ~disc(ROW, LEFT, 35) | disc(ROW, RIGHT, 35)
    flawed.flags.writeable = False
    inside, outside = (ROW, LEFT + 17), (ROW, RIGHT + 17)
    mask = segment(SCAN.image, mask=flawed, inside=[inside], outside=[outside], method=method).mask
    assert (mask ^ SCAN.mask).sum() < 0.6 * (flawed ^ SCAN.mask).sum()
    near = disc(*inside, 0.6 * SIZE) | disc(*outside, 0.6 * SIZE)
    assert np.array_equal(mask[~near], flawed[~near])


@EVERY_METHOD
def test_points_that_agree_with_the_outline_change_nothing(method):
    ragged = SCAN.mask & (np.random.default_rng(0).random(SCAN.mask.shape) < 0.98) | disc(ROW, COL, 3) | disc(20, 20, 6)
    result = segment_nodule(
        SCAN.image, mask=ragged * np.uint8(255), inside=[(ROW, COL)], outside=[(5, 90)], method=method
    )
    assert np.array_equal(result.mask, ragged)


@pytest.mark.parametrize("method", ["learned", "paper"])
@pytest.mark.parametrize("seed", range(10))
def test_any_points_on_any_outline_are_obeyed(seed, method):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.standard_normal(SCAN.mask.shape), 20) > 0.015
    points = rng.integers(0, SCAN.mask.shape, (8, 2))
    points[1] = np.maximum(points[0] - (0, 2), 0)
    corrected = segment_nodule(SCAN.image, mask=mask, inside=points[::2], outside=points[1::2], method=method).mask
    assert corrected[tuple(points[::2].T)].all()
    assert not corrected[tuple(points[1::2].T)].any()


def test_other_pieces_stay_and_an_outside_point_removes_a_stray_one():
    mask = SCAN.mask | disc(20, 20, 9) | disc(20, 390, 9)
    corrected = segment_nodule(SCAN.image, mask=mask, outside=[(22, 21)]).mask
    assert np.array_equal(corrected, SCAN.mask | disc(20, 390, 9))


def test_a_far_inside_point_does_not_take_in_the_tissue_between():
    corrected = segment_nodule(SCAN.image, mask=disc(60, 60, 25), inside=[(300, 300)]).mask
    assert ndimage.label(corrected)[1] == 2
    assert np.array_equal(corrected[:280], disc(60, 60, 25)[:280])


@EVERY_METHOD
def test_a_volume_is_corrected_round_the_point_in_millimetres(method):
    spacing = (1.0, 0.4, 0.4)
    truth = ellipsoid((40, 100, 100), (20, 50, 50), (13, 13, 13), spacing)
    image = phantoms.b_mode(truth * -12.0, np.random.default_rng(0), psf=(0.6, 0.9, 1.0))
    dented = truth & ~ellipsoid(truth.shape, (20, 50, 82), (7, 7, 7), spacing)
    mask = segment_fibroid(image, mask=dented, inside=[(20, 50, 74)], spacing=spacing, method=method).mask
    assert (mask ^ truth).sum() < 0.6 * (dented ^ truth).sum()
    assert np.array_equal(mask[..., :40], dented[..., :40])


@EVERY_METHOD
def test_an_outline_that_the_image_does_not_bear_out_stays_in_doubt_after_a_click(method):
    assert not segment_nodule(SCAN.image, mask=SCAN.mask, inside=[(ROW, COL)], method=method).needs_review
    part = disc(ROW, COL, 0.25 * SIZE)
    result = segment_nodule(SCAN.image, mask=part, inside=[(ROW, COL + int(0.27 * SIZE))], method=method)
    assert compare(result.mask, SCAN.mask).iou < 0.5
    assert result.needs_review


@pytest.mark.parametrize(
    ("cause", "changes"),
    [
        ("is empty", {"mask": np.zeros_like(SCAN.mask)}),
        ("must have the image's", {"mask": SCAN.mask[1:]}),
        ("must have the image's", {"mask": SCAN.mask[None]}),
        ("2D or 3D", {"mask": "outline.png"}),
        ("box and mask", {"box": SCAN.box}),
        ("leave nothing", {"mask": disc(9, 9, 0.5), "outside": [(9, 9)]}),
    ],
)
def test_a_bad_outline_names_its_cause(cause, changes):
    with pytest.raises(SonoCutError, match=cause):
        segment_nodule(**{"image": SCAN.image, "mask": SCAN.mask} | changes)
