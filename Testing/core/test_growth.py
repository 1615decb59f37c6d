import math

import pytest

from sonocut import Measurements
from sonocut.kinds import Plane
from sonocut.measurement.growth import compare_sizes
from sonocut.measurement.lesion_size import MeasuredView, lesion_size


def plane(which, longest, perpendicular):
    return MeasuredView(which, Measurements(max_diameter_mm=longest, perpendicular_mm=perpendicular))


def planes(width, height, length):
    return lesion_size([plane(Plane.TRANSVERSE, width, height), plane(Plane.SAGITTAL, length, height)])


def volume(ml, *diameters):
    sizes = dict(zip(("max_diameter_mm", "perpendicular_mm", "third_diameter_mm"), diameters, strict=True))
    return lesion_size([MeasuredView(None, Measurements(volume_ml=ml, **sizes))])


@pytest.mark.parametrize(
    ("before", "after", "significant"),
    [
        ((10.0, 10.0, 10.0), (12.0, 12.0, 10.0), True),  # exactly 20% and 2 mm
        ((10.5, 10.5, 10.0), (12.6, 12.6, 10.0), True),  # the same, where floating point falls just short
        ((10.0, 10.0, 10.0), (12.0, 11.9, 10.0), False),
        ((5.0, 5.0, 10.0), (6.0, 6.0, 10.0), False),  # 20%, but not 2 mm
        ((20.0, 20.0, 20.0), (23.0, 23.0, 20.0), False),  # 2 mm, but not 20%
        ((10.0, 10.0, 10.0), (10.0, 10.0, 15.0), True),  # exactly 50% in volume
        ((10.0, 10.0, 10.0), (10.0, 10.0, 14.9), False),
        ((20.0, 20.0, 20.0), (10.0, 10.0, 10.0), False),
    ],
)
def test_growth_on_both_sides_of_each_rule(before, after, significant):
    growth = compare_sizes(planes(*before), planes(*after))
    assert growth.significant is significant
    assert [change.after for change in growth.diameters] == list(after)
    assert growth.volume.share == pytest.approx(math.prod(after) / math.prod(before) - 1)


def test_a_volume_just_short_of_the_rule_is_not_shown_as_meeting_it():
    growth = compare_sizes(volume(1.0, 13.0, 12.0, 12.0), volume(1.498, 14.0, 14.0, 14.0))
    assert growth.headline.text == "No significant growth (volume +49%)"


def test_a_volume_and_two_planes_are_compared_by_rank_with_a_note():
    growth = compare_sizes(planes(12.0, 8.0, 20.0), volume(1.0, 20.0, 12.0, 8.0))
    assert [change.difference for change in growth.diameters] == [0, 0, 0]
    assert "3D outline" in growth.notes[0]


def test_one_plane_is_compared_with_the_same_plane_only():
    transverse = lesion_size([plane(Plane.TRANSVERSE, 15.0, 12.0)])
    sagittal = lesion_size([plane(Plane.SAGITTAL, 20.0, 16.0)])
    same_plane = compare_sizes(planes(12.0, 8.0, 20.0), transverse)
    assert (same_plane.significant, same_plane.volume) == (True, None)
    assert compare_sizes(transverse, sagittal).significant is None


def test_growth_cannot_be_told_without_millimetres():
    assert compare_sizes(lesion_size([plane(None, None, None)]), planes(9.0, 9.0, 9.0)).significant is None
