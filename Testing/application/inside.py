"""The script that Slicer runs: it finds the tests, runs them, and says how they went."""

import faulthandler
import json
import os
import sys
import unittest
from pathlib import Path

import slicer

_LONGEST_TEST_S = 300
"""A test that takes longer hangs, as on a dialog that nobody answers. Slicer then prints where, and ends."""


class _Result(unittest.TextTestResult):
    def startTest(self, test):
        faulthandler.dump_traceback_later(_LONGEST_TEST_S, exit=True, file=sys.__stderr__ or 2)
        super().startTest(test)


def _run():
    folder = Path(__file__).resolve().parent
    sys.path.insert(0, str(folder.parents[1]))
    from Testing.application import launch

    loader = unittest.TestLoader()
    patterns = json.loads(os.environ[launch.PATTERNS_VARIABLE])
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    tests = loader.discover(str(folder), top_level_dir=str(launch.ROOT))
    # What goes to stderr counts as an error in Slicer's log.
    result = unittest.TextTestRunner(sys.stdout, verbosity=2, resultclass=_Result).run(tests)
    has_passed = result.wasSuccessful() and result.testsRun > 0
    if has_passed:
        Path(os.environ[launch.PASSED_VARIABLE]).touch()
    slicer.util.exit(0 if has_passed else 1)


_run()
