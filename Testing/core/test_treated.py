"""The outline of the part that takes up no contrast."""

import numpy as np
import pytest

from sonocut import NoOutlineError, compare, phantoms
from sonocut.model.image import Image
from sonocut.read.scan import Scan
from sonocut.workflow.treated import outline_non_perfused
from Testing.samples import ellipsoid


@pytest.mark.parametrize("box", ["snug", "loose", "wide"])
@pytest.mark.parametrize("rim_db", [-4, 6])
@pytest.mark.parametrize("seed", range(4))
def test_a_living_rim_is_no_part_of_it(seed, rim_db, box):
    rng = np.random.default_rng(seed)
    radii = np.array([60, 75])
    fibroid = ellipsoid((260, 300), (130, 150), radii)
    core = ellipsoid((260, 300), (130, 150), radii * rng.uniform(0.6, 0.9))
    frame = phantoms.b_mode(np.where(core, -25.0, fibroid * rim_db), rng, psf=(0.9, 1.6))
    mask = outline_non_perfused(Image("", Scan.from_array(frame)), 0, phantoms.box_round(core, box, rng))
    assert mask.sum() < 1.04 * core.sum()
    assert compare(mask, core).iou > 0.9


def test_a_bright_part_is_refused():
    rng = np.random.default_rng(0)
    bright = ellipsoid((200, 200), (100, 100), (40, 50))
    frame = phantoms.b_mode(bright * 12.0, rng, psf=(0.9, 1.6))
    with pytest.raises(NoOutlineError, match="darker"):
        outline_non_perfused(Image("", Scan.from_array(frame)), 0, phantoms.box_round(bright, "loose", rng))


def test_it_is_found_in_a_volume():
    rng = np.random.default_rng(0)
    fibroid, core = (ellipsoid((80, 80, 80), (40, 40, 40), (radius,) * 3) for radius in (26, 20))
    volume = phantoms.b_mode(np.where(core, -25.0, fibroid * 5), rng, psf=(1.2, 0.9, 1.2))
    image = Image("", Scan.from_array(volume, (0.5, 0.5, 0.5)))
    mask = outline_non_perfused(image, None, phantoms.box_round(core, "loose", rng))
    assert mask.sum() < 1.04 * core.sum()
    assert compare(mask, core).iou > 0.85
