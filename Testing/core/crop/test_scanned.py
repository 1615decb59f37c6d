"""The scanned area holds the tissue and none of the screen round it."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from sonocut import phantoms, read_scan
from sonocut.read.scan import Scan
from Testing.samples import ellipsoid, write_dicom
from Testing.shared import shared

SHAPE = (480, 640)
ROWS, COLS = np.indices(SHAPE)
SECTOR = (np.hypot(ROWS - 20, COLS - 320) < 420) & (np.abs(COLS - 320) < 0.7 * (ROWS - 20)) & (ROWS >= 108)
CYST = ellipsoid(SHAPE, (250, 320), (50, 70))
BOX = (200, 250, 300, 390)


def speckle(seed=0):
    return phantoms.b_mode(np.zeros(SHAPE), np.random.default_rng(seed), psf=(0.9, 1.6))


def screen(margin=0, banner=None, size=14):
    """A sector with an echo-free cyst and a name close above it and beside it; and where the names are."""
    pixels = np.where(SECTOR, speckle() * ~CYST, margin).astype(np.uint8)
    if banner is not None:
        pixels[:104] = banner
    text = Image.new("L", SHAPE[::-1])
    for place in ((230, 100 - size), (230, 95 - 2 * size), (215 - 11 * size, 130)):
        ImageDraw.Draw(text).text(place, "DOE JANE 1961-04-02", 255, font_size=size, stroke_width=size // 20)
    return np.maximum(pixels, text), np.asarray(text) > 0


def as_jpeg(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=80)
    return np.asarray(Image.open(stream))


def grabbed(pixels):
    return (pixels * 0.9 + np.random.default_rng(0).normal(14, 1.5, SHAPE)).astype(np.uint8)


@pytest.mark.parametrize("style", [{}, {"margin": 40}, {"banner": 90}, {"size": 24}])
@pytest.mark.parametrize("saved", [np.asarray, as_jpeg, lambda pixels: np.dstack([pixels * np.uint16(16)] * 3)])
def test_a_sector_is_found_with_its_cyst_and_without_the_name(style, saved):
    pixels, text = screen(**style)
    area = Scan.from_array(saved(pixels)).scanned_area(0, BOX)
    assert area[ndimage.binary_erosion(SECTOR, iterations=2)].mean() > 0.99
    assert area[CYST].all()
    assert area[text & ~SECTOR].mean() < 0.01


def test_a_video_grabbers_noisy_margin_and_a_large_frame_make_no_difference():
    pixels, text = screen()
    area = Scan.from_array(grabbed(pixels)).scanned_area(0, BOX)
    assert area[SECTOR].mean() > 0.97
    assert not area[text].any()
    large = Scan.from_array(np.kron(pixels, np.ones((3, 3), np.uint8))).scanned_area(0, np.multiply(BOX, 3))[1::3, 1::3]
    assert large[SECTOR].mean() > 0.97
    assert not large[text].any()


def test_a_frame_that_is_all_tissue_is_all_scanned():
    for phantom in (phantoms.neck(), phantoms.fibroid()):
        assert Scan.from_array(phantom.image).scanned_area(0, phantom.box).all()


@pytest.mark.parametrize("gap", [0, 6])
def test_of_two_panes_only_the_boxs_own_is_scanned(gap):
    pixels = np.hstack([speckle(1)[:, :320], speckle(2)[:, 320:]])
    pixels[:, 320 : 320 + gap] = 0
    pixels[:40] = 0
    scan = Scan.from_array(pixels)
    left, right = scan.scanned_area(0, (100, 50, 200, 150)), scan.scanned_area(0, (100, 450, 200, 550))
    assert left[40:, :320].all()
    assert right[40:, 320 + gap :].all()
    assert not left[:, 320:].any()
    assert not right[:, :320].any()


def test_the_files_region_bounds_the_area_and_a_colour_box_does_not(tmp_path):
    regions = [((180, 230, 320, 410), 0.1, 0.1), ((100, 50, 400, 600), 0.1, 0.1)]
    area = read_scan(write_dicom(tmp_path / "a", speckle(), regions=regions)).scanned_area(0, BOX)
    assert area[100:400, 50:600].all()
    assert area.sum() == 300 * 550


def test_a_real_scanners_header_is_outside():
    area = read_scan(shared("scanner-files", "US1_J2KR.dcm")).scanned_area(0, (180, 250, 260, 380))
    assert area[115:330, 60:580].all()
    assert not area[:102].any()


@pytest.mark.parametrize("has_alpha", [False, True])
def test_a_volume_is_scanned_where_the_probe_swept(has_alpha):
    slices, rows, cols = np.ogrid[:70, :100, :110]
    cone = np.hypot(slices - 35, cols - 55) < 0.3 * rows + 20
    cyst = ellipsoid(cone.shape, (35, 60, 55), (12, 12, 12))
    echoes = np.random.default_rng(0).integers(1, 255, cone.shape, np.uint8)
    grey = echoes * (cone & ~cyst)
    pixels = np.stack([grey, np.full_like(grey, 255)], axis=-1) if has_alpha else grey
    area = Scan.from_array(pixels).scanned_area(None, (23, 48, 43, 47, 72, 67))
    assert area[cone].mean() > 0.99
    assert not area[~cone].any()
