"""The format of exam.json. Each record's annotations are its fields in the file.

Nothing here tells who the patient is: an image has a number, but no name, path or identifier. Arrays lie beside the
file, in one numpy archive for each image, and a record names its arrays by their keys in that archive.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from sonocut.calibration import Scale
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Organ, Plane, Provenance, Role
from sonocut.model.lesion import KnownSize
from sonocut.plain import from_plain
from sonocut.plan.protocol import Protocol
from sonocut.plan.tirads import Worksheet
from sonocut.read.scan import Kind
from sonocut.write.edits import digest_of

FORMAT = 1
EXAM_FILE = "exam.json"
MASK_FOLDER = "masks"
DICOM_FOLDER = "dicom"

Numbers = tuple[float, ...]
Points = tuple[Numbers, ...]
ArrayKey = str


@dataclass(frozen=True)
class MaskRecord:
    """A mask on one frame, or in the volume."""

    frame: int | None
    mask: ArrayKey


@dataclass(frozen=True)
class StructureRecord:
    """A `Structure`."""

    name: str
    role: Role
    masks: tuple[MaskRecord, ...]
    problem: str


@dataclass(frozen=True)
class FrameRecord:
    """The pixels of one frame or of the volume. They are 0 outside the scanned area."""

    frame: int | None
    pixels: ArrayKey
    scanned_areas: tuple[ArrayKey, ...]
    """One for each pane that holds a lesion."""
    digest: str
    """Of these pixels. It tells whether another export shows the same picture."""


@dataclass(frozen=True)
class ImageRecord:
    """An `Image`, with those of its frames that a lesion is outlined on."""

    archive: str
    kind: Kind
    shape: tuple[int, ...]
    frames: tuple[FrameRecord, ...]
    to_lps: Points
    is_sequence: bool
    is_placed: bool
    unit_mm: float
    scale: Scale
    beam: Numbers | None
    entered_spacing: Numbers | None
    entered_beam: Numbers | None
    skin: Points | None
    structures: tuple[StructureRecord, ...]


@dataclass(frozen=True)
class PromptRecord:
    """A `Prompt`."""

    box: Box | None
    tight: bool
    calipers: Points | None
    mask: ArrayKey | None
    inside: Points
    outside: Points


@dataclass(frozen=True)
class OutlineRecord:
    """An `Outline`, as it was exported."""

    frame: int | None
    mask: ArrayKey
    provenance: Provenance
    prompt: PromptRecord | None
    method: Method | None
    settings: Mapping[str, Any]
    doubt: str
    is_accepted: bool


@dataclass(frozen=True)
class ViewRecord:
    """A `View`."""

    image: int
    """Its place in the exam's list of images, from 0."""
    frame: int | None
    plane: Plane | None
    segmentation: str | None
    """The file that holds the outlines for the user. Once that is edited, it counts and `outlines` do not."""
    outlines: tuple[OutlineRecord, ...]
    entry: Numbers | None
    non_perfused: ArrayKey | None


@dataclass(frozen=True)
class LesionRecord:
    """A `Lesion`."""

    name: str
    organ: Organ
    location: str
    tracking_id: str
    worksheet: Worksheet
    known_size: KnownSize
    wants_biopsy: bool
    protocol: Protocol | None
    views: tuple[ViewRecord, ...]
    earlier: int | None
    """Its place among the lesions of the earlier exam, from 0."""


@dataclass(frozen=True)
class EarlierRecord:
    """The `Exam` that is followed up, without a past of its own."""

    title: str
    date: str
    lesions: tuple[LesionRecord, ...]


@dataclass(frozen=True)
class ExamRecord:
    """An `Exam`, and the files that were exported with it."""

    format: int
    title: str
    date: str
    lesions: tuple[LesionRecord, ...]
    earlier: EarlierRecord | None
    images: tuple[ImageRecord, ...]
    """Those of this exam, then those of the earlier one."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The digest of each file, by its path in the folder. DICOM files hold the patient's identity, and have none."""

    def digests_of_pictures(self) -> set[str]:
        """What the exam's own views show, without those of the earlier exam."""
        images = [self.images[view.image] for lesion in self.lesions for view in lesion.views]
        return {frame.digest for image in images for frame in image.frames}


def path_in(folder: Path, name: str) -> Path:
    """The file that exam.json names. A name that leads out of the folder is refused."""
    for spelling in (PurePosixPath(name), PureWindowsPath(name)):
        if spelling.anchor or ".." in spelling.parts:
            raise damaged(folder, f"it names {name}, which is not in the folder")
    return folder / name


def is_edited(folder: Path, name: str, record: ExamRecord) -> bool:
    """Whether a file has changed since it was exported."""
    path = path_in(folder, name)
    exported_digest = record.files.get(name)
    return bool(exported_digest) and path.is_file() and digest_of(path) != exported_digest


def is_dicom(name: str) -> bool:
    """Whether a file of the folder is one of those that hold the patient's identity."""
    return name.startswith(f"{DICOM_FOLDER}/")


def damaged(folder: Path, cause: object) -> SonoCutError:
    """The error for an exam that cannot be opened."""
    return SonoCutError(f"The exam in {folder} is damaged: {str(cause).rstrip('.')}.")


def read_record(folder: Path) -> ExamRecord:
    """The exam.json of a folder."""
    try:
        plain = json.loads((folder / EXAM_FILE).read_bytes())
    except OSError as error:
        raise SonoCutError(f"There is no exam in {folder}: {EXAM_FILE} cannot be opened ({error.strerror}).") from None
    except ValueError as error:
        raise damaged(folder, f"{EXAM_FILE} is not JSON ({error})") from None

    saved_format = plain.get("format") if isinstance(plain, dict) else None
    if not isinstance(saved_format, int):
        raise damaged(folder, f"{EXAM_FILE} has no format number")
    if saved_format > FORMAT:
        raise SonoCutError(
            f"The exam in {folder} was saved by a newer SonoCut, in format {saved_format}. Update SonoCut."
        )

    try:
        record = from_plain(ExamRecord, plain)
    except SonoCutError as error:
        raise damaged(folder, error) from None
    if not all(0 <= view.image < len(record.images) for lesion in record.lesions for view in lesion.views):
        raise damaged(folder, "a view lies on an image that is not listed")
    return record
