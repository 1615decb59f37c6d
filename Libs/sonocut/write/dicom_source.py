"""The DICOM image that a segmentation or a report refers to, and what they take over from it."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import highdicom
from pydicom import Dataset, config
from pydicom.sr.coding import Code
from pydicom.valuerep import validate_value

import sonocut
from sonocut import terms
from sonocut.errors import SonoCutError
from sonocut.read.dicom.header import frame_count, patient_in, read_header, reading
from sonocut.read.scan import Scan

MAKER = "SonoCut"
UTF_8 = "ISO_IR 192"
_NEEDED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
_AS_THEY_ARE = ("PatientID", "PatientName", "AccessionNumber", "StudyID", "ReferringPhysicianName")
_IF_PRESENT = ("IssuerOfPatientID", "StudyDescription")
_DATES_AND_TIMES = {"PatientBirthDate": "DA", "StudyDate": "DA", "StudyTime": "TM"}
_OLD_SEPARATORS = {"DA": r"[-./]", "TM": ":"}
"""Old scanners write 1994.11.05 and 11:20:00."""
_SEXES = ("M", "F", "O")
_LONG_STRING = 64


class SourceMissingError(SonoCutError):
    """The DICOM file that an image came from is gone, or is now another."""


@dataclass(frozen=True)
class Reference:
    """One frame of a DICOM file."""

    header: Dataset
    frame_number: int | None
    """Counted from 1; None in a file that has no frames to count."""


def _header_of(path: Path, scan: Scan) -> Dataset:
    if not path.is_file():
        raise SourceMissingError("The image's DICOM file is no longer at hand, so nothing can refer to it.")
    header = read_header(path)
    with reading(path):
        is_same = (header.get("Rows"), header.get("Columns")) == scan.shape[1:] and patient_in(header) == scan.patient
        missing = [name for name in _NEEDED if not header.get(name)]
    if not is_same:
        raise SourceMissingError("The image's DICOM file now has another size or patient, so nothing can refer to it.")
    if missing:
        raise SourceMissingError(f"The DICOM source has no {missing[0]}, so a SEG cannot refer to it.")
    return header


def references_of(scan: Scan) -> list[Reference]:
    """The DICOM frame that each frame or slice of a scan is."""
    source = scan.dicom
    if source is None:
        raise SonoCutError("A DICOM SEG needs a DICOM source to refer to.")
    headers = {Path(name): _header_of(Path(name), scan) for name in dict.fromkeys(source.files)}
    references = []
    for index, frame in enumerate(source.frames):
        header = headers[source.file_of(index)]
        if frame >= frame_count(header):
            raise SourceMissingError("The image has more frames than its DICOM header, so nothing can refer to it.")
        references.append(Reference(header, frame + 1 if frame_count(header) > 1 else None))
    return references


def _date_or_time(value: object, representation: str) -> str:
    text = re.sub(_OLD_SEPARATORS[representation], "", str(value or "").strip())
    try:
        validate_value(representation, text, config.RAISE)
    except ValueError:
        return ""
    return text


def identity_of(header: Dataset) -> Dataset:
    """A header's patient, study and identifiers, mended where a scanner's habits break the standard."""
    identity = Dataset()
    identity.SpecificCharacterSet = UTF_8
    for name in (*_NEEDED, *_AS_THEY_ARE, *filter(header.get, _IF_PRESENT)):
        setattr(identity, name, str(header.get(name) or ""))
    for name, representation in _DATES_AND_TIMES.items():
        setattr(identity, name, _date_or_time(header.get(name), representation))
    sex = str(header.get("PatientSex") or "").strip().upper()[:1]
    identity.PatientSex = sex if sex in _SEXES else ""
    identity.Modality = header.get("Modality") or "US"
    return identity


def one_line(text: str) -> str:
    """A user's text as one DICOM value of at most 64 bytes. A backslash would start a second value."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text).replace("\\", "/")
    return printable.strip().encode()[:_LONG_STRING].decode(errors="ignore").strip()


def coded(code: terms.Code) -> Code:
    """One of our SNOMED CT codes, as pydicom's."""
    return Code(code.value, "SCT", code.meaning)


def new_series(number: int, description: str) -> dict[str, Any]:
    """The keywords that make one of highdicom's objects the only one of a new series."""
    return {
        "series_instance_uid": highdicom.UID(),
        "series_number": number,
        "series_description": f"{description}, research use only",
        "sop_instance_uid": highdicom.UID(),
        "instance_number": 1,
        "manufacturer": MAKER,
        "manufacturer_model_name": MAKER,
        "software_versions": sonocut.__version__,
        "device_serial_number": "0",
    }


@contextlib.contextmanager
def building(what: str) -> Iterator[None]:
    """Turns highdicom's errors into ours. Its warnings quote the patient's name, so none is shown."""
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except (ValueError, AttributeError, TypeError, KeyError) as error:
            raise SonoCutError(f"The {what} cannot be made for this DICOM source: {error}") from None


def save(dataset: Dataset, path: Path) -> None:
    """Write a file whose text may be in any script."""
    dataset.SpecificCharacterSet = UTF_8
    content = io.BytesIO()  # pydicom would bury a full disk's error in a traceback
    with building("file"):
        dataset.save_as(content, enforce_file_format=True)
    path.write_bytes(content.getbuffer())
