"""Lesions of any shape in a volume."""

import numpy as np
import pytest
from scipy import ndimage

from sonocut import CancelledError, SonoCutError, compare, phantoms, segment_fibroid, segment_nodule
from sonocut.crop.block import Block
from sonocut.crop.box import Box
from sonocut.methods.learned.looks import UNCLEAR
from sonocut.methods.learned.pipeline import find
from sonocut.methods.volume.depth import BAND, depth_of, depth_of_field
from sonocut.methods.volume.grey_guess import GreyGuess
from sonocut.methods.volume.guess import _further_masses
from sonocut.methods.volume.learned_guess import LearnedGuess
from sonocut.methods.volume.pipeline import _commonest_doubt
from sonocut.methods.volume.sections import Cutter, Outliner, Section
from sonocut.phantoms.speckle import mottle
from sonocut.prompt import Prompt
from sonocut.task import checked_task

SHAPE = (88, 88, 88)


def ball(centre, radii, shape=SHAPE):
    axes = np.ogrid[tuple(slice(side) for side in shape)]
    return sum(((axis - at) / r) ** 2 for axis, at, r in zip(axes, centre, np.broadcast_to(radii, 3), strict=True)) < 1


def scanned(lesion, contrast_db=-10.0):
    return phantoms.b_mode(lesion * contrast_db, np.random.default_rng(0), psf=(1.2, 0.9, 1.2))


def loose_box(mask, margin=5):
    return Box.around(mask).widened(margin)


def iou(mask, truth):
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)


def half_ring():
    z, y, x = np.ogrid[tuple(slice(side) for side in SHAPE)]
    tube = (np.hypot(y - 32, x - 44) - 24) ** 2 + (z - 44) ** 2 < 12**2
    return (tube & (y >= 32)) | ball((44, 32, 20), 12) | ball((44, 32, 68), 12)


