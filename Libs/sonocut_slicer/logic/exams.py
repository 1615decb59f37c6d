"""The exam in the scene: which lesions it has, its earlier exam, and its export."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import slicer

from sonocut.atomic import check_outputs, together
from sonocut.errors import SonoCutError
from sonocut.folder.exporting import Export, export_exam
from sonocut.folder.opening import read_exam
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.workflow.assessing import assess_exam, conclude_exam, conclude_lesion
from sonocut.workflow.findings import ExamFindings
from sonocut.workflow.pairing import pair_exams
from sonocut.write import exam_tables
from sonocut.write.report import report_html
from sonocut_slicer.display.lesionwatch import LesionWatch
from sonocut_slicer.images.visit import Visit
from sonocut_slicer.logic.membership import Members, chosenVisit, headingOf, membersOf
from sonocut_slicer.logic.selection import NO_LESION, Selection
from sonocut_slicer.mrml.nodes import removeNode
from sonocut_slicer.scene import importing, reading, removing
from sonocut_slicer.store.owners import StoredLesion


def _examOf(watches: tuple[LesionWatch, ...], lesions: list[Lesion], earlier: Exam | None = None) -> Exam:
    return Exam(tuple(lesions), *headingOf(watches), earlier)


class Exams:
    """The exam that the chosen image belongs to. Lesions of another patient or date are never part of it."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def members(self) -> Members:
        """The exam's lesions."""
        return membersOf(self._selection.follower, chosenVisit(self._selection)).of(self._selection.organ)

    def shownFindings(self, members: Members) -> ExamFindings:
        """The exam's findings as the follower has them, which costs next to nothing."""
        current = [watch.findings for watch in members.current if watch.findings]
        earlierLesions = [watch.findings.lesion for watch in members.earlier if watch.findings]
        earlier = _examOf(members.earlier, earlierLesions) if earlierLesions else None
        return conclude_exam(_examOf(members.current, [each.lesion for each in current], earlier), current)

    def exam(self, reader: reading.ExamReader | None = None) -> Exam:
        """The exam, read afresh from the scene. A lesion without an outline is left out."""
        members, reader = self.members(), reader or reading.ExamReader()

        def read(watches: tuple[LesionWatch, ...]) -> list[Lesion]:
            return [lesion for watch in watches if (lesion := reader.lesion(watch.lesion))]

        earlierLesions = read(members.earlier)
        earlier = _examOf(members.earlier, earlierLesions) if earlierLesions else None
        return _examOf(members.current, read(members.current), earlier)

    def findings(self) -> ExamFindings:
        """The whole exam, measured, scored and planned afresh."""
        exam = self.exam()
        if not exam.lesions:
            raise SonoCutError(NO_LESION)
        return assess_exam(exam)

    def describe(self, title: str, date: str) -> None:
        """Set the text that heads the report."""
        lesions = [watch.lesion for watch in self.members().current]
        with self._selection.changing(*lesions):
            for lesion in lesions:
                lesion.change(examTitle=title, examDate=date)

    # Files

    def export(self, folder: Path) -> Export:
        """Write the whole exam into a folder."""
        return export_exam(self.findings(), folder)

    def index(self, export: Export) -> bool:
        """Copy an export's DICOM files into Slicer's database, from where they can be sent on. False if none went."""
        database = getattr(slicer, "dicomDatabase", None)
        if not export.dicom or database is None or not database.isOpen:
            return False
        import ctk

        indexer = ctk.ctkDICOMIndexer()
        indexer.addListOfFiles(database, [str(path) for path in export.dicom], True)
        indexer.waitForImportFinished()
        return True

    def _save(self, path: Path, exam: Exam, write: Callable[[Path], object]) -> None:
        check_outputs([path], [file for image in exam.images for file in image.scan.files])
        with together() as scratch:
            write(scratch(path))

    def saveReport(self, path: Path) -> None:
        """Write the exam's report alone."""
        findings = self.findings()
        self._save(path, findings.exam, lambda file: file.write_text(report_html(findings), "utf-8"))

    def saveMeasurements(self, path: Path) -> None:
        """Write the table with a row for each lesion and view."""
        findings = self.findings()
        self._save(path, findings.exam, lambda file: exam_tables.write_measurements(file, findings))

    def saveSpots(self, path: Path) -> None:
        """Write the focal spots of the plan in view."""
        watch = self._selection.watch()
        if watch.shown is None or watch.shown.hifu is None:
            raise SonoCutError("There is no current HIFU plan. Enter the device's protocol first.")
        lesion = reading.lesionWith(watch.view.lesion, [watch.shown.view])
        findings = conclude_exam(Exam((lesion,)), [conclude_lesion(lesion, [watch.shown])])
        self._save(path, findings.exam, lambda file: exam_tables.write_spots(file, findings, exam_tables.World.RAS))

    def saveDicomSeg(self, path: Path) -> None:
        """Write every outline on the chosen image as one DICOM SEG in the source's study."""
        from sonocut.write.dicom_seg import write_dicom_seg  # highdicom is slow to load

        reader = reading.ExamReader()
        exam, view = self.exam(reader), reader.view(self._selection.view())
        if view is None:
            raise SonoCutError(reading.NO_OUTLINE)
        if not view.image.scan.is_dicom:
            raise SonoCutError("A DICOM SEG needs a DICOM source to refer to. Load the image through the DICOM module.")
        self._save(path, exam, lambda file: write_dicom_seg(file, view.image, exam.lesions))

    # Other exams

    def _read(self, folder: Path) -> Exam:
        exam = read_exam(folder)
        if not any(lesion.organ is self._selection.organ for lesion in exam.lesions):
            raise SonoCutError(f"The exam in {folder} has no {self._selection.organ}. Open it in the other module.")
        return exam

    def _checkIsApart(self, exam: Exam) -> None:
        """An exam that names nobody would join the lesions on any plain picture, and one that is open would double."""
        visit = Visit.firstKnown(Visit(image.scan.patient, image.scan.study_date) for image in exam.images)
        members = membersOf(self._selection.follower, visit)
        if any(members.of(lesion.organ) != Members() for lesion in exam.lesions):
            raise SonoCutError(
                "The scene has an exam whose patient and date cannot be told from this one's. Close the scene first."
            )

    def open(self, folder: Path) -> None:
        """Open an exported exam, to go on working on it."""
        exam = self._read(folder)
        self._checkIsApart(exam)
        with self._selection.follower.paused():
            added = importing.addExam(exam, isEarlier=False)
            first = next(lesion for model, lesion in added.items() if model.organ is self._selection.organ)
            self._selection.selectView(first.views()[0])
        with self._selection.follower.paused():
            earlier = self._addEarlier(exam.earlier, chosenVisit(self._selection)) if exam.earlier else {}
            for model, lesion in added.items():
                lesion.setEarlier(earlier.get(model.earlier) if model.earlier else None)

    def _addEarlier(self, exam: Exam, visit: Visit) -> dict[Lesion, StoredLesion]:
        added = importing.addExam(exam, isEarlier=True)
        for lesion in added.values():
            lesion.change(openedFor=visit.patient, openedForDate=visit.date)
        return added

    def _removeEarlier(self, visit: Visit) -> None:
        """With its images, on which a lesion could otherwise be marked as one of this exam."""
        for watch in membersOf(self._selection.follower, visit).earlier:
            volumes = [view.image.volume for view in watch.lesion.views()]
            removing.removeLesion(watch.lesion)
            for volume in volumes:
                removeNode(volume)

    def openEarlier(self, folder: Path) -> None:
        """Open an earlier exam in place of any other, and pair the lesions that have the same name."""
        earlier = dataclasses.replace(self._read(folder), earlier=None)
        members, visit = self.members(), chosenVisit(self._selection)
        unpaired = [dataclasses.replace(lesion, earlier=None) for lesion in self.exam().lesions]
        paired = pair_exams(Exam(tuple(unpaired)), earlier)
        byName = {watch.lesion.record.name: watch.lesion for watch in members.current}
        with self._selection.follower.paused():
            self._removeEarlier(visit)
            added = self._addEarlier(earlier, visit)
            for lesion in paired.lesions:
                byName[lesion.name].setEarlier(added.get(lesion.earlier) if lesion.earlier else None)

    def pair(self, earlier: StoredLesion | None) -> None:
        """Say which lesion of the earlier exam the chosen one is, or that it is new."""
        lesion = self._selection.view().lesion
        rivals = [each.lesion for each in self.members().current if earlier and each.lesion.earlier == earlier]
        with self._selection.changing(lesion, *(rival for rival in rivals if rival != lesion)):
            for rival in rivals:
                rival.setEarlier(None)
            lesion.setEarlier(earlier)
