"""The docs agree with the product, and their examples run."""

import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from sonocut.settings import GROUPS, METHODS, declared
from Testing.shared import ROOT, examples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def settings_rows(organ):
    for name, s in declared(organ).items():
        allowed = ", ".join(s.choices) or (
            "" if isinstance(s.default, str) else f"{s.low:g} to {s.high:g} {s.unit}".strip()
        )
        methods = ", ".join(method for method in METHODS if name in declared(organ, method))
        default = s.default if isinstance(s.default, str) else f"{s.default:g}"
        yield f"| `{name}` | {s.symbol} | {default} | {allowed} | {methods} | {s.help} |"


def test_the_settings_page_lists_the_declared_settings():
    listed = [line for line in (ROOT / "docs/settings.md").read_text("utf-8").splitlines() if line.startswith("| `")]
    assert listed == [row for organ in GROUPS for row in settings_rows(organ)]


def test_the_python_examples_run():
    names = {}
    exec(examples("python.md", "python"), names)
    assert names["hifu"].coverage > 0


def test_the_command_examples_run(tmp_path):
    script = f'sonocut() {{ "{sys.executable}" -m sonocut "$@"; }}\n' + examples("command.md", "sh")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "Libs")}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {"nodule.html", "spots.csv", "results"} <= {path.name for path in tmp_path.iterdir()}


def test_each_troubleshooting_heading_is_in_a_message():
    source = re.sub(
        r"""["']\n\s*f?["']""", "", "".join(path.read_text("utf-8") for path in (ROOT / "Libs").rglob("*.py"))
    )
    headings = re.findall(r"^### `(.+)`$", (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.M)
    assert headings
    assert [heading for heading in headings if heading not in source] == []


def anchors_in(markdown):
    """As GitHub makes them of the headings outside code: without punctuation, and numbered where they repeat."""
    prose = re.sub(r"^```.*?^```", "", markdown, flags=re.M | re.S)
    anchors, seen = [], Counter()
    for heading in re.findall(r"^#{1,6} +(.+?) *$", prose, re.M):
        shown = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        anchor = re.sub(r"[^\w -]", "", shown.lower()).replace(" ", "-")
        anchors.append(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


def test_anchors_follow_githubs_rule():
    page = "# Nodules: TI-RADS\n```sh\n# a comment\n```\n## The `a_b` [file's](x.md) size\n## Use\n### Use\n"
    assert anchors_in(page) == ["nodules-ti-rads", "the-a_b-files-size", "use", "use-1"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert anchor in anchors_in(path.read_text("utf-8"))
