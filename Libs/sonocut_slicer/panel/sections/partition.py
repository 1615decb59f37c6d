"""Zhao's partition of a frame into regions, which one click names."""

import functools

from slicer.i18n import tr as _

from sonocut_slicer.logic.partition import Partition, RegionName
from sonocut_slicer.mrml import markups
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.store.owners import Part


class PartitionRows:
    """The paper's own output, for those who want to see it or to pick from it."""

    def __init__(self, partition: Partition, tools: Tools, run: controls.Run) -> None:
        self._partition, self._tools = partition, tools
        drawTip = _("Draw a box round the nodule and the trachea. Zhao's method splits it into regions.")
        draw = tools.button("partitionButton", _("Split into regions (Zhao)"), drawTip, self._startBox)
        clear = controls.button(
            "clearRegionsButton", _("Clear"), _("Remove the regions that have no name."), run, partition.clear
        )
        namers = [
            tools.button(
                f"{name}RegionButton",
                _(name.capitalize()),
                _("Then click its region."),
                functools.partial(self._startNaming, name),
            )
            for name in RegionName
        ]
        self.widget = controls.column(
            controls.row(draw, clear), controls.row(controls.label(_("Name a region")), *namers)
        )

    def _startBox(self, name: str) -> None:
        hint = _("Click two opposite corners round the area to split.")
        self._tools.start(name, Part.BOX, hint, lambda placed: self._partition.write(placed.node))

    def _startNaming(self, region: RegionName, name: str) -> None:
        hint = _("Click the region that is the {name}.").format(name=_(str(region)))
        self._tools.start(
            name, Part.ENTRY, hint, lambda placed: self._partition.name(markups.placedPoints(placed.node)[0], region)
        )

    def show(self, state: PanelState) -> None:
        """Show the state."""
        self.widget.enabled = state.image is not None and state.image.ndim == 2
