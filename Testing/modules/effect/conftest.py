"""The Segment Editor effect, on Slicer's real editor logic."""

import pytest

from Testing.host import scene
from Testing.modules.effect.editor import Editor
from Testing.modules.effect.nodule import SCAN


@pytest.fixture
def edit(view):
    """Opens the effect on a volume, which is the nodule's frame unless one is given."""
    opened = []

    def edit(volume=None, *more):
        opened.append(Editor(view, volume or scene.add_volume(SCAN.image, SCAN.spacing), *more))
        return opened[-1]

    yield edit
    for editor in opened:
        editor.close()
