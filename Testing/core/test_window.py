"""A window's way to its grid and back."""

import numpy as np
import pytest

from sonocut.crop.box import Box
from sonocut.crop.window import Window

RAMP = np.add.outer(3.0 * np.arange(90), np.arange(120))


@pytest.mark.parametrize("seed", range(5))
def test_sampling_and_restoring_give_back_a_smooth_image(seed):
    rng = np.random.default_rng(seed)
    window = Window(*rng.uniform(2, 20, 2), *rng.uniform(30, 60, 2))
    box = window.pixels(RAMP.shape).widened(-3)
    np.testing.assert_allclose(window.restore(window.sample(RAMP, 40), box), RAMP[box.slices], atol=0.7)


def test_beyond_the_image_its_edge_is_repeated_and_no_mask_covers_anything():
    window = Window(-20, 100, 40, 40)
    assert window.sample(RAMP, 40)[0, -1] == RAMP[0, -1]
    assert window.cover(np.ones(RAMP.shape, bool), 40).sum() == 20 * 20
    assert window.pixels(RAMP.shape) == Box((0, 100, 20, 120))
