"""Following a lesion through a cine."""

import functools

import numpy as np
import pytest
from PIL import Image

from sonocut import CancelledError, SonoCutError, compare, phantoms, segment_fibroid, segment_nodule, track
from sonocut.crop.box import Box
from sonocut.phantoms.sweeps import sweep
from sonocut.tracking import follow
from Testing.samples import cine, ellipsoid, moved
from Testing.shared import shared
from Training.prompts import border_of, true_calipers

BALL = ellipsoid((45, 160, 190), (22, 80, 95), (20, 42, 54))
"""From frame 3 to frame 41."""
THROUGH_BALL = phantoms.b_mode(BALL * -10.0, np.random.default_rng(1), psf=(2.5, 0.9, 1.6))


def ious(results, masks):
    return np.array([compare(result.mask, masks[number]).iou for number, result in results.items()])


def test_a_lesion_that_moves_and_grows_is_held_for_40_frames():
    scan = phantoms.hifu_frame(2)
    centre = np.argwhere(scan.mask).mean(0)
    motions = [(centre, (-1.0 * step, 30 * np.sin(step / 8)), 1 + 0.006 * step) for step in range(41)]
    results = list(track((moved(scan.image, *motion) for motion in motions), scan.box, segment_fibroid))
    first, last = (compare(results[index].mask, moved(scan.mask, *motions[index], order=0)).iou for index in (0, 40))
    assert last > first - 0.02


@pytest.mark.parametrize("method", ["learned", "ncut"])
@pytest.mark.parametrize("blank", [False, True])
def test_it_stops_and_says_so_when_the_lesion_vanishes(method, blank):
    frames, _masks, box = cine(6, leaves_after=4)
    frames[4] = frames[4] * (not blank)
    followed = track(frames, box, functools.partial(segment_nodule, method=method))
    assert len(list(followed)) == 4
    assert "left the plane after 4 frames" in followed.lost


@pytest.mark.parametrize("method", ["learned", "ncut"])
def test_from_near_one_pole_the_outline_grows_with_the_lesion_and_ends_near_the_other(method):
    followed = track(THROUGH_BALL[4:], Box.around(BALL[4]).widened(6), segment_nodule, method=method)
    results = dict(enumerate(followed, start=4))
    assert 37 <= max(results) <= 43
    assert followed.lost
    assert ious({number: results[number] for number in range(9, 36)}, BALL).min() > 0.75
    unflagged = {number: results[number] for number in range(4, 9) if not results[number].needs_review}
    assert method == "ncut" or (ious(unflagged, BALL) > 0.7).all()


def test_a_doubted_first_outline_passes_its_doubt_to_the_frames_that_resemble_it():
    scan = phantoms.fibroid()
    results = list(track([scan.image] * 3, scan.box, segment_fibroid, expected_area=scan.mask.sum() / 4))
    assert ["expected area" in result.review_reason for result in results] == [True] * 3


def test_following_goes_both_ways_with_a_box_that_holds_the_lesion():
    following = follow(THROUGH_BALL, {30: BALL[30]}, segment_nodule)
    results = dict(following)
    assert set(range(6, 39)) - {30} <= results.keys() <= set(range(1, 44)) - {30}
    for number in set(range(6, 39)) - {30}:
        box = Box(results[number].box)
        assert BALL[number][box.slices].sum() == BALL[number].sum()
        assert box.size.prod() < 5 * Box.around(BALL[number]).size.prod()
    assert ["forwards" in following.lost[0], "backwards" in following.lost[1]] == [True, True]


def test_each_frame_follows_the_nearer_anchor():
    scan = phantoms.nodule(1)
    twins = np.hstack([scan.image, scan.image])
    nothing = np.zeros_like(scan.mask)
    left, right = np.hstack([scan.mask, nothing]), np.hstack([nothing, scan.mask])
    results = list(follow([twins] * 10, {1: left, 8: right}, segment_nodule))
    assert sorted(number for number, _result in results) == [0, 2, 3, 4, 5, 6, 7, 9]
    assert ious(dict(results), [left] * 5 + [right] * 5).min() > 0.9


