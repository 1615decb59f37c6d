"""Each speed target beside its yardstick, in one run.

    python -m Testing.benchmarks.speed --release FOLDER

The folder is a checkout of release 0.1. Without it, or without the peers extra for SAM, those rows say so.
"""

import argparse
import dataclasses
import functools
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import eigsh
from skimage.restoration import denoise_bilateral
from skimage.segmentation import slic
from threadpoolctl import threadpool_limits

from sonocut import follow, measure, phantoms, plan_hifu, segment_fibroid
from sonocut.crop.box import Box
from sonocut.folder.exporting import export_exam
from sonocut.folder.opening import read_exam
from sonocut.model.exam import Exam
from sonocut.phantoms.sweeps import Sweep, sweep
from sonocut.workflow.assessing import assess_exam
from Testing import exams
from Testing.benchmarks import peers
from Testing.benchmarks.common import milliseconds, table
from Testing.benchmarks.following import frame_at, in_own_box, real_sweep
from Testing.samples import typed
from Testing.shared import ROOT, SHARED

_XU_BOX = Box((68, 82, 291, 337))
_ZHAO_BOX = Box((46, 66, 174, 194))
_PLAIN_BOX = Box((300, 90, 420, 230))
_SAM_THREADS = 2
_ROUNDS = 3
_SWEEP_SEEDS = range(300, 306)
_HURRY = 3
_VOLUME_SIDE = 256
_BATCH_FRAMES = 1000
_DISTINCT_FRAMES = 20


@dataclasses.dataclass(frozen=True)
class Row:
    what: str
    ms: float
    beside: str
    beside_ms: float
    most: float | None = None
    """The target: the longest that it may take, over the yardstick's time."""

    def cells(self):
        if math.isnan(self.beside_ms):
            return self.what, f"{self.ms:.1f}", self.beside, "not run", "", self._target(), ""
        ratio = self.ms / self.beside_ms
        verdict = "" if self.most is None else "met" if ratio <= self.most else "missed"
        return (
            self.what,
            f"{self.ms:.1f}",
            self.beside,
            f"{self.beside_ms:.1f}",
            _in_words(ratio),
            self._target(),
            verdict,
        )

    def _target(self):
        return "" if self.most is None else "no slower" if self.most == 1 else _in_words(self.most)


def _in_words(ratio):
    return f"{1 / ratio:.3g} times as fast" if ratio < 1 else f"{ratio:.3g} times as long"


def sam_milliseconds(scan):
    """NaN without the peers extra."""
    if peers.sam() is None:
        return math.nan
    import torch

    torch.set_num_threads(_SAM_THREADS)
    return milliseconds(lambda: peers.sam()(scan.image.copy(), scan.box), 3)


def _python(checkout, *words):
    """What Python prints, with this checkout's SonoCut on its path."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "Libs")}
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def _probe(job, folder, release, **inputs):
    """The job's milliseconds now, and in release 0.1."""
    archive = folder / "inputs.npz"
    np.savez(archive, release=str(release), **inputs)
    words = (Path(__file__).with_name("probe.py"), job, archive)
    # They take turns, so that a busy moment does not fall on one of them alone.
    rounds = [[float(_python(each, *words)) if each else math.nan for each in (ROOT, release)] for _ in range(_ROUNDS)]
    return np.min(rounds, 0).tolist()


def _prompts(frame):
    """Each way to outline a frame. It is copied each time, so that nothing is reused."""
    inside = np.argwhere(frame.mask).mean(0)
    edge = np.argwhere(frame.mask)[0] + (2, 0)
    prompts = {
        "Any box": {"box": frame.box},
        "A tight box": {"box": Box.around(frame.mask), "tight": True},
        "Calipers": {"calipers": np.concatenate(measure(frame.mask, None).diameters)},
        "An outline and two points": {"mask": frame.mask, "inside": [inside], "outside": [edge]},
        "A box on plain tissue, which takes a second look": {"box": _PLAIN_BOX},
    }
    with threadpool_limits(1):
        return {
            name: milliseconds(lambda prompt=prompt: segment_fibroid(frame.image.copy(), **prompt), 50)
            for name, prompt in prompts.items()
        }


