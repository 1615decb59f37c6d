"""Tells whether a file that was written has been changed since."""

import hashlib
from pathlib import Path


def digest_of(path: Path) -> str:
    """A fingerprint of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