@pytest.mark.parametrize("noise", [0, 40])
def test_a_correction_on_an_anchor_carries_to_its_neighbours(noise):
    scan = phantoms.nodule(1)
    extent = Box.around(scan.mask)
    with_lobe = scan.mask | ellipsoid(scan.mask.shape, (extent.centre[0], extent[3]), (20, 22))
    lobe = with_lobe & ~scan.mask
    noisy = np.roll(scan.image + np.random.default_rng(0).normal(0, noise, (5, *scan.mask.shape)), 4, axis=2)
    noisy[2] = scan.image
    results = dict(follow(noisy, {2: with_lobe}, segment_nodule))
    assert len(results) == 4
    for result in results.values():
        assert result.mask[np.roll(lobe, 4, axis=1)].mean() > 0.8


def test_an_anchor_beyond_a_bad_frame_reaches_back_to_it():
    frames, masks, _box = cine(9)
    frames[2] = frames[2] * 0
    following = follow(frames, {0: masks[0], 8: masks[8]}, segment_nodule)
    results = dict(following)
    assert sorted(results) == [1, 3, 4, 5, 6, 7]
    assert ious(results, masks).min() > 0.9
    assert len(following.lost) == 2


def test_a_lesion_that_stays_is_kept_through_fresh_speckle():
    scan = phantoms.nodule()
    frames = [phantoms.b_mode(scan.mask * -7.0, np.random.default_rng(seed), psf=(0.9, 1.6)) for seed in range(25)]
    results = list(track(frames, scan.box, segment_nodule))
    assert len(results) == 25
    assert compare(results[-1].mask, scan.mask).iou > 0.85


def test_a_simulated_freehand_sweep_is_followed_from_pole_to_pole():
    scan = sweep(4)
    shown = np.flatnonzero(scan.masks.any(axis=(1, 2)))
    start = int(shown[len(shown) // 5])
    results = dict(follow(scan.frames, {start: scan.masks[start]}, segment_nodule))
    assert ious({number: results[number] for number in shown[4:-4] if number != start}, scan.masks).mean() > 0.82


def test_the_real_sweep_is_followed_while_the_nodule_is_in_plain_view():
    folder = shared("ultrasound", "vtus")
    frames, masks = (
        [np.array(Image.open(path)) for path in sorted((folder / kind).iterdir())] for kind in ("frames", "masks")
    )
    masks = [mask > 0 for mask in masks]
    results = dict(follow(frames, {45: masks[45]}, segment_nodule))
    assert len(results) >= 80
    assert ious(results, masks).mean() > 0.7


def test_tracking_starts_from_calipers_and_passes_a_known_area_on_to_xus_method():
    frames, masks, box = cine(3)
    from_calipers = track(frames, None, segment_nodule, calipers=true_calipers(border_of(masks[0])))
    by_xu = track(frames, box, segment_fibroid, method="paper", expected_area=masks[0].sum())
    for followed in (from_calipers, by_xu):
        scores = ious(dict(enumerate(followed)), masks)
        assert len(scores) == 3
        assert scores.min() > 0.8


def test_cancelling_and_wrong_options_are_not_taken_for_the_lesions_end():
    def cancel(_share):
        raise CancelledError

    frames, masks, _box = cine(3)
    with pytest.raises(CancelledError):
        list(follow(frames, {0: masks[0]}, segment_nodule, progress=cancel))
    with pytest.raises(SonoCutError, match="no setting smoothness"):
        list(follow(frames, {0: masks[0]}, segment_nodule, smoothness=2))


def test_bad_cines_are_refused():
    frames, masks, box = cine(2)
    for cause, given, corners in (
        ("no frames", [], box),
        ("has shape", [frames[0], frames[1][5:]], box),
        ("not depth", frames, (0, 0, 0, 9, 9, 9)),
    ):
        with pytest.raises(SonoCutError, match=cause):
            list(track(given, corners, segment_nodule))
    for cause, anchors in (
        ("one frame before", {}),
        ("no frame 2", {2: masks[0]}),
        ("has shape", {0: masks[0][1:]}),
        ("is empty", {0: masks[0] & False}),
    ):
        with pytest.raises(SonoCutError, match=cause):
            follow(frames, anchors, segment_nodule)
