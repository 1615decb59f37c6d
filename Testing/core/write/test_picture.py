import dataclasses

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sonocut import SonoCutError, colours, phantoms
from sonocut.crop.box import Box
from sonocut.kinds import Organ, Role
from sonocut.model.image import Structure
from sonocut.model.lesion import Lesion
from sonocut.workflow.assessing import assess_lesion, measure_view
from sonocut.write.canvas import Canvas
from sonocut.write.picture import draw_layer, draw_picture, draw_to_scale
from sonocut.write.section import Section
from Testing import exams
from Testing.samples import ellipsoid


def view_findings(lesion):
    return assess_lesion(lesion).views[0]


def where(picture, colour):
    return (np.asarray(picture) == colour).all(-1)


def has_green(picture):
    red, green, blue = np.moveaxis(np.asarray(picture).astype(int), -1, 0)
    return bool(((green > red + 50) & (green > blue + 50)).any())


def scale_bar_length(picture):
    white = where(picture, (255, 255, 255))
    edges = np.diff(np.pad(white, ((0, 0), (1, 1))).astype(int), axis=1)
    return (np.nonzero(edges < 0)[1] - np.nonzero(edges > 0)[1]).max()


def test_a_name_just_above_the_scan_does_not_show():
    mask = ellipsoid((400, 500), (190, 250), (80, 120))
    pictures = []
    for name in ("DOE JANE 1961-04-02", ""):
        pixels = exams.speckled(mask)
        pixels[:100] = 0
        screen = Image.fromarray(pixels)
        ImageDraw.Draw(screen).text((150, 72), name, 220, font_size=14)
        view = exams.view_of(np.asarray(screen), mask, (0.1, 0.1), skin=np.array([[60.0, 0.0]]))
        pictures.append(draw_picture(view_findings(Lesion("A", Organ.NODULE, (view,), wants_biopsy=True))))
    assert np.array_equal(*pictures)


def test_oblong_pixels_are_drawn_in_true_proportions_and_the_scale_bar_is_true():
    spacing = (0.3, 0.1)
    mask = ellipsoid((200, 500), (100, 250), (12, 12), spacing)
    picture = draw_picture(measure_view(exams.view_of(exams.speckled(mask), mask, spacing)))
    height, width = np.ptp(np.argwhere(where(picture, colours.OUTLINE)), axis=0)
    assert height == pytest.approx(width, rel=0.02)
    assert scale_bar_length(picture) == pytest.approx(width * 5 / 24, rel=0.02)


def test_compared_pictures_share_one_scale():
    pictures = [draw_to_scale(measure_view(exams.oval(8, width)), 50) for width in (12, 24)]
    small, large = (np.ptp(np.nonzero(where(picture, colours.OUTLINE))[1]) for picture in pictures)
    assert (small, large) == pytest.approx((640 * 12 / 50, 640 * 24 / 50), abs=4)


def test_a_needle_is_green_only_when_its_path_is_clear():
    elsewhere = Structure("Carotid", Role.VESSEL, {3: phantoms.neck().mask})
    trachea = exams.neck().views[0].image.structures
    assert where(draw_picture(view_findings(exams.neck())), colours.CLEAR).sum() > 500
    for structures in ([], [*trachea, elsewhere]):
        picture = draw_picture(view_findings(exams.neck(structures=structures)))
        assert not has_green(picture)
        assert where(picture, colours.UNCHECKED).sum() > 500


def test_spots_are_green_only_when_their_cones_are_checked_and_blocked_ones_are_red():
    checked = draw_picture(view_findings(exams.fibroid()))
    assert has_green(checked)
    assert where(checked, colours.BLOCKED).sum() > 500
    no_cone = dataclasses.replace(exams.PROTOCOL, aperture_mm=None, focal_length_mm=None)
    for lesion in (exams.fibroid(has_bowel=False), exams.fibroid(protocol=no_cone)):
        findings = view_findings(lesion)
        assert not has_green(draw_picture(findings))
        assert not has_green(draw_layer(findings, 2))


def test_a_volume_is_cut_along_its_beam_and_each_layer_across_it():
    findings = view_findings(exams.fibroid_in_a_volume())
    pictures = [draw_picture(findings), draw_picture(findings, turn=1), draw_layer(findings, 2)]
    extents = [np.ptp(np.argwhere(where(picture, colours.OUTLINE)), axis=0) for picture in pictures]
    assert [height / width for height, width in extents] == pytest.approx([22 / 28, 22 / 24, 24 / 28], abs=0.04)
    with pytest.raises(SonoCutError, match="no layer 9"):
        draw_layer(findings, 9)


@pytest.mark.parametrize("pixels", [np.full((9, 9), np.nan), np.ones((9, 9, 4), np.uint8), np.eye(9, dtype=np.int16)])
@pytest.mark.parametrize("spacing", [None, (0.01, 5)])
def test_one_pixel_in_the_corner_of_any_image_can_be_drawn(pixels, spacing):
    mask = np.zeros((9, 9), bool)
    mask[0, 0] = True
    assert where(draw_picture(measure_view(exams.view_of(pixels, mask, spacing))), colours.DIAMETER).any()


@pytest.mark.parametrize("side", [320, 640])
@pytest.mark.parametrize("seed", range(8))
def test_no_label_covers_the_outline_or_the_needle_even_at_the_rim_of_the_scan(seed, side, monkeypatch):
    rng = np.random.default_rng(seed)
    lobes = [ellipsoid((90, 110), rng.uniform((30, 35), (60, 75)), rng.uniform(18, 50, 2)) for _ in range(2)]
    mask = lobes[0] | lobes[1]
    view = exams.view_of(exams.speckled(mask), mask, (0.2, 0.2), skin=np.array([[0.0, 0.0]]))
    findings = view_findings(Lesion("A", Organ.NODULE, (view,), wants_biopsy=True))
    labelled = draw_picture(findings, side)
    monkeypatch.setattr(Canvas, "label_line", lambda *_: None)
    bare = draw_picture(findings, side)
    for colour in (colours.OUTLINE, colours.UNCHECKED):
        assert np.array_equal(where(labelled, colour), where(bare, colour))
    assert not np.array_equal(labelled, bare)


def test_a_diameter_that_a_cut_shows_end_on_is_left_to_the_other_cut(monkeypatch):
    labels = []
    monkeypatch.setattr(Canvas, "label_line", lambda _canvas, _ends, text, _colour: labels.append(text))
    findings = measure_view(exams.fibroid_in_a_volume().views[0])
    for turn in (0, 1):
        draw_picture(findings, turn=turn)
    assert labels == ["D1", "D3", "D2", "D3"]


@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
def test_blacking_out_the_margin_leaves_the_image_itself_as_it_was(channels):
    is_scanned = np.tri(120, dtype=bool)
    pixels = np.full((120, 120, *channels), 200, np.uint8)
    section = Section.of_frame(Box.whole(is_scanned.shape), np.ones(2))
    picture = Canvas(section, pixels, is_scanned, 120).finished([], "px")
    assert np.array_equal(where(picture, (200, 200, 200))[:120], is_scanned)
    assert (pixels == 200).all()