def _following_row(name, scans):
    """Followed from the middle frame of those that show the lesion, beside outlining that frame."""
    followed, alone = [], []
    for scan in scans:
        start = frame_at(scan, 0.5)
        outline = functools.partial(in_own_box, scan, start, "")
        anchors = {start: outline()}

        def reached(scan=scan, anchors=anchors):
            return len(list(follow(scan.frames, anchors, segment_fibroid)))

        followed.append(milliseconds(reached, 3) / reached())
        alone.append(milliseconds(outline, 20))
    return Row(name, np.mean(followed), "one of its frames", np.mean(alone), 1.2)


def _following():
    scans = [sweep(seed) for seed in _SWEEP_SEEDS]
    yield _following_row("Following simulated sweeps from pole to pole, each frame", scans)
    hurried = [Sweep(scan.frames[::_HURRY], scan.masks[::_HURRY]) for scan in scans]
    yield _following_row("The same, swept three times as fast", hurried)
    if (folder := SHARED / "ultrasound/vtus").exists():
        yield _following_row("Following the real sweep, each frame", [real_sweep(folder)])


def _when_busy(frame):
    """The mean, since the scheduler holds up a few of the outlines and lets the others run."""
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        return milliseconds(lambda: [segment_fibroid(frame.image, frame.box) for _ in range(50)], 3) / 50
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def _outlining(volume):
    frame = phantoms.hifu_frame(7)
    ours, sam = _prompts(frame), sam_milliseconds(frame)
    for name, ms in ours.items():
        yield Row(f"{name}, one thread", ms, "SAM 2.1 tiny, two threads", sam, 1 / 200)

    one_frame = milliseconds(lambda: segment_fibroid(frame.image, frame.box), 50)
    yield Row("One frame, with every core kept busy", _when_busy(frame), "an idle machine", one_frame, 2.5)
    yield from _following()
    in_volume = milliseconds(lambda: segment_fibroid(volume.image, volume.box, spacing=volume.spacing), 3)
    yield Row("A 256³ volume", in_volume, "one frame", one_frame, 60)


