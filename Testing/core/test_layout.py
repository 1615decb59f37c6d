"""The imports within `sonocut` point one way."""

import ast

import pytest

from Testing.shared import ROOT

PACKAGE = ROOT / "Libs/sonocut"
ORDER = [
    *("crop", "read", "phantoms", "methods", "cine"),
    *("measurement", "plan", "model", "workflow", "write", "folder", "cli"),
]


def imported_by(path):
    """The folders and files of the package that a file imports, also within its functions."""
    names = []
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("sonocut.")}


def test_every_folder_has_its_place_in_the_order():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("folder", ORDER)
def test_a_folder_imports_only_those_before_it(folder):
    later = set(ORDER[ORDER.index(folder) + 1 :])
    for path in (PACKAGE / folder).rglob("*.py"):
        assert not imported_by(path) & later, path
