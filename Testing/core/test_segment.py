"""What holds for every method."""

import numpy as np
import pytest
from scipy import ndimage

from sonocut import CancelledError, NoOutlineError, SonoCutError, compare, phantoms, segment_fibroid, segment_nodule
from sonocut.crop.box import Box
from sonocut.segment import SEGMENTERS
from sonocut.settings import METHODS, declared
from Testing.samples import ellipsoid
from Testing.shared import examples

SCAN = phantoms.fibroid(2)
BOTH = pytest.mark.parametrize("segment", [segment_fibroid, segment_nodule])


def known(segment, method, area=None):
    needs_area = (segment, method) == (segment_fibroid, "paper")
    return {"method": method} | ({"expected_area": area or SCAN.mask.sum()} if needs_area else {})


@BOTH
@pytest.mark.parametrize("method", METHODS)
def test_the_same_picture_gives_the_same_outline_in_any_pixel_type(segment, method):
    image = SCAN.image.copy()
    image.flags.writeable = False
    first = segment(image, SCAN.box, **known(segment, method)).mask
    assert first.dtype == bool
    assert compare(first, SCAN.mask).iou > 0.88
    assert np.array_equal(segment(image, SCAN.box, **known(segment, method)).mask, first)
    opaque = np.full_like(image, 255)
    forms = [
        image * np.uint16(257),
        image / 255,
        image.astype(">i2") - 1000,
        np.dstack([image] * 3 + [opaque]),
        np.dstack([image, opaque]),
        image * 1e-9,
    ]
    for form in forms:
        assert (segment(form, SCAN.box, **known(segment, method)).mask ^ first).sum() <= 2


@BOTH
@pytest.mark.parametrize("method", ["learned", "ncut"])
@pytest.mark.parametrize("seed", range(8))
def test_any_valid_box_gives_an_outline_that_obeys_any_points(segment, method, seed):
    rng = np.random.default_rng(seed)
    corner = rng.integers(-20, 250, 2)
    box = (*corner, *corner + rng.integers(28, 200, 2))
    plain = segment(SCAN.image, box, method=method)
    assert ndimage.label(plain.mask)[1] == 1
    points = rng.integers(np.maximum(corner - 10, 0), np.add(plain.box[2:], 10).clip(None, SCAN.mask.shape), (7, 2))
    points = np.unique(np.vstack([points, np.maximum(points[0] - (0, 1), 0)]), axis=0)
    mask = segment(SCAN.image, box, method=method, inside=points[::2], outside=points[1::2]).mask
    assert mask[tuple(points[::2].T)].all()
    assert not mask[tuple(points[1::2].T)].any()


@BOTH
@pytest.mark.parametrize("method", ["learned", "ncut"])
def test_nearly_blank_and_partly_nan_images_give_an_outline(segment, method):
    image = np.zeros((40, 300), np.float32)
    image[3, 4], image[20:, 100:] = 1, np.nan
    assert segment(image, (0, 0, 40, 300), method=method).mask.any()
    assert segment(image, (0, 0, 8, 8), method=method).mask.any()


def test_plain_tissue_and_a_wrong_size_need_review_and_a_clear_lesion_does_not():
    assert not segment_fibroid(SCAN.image, SCAN.box).needs_review
    for method in ("learned", "ncut"):
        assert segment_fibroid(SCAN.image, (5, 5, 90, 110), method=method).needs_review
        assert (
            "expected area"
            in segment_fibroid(SCAN.image, SCAN.box, method=method, expected_area=SCAN.mask.sum() / 4).review_reason
        )


def test_a_known_area_pulls_the_outline_towards_it():
    scan = phantoms.hifu_frame(1)
    areas = [
        segment_fibroid(scan.image, scan.box, expected_area=share * scan.mask.sum()).mask.sum() for share in (0.75, 1.3)
    ]
    assert areas[0] < areas[1]


