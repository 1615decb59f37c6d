"""From an exam's folder to the exam."""

import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sonocut.crop.box import Box
from sonocut.folder.records import (
    ArrayKey,
    ExamRecord,
    ImageRecord,
    LesionRecord,
    OutlineRecord,
    Points,
    PromptRecord,
    StructureRecord,
    ViewRecord,
    damaged,
    is_dicom,
    is_edited,
    path_in,
    read_record,
)
from sonocut.model.exam import Exam
from sonocut.model.image import Frame, Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.prompt import Prompt
from sonocut.read.scan import Scan
from sonocut.workflow.importing import with_edited_file

Arrays = Mapping[ArrayKey, np.ndarray]


@dataclass(frozen=True, eq=False)
class _SavedScan(Scan):
    """A scan that is black outside its scanned areas, which therefore cannot be found again and were saved."""

    saved_areas: Mapping[Frame, tuple[np.ndarray, ...]] = field(default_factory=dict, repr=False)

    def scanned_area(self, frame: int | None, box: Sequence[int]) -> np.ndarray:
        """The saved area that holds most of the box."""
        if frame not in self.saved_areas:
            return super().scanned_area(frame, box)
        return max(self.saved_areas[frame], key=lambda area: np.count_nonzero(area[Box(box).slices]))


@dataclass(frozen=True)
class _Contents:
    """What the lesions of a folder refer to."""

    folder: Path
    record: ExamRecord
    arrays: Sequence[Arrays]
    images: Sequence[Image]


