"""The warnings and errors in Slicer's log. Exceptions in slots and observers, and VTK's errors, all end up there."""

import re

import ctk
import slicer

from Testing.application import events

SLICERS_OWN = (
    # On closing a scene that has two segmentations, whose segments have different ids.
    r".*qSlicerSubjectHierarchySegmentationsPlugin::updateAllSegmentsFromMRML.* Unable to find subject hierarchy item"
    r" for segmentation node .* so per-segment subject hierarchy node cannot be created",
)
"""Messages that Slicer also gives with SonoCut not loaded, each with what sets it off."""


class ErrorLog:
    """Listens from when it is made."""

    def __init__(self):
        self._model = slicer.app.errorLogModel()
        self._model.logEntryGrouping = False
        self._messages = []
        self._model.connect("entryAdded(ctkErrorLogLevel::LogLevel)", self._on_entry)

    def _on_entry(self, level):
        if level >= ctk.ctkErrorLogLevel.Warning:
            self._messages.append(self._model.logEntryDescription(self._model.logEntryCount() - 1).strip())

    def take(self):
        """The messages since the last call, but for Slicer's own."""
        events.idle()
        messages, self._messages = self._messages, []
        return [text for text in messages if text and not any(re.fullmatch(own, text) for own in SLICERS_OWN)]
