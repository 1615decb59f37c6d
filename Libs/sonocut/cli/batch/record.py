"""What a batch remembers of each case, so that it can resume, and can tell its own masks from edited ones."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.plain import from_plain
from sonocut.write.edits import Stamp

FOLDERS = ("masks", "overlays", ".done")

_NAME_LENGTH = 40
_DIGEST_LENGTH = 10


@dataclass(frozen=True)
class Record:
    """One finished case."""

    stem: str
    """What its mask and overlay are called."""
    version: str
    """Of the SonoCut that measured it."""
    request: str
    """A digest of the cells and options that bear on the outline and its figures."""
    image_stamp: Stamp
    pixels: int | None
    """A checksum of the pixels that were outlined."""
    written_mask: str
    """A digest of the mask's file as the batch wrote it. Any other file there is the user's."""
    measured_mask: str
    """A digest of the file that `facts` are of."""
    facts: Mapping[str, Any]
    """The measurements, and how far to trust them."""
    organ: Organ
    is_edited: bool
    prompt_frame: int | None
    measured_frame: int | None
    outlined_frames: int
    lost: str
    has_untrue_grid: bool
    """The mask's file lies on its image with a spacing that is not the true one."""


def digest(*values: object) -> str:
    """A fingerprint of plain values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def stem_of(name: str, *identity: object) -> str:
    """A case's name as any file system takes it, with a digest that keeps the rows of one name apart."""
    safe_name = re.sub(r"[^\w-]+", "_", name).strip("_-")[:_NAME_LENGTH]
    return f"{safe_name}-{digest(*identity)[:_DIGEST_LENGTH]}"


def mask_name(stem: str) -> str:
    """Where a case's mask lies in the batch's folder."""
    return f"masks/{stem}.seg.nrrd"


def overlay_name(stem: str) -> str:
    """Where its picture lies."""
    return f"overlays/{stem}.png"


def record_name(stem: str) -> str:
    """Where its record lies."""
    return f".done/{stem}.json"


def read_plain(path: Path) -> dict[str, Any]:
    """A record's JSON. One that is missing or cut short, as a power cut leaves it, is empty."""
    try:
        plain = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return plain if isinstance(plain, dict) else {}


def read_record(path: Path) -> Record | None:
    """A case's record, if it has a whole one."""
    try:
        return from_plain(Record, read_plain(path))
    except SonoCutError:
        return None
