"""DICOM SEG in the source's study. It is the one output that carries the patient's identity."""

import warnings
from pathlib import Path

import highdicom
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

import sonocut
from sonocut.errors import SonoCutError
from sonocut.read.dicom import frame_count, read_header
from sonocut.terms import Term

_MAY_BE_EMPTY = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
)
_NEEDED = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")


def _describe(term: Term, method: str) -> highdicom.seg.SegmentDescription:
    category, kind, *regions = (
        Code(code[0], "SCT", code[1]) for code in (term.category, term.type, term.region) if code
    )
    family = codes.DCM.ArtificialIntelligence if method.startswith("learned") else codes.DCM.MorphologicalOperations
    return highdicom.seg.SegmentDescription(
        1,
        term.name,
        category,
        kind,
        highdicom.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        highdicom.AlgorithmIdentificationSequence(f"SonoCut {method}", family, sonocut.__version__),
        anatomic_regions=regions or None,
    )


def _tidy(header: Dataset, as_frame: bool) -> None:
    """Make a scanner's header one that highdicom takes."""
    for name in _MAY_BE_EMPTY:
        header.setdefault(name, "")
    for name in ("PatientBirthDate", "StudyDate", "StudyTime"):  # old scanners write 1994.11.05 and 11:20:00
        setattr(header, name, str(header.get(name) or "").replace(":" if "Time" in name else ".", ""))
    if as_frame:
        header.SOPClassUID = uid.UltrasoundImageStorage
        if frame_count(header) > 1 or "ImagePositionPatient" not in header:
            header.pop("FrameOfReferenceUID", None)
        for name in ("NumberOfFrames", "PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
            header.pop(name, None)


def write_dicom_seg(path: Path, mask: np.ndarray, source: Path, frame: int, term: Term, method: str) -> None:
    """Write the outline on one frame (counted from 0) of a DICOM file, or through its volume.

    highdicom takes no cine and no retired class, so it is shown the frame as a plain ultrasound image.
    The references then get the true class and frame number.
    """
    header = read_header(source)
    if missing := [name for name in _NEEDED if not header.get(name)]:
        raise SonoCutError(f"The DICOM source has no {missing[0]}, so a SEG cannot refer to it.")
    frames = frame_count(header)
    if mask.shape[-2:] != (header.Rows, header.Columns) or (mask.ndim == 3 and len(mask) != frames) or frame >= frames:
        raise SonoCutError("The image no longer has the size of its DICOM source, so a SEG cannot refer to it.")
    true_class = header.SOPClassUID
    _tidy(header, mask.ndim == 2)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they quote the patient's name
            seg = highdicom.seg.Segmentation(
                [header],
                mask.astype(np.uint8),
                highdicom.seg.SegmentationTypeValues.BINARY,
                [_describe(term, method)],
                series_instance_uid=highdicom.UID(),
                series_number=900,
                sop_instance_uid=highdicom.UID(),
                instance_number=1,
                manufacturer="SonoCut",
                manufacturer_model_name="SonoCut",
                software_versions=sonocut.__version__,
                device_serial_number="0",
                series_description="SonoCut outline, research use only",
            )
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        raise SonoCutError(f"highdicom cannot make a SEG for this source: {error}") from None
    if mask.ndim == 2 and frames > 1:
        derived = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0]
        for reference in (*derived.SourceImageSequence, *seg.SourceImageSequence):
            reference.ReferencedFrameNumber = frame + 1
    for element in seg.iterall():
        if element.keyword == "ReferencedSOPClassUID" and element.value == header.SOPClassUID:
            element.value = true_class
    if "SpecificCharacterSet" in header:  # the name is copied as the source encodes it
        seg.SpecificCharacterSet = header.SpecificCharacterSet
    seg.save_as(path)
