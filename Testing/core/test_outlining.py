"""The workflow's outlines of structures to avoid, and its edited outlines."""

import numpy as np
import pytest

from sonocut import phantoms
from sonocut.crop.box import Box
from sonocut.model.image import Image
from sonocut.model.view import Outline
from sonocut.read.scan import Scan
from sonocut.workflow.outlining import edited, outline_structure
from Testing.samples import ellipsoid

NECK = phantoms.neck()


@pytest.mark.parametrize("centre", [(60, 300), (300, 100), (80, 0)], ids=["inside", "cut below", "cut at the left"])
def test_a_structure_covers_the_ellipse_in_its_box_even_where_the_image_cuts_that(centre):
    box = Box((*np.subtract(centre, 40), *np.add(centre, 40)))
    mask = outline_structure(Image("", Scan.from_array(NECK.image)), 0, box)
    assert mask[ellipsoid(mask.shape, centre, (39, 39))].all()


def test_an_edit_takes_back_the_acceptance_of_a_doubted_outline():
    mask = phantoms.nodule().mask
    accepted = Outline(mask, doubt="Faint.", is_accepted=True)
    assert not accepted.review_reason
    assert edited(accepted, np.roll(mask, 2, axis=0)).review_reason == "Faint."