@pytest.mark.parametrize(
    ("cause", "changes"),
    [
        ("outside the image", {"box": (500, 500, 600, 600)}),
        ("no size", {"box": (50, 50, 50, 90)}),
        ("too small", {"box": (50, 50, 54, 90)}),
        ("four numbers", {"box": (1, 2, 3)}),
        ("finite", {"box": (0, 0, np.nan, 9)}),
        ("numbers", {"box": "left"}),
        ("does not suit", {"image": np.ones((30, 40, 50))}),
        ("blank", {"image": np.full((400, 400), 9)}),
        ("NaN", {"image": np.full((400, 400), np.nan)}),
        ("empty", {"image": np.zeros((0, 5))}),
        ("real numbers", {"image": "scan.png"}),
        ("too large", {"image": np.broadcast_to(0, (16385, 9))}),
        ("too large", {"image": np.broadcast_to(0, (1025, 1024, 1024)), "box": (0, 0, 0, 9, 9, 9)}),
        ("spacing", {"spacing": (0, 1)}),
        ("spacing", {"spacing": (1, 1, 1)}),
        ("expected area", {"expected_area": -3}),
        ("less than one pixel", {"expected_area": 1e-300}),
        ("method must be", {"method": "sam"}),
        ("no setting compactness", {"compactness": 5}),
        ("must be odd", {"method": "ncut", "filter_size": 4}),
        ("off the image", {"inside": [(-4, 3)]}),
        ("same pixel", {"inside": [(99, 99)], "outside": [(99.2, 99)]}),
        ("no correction points", {"method": "paper", "inside": [(99, 99)]}),
        ("weights file", {"weights": __file__}),
    ],
)
def test_bad_input_names_its_cause(cause, changes):
    with pytest.raises(SonoCutError, match=cause):
        segment_fibroid(**{"image": SCAN.image, "box": SCAN.box} | changes)


SMALL = phantoms.nodule()
FINDS_NOTHING = {
    "filter_size": 1,
    "sigma_space": 0.1,
    "sigma_range": 0.1,
    "compactness": 200,
    "superpixel_area": 20000,
    "regions": 200,
    "tumours": 10,
    "area_low": 1,
    "ellipse_low": 1,
    "sigma_grey": 2,
    "ncut_limit": 0.001,
}
"""The ends of ranges at which no region of the phantom passes the paper's own tests."""
EVERY_SETTING = [
    (organ, method, name) for organ in SEGMENTERS for method in ("ncut", "paper") for name in declared(organ, method)
]


@pytest.mark.parametrize(("organ", "method", "name"), EVERY_SETTING)
def test_each_setting_works_at_both_ends_of_its_range_and_is_refused_beyond(organ, method, name):
    segment = SEGMENTERS[organ]
    setting = declared(organ, method)[name]
    options = known(segment, method, SMALL.mask.sum())
    for value in setting.choices or (setting.low, setting.high):
        if method == "paper" and FINDS_NOTHING.get(name) == value:
            with pytest.raises(NoOutlineError):
                segment(SMALL.image, SMALL.box, **options, **{name: value})
            continue
        result = segment(SMALL.image, SMALL.box, **options, **{name: value})
        assert result.settings[name] == value
        assert (result.mask & SMALL.mask).any()
    for value in ["neither"] if setting.choices else (setting.low - 1, setting.high + 1):
        with pytest.raises(SonoCutError, match=f"The setting {name} must be"):
            segment(SMALL.image, SMALL.box, **options, **{name: value})


@BOTH
@pytest.mark.parametrize("method", METHODS)
def test_a_volume_with_uneven_voxels(segment, method):
    spacing = (1.0, 0.4, 0.5)
    truth = ellipsoid((50, 130, 110), (25, 64, 55), (13, 14, 16), spacing)
    image = phantoms.b_mode(truth * -12.0, np.random.default_rng(0), psf=(0.6, 0.9, 1.0))
    result = segment(image, Box.around(truth).widened(6), spacing=spacing, **known(segment, method, np.pi * 14 * 16))
    assert compare(result.mask, truth).iou > 0.83
    assert ndimage.label(result.mask)[1] == ndimage.label(~result.mask)[1] == 1


@pytest.mark.parametrize("method", ["learned", "ncut"])
def test_a_tight_box_in_a_volume(method):
    truth = ellipsoid((50, 70, 70), (25, 35, 35), (15, 20, 24))
    image = phantoms.b_mode(truth * -9.0, np.random.default_rng(0), psf=(1.0, 0.9, 1.2))
    assert compare(segment_nodule(image, Box.around(truth), tight=True, method=method).mask, truth).iou > 0.88


def test_points_are_obeyed_in_a_volume_and_long_work_can_be_cancelled():
    scan = phantoms.varied_lesion(1, (64, 64, 64))
    inside, outside = (scan.box[0], 32, 32), tuple(np.argwhere(scan.mask)[200])
    mask = segment_fibroid(scan.image, scan.box, inside=[inside], outside=[outside]).mask
    assert (mask[inside], mask[outside]) == (True, False)
    shares = []

    def stop(share):
        shares.append(share)
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        segment_fibroid(scan.image, scan.box, progress=stop)
    assert shares == sorted(shares)
    assert shares[-1] < 0.6


def test_the_examples_of_the_outlines_page_run():
    names = {}
    exec(examples("outlines.md", "python"), names)
    for name in ("from_calipers", "from_tight_box", "from_any_box", "mended"):
        assert compare(names[name].mask, names["scan"].mask).iou > 0.9
