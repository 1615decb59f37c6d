"""A scan of pixels that are already in memory."""

import numpy as np
import pytest

from sonocut import SonoCutError
from sonocut.read.scan import Kind, Scan
from Testing.dicom_samples import noise


@pytest.mark.parametrize(
    ("shape", "kind", "count"),
    [
        ((20, 30), Kind.FRAME, 1),
        ((20, 30, 3), Kind.FRAME, 1),
        ((9, 20, 30), Kind.VOLUME, 9),
        ((9, 20, 30, 3), Kind.VOLUME, 9),
    ],
)
def test_an_arrays_shape_tells_what_it_is(shape, kind, count):
    scan = Scan.from_array(noise(*shape))
    assert (scan.kind, scan.shape) == (kind, (count, 20, 30))
    assert scan.calibration((0, 0, 9, 9)).spacing is None


def test_a_list_of_frames_is_a_cine_that_is_not_copied_and_its_spacing_is_the_callers_word():
    frames = list(noise(3, 20, 30))
    scan = Scan.from_array(frames, spacing=1)
    assert scan.kind is Kind.CINE
    assert scan.frame(2) is frames[2]
    assert scan.calibration((0, 0, 9, 9)).spacing == (1, 1)
    assert scan.as_volume(5).calibration((0, 0, 0, 3, 9, 9)).spacing == (5, 1, 1)


@pytest.mark.parametrize(
    ("pixels", "cause"), [([np.zeros((9, 9)), np.zeros((9, 8))], "one size"), ("scan.png", "array of real numbers")]
)
def test_what_is_no_image_is_refused(pixels, cause):
    with pytest.raises(SonoCutError, match=cause):
        Scan.from_array(pixels)
