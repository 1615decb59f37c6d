"""Every test of the command runs in a folder of its own."""

import json
import os

import pytest

from sonocut.cli.main import main
from Testing.shared import ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT / "Libs"), str(ROOT)]))
    return tmp_path


@pytest.fixture
def facts_of(capsys):
    """Runs the command, which must succeed, and gives its JSON."""

    def run(*words):
        capsys.readouterr()
        status = main([*map(str, words), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        run.notes = printed.err
        return json.loads(printed.out)

    return run


@pytest.fixture
def refusal_of(capsys, folder):
    """Runs the command, which must refuse in one line and leave every file as it was, and gives that line."""

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def run(*words):
        capsys.readouterr()
        before = contents()
        assert main([*map(str, words)]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert contents() == before
        return line

    return run
