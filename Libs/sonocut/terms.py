"""What each kind of segment is called, its colour, and its SNOMED CT codes."""

from dataclasses import dataclass

Code = tuple[str, str]
"""A SNOMED CT code and its meaning."""

_ALTERED = ("49755003", "Morphologically Altered Structure")
_TISSUE = ("85756007", "Tissue")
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
    "fibroid": Term("Fibroid", (1.0, 0.62, 0.2), _ALTERED, ("4147007", "Mass"), ("35039007", "Uterus")),
    "nodule": Term("Nodule", (1.0, 0.85, 0.2), _ALTERED, ("27925004", "Nodule"), ("69748006", "Thyroid")),
    "lesion": Term("Lesion", (1.0, 0.62, 0.2), _ALTERED, ("4147007", "Mass")),
    "treatment": Term("Treatment region", (0.35, 0.95, 0.48), _ALTERED, ("4147007", "Mass"), ("35039007", "Uterus")),
    "tissue": Term("Region", (0.7, 0.7, 0.7), _TISSUE, _TISSUE),
    "gland": Term("Thyroid gland", (0.55, 0.75, 0.4), _ANATOMY, ("69748006", "Thyroid")),
    "trachea": Term("Trachea", (0.4, 0.65, 1.0), _ANATOMY, ("44567001", "Trachea")),
}
