"""Which of the scene's lesions make one exam: those on the images of one patient and one date."""

from dataclasses import dataclass

from sonocut.kinds import Organ
from sonocut.model.exam import check_one_date, check_one_patient
from sonocut.model.image import Image
from sonocut_slicer.display.follower import Follower
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.logic.selection import Selection


@dataclass(frozen=True)
class Members:
    """The lesions of one visit, oldest first, and those of the earlier exam that was opened for it."""

    current: tuple[LesionWatch, ...] = ()
    earlier: tuple[LesionWatch, ...] = ()

    def of(self, organ: Organ) -> "Members":
        """Those that one module shows."""
        current = tuple(watch for watch in self.current if watch.lesion.record.organ is organ)
        earlier = tuple(watch for watch in self.earlier if watch.lesion.record.organ is organ)
        return Members(current, earlier)

    @property
    def names(self) -> set[str]:
        """Those of the current lesions."""
        return {watch.lesion.record.name for watch in self.current}


def headingOf(watches: tuple[LesionWatch, ...]) -> tuple[str, str]:
    """The title and the date that the user typed for the exam of these lesions."""
    records = [watch.lesion.record for watch in watches]
    title = max((record.examTitle for record in records), default="")
    date = max((record.examDate for record in records), default="")
    return title, date


def _visitOf(follower: Follower, watch: LesionWatch) -> Visit:
    """A lesion of an earlier exam goes with the visit that it was opened for."""
    record = watch.lesion.record
    if not record.isEarlier:
        return watch.visit
    if record.openedForDate is not None:
        return Visit(record.openedFor, record.openedForDate)
    visits = (other.visit for other in follower.lesions.values() if not other.lesion.record.isEarlier)
    return next((visit for visit in visits if visit.patient == record.openedFor), Visit(record.openedFor))


def membersOf(follower: Follower, visit: Visit) -> Members:
    """A visit's lesions, of every organ."""
    watches = [watch for watch in follower.lesions.values() if _visitOf(follower, watch) == visit]
    current = tuple(watch for watch in watches if not watch.lesion.record.isEarlier)
    earlier = tuple(watch for watch in watches if watch.lesion.record.isEarlier)
    return Members(current, earlier)


def chosenVisit(selection: Selection) -> Visit:
    """That of a module's chosen lesion, or else of its chosen image."""
    follower, choice = selection.follower, selection.choice
    watch = follower.lesions.get(choice.view.lesion) if choice.view else None
    if watch is not None:
        return _visitOf(follower, watch)
    return Visit() if choice.volume is None else selection.image().origin.visit


def checkOneVisit(images: list[Image]) -> None:
    """Refuse images whose files name different patients or different dates."""
    check_one_patient(images)
    check_one_date(images)
