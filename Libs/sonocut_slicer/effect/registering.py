"""Tells Slicer of the effect.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import functools
from pathlib import Path
from typing import Any

import slicer

_SOURCE = Path(__file__).with_name("sonocut_effect") / "SonoCutEffect.py"


def newEffect() -> Any:
    """Slicer's object for one copy of the effect. Each Segment Editor has its own."""
    import qSlicerSegmentationsEditorEffectsPythonQt as effects

    effect = effects.qSlicerSegmentEditorScriptedEffect(None)
    effect.setPythonSource(_SOURCE.as_posix())
    return effect


@functools.cache
def _registered() -> Any:
    effect = newEffect()
    slicer.qSlicerSegmentEditorEffectFactory.instance().registerEffect(effect)
    return effect


def registerEffect() -> None:
    """Add the effect to Segment Editor, once however often this is called. Slicer may be run without that module."""
    if hasattr(slicer, "qSlicerSegmentEditorEffectFactory"):
        _registered()
