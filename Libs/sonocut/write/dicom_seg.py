"""DICOM SEG in the source's study. It is the one output that carries the patient's identity."""

import warnings
from pathlib import Path

import highdicom
import numpy as np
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


def write_dicom_seg(path: Path, mask: np.ndarray, source: Path, frame: int, term: Term, method: str) -> None:
    """Write the outline on one frame (counted from 0) of a DICOM file, or through its volume.

    highdicom takes one frame of a cine and no more, so it is shown a cine as that frame, and the reference is then numbered.
    """
    header = read_header(source)
    if missing := [name for name in _NEEDED if not header.get(name)]:
        raise SonoCutError(f"The DICOM source has no {missing[0]}, so a SEG cannot refer to it.")
    frames = frame_count(header)
    if mask.shape[-2:] != (header.Rows, header.Columns) or (mask.ndim == 3 and len(mask) != frames) or frame >= frames:
        raise SonoCutError("The image no longer has the size of its DICOM source, so a SEG cannot refer to it.")
    for name in _MAY_BE_EMPTY:
        header.setdefault(name, "")
    one_of_many = mask.ndim == 2 and frames > 1
    if one_of_many:
        header.NumberOfFrames = 1
        for name in ("FrameOfReferenceUID", "PerFrameFunctionalGroupsSequence"):
            header.pop(name, None)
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
                specific_character_set="ISO_IR 192",
            )
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        raise SonoCutError(f"highdicom cannot make a SEG for this source: {error}") from None
    if one_of_many:
        derived = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0]
        for reference in (*derived.SourceImageSequence, *seg.SourceImageSequence):
            reference.ReferencedFrameNumber = frame + 1
    seg.save_as(path)
