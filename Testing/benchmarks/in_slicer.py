"""Time and memory through the modules' logic and panel, on the test host."""

import itertools
import resource
import time
from pathlib import Path

import numpy as np

from sonocut import phantoms
from Testing.benchmarks.common import milliseconds, table
from Testing.benchmarks.speed import sam_milliseconds
from Testing.host import application, scene


def _megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def run(_options):
    application.start()
    import slicer

    scan, steps = phantoms.hifu_frame(7), itertools.cycle(range(9))
    panel = application.open_panel("FibroidSegmentation")
    logic, parameters = panel.logic, panel.logic.getParameterNode()

    def choose(volume, box):
        logic.selectVolume(volume)
        logic.selectROI(scene.add_roi(volume, box))
        application.idle()

    def move(then):
        scene.place_roi(parameters.inputROI, parameters.inputVolume, np.add(scan.box, next(steps)))
        then()

    choose(scene.add_volume(scan.image, scan.spacing), scan.box)
    ours, live = (milliseconds(lambda then=then: move(then), 50) for then in (logic.process, application.idle))
    nodes, memory = slicer.mrmlScene.GetNumberOfNodes(), _megabytes()
    for _ in range(1000):
        move(application.idle)
    rows = [
        ("ROI to segmentation node, with measurements", f"{ours:.0f} ms"),
        ("Live update through the panel, without rendering", f"{1000 / live:.0f} a second"),
        (
            "Growth over 1,000 updates",
            f"{slicer.mrmlScene.GetNumberOfNodes() - nodes} nodes, {_megabytes() - memory:.1f} MB",
        ),
    ]
    slicer.mrmlScene.Clear()
    choose(scene.add_sequence([np.roll(scan.image, step, 1) for step in range(60)], scan.spacing)[0], scan.box)
    start = time.perf_counter()
    logic.track()
    rows.append(("Following 60 frames into a sequence", f"{60 / (time.perf_counter() - start):.0f} a second"))
    slicer.mrmlScene.Clear()
    cube = phantoms.varied_lesion(31, (256,) * 3)
    choose(scene.add_volume(cube.image, cube.spacing), cube.box)
    start = time.perf_counter()
    logic.process()
    rows.append(("A 256³ volume, with surface and measurements", f"{time.perf_counter() - start:.1f} s"))
    application.close_panel(panel)
    sam = sam_milliseconds(scan)
    table(
        "In Slicer's MRML",
        ["What", "Result"],
        [*rows, ("SAM 2.1 tiny over ROI to segmentation node", f"{sam / ours:.0f} times")],
    )
