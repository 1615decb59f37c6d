"""`sonocut batch`."""

import argparse
import functools
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from sonocut.atomic import SCRATCH_PREFIX, check_outputs, together
from sonocut.cli.batch.case import do_case
from sonocut.cli.batch.record import FOLDERS, stem_of
from sonocut.cli.batch.results import Outcome, Results, Task
from sonocut.cli.options import BatchOptions, TableOptions, group_of
from sonocut.cli.outputs import warn
from sonocut.cli.pool import CRASHED, in_parallel
from sonocut.cli.status import Status
from sonocut.cli.translate.rows import chosen_cases, count_cases
from sonocut.kinds import Method
from sonocut.read.cases import Case
from sonocut.text import counted
from sonocut.write.edits import Scratch, digest_of, keep_copy
from sonocut.write.table import write_table

RESULTS_FILE = "results.csv"

_RESULTS_DIGEST_FILE = ".done/results.sha256"
_LESION_COLUMNS = ("image", "frame", "x0", "y0", "z0", "x1", "y1", "z1", "box", "calipers", "method")
_SECONDS_BETWEEN_BARS = {True: 0.2, False: 10}
"""On a terminal, and in a log."""
_UNTRUE_GRID = (
    "placed on the image as Slicer loads it, with a spacing that is not the true one. "
    "The true one is in the segment's tag. Take millimetres from the results."
)


def _options_of(arguments: argparse.Namespace) -> BatchOptions:
    table = group_of(TableOptions, arguments)
    weights = Path(table.settings.get("weights", ""))
    return BatchOptions(
        table=table,
        output=arguments.output or table.cases.with_name(f"{table.cases.stem}-results"),
        method=Method(arguments.method),
        boxes=arguments.boxes or "",
        weights_digest=digest_of(weights) if weights.is_file() else "",
    )


def run(arguments: argparse.Namespace) -> Status:
    """Outline every case, and write one table of them all."""
    options = _options_of(arguments)
    count = count_cases(options.table)
    results_file = options.output / RESULTS_FILE
    check_outputs([results_file], [options.table.cases])
    _remove_scratch(options.output)

    results = Results(next(chosen_cases(options.table)).header, options)
    outcomes = in_parallel(functools.partial(do_case, options), _tasks(options), options.table.jobs, _crashed)
    tally = _Tally()
    interval = _SECONDS_BETWEEN_BARS[sys.stderr.isatty()]
    shown = tqdm(outcomes, total=count, unit="case", mininterval=interval)
    with together() as scratch:
        write_table(scratch(results_file), results.header, map(results.row, tally.counting(shown)))
        kept_note = _keep_if_edited(results_file, scratch)

    print(f"{count - tally.failed} of {count} cases outlined, {tally.failed} failed. Wrote {results_file}")
    if tally.edited:
        print(f"{counted(tally.edited, 'edited mask')}: kept, and measured as edited.")
    warn([kept_note, f"{counted(tally.untrue_grids, 'mask')}: {_UNTRUE_GRID}" if tally.untrue_grids else ""])
    return Status.PARTLY_DONE if tally.failed else Status.DONE


@dataclass
class _Tally:
    """What the user is told at the end."""

    failed: int = 0
    edited: int = 0
    untrue_grids: int = 0

    def counting(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Pass each outcome on, and report a failure at once."""
        for outcome in outcomes:
            case, record = outcome.task.case, outcome.record
            if record is None:
                self.failed += 1
                tqdm.write(f"Failed: {case.name} (line {case.line}): {outcome.error}", sys.stderr)
            else:
                self.edited += record.is_edited
                self.untrue_grids += record.has_untrue_grid
            yield outcome


def _keep_if_edited(results_file: Path, scratch: Scratch) -> str:
    """Keep a copy of the last run's table if the user has worked in it, and say so. The new one is in `scratch`."""
    digest_file = results_file.parent / _RESULTS_DIGEST_FILE
    is_known = digest_file.is_file() and results_file.is_file()
    is_edited = is_known and digest_file.read_bytes() != digest_of(results_file).encode()
    scratch(digest_file).write_text(digest_of(scratch(results_file)))
    if not is_edited:
        return ""
    return keep_copy(results_file, results_file.parent, scratch)


def _tasks(options: BatchOptions) -> Iterator[Task]:
    """Each row with the name of its files.

    That name depends only on which lesion the row means, so an edited mask stays with its row when other cells, the
    options or the order of the rows change.
    """
    seen: Counter[str] = Counter()
    for case in chosen_cases(options.table):
        lesion = _lesion_cells(case, options)
        stem = stem_of(case.name, case.name, lesion)
        seen[stem] += 1
        yield Task(case, stem if seen[stem] == 1 else f"{stem}-{seen[stem]}")


def _lesion_cells(case: Case, options: BatchOptions) -> list[str]:
    cells = [case.written(column) for column in (*_LESION_COLUMNS, options.boxes, options.table.masks) if column]
    has_prompt = any(case.written(column) for column in ("x0", "box", "calipers")) or options.boxes
    return cells if has_prompt else [*cells, case.written("mask"), case.written("segment")]


def _crashed(task: Task) -> Outcome:
    return Outcome(task, error=CRASHED)


def _remove_scratch(output: Path) -> None:
    """Remove what a run that was killed has left half-written."""
    for folder in (output, *(output / name for name in FOLDERS)):
        for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            else:
                leftover.unlink(missing_ok=True)
