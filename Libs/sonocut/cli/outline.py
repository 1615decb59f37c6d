"""`sonocut fibroid` and `sonocut nodule`."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sonocut.calibration import from_line
from sonocut.cli.job import Job
from sonocut.cli.parser import given_settings
from sonocut.cli.planning import array_points, plan_facts, with_plans
from sonocut.errors import SonoCutError
from sonocut.measurement import measure
from sonocut.read.files import read_scan
from sonocut.read.roi import read_roi
from sonocut.segment import SEGMENTERS
from sonocut.settings import resolve
from sonocut.summary import Summary
from sonocut.terms import TERMS
from sonocut.write.atomic import check_outputs, together
from sonocut.write.report import report_html
from sonocut.write.seg_nrrd import write_seg_nrrd
from sonocut.write.table import write_spots, write_table
from sonocut.write.text import with_unit


def _check_files(options: argparse.Namespace) -> None:
    stem = options.output.name.removesuffix(".nrrd").removesuffix(".seg")
    options.overlay = options.overlay or options.output.parent / f"{stem}.overlay.png"
    outputs = (
        getattr(options, name) for name in ("output", "overlay", "csv", "report", "dicom_seg", "spots", "treatment")
    )
    check_outputs(
        outputs, [options.file, options.roi, options.trachea, *options.avoid, options.weights and Path(options.weights)]
    )
    for path in filter(None, (options.output, options.treatment)):
        if path.suffix != ".nrrd":
            raise SonoCutError(f"The output {path} must end in .seg.nrrd, which Slicer opens as a segmentation.")


def _job(options: argparse.Namespace) -> Job:
    if options.box and len(options.box) not in (4, 6):
        raise SonoCutError("--box takes X0 Y0 X1 Y1, or X0 Y0 Z0 X1 Y1 Z1 for a volume.")
    scan = read_scan(options.file)
    frame = 0 if options.track and options.frame is None else options.frame
    if options.roi:
        box = read_roi(options.roi, scan, frame is not None)
    else:
        box = tuple(array_points(options.box, len(options.box) // 2, "--box").ravel().tolist())
    spacing = options.spacing[::-1] if options.spacing else None
    if options.scale_line:
        if len(box) == 6:
            raise SonoCutError("A line cannot give the distance between slices. Calibrate a volume with --spacing.")
        proportions = np.array([scan.scale.pixel_aspect, 1])
        ends = array_points(options.scale_line[:4], 2, "--scale-line") * proportions
        spacing = from_line(math.dist(*ends), options.scale_line[4], proportions.tolist())
    if options.dicom_seg and not scan.is_dicom:
        raise SonoCutError("A DICOM SEG needs a DICOM source to refer to.")
    return Job(scan, options.organ, box, frame, spacing)


def _segment_options(options: argparse.Namespace, job: Job) -> dict[str, Any]:
    chosen = {"method": options.method, **given_settings(options)}
    for side in ("inside", "outside"):
        chosen[side] = [
            point for typed in getattr(options, side) for point in array_points(typed, len(job.box) // 2, f"--{side}")
        ]
    if options.known_size:
        from sonocut.plan.hifu import known_area

        chosen["expected_area"] = known_area(options.known_size, job.calibration.spacing)
    elif options.expected_area:
        chosen["expected_area"] = options.expected_area
    return chosen


def _follow(job: Job, chosen: dict[str, Any]) -> tuple[np.ndarray, dict[str, Any]]:
    from tqdm import tqdm

    from sonocut.tracking import track_both_ways

    frames, spacing = job.scan.pixels, job.calibration.spacing
    whole, rows, lost = np.zeros(frames.shape[:3], bool), [], list[str]()
    results = track_both_ways(frames, job.frame or 0, job.box, SEGMENTERS[job.organ], lost, spacing=spacing, **chosen)
    for index, result in tqdm(results, total=len(frames), unit="frame", disable=None):
        whole[index] = result.mask
        sizes = measure(result.mask, spacing, frames[index]).figures()
        rows.append(
            {"frame": index, **sizes, "needs_review": result.needs_review, "review_reason": result.review_reason}
        )
    return whole, {"frames": sorted(rows, key=lambda row: row["frame"]), "lost": " ".join(lost)}


def _write_extras(
    options: argparse.Namespace, job: Job, summary: Summary, rows: list[dict[str, Any]], scratch: Callable[[Path], Path]
) -> None:
    if options.csv:
        write_table(scratch(options.csv), list(rows[0]), (row.values() for row in rows))
    if options.report:
        scratch(options.report).write_text(report_html(summary), "utf-8")
    if options.dicom_seg:
        from sonocut.write.dicom_seg import write_dicom_seg

        write_dicom_seg(
            scratch(options.dicom_seg), summary.mask, options.file, job.frame or 0, TERMS[job.organ], summary.method
        )
    if summary.hifu and options.spots:
        spots = summary.hifu.spots
        indices = spots if spots.shape[1] == 3 else np.insert(spots, 0, job.frame or 0, 1)
        write_spots(scratch(options.spots), indices, summary.calibration, job.scan.to_lps[:3, [2, 1, 0, 3]], "LPS")
    if summary.hifu and options.treatment:
        write_seg_nrrd(
            scratch(options.treatment), job.on_whole_grid(summary.hifu.treatment), job.scan.to_lps, TERMS["treatment"]
        )


def run(options: argparse.Namespace) -> int:
    """Outline, measure, plan and write. Nothing is written unless everything succeeds."""
    resolve(options.organ, options.method, given_settings(options))
    _check_files(options)
    job = _job(options)
    chosen = _segment_options(options, job)
    summary = with_plans(options, job, job.summarise(job.segment(**chosen)))
    whole, tracked = _follow(job, chosen) if options.track else (None, {})
    with together() as scratch:
        job.write(summary, scratch(options.output), scratch(options.overlay), whole)
        _write_extras(options, job, summary, tracked.get("frames") or [summary.facts()], scratch)

    if options.json:
        print(json.dumps(summary.facts() | plan_facts(summary) | tracked))
    else:
        for label, value, unit in (*summary.measurements.rows(), *summary.plan_rows()):
            print(f"{label}: {with_unit(value, unit)}")
        if tracked:
            print(f"Followed through {len(tracked['frames'])} of {len(job.scan.pixels)} frames.")
        print(f"Wrote {options.output} and {options.overlay}")
    if summary.calibration.reason:
        print(
            f"The image is uncalibrated, so sizes are in pixels: {summary.calibration.reason}. "
            "Give --spacing or --scale-line for millimetres.",
            file=sys.stderr,
        )
    if summary.review_reason:
        print(f"Needs review: {summary.review_reason}", file=sys.stderr)
    if tracked.get("lost"):
        print(tracked["lost"], file=sys.stderr)
    return 0
