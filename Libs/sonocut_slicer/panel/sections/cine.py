"""The frame of a cine, following the lesion through it, and the frame that is measured."""

from slicer.i18n import tr as _

from sonocut_slicer.logic.jobs import Jobs
from sonocut_slicer.panel import controls
from sonocut_slicer.panel.runner import Runner
from sonocut_slicer.panel.state import PanelState

_CAPTION_WIDTH = 62


class CineRow:
    """Shows for a cine only. Frames are counted from 0, as the command counts them."""

    def __init__(self, jobs: Jobs, runner: Runner) -> None:
        self._jobs, self._runner = jobs, runner
        self._caption = controls.label("")
        self._caption.setFixedWidth(_CAPTION_WIDTH)
        self._slider = controls.Slider("frameSlider", _("The frame in view."), runner.run, self._goTo)
        followTip = _("Outline the lesion on every frame. Frames that you corrected stay, and guide their neighbours.")
        self._follow = controls.button("followButton", _("Follow"), followTip, runner.run, self._track)
        measuredTip = _(
            "Go to the frame that is measured: the one where the lesion is largest, unless you pin another."
        )
        self._measured = controls.button("measuredButton", _("Largest"), measuredTip, runner.run, self._goToMeasured)
        pinTip = _("Measure the lesion on this frame, and not on its largest.")
        self._pin = controls.checkBox("pinBox", _("Pin"), pinTip, runner.run, self._setPinned)
        self.widget = controls.row(self._caption, self._slider.widget, self._follow, self._measured, self._pin)

    def _goTo(self, position: int) -> None:
        self._jobs.selection.image().goTo(position)

    def _track(self) -> str:
        said = self._jobs.outlining.track(self._runner.progress)
        measured = self._jobs.selection.watch().measuredPosition
        return _("{said} Frame {frame} is measured.").format(said=said, frame=measured)

    def _goToMeasured(self) -> None:
        position = self._jobs.selection.watch().measuredPosition
        if position is not None:
            self._goTo(position)

    def _setPinned(self, isPinned: bool) -> None:
        self._jobs.lesions.describeView(measuredPosition=self._jobs.selection.image().position if isPinned else None)

    def show(self, state: PanelState) -> None:
        """Show the state."""
        image, view = state.image, state.view
        self.widget.visible = image is not None and image.count > 1
        if image is None or image.count == 1:
            return
        self._caption.text = _("Frame {frame}").format(frame=image.position)
        self._slider.show(image.position, image.count - 1)
        pinned = view.view.record.measuredPosition if view else None
        self._follow.enabled = view is not None and image.canBeFollowed
        self._measured.text = _("Largest") if pinned is None else _("Pinned")
        self._measured.enabled = view is not None and view.measuredPosition not in (None, image.position)
        self._pin.enabled, self._pin.checked = state.shown is not None, pinned == image.position
