"""What lies round a view's lesion: the scanned area, and the structures to avoid."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sonocut.kinds import Role
from sonocut.model.view import View


def scanned_area(view: View) -> np.ndarray:
    """The mask of the scan in the lesion's own pane. A stray pixel in the other pane has no say."""
    return view.image.scan.scanned_area(view.frame, view.extent)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Every structure of an image is in one of the two fields, so none stops counting silently."""

    masks: dict[str, np.ndarray]
    """By name. Structures of the same name are joined."""
    unchecked: list[str]
    """Those that could not be placed on the image, or are marked on other frames only."""

    @classmethod
    def of(cls, view: View, roles: Collection[Role]) -> "Surroundings":
        """The structures with these roles, on a view's frame or in its volume."""
        masks: dict[str, np.ndarray] = {}
        unchecked = []
        for structure in view.image.structures:
            if structure.role not in roles:
                continue
            name = structure.name or str(structure.role)
            mask = structure.mask_on(view.frame)
            is_marked = mask is not None and mask.shape == view.mask.shape and mask.any()
            if mask is not None and is_marked:
                marked = mask.astype(bool, copy=False)
                masks[name] = masks[name] | marked if name in masks else marked
            if structure.problem or not is_marked:
                unchecked.append(name)
        return cls(masks, unchecked)
