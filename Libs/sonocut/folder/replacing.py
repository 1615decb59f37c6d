"""What an export may do to the files that a folder already holds: it replaces its own, and loses no other."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sonocut.errors import SonoCutError
from sonocut.folder.records import EXAM_FILE, ExamRecord, is_edited, path_in, read_record

KEPT_FOLDER = "kept"


@dataclass(frozen=True)
class Replacement:
    """What becomes of the files of the last export."""

    to_keep: dict[Path, Path]
    """Each file that was edited since, and where a copy of it goes."""
    to_remove: list[Path]
    """Files that the new export does not have."""


def last_export(folder: Path, record: ExamRecord) -> ExamRecord | None:
    """The folder's earlier export of the same exam, if there is one. Another exam is never replaced."""
    if not (folder / EXAM_FILE).exists():
        return None
    last = read_record(folder)
    if last.digests_of_pictures().isdisjoint(record.digests_of_pictures()):
        raise SonoCutError(
            f"The folder {folder} holds another exam, on other images. Choose a new folder for this one."
        )
    return last


def plan_replacement(folder: Path, last: ExamRecord | None, names: Collection[str]) -> Replacement:
    """How to put the files of these `names` in the place of the `last` export."""
    own_names = last.files.keys() if last else set()
    for name in names:
        if name not in own_names and (folder / name).exists():
            raise SonoCutError(
                f"The folder {folder} already holds {name}, which is no part of an exam. "
                "Move that file, or choose another folder."
            )
    if last is None:
        return Replacement({}, [])

    edited_names = [name for name in own_names if is_edited(folder, name, last)]
    to_keep = {folder / name: _free_place(folder, name) for name in edited_names}
    to_remove = [path_in(folder, name) for name in own_names if name not in names]
    return Replacement(to_keep, to_remove)


def _free_place(folder: Path, name: str) -> Path:
    """Where to keep an edited file, without replacing one that was kept before."""
    places = (folder / KEPT_FOLDER / f"{number}-{PurePosixPath(name).name}" for number in itertools.count(1))
    return next(place for place in places if not place.exists())
