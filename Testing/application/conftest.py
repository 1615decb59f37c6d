"""pytest cannot import these files. To it, each is one test, which runs in the Slicer that SONOCUT_SLICER names."""

import os

import pytest

from Testing.application.launch import run_in_slicer

SLICER_VARIABLE = "SONOCUT_SLICER"


class InSlicer(pytest.Item):
    def runtest(self):
        if not run_in_slicer(os.environ[SLICER_VARIABLE], [f".{self.path.stem}."]):
            pytest.fail("The tests in Slicer did not pass: see its output.", pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


class FileForSlicer(pytest.File):
    def collect(self):
        test = InSlicer.from_parent(self, name="in_slicer")
        if not os.environ.get(SLICER_VARIABLE):
            test.add_marker(
                pytest.mark.skip(f"needs the 3D Slicer application: set {SLICER_VARIABLE} to its executable")
            )
        yield test


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    yield  # what pytest would collect here is dropped before it is imported
    return [FileForSlicer.from_parent(parent, path=file_path)] if file_path.match("test_*.py") else []
