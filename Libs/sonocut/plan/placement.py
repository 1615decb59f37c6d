"""Filling a treatment region with spots, and leaving out those whose beam is not free. Places are in true space."""

from dataclasses import dataclass

import numpy as np

from sonocut.measurement.space import Beam
from sonocut.plan.cone import Cone
from sonocut.plan.skin import Skin
from sonocut.plan.spots import Lattice, Size, keep_away
from sonocut.plan.surface import Surface, holds

OUT_OF_REACH = "the transducer's reach"
"""Stands for a structure's name where a spot is so deep that the transducer would have to be under the skin."""


@dataclass(frozen=True, eq=False)
class Placement:
    """The spots that fit at one tilt."""

    lattice: Lattice
    nodes: np.ndarray
    """Those whose beam is free."""
    blocked: dict[str, np.ndarray]
    """The places of the others, by what is in their way."""
    fitting_places: np.ndarray
    """Of all of them, free or not."""

    @property
    def places(self) -> np.ndarray:
        """Of the free spots."""
        return self.lattice.places(self.nodes)


@dataclass(frozen=True, eq=False)
class Site:
    """All that decides where spots can go, but for the tilt."""

    steps: np.ndarray
    region: np.ndarray
    distances: list[tuple[Surface, float]]
    """Each surface that the whole of a spot must keep from, and by how much. The region's own comes first."""
    structures: dict[str, Surface]
    radii: Size
    pitch: Size
    upright: Beam
    """The beam without a tilt."""
    skin: Skin | None
    focal_length: float | None

    @property
    def extent(self) -> np.ndarray:
        """The image's lowest and highest corner."""
        return np.asarray((np.array([[0] * self.region.ndim, self.region.shape]) - 0.5) * self.steps)

    @property
    def top(self) -> Skin:
        """Where the beam comes in: the skin, or while that is not marked, the image's edge."""
        if self.skin is not None:
            return self.skin
        axis = self.upright.main_axis
        sign = np.sign(self.upright.direction[axis])
        return Skin(self.extent[0 if sign > 0 else 1], sign * np.eye(len(self.steps))[axis])

    def obstructions(self, places: np.ndarray, beam: Beam) -> dict[str, np.ndarray]:
        """For each thing that can be in the way, whether it is in the way of the beam to each place."""
        cone = Cone(beam, self.radii.across)
        found = {}
        for name, surface in self.structures.items():
            is_unseen = cone.passes_cut_end(places, surface, self.extent, self.upright.main_axis)
            found[name] = is_unseen | cone.meets(places, surface)
        if self.skin is not None and self.focal_length is not None:
            found[OUT_OF_REACH] = self.skin.depth_along(places, beam) > self.focal_length
        return found

    def place_spots(self, beam: Beam) -> Placement:
        """Fill the region with spots that lie along this beam."""
        region_edge, _ = self.distances[0]
        lattice = Lattice.filling(region_edge, beam, self.radii, self.pitch)
        nodes = lattice.nodes()
        nodes = nodes[holds(self.region, lattice.places(nodes) / self.steps)]
        for surface, distance in self.distances:
            nodes = nodes[keep_away(lattice.places(nodes), beam, self.radii, surface, distance)]

        places = lattice.places(nodes)
        is_free = np.ones(len(nodes), bool)
        blocked = {}
        for name, is_blocked in self.obstructions(places, beam).items():
            is_free &= ~is_blocked
            if is_blocked.any():
                blocked[name] = places[is_blocked]
        return Placement(lattice, nodes[is_free], blocked, places)
