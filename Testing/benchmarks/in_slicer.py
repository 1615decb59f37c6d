"""Time and memory through the modules' logic and panel, on the test host."""

import itertools
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

import sonocut
from sonocut import phantoms
from Testing.benchmarks.common import table
from Testing.host import application, scene

MANY = 50
ROUNDS, UPDATES_A_ROUND = 5, 20


def _megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def _seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class _User:
    def __init__(self):
        self.widget = application.open_panel("FibroidSegmentation")
        self.logic, self._shifts = self.widget.logic, itertools.cycle(range(9))

    def start(self, volume, box, count=1, shares_a_node=False):
        """A scene with this many lesions on one image, of which the last is chosen."""
        self.volume, self.box = volume, box
        self.logic.selectVolume(volume)
        for _ in range(count):
            self.logic.selectROI(scene.add_roi(volume, box))
            if not shares_a_node:
                self.logic.getParameterNode().outputSegmentation = None
            self.logic.process()
        application.idle()

    def move(self, then):
        scene.place_roi(self.logic.getParameterNode().inputROI, self.volume, np.add(self.box, next(self._shifts)))
        then()

    def update_ms(self, then=application.idle):
        return 1000 * np.median([_seconds(lambda: self.move(then)) for _ in range(UPDATES_A_ROUND)])


def _live_rows(user, scan, clear):
    """One lesion and many take turns, so that a busy machine slows both alike."""
    times = {(1, False): [], (MANY, False): [], (MANY, True): []}
    for _, (count, shares) in itertools.product(range(ROUNDS), times):
        clear()
        user.start(scene.add_volume(scan.image, scan.spacing), scan.box, count, shares)
        times[count, shares].append(user.update_ms())
    one, apart, together = (min(values) for values in times.values())
    return [
        ("Live update through the panel, without rendering", f"{one:.1f} ms"),
        (f"With {MANY} lesions on the image", f"{apart / one:.2f} times as long"),
        (f"With {MANY} lesions in one segmentation node", f"{together / one:.2f} times as long"),
    ]


def _exam_seconds(user, scan, count, clear):
    clear()
    for _ in range(count):
        user.start(scene.add_volume(scan.image, scan.spacing), scan.box)
    with tempfile.TemporaryDirectory() as folder:
        exporting = _seconds(lambda: user.logic.export(folder))
        clear()
        return exporting + _seconds(lambda: user.logic.openExam(folder))


def run(_options):
    application.start()
    import slicer

    user, scan, clear = _User(), phantoms.hifu_frame(7), slicer.mrmlScene.Clear
    user.start(scene.add_volume(scan.image, scan.spacing), scan.box)
    alone = 1000 * np.median([_seconds(lambda: sonocut.segment_fibroid(scan.image, scan.box)) for _ in range(30)])
    rows = [
        ("The outline alone, in Python", f"{alone:.1f} ms"),
        ("Logic: from the box to the segment, with measurements", f"{user.update_ms(user.logic.process):.1f} ms"),
    ]
    nodes, memory = slicer.mrmlScene.GetNumberOfNodes(), _megabytes()
    for _ in range(1000):
        user.move(application.idle)
    growth = f"{slicer.mrmlScene.GetNumberOfNodes() - nodes} nodes, {_megabytes() - memory:.1f} MB"
    rows += [*_live_rows(user, scan, clear), ("Growth over 1,000 updates", growth)]
    for count in (60, 600):
        clear()
        frames = [np.roll(scan.image, step % 8, 1) for step in range(count)]
        volume, browser = scene.add_sequence(frames, scan.spacing)
        user.start(volume, scan.box)
        rows.append(
            (f"Following {count} frames into a sequence", f"{1000 * _seconds(user.logic.track) / count:.1f} ms a frame")
        )
        assert len(user.logic.jobs.selection.watch().patches) == count
        steps = [_seconds(lambda browser=browser: (browser.SelectNextItem(), application.idle())) for _ in range(20)]
        rows.append(("Going to its next frame", f"{1000 * np.median(steps):.1f} ms"))
    clear()
    cube = phantoms.varied_lesion(31, (256,) * 3)
    volume = scene.add_volume(cube.image, cube.spacing)
    rows.append(
        ("A 256³ volume, with surface and measurements", f"{_seconds(lambda: user.start(volume, cube.box)):.2f} s")
    )
    small, large = (_exam_seconds(user, scan, count, clear) for count in (2, 20))
    rows.append(
        ("Exporting and opening an exam of 2 lesions; of 20", f"{small:.2f} s; {large / small:.1f} times as long")
    )
    application.close_panel(user.widget)
    table("In Slicer's MRML", ["What", "Result"], rows)
