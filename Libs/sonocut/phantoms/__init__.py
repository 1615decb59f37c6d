"""Simulated ultrasound with known outlines."""

from sonocut.phantoms.organs import THREE_TUMOUR_KINDS, fibroid, neck, nodule, three_tumours
from sonocut.phantoms.shapes import MARGINS, Phantom, box_round
from sonocut.phantoms.solids import Solid, solid, stack
from sonocut.phantoms.speckle import b_mode
from sonocut.phantoms.tutorials import grown_nodule, pelvis, treated_fibroid
from sonocut.phantoms.varied import hifu_frame, varied_lesion

__all__ = [
    "MARGINS",
    "THREE_TUMOUR_KINDS",
    "Phantom",
    "Solid",
    "b_mode",
    "box_round",
    "fibroid",
    "grown_nodule",
    "hifu_frame",
    "neck",
    "nodule",
    "pelvis",
    "solid",
    "stack",
    "three_tumours",
    "treated_fibroid",
    "varied_lesion",
]
