"""What an export may do to the files that a folder already holds: it replaces its own, and loses no other."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from sonocut.errors import SonoCutError
from sonocut.folder.records import EXAM_FILE, ExamRecord, is_edited, path_in, read_record


@dataclass(frozen=True)
class Replacement:
    """What becomes of the files of the last export."""

    to_keep: list[Path]
    """Files that were edited since."""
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
        return Replacement([], [])

    to_keep = [folder / name for name in own_names if is_edited(folder, name, last)]
    to_remove = [path_in(folder, name) for name in own_names if name not in names]
    return Replacement(to_keep, to_remove)
