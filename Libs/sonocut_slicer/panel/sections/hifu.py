"""The HIFU plan: the marks that it needs, its layers, and the result of the treatment."""

import dataclasses
import functools

from slicer.i18n import tr as _

from sonocut.kinds import Role
from sonocut.plan.hifu_plan import HifuPlan
from sonocut_slicer.display.spots import ALL_LAYERS
from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.mrml import views
from sonocut_slicer.panel import controls, text
from sonocut_slicer.panel.sections.structures import StructuresMenu
from sonocut_slicer.panel.state import PanelState
from sonocut_slicer.panel.tools import Tools
from sonocut_slicer.store.owners import Part

_STRUCTURES = ("Bowel", "Bone", "Scar")
_CAPTION_WIDTH = 120


class HifuTab:
    """There is a plan as soon as the protocol is entered, and it follows every change."""

    def __init__(self, jobs: Jobs, tools: Tools, run: controls.Run) -> None:
        self.title = _("HIFU")
        self._jobs, self._tools = jobs, tools
        self._plan: HifuPlan | None = None
        skinTip = _("Click on the skin. The top of the picture is never taken for it.")
        skin = tools.button("skinButton", _("Skin"), skinTip, self._startSkin)
        structureTip = _("Draw a box round it. No spot's beam will cross it.")
        structures = [
            tools.button(f"{name.lower()}Button", _(name), structureTip, functools.partial(self._startStructure, name))
            for name in _STRUCTURES
        ]
        self._marked = StructuresMenu(jobs, run, (Role.AVOID,))
        self._caption = controls.label("")
        self._caption.setFixedWidth(_CAPTION_WIDTH)
        layersTip = _("Step through the layers of spots, deepest first, each with its beam.")
        self._layers = controls.Slider("layerSlider", layersTip, run, self._showLayer)
        self._layers.widget.pageStep = 1
        tiltTip = _("Plan at the tilt that frees most of the fibroid.")
        self._tilt = controls.button("tiltButton", _("Take tilt"), tiltTip, run, self._takeTilt)
        afterTip = _("After treatment: draw a box round the part that takes up no contrast.")
        self._after = tools.button("nonPerfusedButton", _("Non-perfused"), afterTip, tools.startNonPerfused)
        self._figures = controls.paragraph("hifuText")
        for button in (skin, *structures):
            button.setMinimumWidth(1)
        self.widget = controls.column(
            controls.row(skin, *structures, self._marked.widget),
            controls.row(self._caption, self._layers.widget, self._tilt, self._after),
            self._figures,
        )

    def _startSkin(self, name: str) -> None:
        self._tools.startMark(name, Part.SKIN, _("Click on the skin."))

    def _startStructure(self, structureName: str, name: str) -> None:
        self._tools.startStructure(name, Role.AVOID, _(structureName))

    def _showLayer(self, layer: int) -> None:
        watch, image = self._jobs.selection.watch(), self._jobs.selection.image()
        with self._jobs.follower.paused():
            watch.showLayer(layer)
            self._jobs.follower.lesions[watch.view.lesion].isDirty = True  # to file and show a first cone
        if self._plan and image.ndim == 3 and layer != ALL_LAYERS:
            spots = self._plan.layer(layer)
            for view in views.viewsShowing(image.volume):
                view.JumpSliceByOffsetting(*image.toWorld(spots[len(spots) // 2]))

    def _takeTilt(self) -> None:
        if self._plan and (tilt := self._plan.proposed_tilt):
            tilted = dataclasses.replace(self._plan.protocol, tilt_deg=tilt.tilt_deg, side_tilt_deg=tilt.side_tilt_deg)
            self._jobs.lesions.describe(protocol=tilted)

    def _showLayers(self, layer: int) -> None:
        plan = self._plan
        count = plan.layer_count if plan else 0
        layer = layer if layer <= count else ALL_LAYERS
        self._layers.show(layer, count)
        self._layers.widget.enabled = count > 0
        if plan is None or layer == ALL_LAYERS:
            self._caption.text = _("All layers")
        else:
            self._caption.text = _("Layer {layer}: {depth:.1f} mm").format(
                layer=layer, depth=plan.layer_depth_mm(layer)
            )

    def show(self, state: PanelState) -> None:
        """Show the state."""
        shown = state.shown
        self._plan = shown.hifu if shown else None
        self.widget.enabled = state.image is not None
        self._marked.show(state)
        self._showLayers(state.view.layer if state.view else ALL_LAYERS)
        self._tilt.enabled = self._plan is not None and self._plan.proposed_tilt is not None
        self._after.enabled = shown is not None
        rows = self._plan.result_rows() if self._plan else []
        rows += shown.non_perfused.rows() if shown and shown.non_perfused else []
        if self._plan:  # the notes say what is not checked, so on a small screen it is figures that scroll away
            self._figures.text = text.notes(self._plan.notes) + text.figures(rows)
        else:
            missing = (state.planProblem or _("Enter the device's protocol under Protocol.")) if shown else ""
            self._figures.text = text.figures(rows, [missing])
