"""A table's row as options. A column has the name of the option that it stands for."""

import dataclasses
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from sonocut.abilities import Abilities, abilities
from sonocut.cli.options import ALL_SETTINGS, ImageOptions, LesionOptions, Numbers, PromptOptions, TableOptions
from sonocut.cli.translate.images import shared_scan_of
from sonocut.cli.translate.lesions import recipe_of
from sonocut.cli.translate.positions import typed_box
from sonocut.cli.translate.views import Target, target_of
from sonocut.errors import RowError, SonoCutError
from sonocut.kinds import Method, Organ
from sonocut.organs import ORGANS
from sonocut.read.cases import Case, read_cases
from sonocut.read.scan import Kind, Scan
from sonocut.settings import declared
from sonocut.workflow.outlining import Recipe

Choice = TypeVar("Choice", bound=StrEnum)

CALIPERS = "calipers"
_VOLUME_BOX_NUMBERS = 6
_NODULE_WORDS = ("nodule", "thyroid")


def chosen_cases(table: TableOptions) -> Iterator[Case]:
    """The rows of the chosen split."""
    for case in read_cases(table.cases, table.encoding):
        if not table.split or case.written("split").lower() == table.split.lower():
            yield case


def count_cases(table: TableOptions) -> int:
    """Check the settings and read the whole table once, so that a fault in either shows before any work."""
    for name, value in table.settings.items():
        ALL_SETTINGS[name].checked(value)
    count = sum(1 for _ in chosen_cases(table))
    if not count:
        where = f" in the split {table.split}" if table.split else ""
        raise SonoCutError(f"The table {table.cases} has no cases{where}.")
    return count


def choice_in(case: Case, column: str, choices: type[Choice]) -> Choice | None:
    """A cell's choice, in capitals or not."""
    text = case.text(column)
    try:
        return choices(text.lower()) if text else None
    except ValueError:
        raise RowError(f"Line {case.line}: the {column} must be one of {', '.join(choices)}, not {text!r}.") from None


def path_in(case: Case, column: str) -> Path | None:
    """A cell's file, if it names one."""
    return case.path(column) if case.text(column) else None


def numbers_in(case: Case, column: str) -> Numbers:
    """A cell's numbers."""
    return tuple(case.numbers(column))


def organ_in(case: Case, table: TableOptions) -> Organ:
    """From the organ column, --organ, or a kind column, in which any lesion but a nodule counts as a fibroid."""
    organ = choice_in(case, "organ", Organ) or table.organ
    kind = case.text("kind").lower()
    if organ or not kind:
        return organ or Organ.LESION
    return Organ.NODULE if any(word in kind for word in _NODULE_WORDS) else Organ.FIBROID


def image_options(case: Case) -> ImageOptions:
    """The row's image, and what it says of it."""
    file = case.path("image")
    return ImageOptions(
        file=file,
        # Many tables have a series column of their own, which says nothing of how to read one file.
        series=case.whole_number("series") if file.is_dir() or file.name.upper() == "DICOMDIR" else None,
        time=case.whole_number("time_point"),
        data_type=case.text("dicom_data_type") or None,
        slice_spacing=case.number("slice_spacing"),
        spacing=numbers_in(case, "spacing"),
        scale_line=numbers_in(case, "scale_line"),
        beam=numbers_in(case, "beam"),
    )


def prompt_options(case: Case, table: TableOptions, boxes: str = "") -> PromptOptions:
    """Where the row says that the lesion is.

    That is in the column that the user named, or else in the first that the row has of a box, calipers and a mask.
    """
    points = PromptOptions(
        frame=case.whole_number("frame"),
        segment=case.text("segment"),
        inside=(tuple(case.points("inside")),),
        outside=(tuple(case.points("outside")),),
    )
    if table.masks:
        return dataclasses.replace(points, mask=case.path(table.masks))

    box = None if table.calipers and case.text(CALIPERS) else case.box(boxes)
    if box is not None:
        is_tight = case.flag("tight") if case.text("tight") else table.tight
        return dataclasses.replace(points, box=typed_box(box), tight=is_tight)
    if case.text(CALIPERS):
        return dataclasses.replace(points, calipers=numbers_in(case, CALIPERS))
    if case.text("mask"):
        return dataclasses.replace(points, mask=case.path("mask"))
    raise no_box(case)


def no_box(case: Case) -> RowError:
    """The error for a row that does not say where its lesion is."""
    return RowError(f"Line {case.line} has no box. Give the columns x0, y0, x1 and y1, or calipers.")


def no_organ(case: Case) -> RowError:
    """The error for a row that cannot be done without knowing its organ."""
    return RowError(f"Line {case.line}: the organ must be fibroid or nodule. Add an organ column, or give --organ.")


def target_in(case: Case, table: TableOptions, prompt: PromptOptions, scan: Scan | None = None) -> Target:
    """The row's prompt on its image, which is read unless its `scan` is at hand. Only a cine is followed."""
    options = image_options(case)
    scan = scan or shared_scan_of(options, prompt.frame)
    is_cine = scan.kind in (Kind.CINE, Kind.PAGES) and len(prompt.box) != _VOLUME_BOX_NUMBERS
    return target_of(options, dataclasses.replace(prompt, track=is_cine and wants_tracking(case, table)), scan)


def wants_tracking(case: Case, table: TableOptions) -> bool:
    """Whether to follow the row's lesion, should it be on a cine."""
    return case.flag("track") if case.text("track") else table.track


def lesion_options(case: Case, organ: Organ) -> LesionOptions:
    """What the row says of the lesion that bears on its outline."""
    if not ORGANS[organ].takes_known_size:
        return LesionOptions(organ)
    known_size = numbers_in(case, "known_size")
    area = case.number("expected_area")
    return LesionOptions(organ, known_size=known_size, expected_area=() if area is None else (area,))


def abilities_for(organ: Organ, method: Method) -> Abilities:
    """What a method can do for a row's organ, which may be unknown."""
    return abilities(ORGANS[organ].outlined_as, method)


def recipe_in(case: Case, lesion: LesionOptions, method: Method, settings: Mapping[str, Any]) -> Recipe:
    """How to outline the row. A setting applies to the rows whose method has it."""
    if lesion.organ is Organ.LESION and not abilities_for(lesion.organ, method).uses_network:
        raise no_organ(case)
    known = declared(ORGANS[lesion.organ].outlined_as, method)
    return recipe_of(lesion, method, {name: value for name, value in settings.items() if name in known})
