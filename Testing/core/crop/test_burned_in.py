"""Doppler colour and calipers stay out of the brightness."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sonocut import measure, phantoms
from sonocut.crop.burned_in import burned_in

SCAN = phantoms.nodule()
GREY, SEPIA = (1, 1, 1), (1, 0.82, 0.55)


def drawn(tint, what):
    picture = Image.fromarray((SCAN.image[..., None] * np.array(tint)).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    row, col = np.argwhere(SCAN.mask).mean(0)
    if what == "Doppler":
        pen.ellipse([col - 30, row - 15, col, row + 15], (240, 140, 20))
        pen.ellipse([col + 5, row - 10, col + 30, row + 15], (30, 120, 250))
    elif what:
        pen.line([col - 50, row, col + 50, row], what, 2)
        pen.line([col, row - 25, col, row + 25], what, 3)
        pen.text((col + 6, row - 20), "D1 12.4", what)
    return np.asarray(picture)


def brightness(pixels):
    return measure(SCAN.mask, None, pixels).brightness_ratio


@pytest.mark.parametrize("tint", [GREY, SEPIA])
@pytest.mark.parametrize("what", ["Doppler", "white", "yellow", "cyan"])
def test_a_drawing_leaves_the_brightness_as_it_was(tint, what):
    assert brightness(drawn(tint, what)) == pytest.approx(brightness(drawn(tint, "")), rel=0.03)
    Image.fromarray(drawn(tint, what)).save(stream := io.BytesIO(), "JPEG", quality=85)
    assert brightness(np.asarray(Image.open(stream))) == pytest.approx(brightness(drawn(tint, "")), rel=0.04)


def test_calipers_on_a_grey_frame_are_left_out_too():
    assert brightness(drawn(GREY, "white")[..., 0]) == pytest.approx(brightness(SCAN.image), rel=0.03)


@pytest.mark.parametrize("tint", [GREY, SEPIA, (0.92, 0.95, 1)])
def test_tissue_is_no_drawing(tint):
    assert burned_in(drawn(tint, ""), 2).mean() < 0.002


def test_a_lesion_that_is_mostly_colour_is_not_taken_for_a_tint():
    pixels = drawn(GREY, "").copy()
    pixels[:150] = (200, 30, 20)
    is_drawn = burned_in(pixels, 2)
    assert is_drawn[:150].all()
    assert not is_drawn[153:].any()
