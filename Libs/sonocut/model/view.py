"""A lesion as one image shows it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sonocut.calibration import Calibration
from sonocut.crop.box import Box
from sonocut.kinds import Method, Plane, Provenance
from sonocut.measurement.pieces import Body
from sonocut.model.image import Frame, Image
from sonocut.prompt import Prompt


@dataclass(frozen=True, eq=False)
class Outline:
    """A lesion's mask on one frame or in a volume, with how it was made and how far to trust it."""

    mask: np.ndarray
    provenance: Provenance = Provenance.IMPORTED
    prompt: Prompt | None = None
    method: Method | None = None
    """None if no method of SonoCut had a part in it."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    doubt: str = ""
    """Why it deserves a second look; empty when nothing suggests it."""
    is_accepted: bool = False
    """The user has looked at the doubt, and takes the outline as it is."""

    @property
    def review_reason(self) -> str:
        """The doubt, until the user accepts the outline."""
        return "" if self.is_accepted else self.doubt

    @property
    def origin(self) -> str:
        """How it was made, in words."""
        if self.method is None:
            return "edited by hand" if self.provenance is Provenance.EDITED else "made elsewhere"
        if self.provenance is Provenance.EDITED:
            return f"{self.method}, then edited by hand"
        return str(self.method)


@dataclass(frozen=True, eq=False)
class View:
    """One lesion on one image."""

    image: Image
    outlines: Mapping[Frame, Outline]
    """By frame. Only a cine has more than one."""
    frame: Frame
    """The frame that is measured and planned on. It is one of those in `outlines`."""
    plane: Plane | None = None
    entry: np.ndarray | None = None
    """Where the user wants a needle to go in."""
    non_perfused: np.ndarray | None = None
    """After treatment: the mask of the part that takes up no contrast."""

    @classmethod
    def of(cls, image: Image, frame: Frame, outline: Outline, plane: Plane | None = None) -> "View":
        """A view with one outline."""
        return cls(image, {frame: outline}, frame, plane)

    @property
    def outline(self) -> Outline:
        """The outline that is measured."""
        return self.outlines[self.frame]

    @property
    def mask(self) -> np.ndarray:
        """That outline's mask."""
        return self.outline.mask

    @property
    def pixels(self) -> np.ndarray:
        """The frame or volume that it lies on."""
        return self.image.pixels(self.frame)

    @functools.cached_property
    def extent(self) -> Box:
        """The box round the measured outline, without its stray pixels."""
        return Body.of(self.mask).box

    def calibration(self) -> Calibration:
        """The true scale where the outline lies. The prompt has no say, so an imported mask gets the same."""
        return self.image.calibration(self.extent)