def read_exam(folder: str | os.PathLike[str]) -> Exam:
    """Open an exam that was exported to a folder. It needs none of the source files.

    A mask that was edited in the folder counts as it now is. The images hold the scanned area of the outlined frames,
    and are black elsewhere.
    """
    folder = Path(folder)
    record = read_record(folder)
    try:
        return _exam(folder, record)
    except OSError as error:
        raise damaged(folder, f"{error.filename} cannot be opened ({error.strerror})") from None
    except (LookupError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(folder, f"its images are cut short, or do not belong to its exam.json ({error})") from None


def patient_in(folder: Path, record: ExamRecord) -> str:
    """Whose exam it is, as `Scan.patient` tells it. Only the folder's DICOM files know."""
    path = _dicom_file(folder, record)
    if path is None:
        return ""
    from sonocut.read.dicom.header import patient_of  # pydicom is slow to load

    return patient_of(path)


def _study_date_in(folder: Path, record: ExamRecord) -> str:
    path = _dicom_file(folder, record)
    if path is None:
        return ""
    from sonocut.read.dicom.header import study_date_of

    return study_date_of(path)


def _dicom_file(folder: Path, record: ExamRecord) -> Path | None:
    """Any one that is still there."""
    paths = (path_in(folder, name) for name in record.files if is_dicom(name))
    return next((path for path in paths if path.is_file()), None)


def _exam(folder: Path, record: ExamRecord) -> Exam:
    patient, date = patient_in(folder, record), _study_date_in(folder, record)
    own_images = {view.image for lesion in record.lesions for view in lesion.views}
    arrays = [_read_archive(path_in(folder, image.archive)) for image in record.images]
    images = []
    for index, image in enumerate(record.images):
        study_date = date if index in own_images else ""  # the earlier exam has no DICOM files here
        images.append(_image(image, index, arrays[index], patient, study_date))
    contents = _Contents(folder, record, arrays, images)

    earlier = None
    if record.earlier is not None:
        earlier_lesions = tuple(_lesion(lesion, contents, ()) for lesion in record.earlier.lesions)
        earlier = Exam(earlier_lesions, record.earlier.title, record.earlier.date)
    lesions = tuple(_lesion(lesion, contents, earlier.lesions if earlier else ()) for lesion in record.lesions)
    return Exam(lesions, record.title, record.date, earlier)


def _read_archive(path: Path) -> Arrays:
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        return dict(archive)


def _image(record: ImageRecord, index: int, arrays: Arrays, patient: str, study_date: str) -> Image:
    areas = {frame.frame: tuple(arrays[key] for key in frame.scanned_areas) for frame in record.frames}
    pixels = _pixels(record, arrays)
    scan = _SavedScan(
        kind=record.kind,
        shape=record.shape,
        to_lps=np.array(record.to_lps),
        is_sequence=record.is_sequence,
        is_placed=record.is_placed,
        unit_mm=record.unit_mm,
        scale=record.scale,
        decode=lambda: pixels,
        beam=record.beam,
        patient=patient,
        study_date=study_date,
        saved_areas=areas,
    )
    return Image(
        name=f"Image {index + 1}",
        scan=scan,
        entered_spacing=record.entered_spacing,
        entered_beam=record.entered_beam,
        skin=None if record.skin is None else np.array(record.skin),
        structures=tuple(_structure(structure, arrays) for structure in record.structures),
    )


def _pixels(record: ImageRecord, arrays: Arrays) -> np.ndarray:
    """Every frame or slice. Those that were not saved are black."""
    saved = {frame.frame: arrays[frame.pixels] for frame in record.frames}
    pixels = saved.pop(None, None)
    if pixels is None:
        first = next(iter(saved.values()))
        pixels = np.zeros((record.shape[0], *first.shape), first.dtype)
    for frame, plane in saved.items():
        pixels[frame] = np.where(plane != 0, plane, pixels[frame])
    return pixels


def _structure(record: StructureRecord, arrays: Arrays) -> Structure:
    masks = {mask.frame: arrays[mask.mask] for mask in record.masks}
    return Structure(record.name, record.role, masks, record.problem)


def _lesion(record: LesionRecord, contents: _Contents, earlier_lesions: Sequence[Lesion]) -> Lesion:
    return Lesion(
        name=record.name,
        organ=record.organ,
        views=tuple(_view(view, contents) for view in record.views),
        location=record.location,
        worksheet=record.worksheet,
        known_size=record.known_size,
        wants_biopsy=record.wants_biopsy,
        protocol=record.protocol,
        tracking_id=record.tracking_id,
        earlier=None if record.earlier is None else earlier_lesions[record.earlier],
    )


def _view(record: ViewRecord, contents: _Contents) -> View:
    arrays = contents.arrays[record.image]
    outlines = {outline.frame: _outline(outline, arrays) for outline in record.outlines}
    if record.frame not in outlines:
        raise damaged(contents.folder, "a view has no outline on its own frame")
    view = View(
        image=contents.images[record.image],
        outlines=outlines,
        frame=record.frame,
        plane=record.plane,
        entry=None if record.entry is None else np.array(record.entry),
        non_perfused=None if record.non_perfused is None else arrays[record.non_perfused],
    )
    if record.segmentation is not None and is_edited(contents.folder, record.segmentation, contents.record):
        return with_edited_file(view, path_in(contents.folder, record.segmentation))
    return view


def _outline(record: OutlineRecord, arrays: Arrays) -> Outline:
    mask = arrays[record.mask]
    return Outline(
        mask=mask,
        provenance=record.provenance,
        prompt=None if record.prompt is None else _prompt(record.prompt, arrays, mask.ndim),
        method=record.method,
        settings=record.settings,
        doubt=record.doubt,
        is_accepted=record.is_accepted,
    )


def _prompt(record: PromptRecord, arrays: Arrays, ndim: int) -> Prompt:
    def array_of(points: Points) -> np.ndarray:
        return np.array(points, float).reshape(-1, ndim)

    return Prompt(
        box=record.box,
        tight=record.tight,
        calipers=None if record.calipers is None else np.array(record.calipers),
        mask=None if record.mask is None else arrays[record.mask],
        inside=array_of(record.inside),
        outside=array_of(record.outside),
    )
