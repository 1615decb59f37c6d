"""What `batch` and `evaluate` share: choosing a table's rows, and making a job of each."""

import argparse
from collections.abc import Iterator
from typing import Any

from sonocut.cli.job import Job, pipeline_of
from sonocut.cli.parser import ALL_SETTINGS, given_settings
from sonocut.errors import SonoCutError
from sonocut.read.cases import Case, read_cases
from sonocut.read.files import read_scan
from sonocut.settings import GROUPS, declared


def chosen_cases(options: argparse.Namespace) -> Iterator[Case]:
    """The rows of the chosen split."""
    cases = read_cases(options.cases, options.encoding)
    return (case for case in cases if not options.split or case.cells.get("split", "").lower() == options.split.lower())


def count_cases(options: argparse.Namespace) -> int:
    """Check the settings and read the whole table once, so that a fault in either shows before any work."""
    for name, value in given_settings(options).items():
        ALL_SETTINGS[name].checked(value)
    if not (count := sum(1 for _ in chosen_cases(options))):
        raise SonoCutError(
            f"The table {options.cases} has no cases" + (f" in the split {options.split}." if options.split else ".")
        )
    return count


def organ_of(case: Case, method: str, default: str | None) -> str:
    """From the organ column, --organ, or a kind column, in which any lesion but a nodule counts as a fibroid."""
    kind = case.text("kind").lower()
    organ = (
        case.text("organ").lower() or default or (kind and ("nodule" if kind in ("nodule", "thyroid") else "fibroid"))
    )
    if not organ and method == "learned":  # one network serves both
        return "lesion"
    if organ not in GROUPS:
        raise SonoCutError(
            f"Line {case.line}: the organ must be fibroid or nodule. Add an organ column, or give --organ."
        )
    return organ


def job_of(case: Case, method: str, boxes: str, options: argparse.Namespace) -> tuple[Job, dict[str, Any]]:
    """The job, and the options for its `segment`. A setting applies to the rows whose method has it."""
    organ = organ_of(case, method, options.organ)
    pipeline = pipeline_of(organ)
    chosen = {name: value for name, value in given_settings(options).items() if name in declared(pipeline, method)}
    if pipeline == "fibroid" and (area := case.number("expected_area")) is not None:
        chosen["expected_area"] = area
    if (box := case.box(boxes)) is None:
        raise SonoCutError(f"Line {case.line} has no box. Give the columns x0, y0, x1 and y1.")
    frame = case.number("frame")
    if frame is not None and frame % 1:
        raise SonoCutError(f"Line {case.line}: the frame must be a whole number.")
    spacing = case.numbers("spacing")[::-1] or None
    job = Job(read_scan(case.path("image")), organ, box, None if frame is None else int(frame), spacing)
    return job, {"method": method, **chosen}
