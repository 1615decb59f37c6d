"""A folder or a DICOMDIR: its one image, or a list of those that it holds."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read import video
from sonocut.read.choice import Choice
from sonocut.read.formats import first_bytes, is_dicom, open_raster
from sonocut.read.problems import cannot_open
from sonocut.read.raster import Raster, scan_of
from sonocut.read.scan import Scan

MAX_FILES = 20_000
_LISTED = 100
_RGB = 3
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
_VOLUME_SUFFIXES = (".nrrd", ".nhdr", ".nii", ".nii.gz", ".hdr", ".mha", ".mhd")
_OUR_OUTPUTS = (".seg.nrrd", ".overlay.png")
_DIGITS = re.compile(r"(\d+)")


@dataclass(frozen=True)
class _Entry:
    """One image of a folder."""

    files: Sequence[Path]
    description: str
    opener: Callable[[Choice], Scan]


def _in_counting_order(path: Path) -> list[str | int]:
    """So that 2 comes before 10."""
    parts = _DIGITS.split(str(path))
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(parts)]


def files_in(folder: Path) -> list[Path]:
    """The files in a folder and below it, apart from hidden and empty ones."""

    def refuse(error: OSError) -> None:
        raise cannot_open(Path(error.filename), error)

    files: list[Path] = []
    for parent, subfolders, names in os.walk(folder, onerror=refuse):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
        if len(files) > MAX_FILES:
            raise SonoCutError(f"The folder {folder} holds more than {MAX_FILES:,} files. Name one of its folders.")
    return sorted((file for file in files if file.is_file() and file.stat().st_size), key=_in_counting_order)


def _stacked(folder: Path, files: Sequence[Path]) -> Raster:
    """Numbered pictures as the pages of one."""
    pages = [open_raster(file, first_bytes(file)) for file in files]
    size = pages[0].axes[:4]
    if size[:2] != (1, 1) or any(page.axes[:4] != size for page in pages):
        raise SonoCutError(f"The numbered pictures in {folder} differ in size, so they are no cine. Name one of them.")
    channel_counts = {page.axes.channels for page in pages}
    channels = channel_counts.pop() if len(channel_counts) == 1 else _RGB
    axes = pages[0].axes._replace(slices=len(pages), channels=channels)
    check_size(axes[1:4])

    def decode() -> np.ndarray:
        frames = [page.decode()[0, 0, :, :, :channels] for page in pages]
        return np.array([np.broadcast_to(frame, axes[2:]) for frame in frames])[None]

    return dataclasses.replace(pages[0], path=folder, axes=axes, decode=decode, parts=tuple(files))


def _open_files(folder: Path, files: Sequence[Path], choice: Choice) -> Scan:
    raster = _stacked(folder, files) if len(files) > 1 else open_raster(files[0], first_bytes(files[0]))
    return scan_of(raster, choice)


def _other_entries(folder: Path, files: Sequence[Path]) -> list[_Entry]:
    """Pictures go together if their names differ in their numbers only."""
    groups: dict[object, list[Path]] = {}
    for file in files:
        name = file.name.lower()
        if name.endswith(_OUR_OUTPUTS):
            continue
        if name.endswith(_PICTURE_SUFFIXES):
            groups.setdefault((file.parent, _DIGITS.sub("0", name)), []).append(file)
        elif name.endswith(_VOLUME_SUFFIXES) or video.is_video(file, b""):
            groups[file] = [file]
    return [
        _Entry(
            group,
            f"{len(group)} numbered pictures" if len(group) > 1 else "one file",
            functools.partial(_open_files, folder, group),
        )
        for group in groups.values()
    ]


def _dicom_entries(path: Path, files: Sequence[Path], choice: Choice) -> list[_Entry]:
    from sonocut.read.dicom import series  # pydicom is slow to load
    from sonocut.read.dicom.image import open_dicom

    # Some scanners start a new series for each still, but the user has said that the stills are one volume.
    groups = series.group_images(files, across_series=choice.slice_spacing is not None and choice.series is None)
    return [
        _Entry(
            [instance.path for instance in group], series.describe(group), functools.partial(open_dicom, path, group)
        )
        for group in groups
    ]


def _listing(path: Path, entries: Sequence[_Entry]) -> str:
    folder = path if path.is_dir() else path.parent
    lines = [
        f"  {number}: {entry.files[0].relative_to(folder)} ({entry.description})"
        for number, entry in enumerate(entries[:_LISTED], 1)
    ]
    if len(entries) > _LISTED:
        lines.append(f"  and {len(entries) - _LISTED} more")
    return "\n".join(lines)


def open_one_of(path: Path, files: Sequence[Path], choice: Choice) -> Scan:
    """The only image among the files of a folder or a DICOMDIR, or the chosen one."""
    dicom_files = [file for file in files if is_dicom(first_bytes(file))]
    entries = _dicom_entries(path, dicom_files, choice) if dicom_files else []
    entries += _other_entries(path, sorted(set(files) - set(dicom_files), key=_in_counting_order))
    if not entries:
        raise SonoCutError(f"There is no image in the folder or index {path}.")
    if choice.series is None and len(entries) == 1:
        return entries[0].opener(choice)
    if choice.series is None or not 1 <= choice.series <= len(entries):
        lacking = "" if choice.series is None else f"There is no image {choice.series}. "
        raise SonoCutError(
            f"{lacking}The folder or index {path} holds {len(entries)} images. Choose one of them with --series "
            f"and its number, or name its file:\n{_listing(path, entries)}"
        )
    return entries[choice.series - 1].opener(choice)
