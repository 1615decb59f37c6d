"""The columns that an exam's table has beyond a batch's: what is known of a lesion, and what is marked round it."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, TypeVar

from sonocut.cli.options import LesionOptions, MarkOptions, Numbers, ProtocolOptions
from sonocut.cli.translate.rows import numbers_in, path_in
from sonocut.errors import RowError
from sonocut.kinds import Plane
from sonocut.plan.features import POINTS, Feature, Worksheet
from sonocut.read.cases import Case

Group = TypeVar("Group", LesionOptions, ProtocolOptions, Worksheet)

_PLANES = {
    Plane.TRANSVERSE: ("transverse", "transversal", "trans", "trv", "axial"),
    Plane.SAGITTAL: ("sagittal", "sag", "longitudinal", "long"),
}
_PLANE_OF = {word: plane for plane, words in _PLANES.items() for word in words}


def plane_in(case: Case) -> Plane | None:
    """The row's plane, by its name or by what scanners call it."""
    text = case.text("plane")
    if text and text.lower() not in _PLANE_OF:
        raise RowError(f"Line {case.line}: the plane must be transverse or sagittal, not {text!r}.")
    return _PLANE_OF.get(text.lower())


def worksheet_in(case: Case) -> Worksheet:
    """The TI-RADS choices that the row makes."""
    return Worksheet(
        composition=_one_choice(case, Feature.COMPOSITION),
        echogenicity=_one_choice(case, Feature.ECHOGENICITY),
        margin=_one_choice(case, Feature.MARGIN),
        foci=_choices(case, Feature.FOCI),
        shape=_one_choice(case, Feature.SHAPE),
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _choices(case: Case, feature: Feature) -> tuple[str, ...]:
    """The choices in a cell, whatever stands between their words."""
    words = [word for word in _words(case.text(feature)) if word != "and"]
    chosen = set()
    while words:
        choice = next((choice for choice in POINTS[feature] if _words(choice) == words[: len(_words(choice))]), None)
        if choice is None:
            raise _not_a_choice(case, feature)
        chosen.add(choice)
        words = words[len(_words(choice)) :]
    return tuple(sorted(chosen))


def _one_choice(case: Case, feature: Feature) -> str | None:
    chosen = _choices(case, feature)
    if len(chosen) > 1:
        raise _not_a_choice(case, feature)
    return chosen[0] if chosen else None


def _not_a_choice(case: Case, feature: Feature) -> RowError:
    choices = ", ".join(POINTS[feature])
    return RowError(f"Line {case.line}: the TI-RADS {feature} must be one of: {choices}; not {case.text(feature)!r}.")


def protocol_options(case: Case) -> ProtocolOptions:
    """What the row says of the HIFU protocol. A fibroid's margin is a length."""
    return ProtocolOptions(
        protocol=path_in(case, "protocol"),
        protocol_name=case.text("protocol_name"),
        safety_margin=case.number("margin"),
        spot=numbers_in(case, "spot"),
        spot_spacing=numbers_in(case, "spot_spacing"),
        avoid_distance=case.number("avoid_distance"),
        aperture=case.number("aperture"),
        focal_length=case.number("focal_length"),
        max_tilt=case.number("max_tilt"),
        tilt=numbers_in(case, "tilt"),
    )


def mark_options(case: Case) -> MarkOptions:
    """What the row marks on its image."""
    return MarkOptions(
        skin=tuple(case.points("skin")),
        entry=tuple(case.points("entry")),
        trachea=path_in(case, "trachea"),
        trachea_box=numbers_in(case, "trachea_box"),
        vessel_box=_boxes_in(case, "vessel_box"),
        avoid=tuple(case.paths("avoid")),
        avoid_box=_boxes_in(case, "avoid_box"),
        avoid_name=tuple(case.parts("avoid_name")),
        non_perfused=path_in(case, "non_perfused"),
        non_perfused_box=numbers_in(case, "non_perfused_box"),
    )


def _boxes_in(case: Case, column: str) -> tuple[Numbers, ...]:
    """Any number of boxes, which semicolons separate."""
    each = [dataclasses.replace(case, cells={column: part}) for part in case.parts(column)]
    return tuple(numbers_in(part, column) for part in each)


def given_in(group: Group) -> dict[str, Any]:
    """The fields that are not left at their defaults."""
    defaults = vars(type(group)())
    return {name: value for name, value in vars(group).items() if value != defaults[name]}


def agreed(groups: Sequence[Group], cases: Sequence[Case]) -> Group:
    """What a lesion's rows say together, given what each says. One row is enough, and two must not differ."""
    values: dict[str, Any] = {}
    said_first_by: dict[str, Case] = {}
    for group, case in zip(groups, cases, strict=True):
        for name, value in given_in(group).items():
            first_case = said_first_by.setdefault(name, case)
            if value != values.setdefault(name, value):
                raise disagreement(first_case, case, name.replace("_", " "))
    return type(groups[0])(**values)


def disagreement(first: Case, second: Case, subject: str) -> RowError:
    """The error for two rows of one lesion that say different things of it."""
    return RowError(
        f"Lines {first.line} and {second.line} are views of one lesion, but differ in its {subject}. "
        "Give it on one of them, or the same on both."
    )
