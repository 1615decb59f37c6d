"""The catalogue's files, and the licence in each package."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from Testing.shared import ROOT

CMAKE_LISTS = (ROOT / "CMakeLists.txt").read_text("utf-8")
NOTICE = "It does not cover the network's weights"


def stated(name):
    return re.search(rf'^set\({name} "([^"]+)"\)$', CMAKE_LISTS, re.MULTILINE)[1]


def test_the_catalogue_can_read_every_address_as_text():
    home = stated("EXTENSION_HOMEPAGE")
    assert home.rpartition("/")[2].startswith("Slicer")
    assert json.loads((ROOT / "Resources/SonoCut.json").read_text())["scm_url"] == f"{home}.git"
    for address in (stated("EXTENSION_ICONURL"), *stated("EXTENSION_SCREENSHOTURLS").split()):
        assert (ROOT / address.removeprefix(f"{home}/raw/main/")).read_bytes().startswith(b"\x89PNG")


def test_the_extension_installs_the_licence_with_its_notice(tmp_path):
    cmake = Path(sys.executable).with_name("cmake")
    for words in (
        ["-S", ROOT, "-B", tmp_path / "build", f"-DSlicer_DIR={ROOT / 'Testing/host'}"],
        ["--install", tmp_path / "build", "--prefix", tmp_path / "package", "--component", "RuntimeLibraries"],
    ):
        subprocess.run([cmake, *words], check=True, capture_output=True)
    assert NOTICE in (tmp_path / "package/share/SonoCut/LICENSE.txt").read_text()


def test_the_wheel_has_the_licence_the_weights_and_the_video_extra(tmp_path):
    shutil.copytree(ROOT / "Libs/sonocut", tmp_path / "Libs/sonocut", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "docs").mkdir()
    for name in ("pyproject.toml", "README.md", "LICENSE.txt", "docs/model-card.md"):
        shutil.copy(ROOT / name, tmp_path / name)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(*(tmp_path / "dist").iterdir()) as wheel:
        by_name = {Path(name).name: wheel.read(name) for name in wheel.namelist()}
    assert NOTICE.encode() in by_name["LICENSE.txt"]
    assert b"Provides-Extra: video" in by_name["METADATA"]
    assert any(name.endswith(".npz") for name in by_name)
