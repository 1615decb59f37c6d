"""`sonocut batch`."""

import argparse
import functools
import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

import sonocut
from sonocut.cli.parser import given_settings
from sonocut.cli.pool import in_parallel
from sonocut.cli.rows import chosen_cases, count_cases, job_of
from sonocut.measurement import Measurements
from sonocut.read.cases import Case
from sonocut.write.atomic import SCRATCH_PREFIX, check_outputs, together
from sonocut.write.table import write_table

COLUMNS = [
    "case",
    "line",
    "status",
    "error",
    "mask",
    "overlay",
    "method",
    "needs_review",
    "review_reason",
    "uncalibrated_reason",
    *Measurements().figures(),
]
_FOLDERS = ("masks", "overlays", ".done")


def _failed(case: Case, error: str = "Its process crashed; the file may be damaged.") -> dict[str, Any]:
    return {"case": case.name, "line": case.line, "status": "failed", "error": error}


def _stamp(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns] if path.is_file() else []


def _one(options: argparse.Namespace, case: Case) -> dict[str, Any]:
    """Do a case, unless its record shows it done with the same row, options and files."""
    try:
        method, settings, image = (
            case.text("method").lower() or options.method,
            given_settings(options),
            case.path("image"),
        )
        request = json.dumps([case.cells, method, options.organ, options.boxes, settings], sort_keys=True)
        # The name is safe on any file system, and the digest keeps rows of the same name apart.
        stem = (
            re.sub(r"[^\w-]+", "_", case.name).strip("_-")[:40]
            + "-"
            + hashlib.sha256(request.encode()).hexdigest()[:10]
        )
        names = [
            f"{folder}/{stem}{suffix}" for folder, suffix in zip(_FOLDERS, (".seg.nrrd", ".png", ".json"), strict=True)
        ]
        mask, overlay, record = (options.output / name for name in names)
        version = [sonocut.__version__, _stamp(image), _stamp(Path(settings.get("weights", "")))]
        done = json.loads(record.read_bytes()) if record.exists() and mask.exists() and overlay.exists() else {}
        if done.get("version") != version:
            job, chosen = job_of(case, method, options.boxes, options)
            summary = job.summarise(job.segment(**chosen))
            done = summary.facts() | {"version": version}
            with together() as scratch:
                job.write(summary, scratch(mask), scratch(overlay))
                scratch(record).write_text(json.dumps(done))
    except Exception as error:  # whatever one case does, the others go on
        return _failed(case, str(error) or type(error).__name__)
    return done | {"case": case.name, "line": case.line, "status": "ok", "mask": names[0], "overlay": names[1]}


def _sweep(output: Path) -> None:
    """Remove the scratch folders of a run that was killed."""
    for folder in (output, *(output / name for name in _FOLDERS)):
        for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
            shutil.rmtree(leftover, ignore_errors=True)


def run(options: argparse.Namespace) -> int:
    """Outline every case, and write one table of them all."""
    count = count_cases(options)
    options.output = options.output or options.cases.with_name(f"{options.cases.stem}-results")
    table, failures = options.output / "results.csv", 0
    check_outputs([table], [options.cases])
    _sweep(options.output)

    def rows() -> Iterator[list[Any]]:
        nonlocal failures
        results = in_parallel(functools.partial(_one, options), chosen_cases(options), options.jobs, _failed)
        for row in tqdm(results, total=count, unit="case", mininterval=0.2 if sys.stderr.isatty() else 10):
            if row["status"] == "failed":
                failures += 1
                tqdm.write(f"Failed: {row['case']} (line {row['line']}): {row['error']}", sys.stderr)
            yield [row.get(column) for column in COLUMNS]

    with together() as scratch:
        write_table(scratch(table), COLUMNS, rows())
    print(f"{count - failures} of {count} cases outlined, {failures} failed. Wrote {table}")
    return 1 if failures else 0
