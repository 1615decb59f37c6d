"""Small exams on phantoms, for the tests of findings, pictures and reports."""

import dataclasses

import numpy as np

from sonocut import phantoms
from sonocut.kinds import Organ, Plane, Role
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol
from sonocut.read.scan import Kind, Scan
from Testing.samples import ellipsoid

TR3 = Worksheet("solid", "isoechoic", "smooth", ("none",))
TR4 = Worksheet("solid", "hypoechoic", "smooth", ("none",))
TR5 = Worksheet("solid", "hypoechoic", "smooth", ("punctate",))
PROTOCOL = Protocol("Device", 4, 5, 4, 10, 4, 8, aperture_mm=80, focal_length_mm=160)


def view_of(pixels, mask, spacing, plane=None, **marks):
    """A view of a frame or a volume. The keywords go to its image."""
    is_volume = mask.ndim == 3
    scan = Scan.from_array(pixels, spacing, kind=Kind.VOLUME if is_volume else Kind.FRAME)
    return View.of(Image("DOE^JANE", scan, **marks), None if is_volume else 0, Outline(mask), plane)


def speckled(mask, seed=0):
    """A dark lesion in bright tissue."""
    return phantoms.b_mode(mask * -10.0, np.random.default_rng(seed), psf=(0.9, 1.6, 1.3)[: mask.ndim])


def oval(height_mm, width_mm, plane=None, **marks):
    """A view of an upright ellipse."""
    spacing = (0.2, 0.2)
    mask = ellipsoid((180, 220), (90.3, 110.4), (height_mm / 2, width_mm / 2), spacing)
    return view_of(speckled(mask), mask, spacing, plane, **marks)


def nodule(name, width_mm, height_mm, length_mm, worksheet=TR4, **entered):
    """A nodule on both planes."""
    views = (oval(height_mm, width_mm, Plane.TRANSVERSE), oval(height_mm, length_mm, Plane.SAGITTAL))
    return Lesion(name, Organ.NODULE, views, worksheet=worksheet, **entered)


def neck(entry=None, structures=None):
    """The nodule of the neck phantom, with the skin marked, and by default the trachea."""
    scan = phantoms.neck()
    if structures is None:
        structures = [Structure("Airway", Role.TRACHEA, {0: scan.parts["trachea"]})]
    marks = {"skin": np.array([[4.0, 100.0]]), "structures": tuple(structures)}
    view = view_of(scan.image, scan.mask, scan.spacing, Plane.TRANSVERSE, **marks)
    view = dataclasses.replace(view, entry=None if entry is None else np.array(entry, float))
    return Lesion("Right 1", Organ.NODULE, (view,), "Right lobe, middle", TR4, wants_biopsy=True)


def fibroid(has_bowel=True, protocol=PROTOCOL):
    """A fibroid with the skin marked, and perhaps a loop of bowel over its right side and the sacrum behind it."""
    spacing, shape = (0.4, 0.4), (340, 380)
    mask = ellipsoid(shape, (190, 180), (28, 34), spacing)
    structures = (
        Structure("bowel", Role.AVOID, {0: ellipsoid(shape, (85, 275), (6, 12), spacing)}),
        Structure("sacrum", Role.AVOID, {0: ellipsoid(shape, (305, 180), (5, 30), spacing)}),
    )
    marks = {"skin": np.array([[30.0, 100.0]]), "structures": structures if has_bowel else ()}
    view = view_of(speckled(mask), mask, spacing, Plane.SAGITTAL, **marks)
    return Lesion("Fibroid 1", Organ.FIBROID, (view,), "Anterior wall", protocol=protocol)


def fibroid_in_a_volume(beam=(1.0, 0.0, 0.0)):
    """A fibroid and a loop of bowel in a volume whose beam runs through the slices."""
    spacing, shape = (1.2, 1.0, 1.0), (80, 90, 100)
    mask = ellipsoid(shape, (48, 45, 48), (22, 24, 28), spacing)
    bowel = Structure("bowel", Role.AVOID, {None: ellipsoid(shape, (18, 45, 80), (5, 25, 9), spacing)})
    marks = {"skin": np.array([[4.0, 0.0, 0.0]]), "structures": (bowel,), "entered_beam": beam}
    return Lesion("Fibroid 2", Organ.FIBROID, (view_of(speckled(mask), mask, spacing, **marks),), protocol=PROTOCOL)
