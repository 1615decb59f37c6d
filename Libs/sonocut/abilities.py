"""What each method can do. Other code reads this table, and never branches on a method's name.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from dataclasses import dataclass, replace

from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ


@dataclass(frozen=True)
class Abilities:
    """What one method can do for one organ."""

    title: str
    """Its name for clinicians."""
    pipeline: str
    """The folder of `sonocut.methods` whose `pipeline.find` outlines a frame."""
    takes_points: bool = False
    """It can be steered by correction points. Any method can correct an existing outline with them."""
    takes_several_areas: bool = False
    """It finds several tumours in one box, given the area of each."""
    needs_area: bool = False
    """It needs the lesion's known size, unless its settings fix the number of regions."""
    needs_scikit_image: bool = False
    has_stages: bool = False
    """Its result holds intermediate images."""
    uses_network: bool = False
    """It is the neural network, which is the same for every organ."""
    is_live: bool = False
    """It is quick enough to follow a box or calipers while they are dragged."""
    room: float = 0.0
    """The tissue that it must see on each side of a lesion, as a share of the lesion's extent."""
    located_by: Method | None = None
    """The method that first finds the lesion in a volume, if this one may find nothing."""


_LEARNED = Abilities("Learned (recommended)", "learned", takes_points=True, uses_network=True, is_live=True)
_NCUT = Abilities("Smooth outline (no network)", "ncut", takes_points=True, has_stages=True)
_ZHAO = Abilities("Zhao 2013, as published", "zhao", has_stages=True, room=0.3, located_by=Method.NCUT)
_XU = Abilities(
    "Xu 2015, as published",
    "xu",
    takes_several_areas=True,
    needs_area=True,
    needs_scikit_image=True,
    has_stages=True,
    room=0.5,
    located_by=Method.NCUT,
)

_TABLE = {
    (Organ.FIBROID, Method.LEARNED): _LEARNED,
    (Organ.FIBROID, Method.NCUT): replace(_NCUT, needs_scikit_image=True),
    (Organ.FIBROID, Method.PAPER): _XU,
    (Organ.NODULE, Method.LEARNED): _LEARNED,
    (Organ.NODULE, Method.NCUT): _NCUT,
    (Organ.NODULE, Method.PAPER): _ZHAO,
}


def checked_method(method: object) -> Method:
    """The method with this name."""
    try:
        return Method(method)  # type: ignore[arg-type]
    except ValueError:
        raise SonoCutError(f"The method must be one of {', '.join(Method)}, not {method!r}.") from None


def abilities(organ: str, method: str) -> Abilities:
    """What a method can do for an organ.

    >>> abilities(Organ.NODULE, Method.PAPER).takes_points
    False
    """
    key = (Organ(organ), checked_method(method))
    if key not in _TABLE:
        raise SonoCutError(f"The {method} method outlines a fibroid or a nodule, not a {organ}.")
    return _TABLE[key]
