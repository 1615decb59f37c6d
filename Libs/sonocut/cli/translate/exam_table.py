"""A table with one row for each view, as an `Exam`."""

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sonocut.cli.options import ExamOptions, ImageOptions, LesionOptions, ProtocolOptions
from sonocut.cli.translate import exam_columns, rows
from sonocut.cli.translate.images import scan_of
from sonocut.cli.translate.lesions import lesion_of, no_protocol, protocol_of
from sonocut.cli.translate.marks import named_apart, with_marks
from sonocut.cli.translate.views import outline_target
from sonocut.errors import RowError, SonoCutError
from sonocut.folder.records import MASK_FOLDER
from sonocut.kinds import Method, Organ, Plane
from sonocut.model.exam import Exam
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.plan.features import Feature, Worksheet
from sonocut.plan.protocol import Protocol
from sonocut.read.cases import Case
from sonocut.read.scan import Scan
from sonocut.workflow.pairing import name_key


@dataclass(frozen=True)
class TableExam:
    """What a table gives."""

    exam: Exam
    earlier_names: dict[str, str]
    """What a lesion was called in the earlier exam, where the table says."""
    notes: list[str]


def exam_from_table(options: ExamOptions, earlier: Exam | None) -> TableExam:
    """Outline every row. One bad row stops it, since a report that lacks a lesion would mislead."""
    rows.count_cases(options.table)
    builder = _Builder(options, earlier)
    by_lesion = _rows_by_lesion(list(rows.chosen_cases(options.table)), earlier)
    lesions = [builder.lesion(cases, number) for number, cases in enumerate(by_lesion, 1)]
    named = {lesion.name: _earlier_name(cases) for lesion, cases in zip(lesions, by_lesion, strict=True)}
    earlier_names = {name: earlier_name for name, earlier_name in named.items() if earlier_name}
    exam = Exam(_on_shared_images(lesions), options.title, options.date)
    return TableExam(exam, earlier_names, builder.notes)


def _name_in(case: Case) -> str:
    """Never the file's name, which may be the patient's."""
    return " ".join(case.text("lesion").split())


def _earlier_name(cases: Sequence[Case]) -> str:
    """What a lesion's rows say that it was called in the earlier exam."""
    naming = [case for case in cases if case.text("previous")]
    for case in naming:
        if name_key(case.text("previous")) != name_key(naming[0].text("previous")):
            raise exam_columns.disagreement(naming[0], case, "previous name")
    return naming[0].text("previous") if naming else ""


def _rows_by_lesion(cases: Sequence[Case], earlier: Exam | None) -> list[list[Case]]:
    """Rows with the same name are one lesion's views. In a table without names, each row is a lesion."""
    if not any(map(_name_in, cases)):
        has_both_planes = set(Plane) <= {exam_columns.plane_in(case) for case in cases}
        is_paired_by_number = len(cases) > 1 or not cases[0].text("previous")
        has_several = earlier is not None and max(len(cases), len(earlier.lesions)) > 1
        if has_both_planes or (has_several and is_paired_by_number):
            raise SonoCutError(
                f"The table {cases[0].table} does not say which lesion each row shows. Add a lesion column, "
                "with the same name on each of a lesion's rows and in each exam."
            )
        return [[case] for case in cases]
    by_name: defaultdict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if not _name_in(case):
            raise RowError(f"Line {case.line} names no lesion. Give the same name on each of a lesion's rows.")
        by_name[name_key(_name_in(case))].append(case)
    return list(by_name.values())


@contextlib.contextmanager
def _on_line(case: Case) -> Iterator[None]:
    """Say which row an error is about."""
    try:
        yield
    except RowError:
        raise
    except SonoCutError as error:
        raise RowError(f"Line {case.line}: {error}") from None


