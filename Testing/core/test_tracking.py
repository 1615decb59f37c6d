import functools

import numpy as np
import pytest

from sonocut import SonoCutError, compare, phantoms, segment_fibroid, segment_nodule, track
from Testing.samples import cine, ellipsoid, moved


def test_a_lesion_that_moves_and_grows_is_held_for_40_frames():
    scan = phantoms.hifu_frame(2)
    motion = [
        (np.argwhere(scan.mask).mean(0), (-1.0 * step, 30 * np.sin(step / 8)), 1 + 0.006 * step) for step in range(41)
    ]
    results = list(track((moved(scan.image, *how) for how in motion), scan.box, segment_fibroid))
    first, last = (compare(results[index].mask, moved(scan.mask, *motion[index], order=0)).iou for index in (0, 40))
    assert last > first - 0.02


@pytest.mark.parametrize("method", ["learned", "ncut"])
@pytest.mark.parametrize("blank", [False, True])
def test_it_stops_and_says_so_when_the_lesion_vanishes(method, blank):
    frames, _masks, box = cine(6, leaves_after=4)
    frames[4] = frames[4] * (not blank)
    followed = track(frames, box, functools.partial(segment_nodule, method=method))
    assert len(list(followed)) == 4
    assert "left the plane after 4 frames" in followed.lost


def test_a_sweep_through_a_ball_ends_near_its_pole():
    ball = ellipsoid((45, 140, 140), (0, 70, 70), (30, 36, 36))
    frames = phantoms.b_mode(ball * -12.0, np.random.default_rng(0), psf=(1.5, 0.9, 1.4))
    followed = track(frames, (24, 24, 116, 116), segment_nodule)
    assert 22 <= len(list(followed)) <= 33
    assert followed.lost


def test_a_lesion_that_stays_is_kept_through_fresh_speckle():
    scan = phantoms.nodule()
    frames = [phantoms.b_mode(scan.mask * -7.0, np.random.default_rng(seed), psf=(0.9, 1.6)) for seed in range(25)]
    results = list(track(frames, scan.box, segment_nodule))
    assert len(results) == 25
    assert compare(results[-1].mask, scan.mask).iou > 0.85


def test_bad_cines_are_refused():
    frames, _masks, box = cine(2)
    for cause, given, corners in (
        ("no frames", [], box),
        ("has shape", [frames[0], frames[1][5:]], box),
        ("not depth", frames, (0, 0, 0, 9, 9, 9)),
    ):
        with pytest.raises(SonoCutError, match=cause):
            list(track(given, corners, segment_nodule))
