"""The parameter nodes' common members, and their settings, which come from `sonocut.settings`.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import slicer
from slicer.parameterNodeWrapper import Choice, WithinRange

from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ
from sonocut.settings import Setting, declared

MOST_KNOWN_MM, MOST_KNOWN_AREA = 500, 1e8
"""Of a fibroid's known size."""


class Between(WithinRange):
    """A range that refuses a value with a `SonoCutError` naming the parameter."""

    def __init__(self, name: str, minimum: float, maximum: float) -> None:
        super().__init__(minimum, maximum)
        self.name = name

    def validate(self, value: Any) -> None:
        if not self.minimum <= value <= self.maximum:
            allowed = f"from {self.minimum:g} to {self.maximum:g}"
            raise SonoCutError(f"The setting {self.name} must be {allowed}, not {value!r}.")


class OneOf(Choice):
    """A choice that refuses a value with a `SonoCutError` naming the parameter."""

    def __init__(self, name: str, choices: Iterable[str]) -> None:
        super().__init__([str(choice) for choice in choices])
        self.name = name

    def validate(self, value: Any) -> None:
        if value not in self.choices:
            allowed = ", ".join(filter(None, self.choices))
            raise SonoCutError(f"The setting {self.name} must be one of {allowed}, not {value!r}.")


class CommonParameters:
    """What both modules keep."""

    inputVolume: slicer.vtkMRMLScalarVolumeNode
    inputROI: slicer.vtkMRMLMarkupsROINode
    outputSegmentation: slicer.vtkMRMLSegmentationNode
    method: Annotated[str, OneOf("method", Method)] = str(Method.LEARNED)
    tightBox: bool = False
    """The box touches the lesion on every side."""
    liveUpdate: bool = True
    showStages: bool = False
    scaleLineLength: Annotated[float, Between("scaleLineLength", 0, 1000)] = 0.0


def camelCase(name: str) -> str:
    """A setting's name as the parameter node spells it."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _annotation(setting: Setting) -> Any:
    name = camelCase(setting.name)
    if isinstance(setting.default, str):
        return Annotated[str, OneOf(name, setting.choices)] if setting.choices else str
    return Annotated[type(setting.default), Between(name, setting.low, setting.high)]


def defaultOf(setting: Setting) -> str | float:
    """A setting's default as a parameter node can hold it, which an enum is not."""
    return str(setting.default) if isinstance(setting.default, str) else setting.default


def withSettings(organ: Organ) -> Callable[[type], type]:
    """A class decorator that adds a member for each of the organ's settings."""

    def add(parameters: type) -> type:
        for setting in declared(organ).values():
            parameters.__annotations__[camelCase(setting.name)] = _annotation(setting)
            setattr(parameters, camelCase(setting.name), defaultOf(setting))
        return parameters

    return add
