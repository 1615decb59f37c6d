"""The tilt of the beam that frees most of a fibroid."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.plan.placement import Placement, Site
from sonocut.text import counted

USUAL_MAX_TILT_DEG = 30.0
"""How far to search, where the protocol does not say how far the device can lean."""

_SAMPLE_SPOTS = 150
_SAMPLE_POINTS = 1500
"""Tilts are compared on so many spots, and so many points of each structure."""

Angles = tuple[float, ...]
"""Degrees towards each of `Beam.across`."""


@dataclass(frozen=True)
class _Search:
    steps_deg: tuple[int, ...]
    """The whole range is tried at the first step, and then the best tilt's surroundings at each finer one."""
    finalists: int
    """How many of the best tilts are planned in full."""


_SEARCHES = {2: _Search((4, 2, 1), finalists=3), 3: _Search((10, 5, 2), finalists=1)}
"""On a frame, and in a volume."""


@dataclass(frozen=True)
class TiltProposal:
    """The angles to put into the protocol, and how many spots the plan then has."""

    tilt_deg: float
    side_tilt_deg: float | None
    """None on a frame."""
    spot_count: int

    @property
    def text(self) -> str:
        """As a table shows it."""
        side = "" if self.side_tilt_deg is None else f" with a side tilt of {self.side_tilt_deg:g}°"
        return f"{self.tilt_deg:g}°{side}, for {counted(self.spot_count, 'spot')}"


def lean_deg(angles: Angles) -> float:
    """The angle between the tilted beam and the upright one."""
    slope = np.linalg.norm(np.tan(np.radians(angles)))
    return round(float(np.degrees(np.arctan(slope))), 6)


def _free_count(site: Site, places: np.ndarray, angles: Angles) -> int:
    beam = site.upright.tilted(angles)
    if not site.top.is_crossed_by(beam):
        return 0
    obstructions = site.obstructions(places, beam)
    return len(places) - int(np.count_nonzero(np.any(list(obstructions.values()), axis=0)))


def _ranked_tilts(site: Site, places: np.ndarray, limit_deg: float) -> list[Angles]:
    """The tilts that were tried and free any spot, the one that frees most first. Of equals the least comes first."""
    dimensions = len(site.steps) - 1
    first_step, *finer_steps = _SEARCHES[len(site.steps)].steps_deg
    coarse = {name: surface.coarse(_SAMPLE_POINTS) for name, surface in site.structures.items()}
    sketch = dataclasses.replace(site, structures=coarse)
    sample = np.random.default_rng(0).permutation(places)[:_SAMPLE_SPOTS]
    ranks: dict[Angles, tuple[int, float]] = {}

    def try_round(centre: Angles, offsets: list[float]) -> None:
        for offset in itertools.product(offsets, repeat=dimensions):
            angles = tuple(np.add(centre, offset).tolist())
            if angles not in ranks and lean_deg(angles) <= limit_deg:
                ranks[angles] = (_free_count(sketch, sample, angles), -lean_deg(angles))

    one_side = [*np.arange(0, limit_deg, first_step).tolist(), limit_deg]
    try_round((0.0,) * dimensions, [*one_side, *(-angle for angle in one_side)])
    for step in finer_steps:
        try_round(max(ranks, key=ranks.__getitem__), [-step, 0, step])
    return [angles for angles in sorted(ranks, key=ranks.__getitem__, reverse=True) if ranks[angles][0] > 0]


def propose_tilt(site: Site, present: Placement, limit_deg: float) -> TiltProposal | None:
    """A tilt that gives more spots than the present one, if some are blocked and there is such a tilt."""
    if not present.blocked:
        return None
    best, most_spots = None, len(present.nodes)
    finalists = _ranked_tilts(site, present.fitting_places, limit_deg)[: _SEARCHES[len(site.steps)].finalists]
    for angles in finalists:
        try:
            count = len(site.place_spots(site.upright.tilted(angles)).nodes)
        except SonoCutError:  # at this tilt the lattice is past the limit
            continue
        if count > most_spots:
            side_tilt = angles[1] if len(angles) > 1 else None
            best, most_spots = TiltProposal(angles[0], side_tilt, count), count
    return best
