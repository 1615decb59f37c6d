"""From an exam to its records and arrays."""

import hashlib
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from sonocut.crop.box import Box
from sonocut.folder.records import (
    FORMAT,
    MASK_FOLDER,
    ArrayKey,
    EarlierRecord,
    ExamRecord,
    FrameRecord,
    ImageRecord,
    LesionRecord,
    MaskRecord,
    OutlineRecord,
    Points,
    PromptRecord,
    StructureRecord,
    ViewRecord,
)
from sonocut.model.exam import Exam
from sonocut.model.image import Frame, Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.prompt import Prompt

_NOT_PLACED = "it could not be placed on the image"
"""Stands for a structure's own problem, which may name a file."""


@dataclass
class Archive:
    """The arrays that belong to one image."""

    number: int
    """The image's place in the exam's list, from 0."""
    arrays: dict[ArrayKey, np.ndarray] = field(default_factory=dict)
    boxes: dict[Frame, list[Box]] = field(default_factory=dict)
    """Where lesions are outlined. No other frame or pane is saved."""

    @property
    def name(self) -> str:
        """Its path in the folder."""
        return f"images/image-{self.number + 1}.npz"

    def add(self, what: str, array: np.ndarray) -> ArrayKey:
        """Keep an array, and give its key."""
        key = f"{what}-{len(self.arrays)}"
        self.arrays[key] = array
        return key


Archives = Mapping[Image, Archive]


def write_archive(path: Path, archive: Archive) -> None:
    """Write what `np.savez_compressed` would, several times as fast: speckle gains nothing from a higher level."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for key, array in archive.arrays.items():
            with file.open(f"{key}.npy", "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)


def segmentation_name(lesion_index: int, view_index: int) -> str:
    """The path of a view's outlines in the folder. A lesion's own name may not suit a file."""
    return f"{MASK_FOLDER}/lesion-{lesion_index + 1}-view-{view_index + 1}.seg.nrrd"


def record_exam(exam: Exam) -> tuple[ExamRecord, list[Archive]]:
    """What exam.json holds of an exam, and the arrays that it refers to."""
    paired = [lesion.earlier for lesion in exam.lesions if lesion.earlier is not None]
    earlier_exam = exam.earlier or Exam(())
    earlier_lesions = list(dict.fromkeys([*earlier_exam.lesions, *paired]))
    images = dict.fromkeys(view.image for lesion in (*exam.lesions, *earlier_lesions) for view in lesion.views)
    archives = {image: Archive(number) for number, image in enumerate(images)}

    lesions = []
    for index, lesion in enumerate(exam.lesions):
        earlier_index = None if lesion.earlier is None else earlier_lesions.index(lesion.earlier)
        lesions.append(_record_lesion(lesion, archives, index, earlier_index))

    earlier = None
    if earlier_lesions:
        earlier_records = tuple(_record_lesion(lesion, archives) for lesion in earlier_lesions)
        earlier = EarlierRecord(earlier_exam.title, earlier_exam.date, earlier_records)

    # The images come last, since the lesions tell which of their frames are needed.
    image_records = tuple(_record_image(image, archive) for image, archive in archives.items())
    record = ExamRecord(FORMAT, exam.title, exam.date, tuple(lesions), earlier, image_records)
    return record, list(archives.values())


def _record_lesion(
    lesion: Lesion, archives: Archives, index: int | None = None, earlier: int | None = None
) -> LesionRecord:
    """A lesion of the earlier exam has no `index`, and so no segmentation files."""
    views = []
    for view_index, view in enumerate(lesion.views):
        segmentation = None if index is None else segmentation_name(index, view_index)
        views.append(_record_view(view, segmentation, archives[view.image]))
    return LesionRecord(
        name=lesion.name,
        organ=lesion.organ,
        location=lesion.location,
        tracking_id=lesion.tracking_id,
        worksheet=lesion.worksheet,
        known_size=lesion.known_size,
        wants_biopsy=lesion.wants_biopsy,
        protocol=lesion.protocol,
        views=tuple(views),
        earlier=earlier,
    )


def _record_view(view: View, segmentation: str | None, archive: Archive) -> ViewRecord:
    for frame, outline in view.outlines.items():
        # A stray pixel must not widen the scanned area, or the text in the margin would be saved with it.
        on_frame = view if frame == view.frame else View.of(view.image, frame, outline)
        archive.boxes.setdefault(frame, []).append(on_frame.extent)
    return ViewRecord(
        image=archive.number,
        frame=view.frame,
        plane=view.plane,
        segmentation=segmentation,
        outlines=tuple(_record_outline(frame, outline, archive) for frame, outline in view.outlines.items()),
        entry=None if view.entry is None else tuple(np.ravel(view.entry).tolist()),
        non_perfused=None if view.non_perfused is None else archive.add("non-perfused", view.non_perfused),
    )


def _record_outline(frame: Frame, outline: Outline, archive: Archive) -> OutlineRecord:
    return OutlineRecord(
        frame=frame,
        mask=archive.add("outline", outline.mask),
        provenance=outline.provenance,
        prompt=None if outline.prompt is None else _record_prompt(outline.prompt, archive),
        method=outline.method,
        settings={name: _without_folder(value) for name, value in outline.settings.items()},
        doubt=outline.doubt,
        is_accepted=outline.is_accepted,
    )


def _without_folder(setting: Any) -> Any:
    """A setting that is a file, without its folder, which may hold someone's name."""
    # Windows' rules know both kinds of slash.
    return PureWindowsPath(setting).name if isinstance(setting, str) else setting


