"""One module's jobs, put together once."""

from collections.abc import Callable
from typing import Any

from sonocut.kinds import Organ
from sonocut_slicer.display.follower import theFollower
from sonocut_slicer.logic.avoiding import Avoiding
from sonocut_slicer.logic.calibrating import Calibrating
from sonocut_slicer.logic.exams import Exams
from sonocut_slicer.logic.lesions import Lesions
from sonocut_slicer.logic.outlining import Outlining
from sonocut_slicer.logic.partition import Partition
from sonocut_slicer.logic.selection import Selection


class Jobs:
    """They keep nothing of their own, so every logic object of a module shares one set."""

    def __init__(self, organ: Organ, getParameters: Callable[[], Any]) -> None:
        self.follower = theFollower()
        self.selection = Selection(organ, getParameters, self.follower)
        self.lesions = Lesions(self.selection)
        self.outlining = Outlining(self.selection, self.lesions)
        self.calibrating = Calibrating(self.selection)
        self.avoiding = Avoiding(self.selection)
        self.partition = Partition(self.selection, self.lesions, self.outlining)
        self.exams = Exams(self.selection)


_byOrgan: dict[Organ, Jobs] = {}


def jobsFor(organ: Organ, getParameters: Callable[[], Any]) -> Jobs:
    """An organ's jobs, made on first use."""
    if organ not in _byOrgan:
        _byOrgan[organ] = Jobs(organ, getParameters)
    return _byOrgan[organ]
