"""What each kind of segment is called, its colour, and its SNOMED CT codes."""

from dataclasses import dataclass

from sonocut.kinds import Role

Code = tuple[str, str]
"""A SNOMED CT code and its meaning."""

_ALTERED = ("49755003", "Morphologically Altered Structure")
_TISSUE = ("85756007", "Tissue")
_OUTLINE = (1.0, 0.87, 0.2)
_TO_AVOID = (0.73, 0.55, 1.0)
_ANATOMY = ("123037004", "Anatomical Structure")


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
            f"SCT^{code[0]}^{code[1]}" if code else "^^" for code in (self.category, self.type, self.region)
        )
        return (
            f"Segmentation category and type - DICOM master list~{category}~{kind}~^^"
            f"~Anatomic codes - DICOM master list~{region}~^^"
        )


TERMS = {
    "fibroid": Term("Fibroid", _OUTLINE, _ALTERED, ("4147007", "Mass"), ("35039007", "Uterus")),
    "nodule": Term("Nodule", _OUTLINE, _ALTERED, ("27925004", "Nodule"), ("69748006", "Thyroid")),
    "lesion": Term("Lesion", _OUTLINE, _ALTERED, ("4147007", "Mass")),
    "treatment": Term("Treatment region", (0.43, 0.59, 1.0), _ALTERED, ("4147007", "Mass"), ("35039007", "Uterus")),
    "tissue": Term("Region", (0.7, 0.7, 0.7), _TISSUE, _TISSUE),
    "gland": Term("Thyroid gland", (0.85, 0.7, 0.55), _ANATOMY, ("69748006", "Thyroid")),
    "trachea": Term("Trachea", _TO_AVOID, _ANATOMY, ("44567001", "Trachea")),
    "vessel": Term("Vessel", _TO_AVOID, _ANATOMY, ("59820001", "Blood vessel")),
    "avoid": Term("Structure to avoid", _TO_AVOID, _TISSUE, _TISSUE),
    "non-perfused": Term("Non-perfused part", (1.0, 0.51, 0.82), _ALTERED, ("6574001", "Necrosis")),
}
STRUCTURE_TERMS = {role: TERMS[role] for role in Role}
