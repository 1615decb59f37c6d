"""Each feature at its usual size and at ten times that, and the memory that large jobs take."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image

from sonocut import measure, phantoms, plan_biopsy, plan_hifu, segment_fibroid, track
from sonocut.folder.exporting import export_exam
from sonocut.folder.opening import read_exam
from sonocut.kinds import Organ
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.workflow.assessing import assess_exam
from sonocut.write.report import report_html
from Testing import exams
from Testing.benchmarks.common import milliseconds, table
from Testing.samples import typed
from Testing.shared import ROOT

_FIELD_MM = 120
_SHAPES = {"Frame, 480² and 1518²": [(480,) * 2, (1518,) * 2], "Volume, 119³ and 256³": [(119,) * 3, (256,) * 3]}
_BATCH_WITH_PEAKS = """
import resource, sys
from sonocut.cli.main import main

main(sys.argv[1:])
# This process's own ru_maxrss would start at the benchmark's peak.
own_peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(own_peak // 1024, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def _features(scan, folder):
    """The milliseconds of each."""
    mask, spacing = scan.mask, scan.spacing
    beam, skin = (0, 1, 0)[-mask.ndim :], (0,) * mask.ndim
    other = np.roll(mask, -mask.shape[-1] // 3, (-2, -1)) & ~mask
    protocol = {"margin_mm": 2, "spot_mm": (3, 8), "spot_spacing_mm": (3, 6), "avoid_mm": 3}
    view = exams.view_of(scan.image, mask, spacing, entered_beam=beam)
    findings = assess_exam(Exam((Lesion("Fibroid", Organ.FIBROID, (view,)),)))
    features = {
        "outline": lambda: segment_fibroid(scan.image, scan.box, spacing=spacing),
        "measure": lambda: measure(mask, spacing, scan.image, beam=beam),
        "biopsy plan": lambda: plan_biopsy(mask, spacing, image=scan.image, skin=skin, trachea=other, beam=beam),
        "HIFU plan": lambda: plan_hifu(mask, spacing, **protocol, avoid={"bowel": other}, beam=beam),
        "report": lambda: report_html(findings),
        "export": lambda: export_exam(findings, folder),
        "open": lambda: read_exam(folder),
    }
    return {name: milliseconds(work, 2) for name, work in features.items()}


def _following(frame, count):
    return milliseconds(lambda: sum(1 for _ in track([frame.image] * count, frame.box, segment_fibroid)), 1)


def features(_options):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, shapes in _SHAPES.items():
            scans = [phantoms.varied_lesion(31, shape, [_FIELD_MM / shape[0]] * len(shape)) for shape in shapes]
            usual, large = (_features(scan, Path(folder, str(scan.mask.size))) for scan in scans)
            rows += [(f"{name}: {feature}", f"{usual[feature]:.0f}", f"{large[feature]:.0f}") for feature in usual]
    frame = phantoms.hifu_frame(7)
    rows.append(
        ("Cine of a still probe, 30 and 300 frames", f"{_following(frame, 30):.0f}", f"{_following(frame, 300):.0f}")
    )
    table("Ten times the work (ms)", ["What", "Usual", "Ten times"], rows)

    largest = scans[-1]
    tracemalloc.start()
    segment_fibroid(largest.image, largest.box)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"\nOutlining the 256³ volume allocates at most {peak / 1e6:.0f} MB.")


def _batch_row(folder, box, count):
    rows = "".join(f"c{count}-{number},scan.png,{box}\n" for number in range(count))
    (folder / "cases.csv").write_text("case,image,box\n" + rows)
    command = [sys.executable, "-c", _BATCH_WITH_PEAKS, "batch", folder / "cases.csv"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "Libs")}
    start = time.perf_counter()
    printed = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout
    return count, f"{time.perf_counter() - start:.0f}", *printed.split()[-2:]


def batch(_options):
    scan = phantoms.nodule()
    with tempfile.TemporaryDirectory() as name:
        Image.fromarray(scan.image).save(Path(name, "scan.png"))
        rows = (_batch_row(Path(name), " ".join(typed(scan.box)), count) for count in (1000, 10000))
        table("Batches", ["Cases", "Seconds", "Main process (MB)", "Largest worker (MB)"], rows)
