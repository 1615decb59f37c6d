"""The ways that the extension reaches a Slicer: built, dropped from a clone, and started without anything extra."""

import ast
import importlib.util
import json
import os
import subprocess
import sys
import textwrap
import types
from pathlib import Path

import pytest
import slicer

from sonocut import phantoms
from Testing.host.application import MODULES, ROOT, load
from Testing.shared import examples


def run_alone(code, folder):
    """Run code in a new interpreter that sees the test host but not Libs/."""
    start = f"import sys; sys.path.append({str(ROOT)!r})\nfrom Testing.host import application\n"
    done = subprocess.run(
        [sys.executable, "-I", "-c", start + textwrap.dedent(code)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_built_layout_has_every_file_and_passes_both_self_tests(tmp_path):
    cmake = Path(sys.executable).with_name("cmake")
    subprocess.run(
        [cmake, "-S", ROOT, "-B", tmp_path, f"-DSlicer_DIR={ROOT / 'Testing/host'}"], check=True, capture_output=True
    )
    built = {path.relative_to(tmp_path / "modules") for path in (tmp_path / "modules").rglob("*.*")}
    wanted = {
        path.relative_to(ROOT / folder)
        for folder in ("Libs", *MODULES)
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".svg", ".png", ".npz")
        and "cli" not in path.relative_to(ROOT).parts
        and path.stem != "__main__"
    }
    assert built == wanted
    assert (tmp_path / "tests.txt").read_text().split() == [f"{name}.py" for name in MODULES]
    run_alone(
        f"""
        for name in application.MODULES:
            application.load(name, {str(tmp_path / "modules")!r})[1].runTest()
        assert sys.modules["sonocut"].__file__.startswith({str(tmp_path)!r})
        """,
        tmp_path,
    )


def test_start_up_is_light_and_the_default_needs_only_what_slicer_bundles_and_no_network(tmp_path):
    run_alone(
        """
        application.start()
        import slicer
        before = {name.partition(".")[0] for name in sys.modules}
        modules = [application.load(name) for name in application.MODULES]
        loaded = {name.partition(".")[0] for name in sys.modules} - before - sys.stdlib_module_names
        assert loaded <= {"sonocut", "sonocut_slicer", *application.MODULES}, loaded
        assert not [m for name, m in sys.modules.items() if name.startswith("sonocut") and hasattr(m, "np")]

        for name in ("skimage", "matplotlib", "torch", "tqdm", "threadpoolctl", "networkx", "imageio"):
            sys.modules[name] = None
        def refuse(event, _arguments):
            assert not event.startswith("socket."), event
        sys.addaudithook(refuse)
        for name, (module, _instance) in zip(application.MODULES, modules):
            slicer.mrmlScene.Clear()
            getattr(module, name + "Test")().test_learned()
            panel = application.open_panel(name)
            assert "Largest diameter" in slicer.util.findChild(panel.parent, "sizesText").text
            panel.logic.saveReport("report.html")
            panel.cleanup()
        assert panel.logic.plan().biopsy.clearance_mm > 4
        """,
        tmp_path,
    )


def test_drag_and_drop_finds_exactly_the_two_modules():
    found = []
    for path in ROOT.glob("*/*.py"):
        if not path.with_name("__init__.py").exists():
            classes = {
                node.name: node for node in ast.parse(path.read_text("utf-8")).body if isinstance(node, ast.ClassDef)
            }
            assert [base.id for base in classes[path.stem].bases] == ["ScriptedLoadableModule"]
            found.append(path.stem)
    assert sorted(found) == list(MODULES)


def test_the_core_never_imports_slicer():
    for path in (ROOT / "Libs/sonocut").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            names = (
                [node.module]
                if isinstance(node, ast.ImportFrom)
                else [a.name for a in node.names]
                if isinstance(node, ast.Import)
                else []
            )
            assert not {name.partition(".")[0] for name in names} & {
                "slicer",
                "qt",
                "ctk",
                "vtk",
                "sonocut_slicer",
                "torch",
            }, path


def test_sample_data_offers_simulated_phantoms(monkeypatch):
    sources = []
    logic = types.SimpleNamespace(
        registerCustomSampleDataSource=lambda **named: sources.append(types.SimpleNamespace(**named))
    )
    monkeypatch.setitem(sys.modules, "SampleData", types.SimpleNamespace(SampleDataLogic=logic))
    monkeypatch.setattr(slicer.modules, "sampledata", True, raising=False)
    for name in MODULES:
        load(name)
    slicer.app._raw.startupCompleted.emit()
    for source in sources:
        assert Path(source.thumbnailFileName).is_file()
        source.customDownloader(source)
    assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) == len(sources) == 7
    assert (slicer.util.arrayFromVolume(slicer.util.getNode("NeckPhantom"))[0] == phantoms.neck().image).all()


def test_the_catalogue_entry_fits_slicers_schema():
    entry = json.loads((ROOT / "Resources/SonoCut.json").read_text())
    schema = Path(
        os.environ.get("SLICER_PYTHON_DIR", "."), "../../Schemas", entry["$schema"].rpartition("/")[2].rstrip("#")
    )
    if not schema.exists():
        pytest.skip("needs SLICER_PYTHON_DIR in Slicer's source")
    rules = json.loads(schema.read_text())
    assert set(rules["required"]) <= entry.keys() <= rules["properties"].keys()


def test_the_scripting_example_runs():
    load("FibroidSegmentation")
    exec(examples("slicer.md", "python slicer"), {})
    assert slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_the_folders_of_sonocut_slicer_import_only_those_before_them():
    order = ["mrml", "store", "images", "scene", "display", "logic", "panel", "effect"]
    for rank, folder in enumerate(order):
        for path in (ROOT / "Libs/sonocut_slicer" / folder).rglob("*.py"):
            modules = [
                node.module for node in ast.walk(ast.parse(path.read_text("utf-8"))) if type(node) is ast.ImportFrom
            ]
            folders = {name.split(".")[1] for name in modules if name.startswith("sonocut_slicer.")}
            assert not folders & set(order[rank + 1 :]), path


def test_the_self_tests_succeed_without_scikit_image_and_name_what_they_skip(monkeypatch, capsys):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *more: None if name == "skimage" else find_spec(name, *more)
    )
    for name in MODULES:
        load(name)[1].runTest()
    said = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert said == [
        "Passed FibroidSegmentationTest.test_learned",
        "Skipped FibroidSegmentationTest.test_ncut",
        "Skipped FibroidSegmentationTest.test_paper",
        *(f"Passed ThyroidNcutTest.test_{method}" for method in ("learned", "ncut", "paper")),
    ]