SHAPES = {
    "lobed": lambda: ball((44, 44, 44), 17) | ball((44, 28, 56), 13) | ball((58, 52, 32), 13) | ball((30, 56, 50), 12),
    "curved": half_ring,
    "long": lambda: np.logical_or.reduce([ball((at, at, 88 - at), 12) for at in range(24, 65, 2)]),
    "touching": lambda: ball((36, 44, 32), 17) | ball((52, 44, 56), 15),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("contrast_db", [-10.0, 8.0])
def test_a_clear_lesion_of_any_shape_is_outlined_without_doubt(shape, contrast_db):
    truth = SHAPES[shape]()
    result = segment_fibroid(scanned(truth, contrast_db), loose_box(truth))
    assert iou(result.mask, truth) > 0.88
    assert not result.needs_review


@pytest.mark.parametrize(
    ("segment", "method"), [(segment_nodule, "ncut"), (segment_fibroid, "paper"), (segment_nodule, "paper")]
)
def test_every_method_follows_a_curved_lesion(segment, method):
    truth = half_ring()
    known = {"expected_area": truth[44].sum()} if (segment, method) == (segment_fibroid, "paper") else {}
    assert iou(segment(scanned(truth), loose_box(truth), method=method, **known).mask, truth) > 0.8


@pytest.mark.parametrize(
    ("direction", "gap", "method"),
    [((0, 0, 1), 4, "learned"), ((0, 1, 0), 10, "learned"), ((0.6, 0.48, 0.64), 4, "learned"), ((0, 1, 0), 4, "ncut")],
)
def test_tissue_between_two_masses_is_never_outlined_and_the_user_is_told(direction, gap, method):
    offset = np.multiply(direction, 15 + gap / 2)
    truth = ball(44 - offset, 15) | ball(44 + offset, 15)
    result = segment_fibroid(scanned(truth), loose_box(truth), method=method)
    assert ndimage.label(result.mask)[1] == 2
    assert not (result.mask & ball((44, 44, 44), gap / 2 - 1)).any()
    assert iou(result.mask, truth) > 0.85
    assert "2 separate masses" in result.review_reason


@pytest.mark.parametrize("centre", [(44, 44, 63), (60, 52, 57)])
def test_a_mass_that_touches_the_boxed_one_is_left_out(centre):
    truth = ball((44, 44, 33), 17)
    result = segment_fibroid(scanned(truth | ball(centre, 16)), loose_box(truth, 2))
    assert iou(result.mask, truth) > 0.86


@pytest.mark.parametrize("first", [0, 4, 7])
def test_frames_5_mm_apart_are_outlined_from_the_first_that_shows_the_lesion_to_the_last(first):
    shape = (100, 100, 100)
    whole = ball((50, 50, 50), (32, 26, 30), shape)
    truth, image = whole[first::10], scanned(whole)[first::10]
    box = Box.around(truth).widened(np.array([1, 8, 8]))
    mask = segment_fibroid(image, box, spacing=(5, 0.5, 0.5)).mask
    assert iou(mask, truth) > 0.9
    assert not mask[~truth.any((1, 2))].any()


def test_a_lesion_that_runs_past_the_box_is_followed_and_flagged():
    truth = ball((44, 44, 44), (32, 18, 20))
    result = segment_fibroid(scanned(truth), (32, 22, 20, 56, 66, 68))
    assert iou(result.mask, truth) > 0.88
    assert "runs past the box" in result.review_reason


def test_a_tight_box_is_never_left():
    truth = ball((44, 44, 44), (32, 18, 20))
    box = Box((32, 26, 24, 57, 63, 65))
    bounds = Box.around(segment_fibroid(scanned(truth), box, tight=True).mask)
    assert (bounds.low >= box.low).all()
    assert (bounds.high <= box.high).all()


def test_a_tight_box_takes_in_a_rim_that_does_not_show():
    truth = ball((44, 44, 44), 26)
    image = scanned(ball((44, 44, 44), 21), -2.0)
    told, untold = (iou(segment_fibroid(image, Box.around(truth), tight=tight).mask, truth) for tight in (True, False))
    assert told > max(untold, 0.8)


def test_a_shadow_is_not_followed_and_is_flagged():
    truth = ball((44, 28, 44), 17)
    shadow = np.maximum.accumulate(truth, axis=1)
    box = loose_box(truth, 3)
    result = segment_fibroid(scanned(shadow), box)
    assert Box.around(result.mask).high[1] <= box.high[1] + 2
    assert "shadow" in result.review_reason


def test_a_lesion_that_the_volume_cuts_off_is_flagged():
    truth = ball((6, 44, 44), 22)
    result = segment_fibroid(scanned(truth), loose_box(truth))
    assert iou(result.mask, truth) > 0.88
    assert "ends flat" in result.review_reason


@pytest.mark.parametrize("method", ["learned", "ncut"])
def test_plain_tissue_is_flagged(method):
    assert segment_fibroid(scanned(np.zeros(SHAPE)), (20, 20, 20, 70, 70, 70), method=method).needs_review


def test_a_known_area_far_from_the_outlines_is_flagged():
    truth = ball((44, 44, 44), 20)
    image, area = scanned(truth), truth[44].sum()
    assert not segment_fibroid(image, loose_box(truth), expected_area=area).needs_review
    assert "expected area" in segment_fibroid(image, loose_box(truth), expected_area=3 * area).review_reason


@pytest.mark.parametrize("other", [(44, 44, 66), (44, 44, 56)], ids=["apart", "touching"])
def test_an_outside_point_in_one_of_two_masses_takes_that_mass_away(other):
    truth = ball((44, 44, 27), 17)
    both = truth | ball(other, 15)
    result = segment_fibroid(scanned(both), loose_box(both), outside=[other])
    assert iou(result.mask, truth) > 0.85


def test_an_inside_point_adds_a_lobe_that_does_not_show():
    seen, lobe = ball((44, 44, 38), 20), ball((44, 44, 56), 12)
    image, box = scanned(seen), loose_box(seen | lobe)
    mask = segment_fibroid(image, box, inside=[(44, 44, 65)]).mask
    assert ndimage.label(mask)[1] == 1
    assert mask[44, 44, 40:66].all()
    assert iou(mask, seen | lobe) > iou(segment_fibroid(image, box).mask, seen | lobe) + 0.015


@pytest.mark.parametrize("seed", range(12))
def test_any_box_in_any_volume_gives_an_outline_that_obeys_any_points(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([8, 9, 20, 70], 3)
    shape[0] = rng.choice([3, 8, 40])
    image = rng.random((*shape, 3)[: 3 + seed % 2]) ** 8
    size = np.maximum(rng.integers(1, shape + 1), (3, 8, 8))
    low = rng.integers(shape - size + 1)
    points = np.column_stack(np.unravel_index(rng.choice(shape.prod(), 4, replace=False), shape))
    inside, outside = points[: seed % 3], points[2 : 2 + seed % 4]
    box = (*low, *(low + size))
    mask = segment_nodule(image, box, inside=inside, outside=outside, tight=seed % 5 == 0).mask
    assert mask.any()
    assert mask[tuple(inside.T)].all()
    assert not mask[tuple(outside.T)].any()


def test_a_further_mass_joins_a_round_guess_only_if_the_box_is_drawn_round_both():
    first, second = ball((44, 44, 24), 15), ball((44, 44, 64), 13)
    image = scanned(first | second)

    def further(box):
        task = checked_task("fibroid", "learned", image, Prompt(box), spacing=None, expected_area=None, settings={})
        block = Block(image, task.box)
        cells = tuple((block.region.low + (np.indices(block.shape).T + 0.5) * block.voxels_a_cell).T.astype(int))
        grey = GreyGuess((first | second)[cells], clarity=0.5)
        found = _further_masses(block, Cutter(task, block, Outliner(find)), first[cells], grey)
        return iou(found, second[cells])

    assert further(loose_box(first | second)) == 1
    assert further((24, 24, 0, 64, 64, 56)) == 0


def faint_pair(seed, gap):
    """Two masses, 4 dB darker than layered tissue, with a gap of so many voxels between them."""
    rng = np.random.default_rng(seed)
    direction = rng.standard_normal(3)
    offset = (16 + gap / 2) * direction / np.linalg.norm(direction)
    truth = ball(44 - offset, 16) | ball(44 + offset, 16)
    echo_db = np.where(truth, -4.0, 1.5 * mottle(SHAPE, (40, 6, 40), rng))
    return truth, phantoms.b_mode(echo_db, rng, psf=(1.2, 0.9, 1.2))


@pytest.mark.parametrize("seed", range(4))
def test_faint_masses_in_layered_tissue_stay_apart(seed):
    truth, image = faint_pair(seed, gap=6)
    result = segment_fibroid(image, loose_box(truth))
    assert ndimage.label(result.mask)[1] == 2
    assert not result.mask[44, 44, 44]
    assert iou(result.mask, truth) > 0.8
    assert "2 separate masses" in result.review_reason


@pytest.mark.parametrize("seed", range(4))
def test_faint_masses_with_a_gap_that_speckle_can_hide_need_review(seed):
    truth, image = faint_pair(seed, gap=2)
    assert segment_fibroid(image, loose_box(truth)).needs_review


def test_a_shape_that_the_3d_network_cannot_make_out_is_outlined_from_planes_and_flagged(monkeypatch):
    def blind(block):
        return LearnedGuess(np.full(block.shape, -1.0), certainty=0.0)

    monkeypatch.setattr("sonocut.methods.volume.guess.learned_guess", blind)
    truth = half_ring()
    result = segment_fibroid(scanned(truth), loose_box(truth))
    assert iou(result.mask, truth) > 0.85
    assert result.review_reason == UNCLEAR


def test_the_methods_without_a_network_use_none_in_a_volume(monkeypatch, tmp_path):
    monkeypatch.setattr("sonocut.methods.volume.network.WEIGHTS", tmp_path / "missing.npz")
    truth = ball((44, 44, 44), 20)
    assert iou(segment_nodule(scanned(truth), loose_box(truth), method="ncut").mask, truth) > 0.85
    with pytest.raises(SonoCutError, match="cannot be read"):
        segment_nodule(scanned(truth), loose_box(truth))


def test_planes_that_are_mostly_doubted_for_different_reasons_give_a_doubt():
    def doubt_of(*doubts):
        return _commonest_doubt([Section(0, 0, np.ones((2, 2), bool), doubt) for doubt in doubts])

    assert doubt_of("", "", "", "faint", "faint", "absent", "small") == "faint"
    assert doubt_of("", "", "faint") == ""


def test_the_depth_of_a_field_is_finer_than_its_cells():
    distance = np.linalg.norm(np.indices((24, 24, 24)) - 11.3, axis=0)
    depth = depth_of_field(5 * (8.2 - distance), np.ones(3))
    is_near = np.abs(distance - 8.2) < 0.5
    assert depth[is_near] == pytest.approx(8.2 - distance[is_near], abs=0.05)


def test_progress_only_rises_and_can_cancel():
    truth = ball((44, 44, 44), (32, 18, 20))
    image, box, shares = scanned(truth), (32, 22, 20, 56, 66, 68), []
    segment_fibroid(image, box, progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)

    def cancel(share):
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        segment_fibroid(image, box, progress=cancel)


def test_xus_method_says_what_it_needs_in_a_volume():
    truth = ball((44, 44, 44), 20)
    with pytest.raises(SonoCutError, match="box of its own"):
        segment_fibroid(scanned(truth), loose_box(truth), method="paper", expected_area=[900, 900])
    with pytest.raises(SonoCutError, match="known size"):
        segment_fibroid(scanned(truth), loose_box(truth), method="paper")


@pytest.mark.parametrize("lengths", [(1, 1, 1), (2.5, 1, 1.2)])
def test_depth_is_the_signed_distance_within_its_band(lengths):
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(20, 40, 40)), 4) > 0
    distance = ndimage.distance_transform_edt(mask, lengths) + ndimage.distance_transform_edt(~mask, lengths)
    expected = np.where(mask, 1, -1) * (np.minimum(distance, BAND) - 0.5)
    assert depth_of(mask, lengths) == pytest.approx(expected, abs=0.1)


