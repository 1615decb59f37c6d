import numpy as np
import pytest
from scipy import ndimage, special
from scipy.spatial.transform import Rotation

from sonocut import SonoCutError, compare, measure
from sonocut.measurement.brightness import Neighbourhood
from sonocut.measurement.pieces import Body
from Testing.samples import ellipsoid, rotation


@pytest.mark.parametrize("seed", range(20))
def test_tilted_ellipses_on_oblong_pixels_within_2_percent(seed):
    rng = np.random.default_rng(seed)
    spacing, turn, a = tuple(rng.uniform(0.1, 0.3, 2)), rotation(rng.uniform(0, np.pi)), rng.uniform(10, 16)
    b = a * rng.uniform(0.5, 0.9)
    sizes = measure(ellipsoid((340, 340), 170 + rng.random(2), (a, b), spacing, turn), spacing)
    expected = (
        np.pi * a * b,
        4 * a * special.ellipe(1 - b**2 / a**2),
        2 * a,
        2 * b,
        *2 * np.linalg.norm(turn * (a, b), axis=1),
    )
    found = (
        sizes.area_mm2,
        sizes.perimeter_mm,
        sizes.max_diameter_mm,
        sizes.perpendicular_mm,
        sizes.height_mm,
        sizes.width_mm,
    )
    assert found == pytest.approx(expected, rel=0.02)
    assert sizes.volume_ml is None
    long, short = (np.diff(ends * spacing, axis=0)[0] for ends in sizes.diameters)
    assert long @ short == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_tilted_ellipsoids_within_2_percent(seed):
    spacing, turn = (0.6, 0.3, 0.4), Rotation.random(random_state=seed).as_matrix()
    sizes = measure(ellipsoid((84, 164, 124), (41.3, 82.1, 61.6), (23, 17, 13), spacing, turn), spacing)
    found = (sizes.volume_ml, sizes.max_diameter_mm, sizes.perpendicular_mm, sizes.third_diameter_mm)
    assert found == pytest.approx((4 / 3 * np.pi * 23 * 17 * 13 / 1000, 46, 34, 26), rel=0.02)
    assert sizes.area_mm2 is None


def test_a_rectangle_at_the_images_edge():
    sizes = measure(np.ones((60, 160), bool), (0.5, 0.25))
    assert (sizes.height_mm, sizes.width_mm, sizes.max_diameter_mm, sizes.perimeter_mm) == pytest.approx(
        (30, 40, 50, 140), rel=0.02
    )


def test_what_cannot_be_known_is_none():
    disc = ellipsoid((50, 50), (25, 25), (12, 12))
    assert {value for name, value in measure(disc, None).figures().items() if "_m" in name.removeprefix("max")} == {
        None
    }
    assert measure(disc[None], (1, 0.5, 0.5)).figures() == measure(disc, 0.5).figures()
    assert measure(np.pad([[1]], 3), 1).area_mm2 == 1
    with pytest.raises(SonoCutError, match="empty"):
        measure(disc & False, 1)


def test_brightness_is_against_tissue_and_not_the_black_outside_the_scan():
    disc = ellipsoid((80, 80), (40, 40), (20, 20))
    image = np.where(disc, 50, 200 * (np.arange(80) < 60))
    assert measure(disc, None, image).brightness_ratio == pytest.approx(0.25)


@pytest.mark.parametrize("seed", range(10))
def test_the_band_round_a_lesion_is_a_sixth_of_its_size_wide_and_leaves_out_its_edge(seed):
    rng, ndim = np.random.default_rng(seed), 2 + seed % 2
    lesion = ellipsoid((50,) * ndim, rng.uniform(5, 45, ndim), rng.uniform(2, 20, ndim))
    body = Body.of(lesion)
    around = Neighbourhood.of(body, lesion.shape)
    near = ndimage.maximum_filter(lesion, 2 * (body.box.size // 6 + 2) + 1)
    assert np.array_equal(around.band, around.sample(near & ~ndimage.maximum_filter(lesion, 3)))


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_stray_pixel_is_no_part_of_any_length(ndim):
    lesion = ellipsoid((50,) * ndim, (30,) * ndim, (8, 12, 10)[:ndim])
    stray = lesion.copy()
    stray[(2,) * ndim] = True
    clean, found = (measure(mask, 0.5, beam=np.eye(ndim)[0]) for mask in (lesion, stray))
    assert (found.diameters_mm, found.height_mm) == (clean.diameters_mm, clean.height_mm)
    assert np.array_equal(found.diameters, clean.diameters)
    assert (found.stray_px, found.piece_count) == (1, 1)


def test_two_masses_are_measured_together_and_counted():
    two = ellipsoid((40, 100), (20, 20), (10, 10)) | ellipsoid((40, 100), (20, 70), (8, 8))
    sizes = measure(two, 1)
    assert (sizes.max_diameter_mm, sizes.piece_count) == (pytest.approx(68, abs=1), 2)


def test_height_runs_along_the_beam_and_width_across_it():
    spacing, turn = (0.1, 0.25), rotation(0.5)
    sizes = measure(ellipsoid((300, 140), (150, 70), (6, 12), spacing, turn), spacing, beam=3 * turn[:, 0])
    assert (sizes.height_mm, sizes.width_mm) == pytest.approx((12, 24), rel=0.02)


def test_a_volume_has_no_height_without_its_beam():
    lesion = ellipsoid((40, 40, 40), (19.6, 20.3, 20.4), (15, 8, 11))
    assert (measure(lesion, 1).height_mm, measure(lesion, 1).width_px) == (None, None)
    sizes = measure(lesion, 1, beam=(1, 0, 0))
    assert (sizes.height_mm, sizes.width_mm) == pytest.approx((30, 22), abs=0.5)


def test_doppler_colour_calipers_and_what_is_outside_the_scan_stay_out_of_the_brightness():
    disc = ellipsoid((120, 120), (60, 60), (30, 30))
    image = np.repeat(np.where(disc, 30, 120).astype(np.uint8)[..., None], 3, -1)
    image[50:62, 45:70] = (250, 40, 0)
    image[72, 45:75] = image[66:79, 60] = 255
    image[:, 96:] = 200
    scanned = np.broadcast_to(np.arange(120) < 96, disc.shape)
    assert measure(disc, None, image, scanned=scanned).brightness_ratio == pytest.approx(0.25)


def test_a_spacing_that_cannot_be_true_is_refused_and_the_most_oblong_that_can_is_measured():
    with pytest.raises(SonoCutError, match="cannot be true"):
        measure(np.ones((20, 20)), (0.0001, 100))
    assert measure(np.ones((20, 20)), (0.01, 10)).max_diameter_mm == pytest.approx(200, rel=0.02)


def test_the_metrics_are_equations_18_to_21():
    reference, found = np.zeros((2, 30, 30), bool)
    reference[5:15, 5:15] = found[8:18, 9:19] = True
    scores = compare(found, reference)
    assert (scores.iou, scores.dice, scores.hd, scores.norm_hd) == pytest.approx((42 / 158, 0.42, 5, 5 / 36))
    assert compare(found & False, reference).iou == 0


def test_rounding_in_the_spacing_does_not_choose_between_two_equal_diameters():
    rng = np.random.default_rng(0)
    for _ in range(60):
        mask = ellipsoid((70, 90), (34.5, 44.5), rng.uniform(8, 30, 2))
        step = rng.uniform(0.1, 0.5)
        exact = measure(mask, (step, step)).diameters
        assert np.allclose(measure(mask, (step, step * (1 + 3e-16))).diameters, exact)
