"""Time and memory, each beside its peer in the same run."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import eigsh
from skimage.restoration import denoise_bilateral
from skimage.segmentation import slic

from sonocut import measure, phantoms, plan_biopsy, plan_hifu, segment_fibroid, segment_nodule, track
from sonocut.calibration import Calibration
from sonocut.crop.box import slices
from sonocut.crop.window import resize
from sonocut.summary import Summary
from sonocut.write.report import report_html
from Testing.benchmarks import peers
from Testing.benchmarks.common import milliseconds, table
from Testing.samples import typed
from Testing.shared import ROOT

_XU_BOX = (68, 82, 291, 337)
_ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "Libs")}


def sam_milliseconds(scan):
    """NaN without the peers extra."""
    return milliseconds(lambda: peers.sam()(scan.image.copy(), scan.box), 3) if peers.sam() else np.nan


def _xu_peer(crop):
    filtered = denoise_bilateral(crop / 255, 13, 30 / 255, 6)
    slic(filtered, crop.size // 1000, 5 / 255, channel_axis=None)
    kmeans2(sliding_window_view(crop, (5, 5)).reshape(-1, 25).astype(float), 20, 20, minit="points", rng=0)


def _zhao_peer(crop):
    grey, index, links = crop.ravel() / 255, np.arange(crop.size).reshape(crop.shape), []
    for down, across in np.argwhere(np.hypot.outer(*[np.arange(-4, 5)] * 2) < 4.5) - 4:
        here = index[max(-down, 0) : 128 - max(down, 0), max(-across, 0) : 128 - max(across, 0)].ravel()
        there = here + down * 128 + across
        links.append((np.exp(-((grey[here] - grey[there]) ** 2) / 0.09 - (down**2 + across**2) / 12.8**2), here, there))
    weight, here, there = map(np.concatenate, zip(*links, strict=True))
    scale = np.bincount(here, weight) ** -0.5
    eigsh(
        sparse.csr_array((weight * scale[here] * scale[there], (here, there))),
        8,
        which="LA",
        tol=1e-3,
        v0=np.ones(crop.size),
    )


def _process(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], env=_ENVIRONMENT, check=True, capture_output=True)


def _pairs(folder):
    frame, fibroid, nodule = phantoms.hifu_frame(7), phantoms.fibroid(17), phantoms.nodule(17)
    yield (
        "Default method, one frame",
        milliseconds(lambda: segment_fibroid(frame.image, frame.box), 50),
        "SAM 2.1 tiny",
        sam_milliseconds(frame),
    )
    ours = milliseconds(
        lambda: segment_fibroid(fibroid.image, _XU_BOX, method="paper", expected_area=fibroid.mask.sum())
    )
    yield (
        "Xu, 223 x 255",
        ours,
        "bilateral + slic + kmeans2",
        milliseconds(lambda: _xu_peer(fibroid.image[slices(_XU_BOX)]), 5),
    )
    square = (46, 66, 174, 194)
    ours = milliseconds(lambda: segment_nodule(nodule.image, square, method="paper"))
    yield (
        "Zhao, 128 x 128",
        ours,
        "pixel graph + eigsh",
        milliseconds(lambda: _zhao_peer(nodule.image[slices(square)]), 5),
    )
    whole = resize(frame.image, (768, 1024)).astype(np.uint8)
    for organ, segment in (("fibroid", segment_fibroid), ("nodule", segment_nodule)):
        large, small = (
            milliseconds(lambda box=box, run=segment: run(whole, box, method="ncut"))
            for box in ((0, 0, 768, 1024), (300, 400, 523, 655))
        )
        yield f"ncut ({organ}), 1024 x 768", large, "itself on 223 x 255", small
    Image.fromarray(frame.image).save(folder / "frame.png")
    ours = milliseconds(
        lambda: _process(
            "-m", "sonocut", "nodule", folder / "frame.png", "--box", *typed(frame.box), "-o", folder / "a.seg.nrrd"
        ),
        9,
    )
    yield (
        "`sonocut nodule`, whole process",
        ours,
        "importing numpy, scipy.ndimage, SimpleITK",
        milliseconds(lambda: _process("-c", "import numpy, scipy.ndimage, SimpleITK"), 9),
    )


def targets(_options):
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            (name, f"{ours:.1f}", peer, f"{theirs:.0f}", f"{theirs / ours:.2f}")
            for name, ours, peer, theirs in _pairs(Path(folder))
        )
        table("Speed", ["What", "ms", "Beside", "ms", "Times faster"], rows)


def _features(scan):
    spacing, sizes = scan.spacing, measure(scan.mask, scan.spacing)
    summary = Summary("", scan.image, scan.mask, Calibration(spacing), sizes, "learned", {})
    other = np.roll(scan.mask, -scan.mask.shape[-1] // 3, (-2, -1)) & ~scan.mask
    features = {
        "outline": lambda: segment_fibroid(scan.image, scan.box, spacing=spacing),
        "measure": lambda: measure(scan.mask, spacing, scan.image),
        "biopsy plan": lambda: plan_biopsy(
            scan.mask, spacing, image=scan.image, skin=[0] * len(spacing), trachea=other
        ),
        "HIFU plan": lambda: plan_hifu(
            scan.mask, spacing, margin_mm=2, spot_mm=(3, 8), spot_spacing_mm=(3, 6), avoid={"": other}, avoid_mm=3
        ),
        "report": lambda: report_html(summary),
    }
    return {name: milliseconds(work, 2) for name, work in features.items()}


def scaling(_options):
    rows = []
    for name, shapes in (
        ("Frame, 480² and 1518²", [(480,) * 2, (1518,) * 2]),
        ("Volume, 119³ and 256³", [(119,) * 3, (256,) * 3]),
    ):
        scans = [phantoms.varied_lesion(31, shape, [120 / shape[0]] * len(shape)) for shape in shapes]
        usual, large = map(_features, scans)
        rows += [(f"{name}: {feature}", f"{usual[feature]:.0f}", f"{large[feature]:.0f}") for feature in usual]
    frame = phantoms.hifu_frame(7)
    times = (
        milliseconds(lambda count=count: sum(1 for _ in track([frame.image] * count, frame.box, segment_fibroid)), 1)
        for count in (30, 300)
    )
    table(
        "Ten times the work (ms)",
        ["What", "Usual", "Ten times"],
        [*rows, ("Cine, 30 and 300 frames", *(f"{ms:.0f}" for ms in times))],
    )
    tracemalloc.start()
    segment_fibroid(scans[1].image, scans[1].box)
    print(f"\nOutlining the 256³ volume allocates at most {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB.")
    tracemalloc.stop()


def batch(_options):
    scan = phantoms.nodule()
    report = (
        "import resource as r, sys; from sonocut.cli.main import main; main(sys.argv[1:]);"
        # The main process's ru_maxrss would start at this benchmark's own peak.
        "peak = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]);"
        "print(peak // 1024, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )

    def rows(folder):
        Image.fromarray(scan.image).save(folder / "scan.png")
        for count in (1000, 10000):
            (folder / "cases.csv").write_text(
                "case,image,box\n"
                + "".join(f"c{count}-{n},scan.png,{' '.join(typed(scan.box))}\n" for n in range(count))
            )
            start = os.times().elapsed
            command = [sys.executable, "-c", report, "batch", folder / "cases.csv"]
            peaks = subprocess.run(
                command, env=_ENVIRONMENT, check=True, capture_output=True, text=True
            ).stdout.split()[-2:]
            yield count, f"{os.times().elapsed - start:.0f}", *peaks

    with tempfile.TemporaryDirectory() as folder:
        table("Batches", ["Cases", "Seconds", "Main process (MB)", "Largest worker (MB)"], rows(Path(folder)))
