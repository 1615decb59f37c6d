"""`sonocut evaluate`."""

import argparse
import dataclasses
import functools
import json
import math
import sys
import time
from typing import Any

import numpy as np
from tqdm import tqdm

from sonocut.cli.pool import in_parallel
from sonocut.cli.rows import chosen_cases, count_cases, job_of
from sonocut.errors import NoOutlineError, SonoCutError
from sonocut.metrics import Agreement, compare
from sonocut.phantoms.shapes import MARGINS
from sonocut.read.cases import Case
from sonocut.read.masks import read_mask
from sonocut.write.atomic import check_outputs, together
from sonocut.write.table import write_table

Trial = tuple[Case, str, str]
"""A case, a method and a box column."""
_METRICS = [entry.name for entry in dataclasses.fields(Agreement)]


def _row(trial: Trial, error: str = "Its process crashed; the file may be damaged.") -> dict[str, Any]:
    case, method, boxes = trial
    names = {"case": case.name, "set": case.cells.get("set", ""), "method": method, "boxes": boxes or "box"}
    return names | {
        "iou": 0.0,
        "dice": 0.0,
        "hd": math.nan,
        "norm_hd": math.nan,
        "seconds": math.nan,
        "error": error,
        "bad_input": True,
    }


def _score(options: argparse.Namespace, trial: Trial) -> dict[str, Any]:
    case, method, boxes = trial
    try:
        job, chosen = job_of(case, method, boxes, options)
        reference = read_mask(case.path("mask"), job.image.shape[: len(job.box) // 2], job.frame)
        if method == "paper" and job.organ == "fibroid":  # Xu's known size, where the table gives none
            section = np.max(reference.sum((-2, -1))) * math.prod((job.calibration.spacing or (1, 1))[-2:])
            chosen.setdefault("expected_area", float(section))
        start = time.perf_counter()
        mask = job.segment(**chosen).mask
        return (
            _row(trial, "")
            | {"seconds": time.perf_counter() - start, "bad_input": False}
            | dataclasses.asdict(compare(mask, reference))
        )
    except SonoCutError as error:
        return _row(trial, str(error)) | {"bad_input": not isinstance(error, NoOutlineError)}


def _summarise(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, str, str], list[dict[str, Any]]] = {}
    for row in rows:
        for name in {"all", row["set"] or "all"}:
            groups.setdefault((row["method"], row["boxes"], name), []).append(row)
    summary = []
    for (method, boxes, name), members in sorted(groups.items()):
        known = {metric: [row[metric] for row in members if not math.isnan(row[metric])] for metric in _METRICS}
        counts = {"cases": len(members), "no_result": sum(bool(row["error"]) for row in members)}
        means = {metric: float(np.mean(values)) if values else None for metric, values in known.items()}
        summary.append({"method": method, "boxes": boxes, "set": name} | counts | means)
    return summary


def run(options: argparse.Namespace) -> int:
    """Print the mean metrics. A case without a result counts as 0 in IoU and Dice."""
    count = count_cases(options)
    check_outputs([options.output], [options.cases])
    columns = next(chosen_cases(options)).cells
    has_own = "x0" in columns or "box" in columns
    boxes = options.boxes or [name for name in MARGINS if name in columns and not has_own] or [""]
    for name in {"mask", *filter(None, boxes)} - columns.keys():
        raise SonoCutError(f"The table {options.cases} has no {name} column.")
    trials = ((case, method, column) for case in chosen_cases(options) for method in options.method for column in boxes)
    scores = in_parallel(functools.partial(_score, options), trials, options.jobs, _row)
    rows = list(tqdm(scores, total=count * len(options.method) * len(boxes), unit="case", disable=None))
    if options.output:
        with together() as scratch:
            write_table(scratch(options.output), list(rows[0]), (row.values() for row in rows))
    summary = _summarise(rows)
    if options.json:
        print(json.dumps(summary))
    else:
        for values in (
            ["method", "boxes", "set", "cases", "no result", "IoU", "Dice", "HD", "NormHD"],
            *(line.values() for line in summary),
        ):
            print(
                "".join(
                    f"{value:>10.3f}" if isinstance(value, float) else f"{'-' if value is None else value:>10}"
                    for value in values
                )
            )
        print("IoU (Xu's SI) and Dice count a case without a result as 0. HD (pixels) and NormHD leave it out.")
    bad = {f"Failed: {row['case']}: {row['error']}" for row in rows if row["bad_input"]}
    for line in sorted(bad):
        print(line, file=sys.stderr)
    return 1 if bad else 0
