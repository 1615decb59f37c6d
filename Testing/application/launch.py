"""Starts Slicer on this checkout, and runs the tests in it. It needs a display, and installs nothing.

The user's settings, extensions and DICOM database are neither read nor changed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("FibroidSegmentation", "ThyroidNcut")
PATTERNS_VARIABLE = "SONOCUT_TEST_PATTERNS"
PASSED_VARIABLE = "SONOCUT_TEST_PASSED"
"""Names a file that is made once every test has passed. Slicer's own status misses a run that ends early."""
_PLACE_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TMPDIR", "TEMP", "TMP")


def run_in_slicer(executable, patterns=()):
    """Whether all tests passed whose full names hold one of the patterns. With no pattern, all are run."""
    with tempfile.TemporaryDirectory(prefix="sonocut-", ignore_cleanup_errors=True) as scratch:
        passed = Path(scratch, "passed")
        environment = os.environ | dict.fromkeys(_PLACE_VARIABLES, scratch)
        environment[PATTERNS_VARIABLE] = json.dumps(list(patterns))
        environment[PASSED_VARIABLE] = str(passed)
        command = [executable, "--no-splash", "--testing"]  # testing mode starts from empty settings
        command += ["--additional-module-paths", *(str(ROOT / name) for name in MODULES)]
        command += ["--python-script", str(Path(__file__).with_name("inside.py"))]
        status = subprocess.run(command, env=environment, cwd=scratch).returncode
        return status == 0 and passed.exists()


def main():
    """The command. Its status is 0 only if tests ran, all of them passed, and Slicer then closed cleanly."""
    parser = argparse.ArgumentParser(prog="Testing/run-in-slicer", description=__doc__)
    parser.add_argument("slicer", help="Slicer's executable")
    parser.add_argument("patterns", nargs="*", help="run only the tests with one of these in their file or name")
    arguments = parser.parse_args()
    executable = shutil.which(arguments.slicer)
    if executable is None:
        parser.error(f"{arguments.slicer} is not a program that can be run")
    if run_in_slicer(os.path.abspath(executable), arguments.patterns):
        return 0
    print("The tests in Slicer did not pass.", file=sys.stderr)
    return 1