def _record_prompt(prompt: Prompt, archive: Archive) -> PromptRecord:
    return PromptRecord(
        box=prompt.box,
        tight=prompt.tight,
        calipers=None if prompt.calipers is None else _points(prompt.calipers),
        mask=None if prompt.mask is None else archive.add("prompt", prompt.mask),
        inside=_points(prompt.inside),
        outside=_points(prompt.outside),
    )


def _points(points: np.ndarray) -> Points:
    rows = np.atleast_2d(points).astype(float).tolist()
    return tuple(tuple(row) for row in rows if row)


def _record_image(image: Image, archive: Archive) -> ImageRecord:
    return ImageRecord(
        archive=archive.name,
        kind=image.scan.kind,
        shape=image.scan.shape,
        frames=tuple(_record_frame(image, frame, archive) for frame in archive.boxes),
        to_lps=_points(image.scan.to_lps),
        is_sequence=image.scan.is_sequence,
        is_placed=image.scan.is_placed,
        unit_mm=image.scan.unit_mm,
        scale=image.scan.scale,
        beam=image.scan.beam,
        entered_spacing=image.entered_spacing,
        entered_beam=image.entered_beam,
        skin=None if image.skin is None else _points(image.skin),
        structures=tuple(_record_structure(structure, archive) for structure in image.structures),
    )


def _record_frame(image: Image, frame: Frame, archive: Archive) -> FrameRecord:
    areas: list[np.ndarray] = []
    for box in archive.boxes[frame]:
        area = image.scan.scanned_area(frame, box)
        if not any(np.array_equal(area, known) for known in areas):
            areas.append(area)

    pixels = np.array(image.pixels(frame), order="C")
    pixels[~np.logical_or.reduce(areas)] = 0
    return FrameRecord(
        frame=frame,
        pixels=archive.add("pixels", pixels),
        scanned_areas=tuple(archive.add("scanned-area", area) for area in areas),
        digest=hashlib.sha256(pixels.data).hexdigest(),
    )


def _record_structure(structure: Structure, archive: Archive) -> StructureRecord:
    masks = tuple(MaskRecord(frame, archive.add("structure", mask)) for frame, mask in structure.masks.items())
    return StructureRecord(structure.name, structure.role, masks, _NOT_PLACED if structure.problem else "")
