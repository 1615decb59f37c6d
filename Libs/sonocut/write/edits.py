"""Files that have changed since they were read or written: telling so, and keeping a copy."""

import hashlib
import itertools
import shutil
from collections.abc import Callable
from pathlib import Path

Scratch = Callable[[Path], Path]
"""What `atomic.together` gives."""

Stamp = tuple[int, ...]
"""A file's size and time, or the total size and latest time of a folder's files. Copying them changes it too."""

_KEPT_FOLDER = "kept"


def stamp_of(path: Path) -> Stamp:
    """The stamp of a file or folder, which is empty if there is none."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    statuses = [file.stat() for file in files if file.is_file()]
    if not statuses:
        return ()
    return sum(status.st_size for status in statuses), max(status.st_mtime_ns for status in statuses)


def digest_of(path: Path) -> str:
    """A fingerprint of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def keep_copy(edited: Path, folder: Path, scratch: Scratch) -> str:
    """Copy a file of an output folder to where no later run replaces it, and give the sentence that says so."""
    places = (folder / _KEPT_FOLDER / f"{number}-{edited.name}" for number in itertools.count(1))
    copy = next(place for place in places if not place.exists())
    shutil.copyfile(edited, scratch(copy))
    return f"{edited} was changed after it was written. That file is kept as {copy}."
