"""The kinds of thing that SonoCut tells apart. Each value is the word that users type and that files hold.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from enum import StrEnum


class Organ(StrEnum):
    """What a lesion is."""

    FIBROID = "fibroid"
    NODULE = "nodule"
    LESION = "lesion"
    """The user did not say."""


class Method(StrEnum):
    """How an outline is found."""

    LEARNED = "learned"
    NCUT = "ncut"
    PAPER = "paper"


class Plane(StrEnum):
    """How a frame cuts the body."""

    TRANSVERSE = "transverse"
    SAGITTAL = "sagittal"


class Role(StrEnum):
    """What a structure is that a needle or a beam must keep away from."""

    TRACHEA = "trachea"
    VESSEL = "vessel"
    AVOID = "avoid"
    """Any other: bowel, bone or a scar."""


class Provenance(StrEnum):
    """Where an outline comes from."""

    OUTLINED = "outlined"
    """A method made it from the user's prompt on this frame."""
    FOLLOWED = "followed"
    """It was carried here from another frame of a cine."""
    EDITED = "edited"
    """The user changed it by hand."""
    IMPORTED = "imported"
    """It was made elsewhere."""
