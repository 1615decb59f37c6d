"""The command as a process: its exit status, its start-up, and the installed package."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sonocut import phantoms, read_scan
from sonocut.cli.main import main
from Testing.samples import typed
from Testing.shared import ROOT

SCAN = phantoms.varied_lesion(3, (72, 88))
BOX = ["--box", *typed(SCAN.box)]
ODD_NUMBERS = ["0", "-1", "1e-300", "1e-9", "0.0001", "0.5", "100", "1e9", "1e308", "nan", "inf", "9" * 400, "1,234"]
NUMBER_OPTIONS = {
    "nodule": {"--skin": "10 1", "--entry": "5 1", "--vessel-box": "2 2 14 14", "--trachea-box": "70 50 84 66"},
    "fibroid": {
        "--margin": "1",
        "--spot": "2 3",
        "--spot-spacing": "2 3",
        "--avoid-distance": "1",
        "--skin": "10 1",
        "--avoid-box": "2 2 14 14",
        "--aperture": "50",
        "--focal-length": "100",
        "--max-tilt": "20",
        "--tilt": "5",
        "--known-size": "9 9",
        "--non-perfused-box": "30 25 50 45",
    },
}


@pytest.fixture(autouse=True)
def _picture(folder):
    Image.fromarray(SCAN.image).save("scan.png")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(("redirection", "cause"), [("> /dev/full", "No space left"), (">&-", "is closed")])
def test_results_that_cannot_be_printed_are_an_error(redirection, cause):
    command = [sys.executable, "-m", "sonocut", "nodule", "scan.png", *BOX, "-o", "a.seg.nrrd", "--json"]
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True)
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("organ", NUMBER_OPTIONS)
def test_no_typed_number_gives_a_traceback(organ):
    usual = {"--box": " ".join(typed(SCAN.box)), "--spacing": "0.3 0.3", "--beam": "0 1", "--frame": "0"}
    usual |= {"--inside": "44 36", "--outside": "3 60"} | NUMBER_OPTIONS[organ]

    def status_of(options):
        words = [word for option, values in options.items() for word in (option, *values.split())]
        try:
            return main([organ, "scan.png", "-o", "a.seg.nrrd", "--json", *words])
        except SystemExit as refusal:
            return refusal.code

    assert status_of(usual) == 0
    rng = np.random.default_rng(0)
    for option, values in usual.items():
        for odd in rng.choice(ODD_NUMBERS, 3, replace=False):
            numbers = values.split()
            numbers[rng.integers(len(numbers))] = odd
            assert status_of(usual | {option: " ".join(numbers)}) in (0, 2)


def test_the_help_loads_no_large_library():
    code = "import sys; from sonocut.cli.main import build_parser; build_parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert "sonocut.cli.parser" in modules
    assert not {"numpy", "scipy", "SimpleITK", "pydicom", "PIL", "tqdm"} & set(modules)


def test_one_outline_loads_nothing_that_only_plans_cines_or_other_formats_need():
    code = "import sys; from sonocut.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "nodule", "scan.png", *BOX, "-o", "a.seg.nrrd"]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "sonocut.segment" in modules
    unneeded = {"sonocut.tracking", "sonocut.plan.biopsy", "sonocut.plan.hifu", "scipy.spatial", "SimpleITK", "pydicom"}
    assert not unneeded & set(modules)


def test_a_wheel_runs_the_demo_outside_the_checkout(folder):
    for name in ("pyproject.toml", "README.md", "LICENSE.txt"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "Libs", "Libs", ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", "site", "."]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree("Libs")

    environment = os.environ | {"PYTHONPATH": "site"}
    demo = subprocess.run(["site/bin/sonocut", "demo"], env=environment, check=True, capture_output=True, text=True)
    assert [float(iou) > 0.9 for iou in re.findall(r"IoU ([\d.]+)", demo.stdout)] == [True] * 6
    assert read_scan("sonocut-demo/nodule-paper.png").frame().shape[-1] == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("subcommand", ["batch", "exam"])
def test_a_full_disk_is_an_error_and_leaves_no_file(subcommand, folder):
    (folder / "cases.csv").write_text(f"image,box\nscan.png,{' '.join(typed(SCAN.box))}\n")
    command = [sys.executable, "-B", "-m", "sonocut", subcommand, "cases.csv", "-o", "out"]
    done = subprocess.run(["sh", "-c", 'ulimit -f 1; "$@"', "sh", *command], capture_output=True, text=True)
    assert done.returncode == 2
    assert "cannot be written" in done.stderr.splitlines()[-1]
    assert [path for path in (folder / "out").rglob("*") if path.is_file()] == []
