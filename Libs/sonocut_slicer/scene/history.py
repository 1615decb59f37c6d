"""Undo and redo. A step keeps how its owners were before it and after it, and undoing takes the difference back."""

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any

from sonocut_slicer.scene.snapshots import ImageSnapshot, LesionSnapshot
from sonocut_slicer.store.owners import StoredImage, StoredLesion

_MOST_STEPS = 50

Changed = StoredLesion | StoredImage


class _Step:
    """One action, from the moment before it."""

    def __init__(self, owners: tuple[Changed, ...], gesture: Hashable = None) -> None:
        self.owners = owners
        self.gesture = gesture
        self._before = self._snapshots()
        self._after: list[Any] | None = None

    def _snapshots(self) -> list[Any]:
        return [LesionSnapshot(each) if isinstance(each, StoredLesion) else ImageSnapshot(each) for each in self.owners]

    def finish(self) -> None:
        """Note what the action has left, unless that is noted already."""
        if self._after is None:
            self._after = self._snapshots()

    def takeBack(self) -> None:
        """Undo it."""
        self.finish()
        for before, after in zip(self._before, self._after or (), strict=True):
            before.restore(after)


class History:
    """The steps that can be undone and redone. It is not saved with the scene."""

    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._gesture: Hashable = None
        self._depth = 0

    @property
    def canUndo(self) -> bool:
        """Whether there is a step to undo."""
        return bool(self._done)

    @property
    def canRedo(self) -> bool:
        """Whether there is a step to redo."""
        return bool(self._undone)

    def beginGesture(self) -> None:
        """Until `endGesture`, steps that change the same owners are one: a drag is undone as a whole."""
        self._gesture = object()

    def endGesture(self) -> None:
        """Let each step stand alone again."""
        self._gesture = None
        self._finishLast()

    def _finishLast(self) -> None:
        """A gesture's step stays open, so that a drag pays for one snapshot and not for one at each move."""
        if self._done:
            self._done[-1].finish()

    @contextlib.contextmanager
    def step(self, *owners: Changed) -> Iterator[None]:
        """Change some owners as one step. If that fails, they are put back as they were."""
        last = self._done[-1] if self._done else None
        continuesGesture = last and self._gesture and (last.gesture, last.owners) == (self._gesture, owners)
        if self._depth or continuesGesture:
            yield
            return
        self._finishLast()
        step = _Step(owners, self._gesture)
        self._depth += 1
        try:
            yield
        except BaseException:
            step.takeBack()
            raise
        finally:
            self._depth -= 1
        self._done = [*self._done[-_MOST_STEPS + 1 :], step]
        self._undone.clear()
        if self._gesture is None:
            step.finish()

    def undo(self) -> tuple[Changed, ...]:
        """Undo the last step, and return the owners that it changed."""
        return self._move(self._done, self._undone)

    def redo(self) -> tuple[Changed, ...]:
        """Do again the step that was undone last, and return the owners that it changed."""
        return self._move(self._undone, self._done)

    def clear(self) -> None:
        """Forget all steps, once the nodes that they rest on are gone."""
        self._done.clear()
        self._undone.clear()

    def _move(self, source: list[_Step], target: list[_Step]) -> tuple[Changed, ...]:
        if not source:
            return ()
        step = source.pop()
        opposite = _Step(step.owners)
        step.takeBack()
        opposite.finish()
        target.append(opposite)
        return step.owners
