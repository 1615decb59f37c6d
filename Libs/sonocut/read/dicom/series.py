"""Which DICOM files belong together, and which files a DICOMDIR lists."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from pydicom import Dataset, uid

from sonocut.errors import SonoCutError
from sonocut.read.dicom.header import frame_count, number_in, patient_in, read_header, reading
from sonocut.read.dicom.planes import Instance, planes_of
from sonocut.read.dicom.scale import frame_scale

_ORIENTATION_DIGITS = 2
_SPACING_DIGITS = 5
_PLACE_IN_SERIES = ("SeriesInstanceUID", "InstanceNumber", "ImagePositionPatient")
_VERSION_MARK = ";"
"""A CD's file system may add a version to a name, as in IM1;1."""


def is_index(header: Dataset) -> bool:
    """Whether a file is a DICOMDIR."""
    is_of_the_class = header.file_meta.get("MediaStorageSOPClassUID") == uid.MediaStorageDirectoryStorage
    return is_of_the_class or "DirectoryRecordSequence" in header


def _child(folder: Path, name: str) -> Path:
    """A DICOMDIR names its files in capitals, but a mounted disc or a copy may not."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    matches = (child for child in folder.iterdir() if child.name.partition(_VERSION_MARK)[0].upper() == name.upper())
    return next(matches, folder / name)


def indexed_files(path: Path, header: Dataset) -> list[Path]:
    """The files that a DICOMDIR lists."""
    files = []
    with reading(path):
        for record in header.get("DirectoryRecordSequence") or []:
            names = record.get("ReferencedFileID") or []
            file = path.parent
            for name in [names] if isinstance(names, str) else names:
                file = _child(file, Path(name).name.replace("..", ""))
            if names:
                files.append(file)
    missing = [file for file in files if not file.is_file()]
    if missing:
        raise SonoCutError(
            f"The DICOMDIR {path} is an index of files, and {len(missing)} of its {len(files)} are missing, such as "
            f"{missing[0]}. Copy the whole export, or name the folder to read what it holds."
        )
    return files


def _stack_key(instance: Instance, across_series: bool) -> Hashable:
    """What the files of one scan have in common."""
    header = instance.header
    if frame_count(header) > 1:
        return header.get("ConcatenationUID") or instance
    (plane,) = planes_of([instance])
    scale = frame_scale(plane)
    return (
        patient_in(header),
        None if across_series else header.get("SeriesInstanceUID"),
        scale.shape,
        scale.regions,
        tuple(round(step, _SPACING_DIGITS) for step in scale.stated),
        tuple(plane.orientation.round(_ORIENTATION_DIGITS).tolist()),
    )


def _order(instance: Instance) -> tuple[float, ...]:
    keywords = ("InConcatenationNumber", "InstanceNumber")
    return tuple(number_in(instance.header, keyword) or 0 for keyword in keywords)


def group_images(files: Sequence[Path], across_series: bool = False) -> list[list[Instance]]:
    """The images among these DICOM files, as one list for each scan. Reports, segmentations and copies are left out.

    A cine or a volume in one file is a scan of its own. Single frames go together if they are of one series and scale.
    """
    groups: dict[Hashable, list[Instance]] = {}
    seen = set()
    for path in files:
        header = read_header(path)
        with reading(path):
            # Some anonymisers give every file one UID, so a copy must agree in more than that.
            identifier = (header.get("SOPInstanceUID") or path, *(str(header.get(name)) for name in _PLACE_IN_SERIES))
            if header.get("Rows") and header.get("Columns") and header.get("Modality") != "SEG":
                instance = Instance(path, header)
                if identifier not in seen:
                    groups.setdefault(_stack_key(instance, across_series), []).append(instance)
                seen.add(identifier)
            elif "Image" in getattr(header.get("SOPClassUID"), "name", ""):
                raise ValueError("it holds no image.")
    return [sorted(group, key=_order) for group in groups.values()]


def describe(group: Sequence[Instance]) -> str:
    """A scan in a few words, which do not name the patient."""
    header = group[0].header
    with reading(group[0].path):
        count = sum(frame_count(instance.header) for instance in group)
        words = [f"{count} frame{'s' if count > 1 else ''} of {header.Columns} x {header.Rows}"]
        if header.get("SeriesDescription"):
            words.append("".join(filter(str.isprintable, str(header.SeriesDescription))))
    return ", ".join(words)