def test_a_block_puts_a_shape_back_where_it_was():
    truth = ball((15, 90, 70), (9, 50, 41), (30, 170, 130))
    block = Block(truth.astype(np.uint8), Box((4, 33, 21, 27, 150, 119)))
    restored = np.zeros_like(truth)
    restored[block.region.slices] = block.to_voxels(block.grey, block.region) > 0.5
    assert compare(restored, truth).iou > 0.98
    assert np.argwhere(restored).mean(0) == pytest.approx((15, 90, 70), abs=0.05)


@pytest.mark.parametrize("kind", phantoms.Solid)
def test_each_solid_phantom_lies_in_its_box_and_has_its_masses(kind):
    scan = phantoms.solid(0, kind, (48, 48, 48))
    assert scan.mask[scan.box.slices].sum() == scan.mask.sum() > 500
    assert ndimage.label(scan.mask)[1] == (2 if kind == "apart" else 1)
    assert np.array_equal(np.logical_or.reduce(list(scan.parts.values())), scan.mask) == (kind != "neighbour")


@pytest.mark.parametrize("greys", [(60, 150), (200, 110)], ids=["dark", "bright"])
def test_a_sharp_edged_ball_has_its_true_volume(greys):
    truth = ball((44, 44, 44), 19)
    image = np.where(truth, *greys) * np.random.default_rng(0).gamma(20, 1 / 20, truth.shape)
    mask = segment_fibroid(image, Box.around(truth).widened(5)).mask
    assert mask.sum() == pytest.approx(truth.sum(), rel=0.06)
