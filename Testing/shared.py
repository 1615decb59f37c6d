"""The data that is kept beside the project and never in it."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("SONOCUT_SHARED", ROOT.parent / "shared"))


def shared(*parts):
    """A shared file's path; the test is skipped without it."""
    if not (path := SHARED.joinpath(*parts)).exists():
        pytest.skip(f"needs {'/'.join(parts)} in ../shared, or in SONOCUT_SHARED")
    return path


def examples(page, language):
    """A page's code blocks in one language, joined."""
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S))
