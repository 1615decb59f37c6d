"""A DICOM file's header, and the values in it as numbers."""

import contextlib
import os
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

from sonocut.read.patient import patient_digest, study_date
from sonocut.read.problems import damaged

_PYDICOM_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    AttributeError,
    LookupError,
    TypeError,
    StopIteration,
    struct.error,
    zlib.error,
    pydicom.errors.BytesLengthException,
)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns pydicom's errors into ours. Its warnings can quote a header's values, so none is shown."""
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except _PYDICOM_ERRORS as error:
            raise damaged(path, error) from None


def read_header(path: Path) -> Dataset:
    """Everything before the pixels."""
    with reading(path):
        return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def numbers_in(holder: Dataset, keyword: str, count: int) -> np.ndarray | None:
    """An attribute's numbers, or None unless it holds this many finite ones."""
    try:
        values = np.array(holder.get(keyword), float).ravel()
    except (TypeError, ValueError):
        return None
    return values if len(values) == count and np.isfinite(values).all() else None


def number_in(holder: Dataset, keyword: str) -> float | None:
    """An attribute's one number, or None."""
    values = numbers_in(holder, keyword, 1)
    return None if values is None else float(values[0])


def frame_count(header: Dataset) -> int:
    """The number of frames or slices."""
    return max(int(number_in(header, "NumberOfFrames") or 1), 1)


def functional_group(header: Dataset, frame: int, keyword: str) -> Dataset:
    """What an enhanced file says in one group for a frame: its own values, or else the shared ones. It may be empty."""
    per_frame = header.get("PerFrameFunctionalGroupsSequence") or []
    shared = header.get("SharedFunctionalGroupsSequence") or []
    for groups in (*per_frame[frame : frame + 1], *shared):
        if groups.get(keyword):
            return groups.get(keyword)[0]  # type: ignore[no-any-return]
    return Dataset()


def patient_in(header: Dataset) -> str:
    """The digest of a header's patient."""
    with warnings.catch_warnings(action="ignore"):
        return patient_digest(
            *(str(header.get(name) or "") for name in ("PatientID", "PatientName", "PatientBirthDate"))
        )


def study_date_in(header: Dataset) -> str:
    """The day of a header's study."""
    with warnings.catch_warnings(action="ignore"):
        return study_date(str(header.get("StudyDate") or ""))


def study_date_of(path: Path) -> str:
    """What `Scan.study_date` is for any DICOM file."""
    header = read_header(path)
    with reading(path):
        return study_date_in(header)


def patient_of(path: str | os.PathLike) -> str:
    """What `Scan.patient` is for any DICOM file, a segmentation or a report included."""
    header = read_header(Path(path))
    with reading(Path(path)):
        return patient_in(header)
