"""The stand-ins offer nothing that the real things lack."""

import ast
import csv
import os
from pathlib import Path

import pytest
import qt

from Testing.host import pythonqt
from Testing.shared import shared


def slicer_source(path):
    if not (file := Path(os.environ.get("SLICER_PYTHON_DIR", "/absent"), "../..", path)).exists():
        pytest.skip("needs SLICER_PYTHON_DIR in Slicer's source")
    return file.read_text("utf-8")


def test_the_proxy_accepts_nothing_that_pythonqt_rejects_and_agrees_on_the_rest():
    rows = list(csv.reader(shared("slicer", "pythonqt.tsv").read_text().splitlines(), delimiter="\t"))[1:]
    agreed = 0
    for code, expected in rows:
        names = {"qt": qt, "w": qt.QWidget(), "c": qt.QCheckBox(), "sp": qt.QSpinBox(), "cb": qt.QComboBox()}
        qt.QVBoxLayout(names["w"])
        names["b"] = qt.QPushButton("go", names["w"])
        names["cb"].addItem("a", 7)
        names["cb"].addItem("b")
        try:
            exec(code, names)
        except (AttributeError, TypeError, ValueError):
            agreed += expected.startswith("ERR")
            continue
        assert not expected.startswith("ERR"), code
        if "QString" not in code:  # Qt 6 has no such overload, so the proxy refuses to connect it
            assert repr(names["r"]) == expected, code
            agreed += 1
    assert agreed >= 40
    assert [type(error) for error in pythonqt.slot_errors] == [ZeroDivisionError]
    pythonqt.slot_errors.clear()


@pytest.mark.parametrize("name", ["ScriptedLoadableModule.py", "i18n.py", "packaging.py"])
def test_the_python_stand_ins_define_only_what_slicer_does(name):
    def defined(text):
        return {node.name for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef | ast.ClassDef)}

    ours = Path(pythonqt.__file__).with_name("standins") / name
    assert defined(ours.read_text()) <= defined(slicer_source(f"Base/Python/slicer/{name}"))


def test_the_calls_into_segment_editor_and_sample_data_exist():
    editor = slicer_source("Modules/Loadable/Segmentations/Widgets/qMRMLSegmentEditorWidget.h").partition(
        "public slots:"
    )[2]
    assert all(
        f"void {name}(" in editor for name in ("setSegmentationNode", "setSourceVolumeNode", "setCurrentSegmentID")
    )
    samples = ast.parse(slicer_source("Modules/Scripted/SampleData/SampleData.py"))
    register = next(node for node in ast.walk(samples) if getattr(node, "name", "") == "registerCustomSampleDataSource")
    used = {"category", "sampleName", "uris", "fileNames", "nodeNames", "thumbnailFileName", "customDownloader"}
    assert used <= {argument.arg for argument in register.args.args}
