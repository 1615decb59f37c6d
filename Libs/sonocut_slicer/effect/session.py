"""The effect while it is in use: it passes the mouse to a gesture, and a finished mark to the work."""

import contextlib
from typing import Any

import slicer
import vtk
from slicer import vtkMRMLSliceNode

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut_slicer.effect import applying, handover
from sonocut_slicer.effect.frames import Listed
from sonocut_slicer.effect.gesture import Gesture, Pixel
from sonocut_slicer.effect.options import Options
from sonocut_slicer.effect.sketch import Sketch
from sonocut_slicer.effect.target import Target
from sonocut_slicer.modules import MODULE_NAMES
from sonocut_slicer.mrml import segments, views
from sonocut_slicer.mrml.nodes import MODIFIED, Observations, inScene
from sonocut_slicer.mrml.sequences import Playback
from sonocut_slicer.panel.runner import Message, Runner, later

_EVENT = vtk.vtkCommand
_PRESSES = (_EVENT.LeftButtonPressEvent, _EVENT.LeftButtonDoubleClickEvent)


class Session:
    """One Segment Editor's copy of the effect. `effect` is Slicer's object for it."""

    def __init__(self, effect: Any) -> None:
        self._effect = effect
        self._runner = Runner(lambda _share: None, self._afterAction)
        self.options = Options(effect, self._runner.run, self._accept, self._takeInto)
        effect.addOptionsWidget(self.options.widget)
        self._isActive = False
        self._gesture: Gesture | None = None
        self._sketch = Sketch()
        self._sketchedIn: Any = None
        self._takesRightRelease = False
        self._lastView: vtkMRMLSliceNode | None = None
        self._listed: Listed | None = None
        self._shown: object = None
        """The segment and frame that the message and the gesture are about; None while they have just been made."""
        self._timer = later(self.refresh)
        self._observations = Observations(lambda _caller, _event: self.refreshSoon())

    def activate(self) -> None:
        """The user has chosen the effect."""
        self._isActive, self._listed, self._runner.message = True, None, Message()
        self.refresh()

    def deactivate(self) -> None:
        """The user has chosen another. The segmentation is still watched, since its changes can still be undone."""
        self._isActive = False
        self._dropGesture()

    def close(self) -> None:
        """Segment Editor is going."""
        self._timer.stop()
        self._observations.stop()

    def _afterAction(self) -> None:
        self._shown = None
        self.refresh()

    # What shows

    def refreshSoon(self) -> None:
        """Refresh once Slicer has finished whatever it is doing."""
        self._timer.start()

    def refresh(self) -> None:
        """Catch up with the selection, the frame and the segment."""
        editor = self._effect.parameterSetNode()
        if inScene(editor) is None:
            self._observations.stop()
            return
        node, volume = editor.GetSegmentationNode(), editor.GetSourceVolumeNode()
        playback = Playback.of(volume) if volume else None
        browser = playback.browser if playback else None
        self._observations.watch([(editor, MODIFIED), (node, segments.CHANGE_EVENTS), (browser, MODIFIED)])
        if node is not None:
            with contextlib.suppress(SonoCutError):  # the lesion's module says why its image cannot be read
                applying.followUndo(node)
        if self._isActive:
            if self._listed:
                self._listed.carryOver(editor)
            self._listed = Listed.of(editor)
            self._showOptions()

    def _target(self) -> Target:
        """On the frame in the view that was last used."""
        editor = self._effect.parameterSetNode()
        showing = views.viewsShowing(editor.GetSourceVolumeNode())
        return Target.of(editor, self._lastView if self._lastView in showing else None)

    def _showOptions(self) -> None:
        try:
            target = self._target()
            digest = target.patch.digest if target.patch else ""
            shown = (target.image.volume, target.position, target.node, target.segmentId, digest)
            if self._shown not in (None, shown):
                self._runner.message = Message()
                self._dropGesture()
            self._shown = shown
            if self._gesture and self._gesture.shape is not self.options.shapeOn(target):
                self._dropGesture()
            self.options.show(target, self._runner.message, self._gesture)
        except SonoCutError as error:
            self.options.show(None, Message(str(error), isError=True), None)

    def _draw(self) -> None:
        if self._gesture:
            self._sketch.show(self._gesture.lines())
            self._effect.scheduleRender(self._sketchedIn)

    def _dropGesture(self) -> None:
        if self._gesture:
            self._effect.removeActor2D(self._sketchedIn, self._sketch.actor)
            self._effect.scheduleRender(self._sketchedIn)
        self._gesture, self._sketchedIn = None, None

    # The mouse

    def onViewChanged(self) -> None:
        """A view was zoomed, panned or scrolled."""
        if self._gesture and not self._gesture.isOnItsPlane:
            self._dropGesture()
        self._draw()
        self.refreshSoon()

    def onMouse(self, interactor: vtk.vtkRenderWindowInteractor, event: int, viewWidget: Any) -> bool:
        """Returns whether the event was ours. Any other goes on to pan, zoom or scroll the view."""
        pixel, view, gesture = interactor.GetEventPosition(), viewWidget.mrmlSliceNode(), self._gesture
        hasKey = interactor.GetShiftKey() or interactor.GetControlKey() or interactor.GetAltKey()
        if event in _PRESSES and not hasKey:
            # The second press of a double click would take back the correction that the first has made.
            if event == _EVENT.LeftButtonPressEvent or gesture:
                self._press(pixel, viewWidget)
            return True
        if event == _EVENT.RightButtonReleaseEvent and self._takesRightRelease:
            self._takesRightRelease = False
            return True
        if gesture is None or gesture.view is not view:
            return False
        if event == _EVENT.MouseMoveEvent:
            gesture.move(pixel)
            self._draw()
            return gesture.isPressed
        if event == _EVENT.LeftButtonReleaseEvent and gesture.isPressed:
            self._runner.run(lambda: self._release(gesture, pixel))
            return True
        if event == _EVENT.RightButtonPressEvent:
            self._takesRightRelease = True
            self._dropGesture()
            self.refresh()
            return True
        return False

    def _press(self, pixel: Pixel, viewWidget: Any) -> None:
        if self._effect.confirmCurrentSegmentVisible() != self._effect.ConfirmedWithoutDialog:
            return  # the dialog has taken the release
        view = self._lastView = viewWidget.mrmlSliceNode()
        volume = self._effect.parameterSetNode().GetSourceVolumeNode()
        if volume and (playback := Playback.of(volume)):
            playback.browser.SetPlaybackActive(False)
        self.refresh()
        if self._gesture is None or self._gesture.view is not view:
            self._dropGesture()
            self._gesture, self._sketchedIn = Gesture(self.options.shownShape, view), viewWidget
            self._effect.addActor2D(viewWidget, self._sketch.actor)
        self._gesture.press(pixel)
        self._draw()

    def _release(self, gesture: Gesture, pixel: Pixel) -> str:
        try:
            target = Target.of(self._effect.parameterSetNode(), gesture.view)
            mark = gesture.release(pixel, canCorrect=target.patch is not None)
        except SonoCutError:
            self._dropGesture()
            raise
        if mark is None:
            self._draw()
            return ""
        self._dropGesture()
        with slicer.util.WaitCursor():
            return applying.applyMark(self._effect, mark, self.options.isTight)

    # The buttons

    def _accept(self) -> None:
        applying.accept(self._target())

    def _takeInto(self, organ: Organ) -> None:
        module = MODULE_NAMES[organ]
        handover.takeInto(slicer.util.getModuleLogic(module), self._target())
        slicer.util.selectModule(module)