class _Builder:
    """Makes the lesions of one table, and reads each of its files once."""

    def __init__(self, options: ExamOptions, earlier: Exam | None) -> None:
        self._options = options
        self._earlier_organs = {lesion.organ for lesion in earlier.lesions} if earlier else set()
        self._scans: dict[ImageOptions, Scan] = {}
        self.notes: list[str] = []

    def lesion(self, cases: Sequence[Case], number: int) -> Lesion:
        """The lesion whose views these rows are."""
        organ = self._organ(cases)
        traits = ORGANS[organ]
        known = exam_columns.agreed([self._known(case, organ) for case in cases], cases)
        has_marks = any(exam_columns.mark_options(case).asks_for_a_plan for case in cases)
        name = _name_in(cases[0]) or f"{traits.term.name} {number}"
        known = dataclasses.replace(known, name=name, biopsy=traits.has_biopsy_plan and (known.biopsy or has_marks))

        worksheet = Worksheet()
        if traits.has_worksheet:
            worksheet = exam_columns.agreed([exam_columns.worksheet_in(case) for case in cases], cases)
        protocol = self._protocol(cases, has_marks) if traits.has_hifu_plan else None
        views = [self._view(case, known) for case in cases]
        with _on_line(cases[0]):
            return lesion_of(known, views, worksheet, protocol)

    def _organ(self, cases: Sequence[Case]) -> Organ:
        """As the rows say, or else the organ that has what they fill in, or that the earlier exam had."""
        stated = [LesionOptions(rows.organ_in(case, self._options.table)) for case in cases]
        organ = exam_columns.agreed(stated, cases).organ
        if organ is not Organ.LESION:
            return organ
        has_protocol = self._options.protocol != ProtocolOptions() or _fills(cases, "protocol", "spot")
        has_worksheet = _fills(cases, *(feature for feature in Feature if feature is not Feature.MARGIN))
        if has_worksheet or has_protocol:
            fitting = (
                candidate
                for candidate, traits in ORGANS.items()
                if (traits.has_worksheet if has_worksheet else traits.has_hifu_plan)
            )
            return next(fitting)
        if len(self._earlier_organs) == 1:
            return next(iter(self._earlier_organs))
        if any(exam_columns.mark_options(case).asks_for_a_plan for case in cases) or _fills(cases, "margin", "biopsy"):
            raise rows.no_organ(cases[0])
        return organ

    def _known(self, case: Case, organ: Organ) -> LesionOptions:
        known = rows.lesion_options(case, organ)
        return dataclasses.replace(known, location=case.text("location"), biopsy=case.flag("biopsy"))

    def _protocol(self, cases: Sequence[Case], is_needed: bool) -> Protocol | None:
        """The rows' protocol, with the options for whatever they leave out."""
        own = exam_columns.agreed([exam_columns.protocol_options(case) for case in cases], cases)
        with _on_line(cases[0]):
            protocol = protocol_of(dataclasses.replace(self._options.protocol, **exam_columns.given_in(own)))
            if protocol is None and is_needed:
                raise no_protocol()
        return protocol

    def _view(self, case: Case, known: LesionOptions) -> View:
        table = self._options.table
        with _on_line(case):
            method = rows.choice_in(case, "method", Method) or self._options.method
            prompt = rows.prompt_options(case, table, self._options.boxes)
            _check_not_exported_over(prompt.mask, self._options.output)
            target = rows.target_in(case, table, prompt, self._scan(case, prompt.frame))
            outlined = outline_target(target, rows.recipe_in(case, known, method, table.settings))
            view = with_marks(outlined.view, target.frame, exam_columns.mark_options(case), names_files=False)
        if outlined.lost:
            self.notes.append(f"{known.name}: {outlined.lost}")
        return dataclasses.replace(view, plane=exam_columns.plane_in(case))

    def _scan(self, case: Case, frame: int | None) -> Scan:
        options = rows.image_options(case)
        depth = options.spacing if frame is None and len(options.spacing) == 3 else ()
        source = dataclasses.replace(options, file=options.file.resolve(), spacing=depth, scale_line=(), beam=())
        if source not in self._scans:
            self._scans[source] = scan_of(options, frame)
        return self._scans[source]


def _check_not_exported_over(mask: Path | None, folder: Path | None) -> None:
    if mask and folder and mask.resolve().parent == (folder / MASK_FOLDER).resolve():
        raise SonoCutError(f"The export would overwrite the mask {mask}. Choose another folder for it.")


def _fills(cases: Sequence[Case], *columns: str) -> bool:
    return any(case.text(column) for case in cases for column in columns)


def _on_shared_images(lesions: Sequence[Lesion]) -> tuple[Lesion, ...]:
    """The lesions, with what any row has marked on a file counting for every view on that file.

    Rows that give a file different scales, beams or skins, as its panes may need, keep their own.
    """
    by_scan: defaultdict[Scan, list[Image]] = defaultdict(list)
    for lesion in lesions:
        for view in lesion.views:
            by_scan[view.image.scan].append(view.image)

    shared: dict[Image, Image] = {}
    for images in by_scan.values():
        shared |= _shared_images(images)
    moved = []
    for lesion in lesions:
        views = tuple(dataclasses.replace(view, image=shared[view.image]) for view in lesion.views)
        moved.append(dataclasses.replace(lesion, views=views))
    return tuple(moved)


def _shared_images(images: Sequence[Image]) -> dict[Image, Image]:
    """For each row's image of one file, the image that takes its place."""
    structures = named_apart(_joined(_distinct([structure for image in images for structure in image.structures])))
    skins = {tuple(image.skin.ravel()): image.skin for image in images if image.skin is not None}
    only_skin = next(iter(skins.values())) if len(skins) == 1 else None

    distinct: dict[object, Image] = {}
    shared = {}
    for image in images:
        skin = only_skin if image.skin is None else image.skin
        entered = (image.entered_spacing, image.entered_beam, None if skin is None else tuple(skin.ravel()))
        shared[image] = distinct.setdefault(entered, dataclasses.replace(image, skin=skin, structures=structures))
    return shared


def _distinct(structures: Sequence[Structure]) -> list[Structure]:
    """Each structure once, however many rows mark it."""
    by_content = {}
    for structure in structures:
        masks = tuple((frame, mask.tobytes()) for frame, mask in structure.masks.items())
        by_content[structure.name, structure.role, masks] = structure
    return list(by_content.values())


def _joined(structures: Sequence[Structure]) -> list[Structure]:
    """What rows mark under one name on different frames is one structure, as it is in Slicer."""
    joined: list[Structure] = []
    for structure in structures:
        index = next((index for index, other in enumerate(joined) if _continues(other, structure)), None)
        if index is None:
            joined.append(structure)
        else:
            joined[index] = dataclasses.replace(structure, masks={**joined[index].masks, **structure.masks})
    return joined


def _continues(first: Structure, second: Structure) -> bool:
    is_namesake = (first.name, first.role) == (second.name, second.role)
    are_on_frames = all(part.masks and None not in part.masks for part in (first, second))
    return is_namesake and are_on_frames and first.masks.keys().isdisjoint(second.masks)
