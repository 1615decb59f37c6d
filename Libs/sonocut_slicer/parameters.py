"""The parameter nodes' common members, and their settings, which come from `sonocut.settings`."""

from collections.abc import Callable
from typing import Annotated, Any

import slicer
from slicer.parameterNodeWrapper import Choice, WithinRange

from sonocut.errors import SonoCutError
from sonocut.settings import DEFAULT_METHOD, METHODS, Setting, declared


class Between(WithinRange):
    """A range that refuses a value with a `SonoCutError` naming the parameter."""

    def __init__(self, name: str, minimum: float, maximum: float) -> None:
        super().__init__(minimum, maximum)
        self.name = name

    def validate(self, value: Any) -> None:
        if not self.minimum <= value <= self.maximum:
            raise SonoCutError(
                f"The setting {self.name} must be from {self.minimum:g} to {self.maximum:g}, not {value!r}."
            )


class OneOf(Choice):
    """A choice that refuses a value with a `SonoCutError` naming the parameter."""

    def __init__(self, name: str, choices: Any) -> None:
        super().__init__(list(choices))
        self.name = name

    def validate(self, value: Any) -> None:
        if value not in self.choices:
            raise SonoCutError(
                f"The setting {self.name} must be one of {', '.join(filter(None, self.choices))}, not {value!r}."
            )


class CommonParameters:
    """What both modules keep."""

    inputVolume: slicer.vtkMRMLScalarVolumeNode
    inputROI: slicer.vtkMRMLMarkupsROINode
    outputSegmentation: slicer.vtkMRMLSegmentationNode
    method: Annotated[str, OneOf("method", METHODS)] = DEFAULT_METHOD
    liveUpdate: bool = True
    showStages: bool = False
    scaleLineLength: Annotated[float, Between("scaleLineLength", 0, 1000)] = 0.0


def camelCase(name: str) -> str:
    """A setting's name as the parameter node spells it."""
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _annotation(setting: Setting) -> Any:
    name, kind = camelCase(setting.name), type(setting.default)
    if kind is str:
        return Annotated[str, OneOf(name, setting.choices)] if setting.choices else str
    return Annotated[kind, Between(name, setting.low, setting.high)]


def withSettings(organ: str) -> Callable[[type], type]:
    """A class decorator that adds a member for each of the organ's settings."""

    def add(parameters: type) -> type:
        for setting in declared(organ).values():
            parameters.__annotations__[camelCase(setting.name)] = _annotation(setting)
            setattr(parameters, camelCase(setting.name), setting.default)
        return parameters

    return add
