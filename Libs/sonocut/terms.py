"""What each kind of segment is called, its colour, and its SNOMED CT codes.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sonocut import colours
from sonocut.kinds import Role


class Code(NamedTuple):
    """A SNOMED CT code."""

    value: str
    meaning: str


_ALTERED = Code("49755003", "Morphologically Altered Structure")
_TISSUE = Code("85756007", "Tissue")
_ANATOMY = Code("123037004", "Anatomical Structure")
_MASS = Code("4147007", "Mass")
_UTERUS = Code("35039007", "Uterus")
_THYROID = Code("69748006", "Thyroid")
_OUTLINE = colours.OUTLINE.fractions
_TO_AVOID = colours.AVOID.fractions


@dataclass(frozen=True)
class Term:
    """One kind of segment."""

    name: str
    colour: tuple[float, float, float]
    category: Code
    type: Code
    region: Code | None = None

    @property
    def slicer_entry(self) -> str:
        """The value of a segment's TerminologyEntry tag."""
        category, kind, region = (
            f"SCT^{code.value}^{code.meaning}" if code else "^^" for code in (self.category, self.type, self.region)
        )
        return (
            f"Segmentation category and type - DICOM master list~{category}~{kind}~^^"
            f"~Anatomic codes - DICOM master list~{region}~^^"
        )


TERMS = {
    "fibroid": Term("Fibroid", _OUTLINE, _ALTERED, _MASS, _UTERUS),
    "nodule": Term("Nodule", _OUTLINE, _ALTERED, Code("27925004", "Nodule"), _THYROID),
    "lesion": Term("Lesion", _OUTLINE, _ALTERED, _MASS),
    "treatment": Term("Treatment region", colours.TREATMENT.fractions, _ALTERED, _MASS, _UTERUS),
    "tissue": Term("Region", (0.7, 0.7, 0.7), _TISSUE, _TISSUE),
    "gland": Term("Thyroid gland", (0.85, 0.7, 0.55), _ANATOMY, _THYROID),
    "trachea": Term("Trachea", _TO_AVOID, _ANATOMY, Code("44567001", "Trachea")),
    "vessel": Term("Vessel", _TO_AVOID, _ANATOMY, Code("59820001", "Blood vessel")),
    "avoid": Term("Structure to avoid", _TO_AVOID, _TISSUE, _TISSUE),
    "non-perfused": Term("Non-perfused part", colours.NON_PERFUSED.fractions, _ALTERED, Code("6574001", "Necrosis")),
}
STRUCTURE_TERMS = {role: TERMS[role] for role in Role}
