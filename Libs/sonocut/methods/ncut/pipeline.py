"""The ncut method."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from sonocut.calipers import arcs
from sonocut.crop.grey import to_levels
from sonocut.crop.window import Window, resize
from sonocut.kinds import Organ
from sonocut.methods.doubt import area_mismatch, faint_border
from sonocut.methods.finish import within
from sonocut.methods.ncut import fitted
from sonocut.methods.ncut.chain import ChainWeights, inside_chance
from sonocut.methods.ncut.cues import Cues, cues_of, towards_curve
from sonocut.methods.ncut.cut import Cut, constrained_cut, corrected
from sonocut.methods.ncut.graphs import PAPERS, ViewGraph
from sonocut.methods.ncut.rays import IN_BOX, SIZE, WIDENING, places_of, to_view
from sonocut.methods.regions import renumbered
from sonocut.result import Finding, Task

_CHANCE_BLUR = 2.0
"""In cells. It hides the rays."""
_LEAST_SPAN = 0.85
_ROUNDNESS_FACTORS = (1, 3, 9)
"""An outline that spans less of a tight box has found an inner part, and is tried again with these times the pull."""
_DONE_AFTER_GRAPH = 0.7


def _spans_box(mask: np.ndarray) -> bool:
    return bool(min(mask.any(axis=0).mean(), mask.any(axis=1).mean()) >= _LEAST_SPAN)


@dataclass(frozen=True)
class Seen:
    """A task's box as the method sees it. Each step is a method, so that fitting and benchmarks can run it alone."""

    task: Task
    window: Window
    levels: np.ndarray
    graph: ViewGraph

    @classmethod
    def of(cls, task: Task) -> "Seen":
        """Resample the box and its surroundings, and run the organ's paper as far as its graph."""
        window = Window.around(task.box, WIDENING)
        levels = to_levels(window.sample(task.image, SIZE))
        return cls(task, window, levels, PAPERS[Organ(task.organ)].graph(levels, task.settings))

    def cues(self, sizes: tuple[float, ...]) -> Cues:
        """What the image, the points and any calipers say about the border."""
        cues = cues_of(self.graph.filtered, sizes, self._places(self.task.inside), self._places(self.task.outside))
        if self.task.calipers is None:
            return cues
        return replace(cues, limits=cues.limits + towards_curve(self._places(arcs(self.task.calipers))))

    def _places(self, points: np.ndarray) -> np.ndarray:
        return places_of(self.window.to_grid(points, SIZE))

    def radial_chance(self, weights: ChainWeights) -> np.ndarray:
        """Each cell's chance to be in the lesion, by the radial outline. In a tight box, it must span the box."""
        area = self.task.areas[0] / self.task.box.size.prod() if self.task.areas else None
        cues = self.cues(weights.sizes)
        for factor in _ROUNDNESS_FACTORS:
            rounder = replace(weights, roundness=factor * weights.roundness)
            on_rays = inside_chance(cues, rounder, self.task.settings["smoothness"], area)
            chance = ndimage.gaussian_filter(to_view(on_rays), _CHANCE_BLUR)
            if not self.task.tight or _spans_box(chance[IN_BOX] > 0.5):
                break
        return np.asarray(chance)

    def cut(self, chance: np.ndarray, pull: float) -> Cut:
        """The cut that is constrained by those chances and by the points."""
        inside, outside = (self._cells_under(points) for points in (self.task.inside, self.task.outside))
        return constrained_cut(self.graph, chance, inside, outside, pull)

    def _cells_under(self, points: np.ndarray) -> np.ndarray:
        return within(self.window.to_grid(points, SIZE).round().astype(int), (SIZE, SIZE))

    def field(self, chance: np.ndarray) -> np.ndarray:
        """Chances on the view as a field on the pixels of the box, which is positive in the lesion."""
        return resize(chance[IN_BOX], self.task.box.size.tolist()) - 0.5


def _stages(seen: Seen, cut: Cut) -> dict[str, np.ndarray]:
    stages = {"filtered": seen.graph.filtered[IN_BOX]}
    if node_stage := PAPERS[Organ(seen.task.organ)].node_stage:
        stages[node_stage] = renumbered(seen.graph.nodes[IN_BOX])
    stages["partition"] = cut.is_inside[IN_BOX].astype(int)
    return stages


def find(task: Task) -> Finding:
    """Always gives an outline: where the image says little, the box's shape decides."""
    seen = Seen.of(task)
    task.progress(_DONE_AFTER_GRAPH)
    chance = seen.radial_chance(fitted.TIGHT_BOX if task.tight else fitted.ANY_BOX)
    cut_weights = fitted.CUTS[Organ(task.organ)]
    cut = seen.cut(chance, cut_weights.pull)
    chance = corrected(chance, cut, cut_weights)

    field = seen.field(chance)
    area = float(np.count_nonzero(field > 0))
    doubt = faint_border(seen.levels, chance > 0.5) or area_mismatch(area, task.areas)
    return Finding(task.box.slices, field, doubt, stages=_stages(seen, cut))