def _biopsy(volume, folder, release):
    trachea = np.roll(volume.mask, -_VOLUME_SIDE // 3, (1, 2)) & ~volume.mask
    inputs = {"image": volume.image, "mask": volume.mask, "spacing": volume.spacing, "trachea": trachea}
    now, before = _probe("biopsy", folder, release, **inputs)
    yield Row("A biopsy plan in that volume", now, "release 0.1", before, 1 / 2)


def _hifu():
    """A fibroid 80 mm across in voxels of 0.5 mm, partly behind a loop of bowel, with the search for a tilt."""
    slices, rows, cols = np.ogrid[:_VOLUME_SIDE, :_VOLUME_SIDE, :_VOLUME_SIDE]
    fibroid = (slices - 128) ** 2 + (rows - 160) ** 2 + (cols - 128) ** 2 < 80**2
    bowel = np.broadcast_to((rows - 40) ** 2 + (cols - 225) ** 2 < 18**2, fibroid.shape)
    device = {"margin_mm": 2, "avoid_mm": 5, "spot_mm": (2.5, 6), "spot_spacing_mm": (2.5, 5)}
    device |= {"aperture_mm": 100, "focal_length_mm": 150}
    plan = functools.partial(plan_hifu, fibroid, (0.5,) * 3, avoid={"bowel": bowel}, beam=(0, 1, 0), **device)
    first = plan()
    name = f"A HIFU plan in 256³: {len(first.spots):,} spots, and {first.blocked_count:,} blocked"
    yield Row(name, milliseconds(plan, 3), "one second", 1000, 1)


def _xu_from_libraries(crop):
    """The first three of Xu's steps."""
    filtered = denoise_bilateral(crop / 255, 13, 30 / 255, 6)
    slic(filtered, crop.size // 1000, 5 / 255, channel_axis=None)
    windows = sliding_window_view(crop, (5, 5)).reshape(-1, 25).astype(float)
    kmeans2(windows, 20, 20, minit="points", rng=0)


def _zhao_from_libraries(crop):
    """One eigenproblem on a graph of pixels, with a far smaller radius than Zhao's."""
    side = len(crop)
    grey, index = crop.ravel() / 255, np.arange(crop.size).reshape(crop.shape)
    links = []
    for down, across in itertools.product(range(-4, 5), repeat=2):
        if math.hypot(down, across) < 4.5:
            here = index[max(-down, 0) : side - max(down, 0), max(-across, 0) : side - max(across, 0)].ravel()
            there = here + down * side + across
            unlikeness = (grey[here] - grey[there]) ** 2 / 0.3**2 + (down**2 + across**2) / (0.1 * side) ** 2
            links.append((np.exp(-unlikeness), here, there))
    weight, here, there = map(np.concatenate, zip(*links, strict=True))
    scale = np.bincount(here, weight) ** -0.5
    normalized = sparse.csr_array((weight * scale[here] * scale[there], (here, there)))
    eigsh(normalized, 8, which="LA", tol=1e-3, v0=np.ones(crop.size))


def _papers(folder, release):
    papers = (
        ("xu", "Xu, 223 x 255", phantoms.fibroid(17), _XU_BOX, "bilateral + slic + kmeans2", _xu_from_libraries),
        ("zhao", "Zhao, 128 x 128", phantoms.nodule(17), _ZHAO_BOX, "pixel graph + eigsh", _zhao_from_libraries),
    )
    for job, name, scan, box, yardstick, from_libraries in papers:
        now, before = _probe(job, folder, release, image=scan.image, mask=scan.mask, box=box)
        yield Row(name, now, "release 0.1", before, 1)
        crop = scan.image[box.slices]
        yield Row(name, now, yardstick, milliseconds(lambda run=from_libraries, crop=crop: run(crop), 5))


def _command_milliseconds(checkout, *words):
    if checkout is None:
        return math.nan
    start = time.perf_counter()
    _python(checkout, "-m", "sonocut", *words)
    return 1000 * (time.perf_counter() - start)


def _command(folder, release):
    boxes = []
    for number in range(_DISTINCT_FRAMES):
        scan = phantoms.hifu_frame(100 + number) if number % 2 else phantoms.neck(100 + number)
        Image.fromarray(scan.image).save(folder / f"{number}.png")
        boxes.append(" ".join(typed(scan.box)))
    rows = [
        f"c{case},{case % _DISTINCT_FRAMES}.png,{boxes[case % _DISTINCT_FRAMES]}\n" for case in range(_BATCH_FRAMES)
    ]
    (folder / "cases.csv").write_text("case,image,box\n" + "".join(rows))

    words = ("nodule", folder / "0.png", "--box", *boxes[0].split(), "-o", folder / "one.seg.nrrd")
    pairs = [[_command_milliseconds(checkout, *words) for checkout in (ROOT, release)] for _ in range(7)]
    now, before = np.median(pairs, 0)
    yield Row("`sonocut nodule`, whole process", now, "release 0.1", before)

    now = _command_milliseconds(ROOT, "batch", folder / "cases.csv", "-o", folder / "now")
    before = _command_milliseconds(release, "batch", folder / "cases.csv", "-o", folder / "before")
    yield Row("`batch` on 1,000 frames", now, "release 0.1", before, 1 / 2)


def _exam(folder):
    def open_and_export(count):
        lesions = tuple(exams.nodule(f"Nodule {number}", 12 + number % 2 * 9, 11, 19) for number in range(count))
        saved = folder / f"exam-{count}"
        export_exam(assess_exam(Exam(lesions)), saved)
        copies = (folder / f"exam-{count}-{number}" for number in itertools.count())
        return milliseconds(lambda: export_exam(assess_exam(read_exam(saved)), next(copies)), 5)

    yield Row("Opening and exporting an exam of 20 lesions", open_and_export(20), "one of 2", open_and_export(2), 10)

    def by_command(count):
        words = ("exam", folder / f"exam-{count}", "-o", folder / f"by-command-{count}")
        return min(_command_milliseconds(ROOT, *words) for _ in range(_ROUNDS))

    yield Row("The same with `sonocut exam`, whole process", by_command(20), "one of 2", by_command(2), 10)


def targets(options):
    release = options.release and options.release.resolve()
    volume = phantoms.varied_lesion(31, (_VOLUME_SIDE,) * 3, (120 / _VOLUME_SIDE,) * 3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        groups = (
            _outlining(volume),
            _biopsy(volume, folder, release),
            _hifu(),
            _papers(folder, release),
            _command(folder, release),
            _exam(folder),
        )
        rows = (row.cells() for row in itertools.chain(*groups))
        table("Speed", ["What", "ms", "Beside", "ms", "Result", "Target", ""], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", type=Path, metavar="FOLDER", help="a checkout of release 0.1")
    targets(parser.parse_args())
