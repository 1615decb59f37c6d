"""The features that a clinician chooses on the TI-RADS worksheet, and their points.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from sonocut.errors import SonoCutError


class Feature(StrEnum):
    """The lines of the worksheet."""

    COMPOSITION = "composition"
    ECHOGENICITY = "echogenicity"
    SHAPE = "shape"
    MARGIN = "margin"
    FOCI = "foci"


class Composition(StrEnum):
    """What the nodule is made of."""

    CYSTIC = "cystic"
    SPONGIFORM = "spongiform"
    MIXED = "mixed"
    SOLID = "solid"
    CANNOT_TELL = "cannot tell"


class Echogenicity(StrEnum):
    """How bright its solid part is."""

    ANECHOIC = "anechoic"
    HYPERECHOIC = "hyperechoic"
    ISOECHOIC = "isoechoic"
    HYPOECHOIC = "hypoechoic"
    VERY_HYPOECHOIC = "very hypoechoic"
    CANNOT_TELL = "cannot tell"


class Shape(StrEnum):
    """Along and across the beam, on a transverse image."""

    WIDER_THAN_TALL = "wider than tall"
    TALLER_THAN_WIDE = "taller than wide"


class Margin(StrEnum):
    """What its edge is like."""

    SMOOTH = "smooth"
    ILL_DEFINED = "ill-defined"
    LOBULATED = "lobulated"
    IRREGULAR = "irregular"
    EXTRATHYROIDAL_EXTENSION = "extrathyroidal extension"
    CANNOT_TELL = "cannot tell"


class Foci(StrEnum):
    """Its echogenic foci. All that apply are added up."""

    NONE = "none"
    LARGE_COMET_TAIL = "large comet-tail"
    MACROCALCIFICATION = "macrocalcification"
    RIM = "rim"
    PUNCTATE = "punctate"


_POINTS: dict[Feature, dict[StrEnum, int]] = {
    Feature.COMPOSITION: {
        Composition.CYSTIC: 0,
        Composition.SPONGIFORM: 0,
        Composition.MIXED: 1,
        Composition.SOLID: 2,
        Composition.CANNOT_TELL: 2,
    },
    Feature.ECHOGENICITY: {
        Echogenicity.ANECHOIC: 0,
        Echogenicity.HYPERECHOIC: 1,
        Echogenicity.ISOECHOIC: 1,
        Echogenicity.HYPOECHOIC: 2,
        Echogenicity.VERY_HYPOECHOIC: 3,
        Echogenicity.CANNOT_TELL: 1,
    },
    Feature.SHAPE: {
        Shape.WIDER_THAN_TALL: 0,
        Shape.TALLER_THAN_WIDE: 3,
    },
    Feature.MARGIN: {
        Margin.SMOOTH: 0,
        Margin.ILL_DEFINED: 0,
        Margin.LOBULATED: 2,
        Margin.IRREGULAR: 2,
        Margin.EXTRATHYROIDAL_EXTENSION: 3,
        Margin.CANNOT_TELL: 0,
    },
    Feature.FOCI: {
        Foci.NONE: 0,
        Foci.LARGE_COMET_TAIL: 0,
        Foci.MACROCALCIFICATION: 1,
        Foci.RIM: 2,
        Foci.PUNCTATE: 3,
    },
}
POINTS = {
    str(feature): {str(choice): points for choice, points in choices.items()} for feature, choices in _POINTS.items()
}
"""The same in plain words, which is how Qt and argparse need them. A member of an enum looks up its word."""

Choices = Mapping[Feature, tuple[str, ...]]
"""What is chosen for each feature. Only the foci can have more than one choice."""


@dataclass(frozen=True)
class Worksheet:
    """The clinician's choices for one nodule, as members of the enums above or their words. None is not chosen yet."""

    composition: str | None = None
    echogenicity: str | None = None
    margin: str | None = None
    foci: tuple[str, ...] = ()
    shape: str | None = None
    """Left out, it is measured on a transverse view."""


def _checked(feature: Feature, *words: str | None) -> tuple[str, ...]:
    known = POINTS[feature]
    for word in words:
        if word and word not in known:
            raise SonoCutError(f"The TI-RADS {feature} must be one of: {', '.join(known)}; not {word!r}.")
    return tuple(sorted(choice for choice in known if choice in words))


def checked_choices(worksheet: Worksheet) -> Choices:
    """A worksheet's choices by feature, or an error that names the one that cannot be."""
    foci = _checked(Feature.FOCI, *worksheet.foci)
    if Foci.NONE in foci and len(foci) > 1:
        raise SonoCutError("The echogenic foci cannot be both none and present.")
    return {
        Feature.COMPOSITION: _checked(Feature.COMPOSITION, worksheet.composition),
        Feature.ECHOGENICITY: _checked(Feature.ECHOGENICITY, worksheet.echogenicity),
        Feature.SHAPE: _checked(Feature.SHAPE, worksheet.shape),
        Feature.MARGIN: _checked(Feature.MARGIN, worksheet.margin),
        Feature.FOCI: foci,
    }
