"""Each module's own tests, by the Reload and Test button of developer mode."""

import contextlib
import importlib.util
import io

import qt
import slicer

from Testing.application import events
from Testing.application.case import FIBROID, THYROID, ApplicationTest

DEVELOPER_MODE = "Developer/DeveloperMode"


class SelfTestsTest(ApplicationTest):
    def set_developer_mode(self, is_on):
        """A module reads the setting as its panel is made."""
        qt.QSettings().setValue(DEVELOPER_MODE, is_on)
        slicer.util.reloadScriptedModule(slicer.util.selectedModule())
        events.idle()

    def reload_and_test(self, module):
        """The first two words of each line that names a test: how it went, and which it was."""
        self.user.open_module(*module)
        self.set_developer_mode(True)
        self.addCleanup(self.set_developer_mode, False)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.user.click_on(self.user.module.reloadTestMenuButton)
        return [line.split(":")[0] for line in printed.getvalue().splitlines() if "Test.test_" in line]

    def test_the_thyroid_module_passes_all_of_its_tests(self):
        outcomes = self.reload_and_test(THYROID)
        assert outcomes == [f"Passed ThyroidNcutTest.test_{method}" for method in ("learned", "ncut", "paper")], (
            outcomes
        )

    def test_the_fibroid_module_names_the_tests_that_it_skips(self):
        with_superpixels = "Passed" if importlib.util.find_spec("skimage") else "Skipped"
        outcomes = self.reload_and_test(FIBROID)
        assert outcomes == [
            "Passed FibroidSegmentationTest.test_learned",
            f"{with_superpixels} FibroidSegmentationTest.test_ncut",
            f"{with_superpixels} FibroidSegmentationTest.test_paper",
        ], outcomes
