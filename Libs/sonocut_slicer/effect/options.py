"""The effect's widgets. Its choices are kept in Segment Editor's node, so they are saved with the scene."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from sonocut.headline import Headline, Severity
from sonocut.kinds import Organ
from sonocut.organs import ORGANS
from sonocut_slicer.effect.gesture import Gesture, Shape
from sonocut_slicer.effect.target import Target
from sonocut_slicer.modules import MODULE_NAMES
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.runner import Message

_ICONS = Path(controls.__file__).with_name("icons")
_SHAPE, _TIGHT = "Shape", "Tight"


def _nextStep(target: Target | None, shape: Shape, gesture: Gesture | None) -> str:
    placed = len(gesture.placed) if gesture else 0
    if placed == 2:
        return _("Now mark a second diameter, across the first. Right-click to start again.")
    if placed:
        return _("Click the opposite corner.") if shape is Shape.BOX else _("Click the diameter's other end.")
    if target and target.patch:
        return _("Click outside the outline to add a part, or inside it to remove one. Drag to outline again.")
    if shape is Shape.BOX:
        return _("Drag a box round the lesion.")
    return _("Drag along the lesion's longest diameter, and then along one across it.")


class Options:
    """The tools, what matters now, and the way into the modules."""

    def __init__(
        self, effect: Any, run: controls.Run, accept: Callable[[], None], takeInto: Callable[[Organ], None]
    ) -> None:
        self._effect = effect
        self.shownShape = Shape.BOX
        """The tool whose button is down."""
        self._tools = {
            Shape.BOX: self._tool(Shape.BOX, _("Box"), _("Drag a box round the lesion."), run),
            Shape.CALIPERS: self._tool(Shape.CALIPERS, _("Calipers"), _("Two crossing diameters, on a frame."), run),
        }
        tightTip = _("Tick if your box touches the lesion on all four sides of a frame. The outline is then closer.")
        self._tight = controls.checkBox("sonoCutTight", _("My box is tight"), tightTip, run, self._setTight)
        self._status = controls.StatusBox("sonoCutStatus")
        acceptTip = _("You have looked at the outline, and it is right as it is.")
        self._accept = controls.button("sonoCutAccept", _("Accept"), acceptTip, run, accept)
        takeTip = _("Take the segment into its module as a lesion, to measure it and plan.")
        self._takers = {
            organ: controls.button(
                f"sonoCutTo{module}", _(ORGANS[organ].term.name), takeTip, run, functools.partial(takeInto, organ)
            )
            for organ, module in MODULE_NAMES.items()
        }
        self.widget = controls.column(
            controls.row(*self._tools.values(), self._tight),
            controls.row(self._status.widget, self._accept),
            controls.row(controls.label(_("Measure and plan as:")), *self._takers.values()),
        )

    def _tool(self, shape: Shape, title: str, toolTip: str, run: controls.Run) -> qt.QPushButton:
        choose = functools.partial(self._effect.setParameter, _SHAPE, shape.value)
        button = controls.button(f"sonoCut{shape.title()}", title, toolTip, run, choose)
        button.checkable = True
        button.setIcon(qt.QIcon(str(_ICONS / f"{shape}.svg")))
        return button

    def _setTight(self, isTight: bool) -> None:
        self._effect.setParameter(_TIGHT, str(int(isTight)))

    def _kept(self, name: str) -> str:
        return str(self._effect.parameter(name)) if self._effect.parameterDefined(name) else ""

    @property
    def isTight(self) -> bool:
        """Whether the user says that their boxes are tight."""
        return self._kept(_TIGHT) == "1"

    def shapeOn(self, target: Target | None) -> Shape:
        """What a drag makes. Calipers mark one frame, so in a volume it is a box."""
        isVolume = target is not None and target.image.ndim == 3
        return Shape.CALIPERS if self._kept(_SHAPE) == Shape.CALIPERS and not isVolume else Shape.BOX

    def show(self, target: Target | None, message: Message, gesture: Gesture | None) -> None:
        """Show the selection, with what the last action said and the mark that is under way."""
        shape, isFrame = self.shapeOn(target), target is not None and target.image.ndim == 2
        self.shownShape = shape
        for each, button in self._tools.items():
            button.checked = each is shape
        self._tools[Shape.CALIPERS].enabled = isFrame
        self._tight.enabled = isFrame and shape is Shape.BOX
        self._tight.checked = isFrame and self.isTight
        doubt = target.outline.review_reason if target and target.outline else ""
        self._accept.visible = bool(doubt)
        self._showStatus(message, doubt, _nextStep(target, shape, gesture), bool(gesture and gesture.placed))
        self._showTakers(target)

    def _showStatus(self, message: Message, doubt: str, nextStep: str, isUnderWay: bool) -> None:
        parts = [text.chip(Headline(_("Error"), Severity.BLOCKED))] if message.isError else []
        parts.append(text.escaped(message.text))
        if doubt:
            parts += [text.chip(Headline(_("Needs review"), Severity.NEEDS_REVIEW)), text.escaped(doubt)]
        if isUnderWay or not (message.text or doubt):
            parts.insert(0, text.escaped(nextStep))
        self._status.show(" ".join(parts))

    def _showTakers(self, target: Target | None) -> None:
        """A segment that is a lesion already can be opened in its own module only."""
        lesionView = target.lesionView if target else None
        for organ, button in self._takers.items():
            button.visible = hasattr(slicer.modules, MODULE_NAMES[organ].lower())
            button.enabled = lesionView.lesion.record.organ is organ if lesionView else bool(target and target.patch)
