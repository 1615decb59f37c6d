"""`sonocut evaluate`."""

import argparse
import dataclasses
import functools
import json
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from sonocut.atomic import check_outputs, together
from sonocut.cli.options import TableOptions, group_of
from sonocut.cli.outputs import warn
from sonocut.cli.pool import CRASHED, in_parallel
from sonocut.cli.scoring import Score, Trial, score
from sonocut.cli.status import Status
from sonocut.cli.translate.rows import CALIPERS, chosen_cases, count_cases
from sonocut.errors import SonoCutError
from sonocut.kinds import Method
from sonocut.read.cases import Case
from sonocut.settings import DEFAULT_METHOD
from sonocut.write.table import write_facts

_USUAL_COLUMNS = ("snug", "loose", "wide", CALIPERS)
_OWN_BOX = "box"
_ALL_SETS = "all"
_TITLES = ("method", "boxes", "set", "cases", "no result", "IoU", "Dice", "HD", "NormHD")
_CELL_WIDTH = 10


@dataclass(frozen=True)
class Means:
    """One line of the summary. A mean of no values is None."""

    method: str
    boxes: str
    set: str
    cases: int
    no_result: int
    iou: float | None
    dice: float | None
    hd: float | None
    norm_hd: float | None


def run(arguments: argparse.Namespace) -> Status:
    """Print the mean metrics. A case without a result counts as 0 in IoU and Dice."""
    table = group_of(TableOptions, arguments)
    methods = [Method(name) for name in arguments.methods or [DEFAULT_METHOD]]
    output: Path | None = arguments.output
    row_count = count_cases(table)
    check_outputs([output], [table.cases])

    case_count = sum(1 for _ in _labelled_cases(table))
    if not case_count:
        raise SonoCutError(f"No row of the table {table.cases} has a mask: they all failed in their batch.")
    first_case = next(_labelled_cases(table))
    columns = _prompt_columns(first_case, table, arguments.boxes or [])
    trials = (
        Trial(case, method, column) for case in _labelled_cases(table) for method in methods for column in columns
    )
    stream = in_parallel(functools.partial(score, table), trials, table.jobs, _crashed)
    scores = list(tqdm(stream, total=case_count * len(methods) * len(columns), unit="case", disable=None))

    if output is not None:
        with together() as scratch:
            write_facts(scratch(output), [_row(each, table) for each in scores])
    summary = _summarise(scores, table)
    if arguments.json:
        print(json.dumps([dataclasses.asdict(means) for means in summary]))
    else:
        _print_summary(summary)

    if case_count < row_count:
        warn([f"Rows that failed in their batch, and are left out: {row_count - case_count}"])
    if CALIPERS in columns and CALIPERS not in first_case.cells:
        warn(["The table has no calipers, so they lie on each reference's own diameters. A user's will score lower."])
    failures = sorted(f"Failed: {each.trial.case.name}: {each.error}" for each in scores if each.is_bad_input)
    warn(failures)
    return Status.PARTLY_DONE if failures else Status.DONE


def _labelled_cases(table: TableOptions) -> Iterator[Case]:
    return (case for case in chosen_cases(table) if not case.has_failed)


def _prompt_columns(case: Case, table: TableOptions, boxes: Sequence[str]) -> list[str]:
    """The columns whose prompts are scored: those that the user named, the table's own box, or the usual ones."""
    named = list(boxes)
    for column in ("mask", *named, table.masks):
        if column and column not in case.cells:
            raise SonoCutError(f"The table {table.cases} has no {column} column.")
    if table.masks:
        return [""]
    if named or table.calipers:
        return [*named, CALIPERS] if table.calipers else named
    if "x0" in case.cells or "box" in case.cells:
        return [""]
    return [column for column in _USUAL_COLUMNS if column in case.cells] or [""]


def _crashed(trial: Trial) -> Score:
    return Score(trial, error=CRASHED, is_bad_input=True)


def _prompt_name(trial: Trial, table: TableOptions) -> str:
    return trial.column or table.masks or _OWN_BOX


def _row(each: Score, table: TableOptions) -> dict[str, object]:
    trial = each.trial
    return {
        "case": trial.case.name,
        "set": trial.case.written("set"),
        "method": trial.method,
        "boxes": _prompt_name(trial, table),
        **dataclasses.asdict(each.agreement),
        "seconds": each.seconds,
        "error": each.error,
        "bad_input": each.is_bad_input,
    }


def _mean(values: Sequence[float]) -> float | None:
    known = [value for value in values if not math.isnan(value)]
    return statistics.fmean(known) if known else None


def _summarise(scores: Sequence[Score], table: TableOptions) -> list[Means]:
    """The means of each method and prompt, over all cases and over each set."""
    groups: defaultdict[tuple[str, str, str], list[Score]] = defaultdict(list)
    for each in scores:
        own_set = each.trial.case.written("set") or _ALL_SETS
        for set_name in {_ALL_SETS, own_set}:
            groups[str(each.trial.method), _prompt_name(each.trial, table), set_name].append(each)

    summary = []
    for names, members in sorted(groups.items()):
        metrics = zip(*(dataclasses.astuple(each.agreement) for each in members), strict=True)
        no_result = sum(bool(each.error) for each in members)
        summary.append(Means(*names, len(members), no_result, *map(_mean, metrics)))
    return summary


def _cell(value: object) -> str:
    text = f"{value:.3f}" if isinstance(value, float) else "-" if value is None else str(value)
    return f" {text}".rjust(_CELL_WIDTH)


def _print_summary(summary: Sequence[Means]) -> None:
    for values in (_TITLES, *map(dataclasses.astuple, summary)):
        print("".join(map(_cell, values)))
    print("IoU (Xu's SI) and Dice count a case without a result as 0. HD (pixels) and NormHD leave it out.")
