"""What is done for each organ. Nothing else asks which organ a lesion is.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from dataclasses import dataclass

from sonocut.kinds import Organ, Role
from sonocut.terms import TERMS, Term


@dataclass(frozen=True)
class Traits:
    """One organ's row of the table."""

    term: Term
    outlined_as: Organ
    """Whose methods and settings outline it."""
    takes_known_size: bool = False
    has_worksheet: bool = False
    has_biopsy_plan: bool = False
    has_hifu_plan: bool = False
    has_partition: bool = False
    """Its paper splits a frame into regions that the user can name."""
    roles: tuple[Role, ...] = ()
    """The structures that its plan usually has to avoid."""
    locations: tuple[str, ...] = ()
    """The usual places, to choose from. The user may type any other."""


_LOBE_THIRDS = tuple(f"{side} lobe, {third}" for side in ("Right", "Left") for third in ("upper", "middle", "lower"))

ORGANS = {
    Organ.FIBROID: Traits(
        TERMS["fibroid"],
        Organ.FIBROID,
        takes_known_size=True,
        has_hifu_plan=True,
        roles=(Role.AVOID,),
        locations=("Anterior wall", "Posterior wall", "Fundus", "Right wall", "Left wall", "Cervix"),
    ),
    Organ.NODULE: Traits(
        TERMS["nodule"],
        Organ.NODULE,
        has_worksheet=True,
        has_biopsy_plan=True,
        has_partition=True,
        roles=(Role.TRACHEA, Role.VESSEL),
        locations=(*_LOBE_THIRDS, "Isthmus"),
    ),
    Organ.LESION: Traits(TERMS["lesion"], Organ.FIBROID, takes_known_size=True),
}
