"""Every setting, declared once. The command, the parameter nodes, the panels and the docs read this.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import dataclasses
import functools
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from sonocut.abilities import checked_method
from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ

METHODS = tuple(method.value for method in Method)
DEFAULT_METHOD = Method.LEARNED.value

Group = TypeVar("Group")


@dataclass(frozen=True)
class Setting:
    """One setting's default, meaning and allowed values."""

    name: str
    default: Any
    label: str
    help: str
    low: float = 0
    high: float = 0
    unit: str = ""
    symbol: str = ""
    choices: tuple[str, ...] = ()
    odd: bool = False

    @property
    def _allowed(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, str):
            return "a file's path"
        number = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{number} from {self.low:g} to {self.high:g}"

    def _allows(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        if isinstance(self.default, str):
            return isinstance(value, str | os.PathLike)
        if not isinstance(value, numbers.Real) or not self.low <= float(value) <= self.high:
            return False
        return bool(type(self.default)(value) == value)

    def checked(self, value: Any) -> Any:
        """The value in the setting's own type, or an error that gives the allowed values."""
        if not self._allows(value):
            raise SonoCutError(f"The setting {self.name} must be {self._allowed}, not {value!r}.")
        if self.odd and value % 2 == 0:
            raise SonoCutError(f"The setting {self.name} must be odd, not {value}.")
        return type(self.default)(value)


def _setting(default: Any, label: str, text: str, *more: Any, **named: Any) -> Any:
    """A field of a group. The arguments are `Setting`'s, but for the name, which is the field's."""
    setting = Setting("", default, label, text, *more, **named)
    return dataclasses.field(default=default, metadata={"setting": setting})


@dataclass(frozen=True)
class Learned:
    """The network."""

    weights: str = _setting(
        "", "Weights", "A file made by Training/ from your own outlines; empty for the shipped one."
    )


@dataclass(frozen=True)
class XuGraph:
    """Xu 2015, from the box to the superpixel graph. Defaults are Table 1's."""

    filter_size: int = _setting(
        13, "Filter window", "Side of the bilateral filter's window; odd.", 1, 41, "px", "Sf", odd=True
    )
    sigma_space: float = _setting(6.0, "Filter reach", "Spatial width of the bilateral filter.", 0.1, 50, "px", "σd")
    sigma_range: float = _setting(
        30.0, "Filter tolerance", "Grey difference that the filter still smooths.", 0.1, 255, "grey", "σr"
    )
    compactness: float = _setting(5.0, "Compactness", "Higher gives squarer superpixels.", 0.1, 200, "grey", "cmp")
    superpixel_area: int = _setting(1000, "Superpixel area", "Intended area of a superpixel.", 50, 20000, "px")
    texture_radius: int = _setting(
        2, "Texture radius", "A pixel's texture is the window of this radius.", 0, 5, "px", "r"
    )
    textons: int = _setting(20, "Textons", "Number of bins in a texture histogram.", 2, 100, "", "K")
    distance: str = _setting(
        "quadratic-chi", "Distance", "How texture histograms are compared.", choices=("quadratic-chi", "chi-squared")
    )
    sigma_weight: float = _setting(
        0.1, "Weight scale", "Lower makes unlike superpixels part more easily.", 0.01, 10, "", "σ"
    )


@dataclass(frozen=True)
class XuChoice:
    """Xu 2015, from the graph to the tumour."""

    regions: int = _setting(
        0, "Regions", "A fixed number of regions; 0 raises it until a tumour is found.", 0, 200, "", "F"
    )
    max_regions: int = _setting(60, "Most regions", "The adaptive search stops here.", 2, 200)
    tumours: int = _setting(1, "Tumours", "Number of tumours in the box.", 1, 10)
    area_low: float = _setting(0.7, "Least area", "Smallest accepted share of the known area.", 0.01, 1)
    area_high: float = _setting(1.3, "Greatest area", "Largest accepted multiple of the known area.", 1, 10)
    ellipse_low: float = _setting(0.5, "Least fill", "Smallest accepted share of the fitted ellipse's area.", 0, 1)
    ellipse_high: float = _setting(
        1.5, "Greatest fill", "Largest accepted multiple of the fitted ellipse's area.", 1, 2
    )


@dataclass(frozen=True)
class Zhao:
    """Zhao 2013. Settings with a symbol that the paper gives a value for default to that value."""

    crop_size: int = _setting(128, "Crop size", "The box is resampled to a square of this side.", 32, 256, "px")
    low_gain: float = _setting(0.7, "Low-frequency gain", "Homomorphic filter: gain on slow changes.", 0, 2)
    high_gain: float = _setting(1.0, "High-frequency gain", "Homomorphic filter: gain on detail.", 0.1, 4)
    cutoff: float = _setting(
        0.7, "Filter cut-off", "Homomorphic filter: where the gains cross over.", 0.1, 64, "cycles"
    )
    iterations: int = _setting(50, "Diffusion steps", "Number of diffusion steps.", 0, 500, "", "n")
    time_step: float = _setting(0.2, "Time step", "Length of a diffusion step.", 0.06, 0.3, "", "Δt")
    edge_keeping: float = _setting(0.15, "Edge keeping", "Higher diffuses less across edges.", 0, 10, "", "a")
    line_keeping: float = _setting(1.4, "Line keeping", "Higher diffuses less across thin lines.", 0, 20, "", "b")
    edge_selection: float = _setting(0.015, "Edge selection", "Higher sharpens fainter edges.", 0, 1, "", "c")
    edge_slope: float = _setting(0.015, "Edge slope", "Slope of the tanh that sharpens edges.", 0, 1, "", "l")
    diffusion_weight: float = _setting(1.0, "Diffusion weight", "Weight of smoothing in equation 12.", 0, 1, "", "α")
    sharpening_weight: float = _setting(1.0, "Sharpening weight", "Weight of sharpening in equation 12.", 0, 3, "", "β")
    gradient_scale: float = _setting(3.0, "Gradient scale", "Width of the Gaussian before derivatives.", 0.3, 10, "px")
    order: float = _setting(0.5, "Fractional order", "Order of the fractional differential.", 0, 1, "", "v")
    sigma_grey: float = _setting(
        0.3, "Grey scale", "Grey difference that still links pixels, on the normalised image.", 0.02, 2, "", "σI"
    )
    sigma_position: float = _setting(
        0.1, "Position scale", "Distance that still links pixels, of a side of 1.", 0.01, 2, "", "σX"
    )
    radius: float = _setting(20.0, "Link radius", "Pixels are linked when nearer than this.", 2, 64, "px", "r")
    ncut_limit: float = _setting(
        0.065, "Stopping threshold", "A region is cut while its Ncut is below this.", 0.001, 0.5, "", "Ncut"
    )


@dataclass(frozen=True)
class Boundary:
    """The shape-constrained boundary of the ncut method."""

    smoothness: float = _setting(1.0, "Smoothness", "Higher gives a rounder, calmer outline.", 0.2, 5)


GROUPS: dict[str, dict[str, tuple[type, ...]]] = {
    Organ.FIBROID.value: {
        Method.LEARNED: (Learned,),
        Method.NCUT: (XuGraph, Boundary),
        Method.PAPER: (XuGraph, XuChoice),
    },
    Organ.NODULE.value: {
        Method.LEARNED: (Learned,),
        Method.NCUT: (Zhao, Boundary),
        Method.PAPER: (Zhao,),
    },
}
"""The groups of settings that each method uses for each organ."""


@functools.cache
def _settings_of(group: type) -> dict[str, Setting]:
    fields = dataclasses.fields(group)
    return {entry.name: dataclasses.replace(entry.metadata["setting"], name=entry.name) for entry in fields}


def declared(organ: str, method: str | None = None) -> dict[str, Setting]:
    """The settings that a method uses for "fibroid" or "nodule", or those of all methods, the paper's first."""
    methods = reversed(Method) if method is None else [checked_method(method)]
    settings: dict[str, Setting] = {}
    for each_method in methods:
        for group in GROUPS[organ][each_method]:
            settings |= _settings_of(group)
    return settings


def resolve(organ: str, method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A checked value for every setting of the method."""
    known = declared(organ, checked_method(method))
    unknown = sorted(given.keys() - known.keys())
    if unknown:
        raise SonoCutError(
            f"The {method} method has no setting {unknown[0]} for a {organ}. It has: {', '.join(known)}."
        )
    return {name: setting.checked(given.get(name, setting.default)) for name, setting in known.items()}


def group_of(group: type[Group], values: Mapping[str, Any]) -> Group:
    """One group's share of resolved values."""
    return group(**{entry.name: values[entry.name] for entry in dataclasses.fields(group)})  # type: ignore[arg-type]
