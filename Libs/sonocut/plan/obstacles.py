"""The structures that a plan must keep away from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonocut.crop.box import Box
from sonocut.measurement.inputs import checked_area
from sonocut.plan.surface import Surface


def is_in_pane(mask: np.ndarray, scanned: np.ndarray) -> bool:
    """Whether something is marked in the lesion's scanned area, and not only in another pane of the picture."""
    if not mask.any():
        return False
    part = Box.around(mask).slices
    return bool((mask[part] & scanned[part]).any())


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Each by its name."""

    masks: dict[str, np.ndarray]
    surfaces: dict[str, Surface]
    unchecked: tuple[str, ...]
    """Those that should count, but are not marked here. While there is one, no path is clear."""

    @classmethod
    def of(
        cls,
        avoid: Mapping[str, ArrayLike] | None,
        unchecked: Collection[str],
        shape: tuple[int, ...],
        steps: np.ndarray,
    ) -> "Obstacles":
        """From masks on the lesion's grid. One that is empty is unchecked."""
        masks, missing = {}, list(unchecked)
        for name, given in (avoid or {}).items():
            mask = checked_area(given, shape, name)
            if mask is not None and mask.any():
                masks[name] = mask
            else:
                missing.append(name)
        surfaces = {name: Surface.of(mask, steps) for name, mask in masks.items()}
        return cls(masks, surfaces, tuple(dict.fromkeys(missing)))
