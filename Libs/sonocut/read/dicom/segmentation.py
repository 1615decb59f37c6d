"""The segments of a DICOM SEG, on a scan's grid."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from sonocut.errors import SonoCutError
from sonocut.read.dicom.header import functional_group, number_in, patient_in, read_header, reading
from sonocut.read.dicom.pixels import decode_frames
from sonocut.read.dicom.planes import Instance, Plane, planes_of, stated_step
from sonocut.read.placing import index_map, place_labels, share_outside
from sonocut.read.problems import does_not_lie_on_the_image
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Piece, Segment, term_of

_FULL_FRACTION = 255


def is_segmentation(header: Dataset) -> bool:
    """Whether a DICOM file is a SEG."""
    return "SegmentSequence" in header


def _code(holder: Dataset, keyword: str) -> str:
    return str((holder.get(keyword) or [Dataset()])[0].get("CodeValue") or "")


def _described(item: Dataset) -> Segment:
    term = term_of(_code(item, "SegmentedPropertyTypeCodeSequence"), _code(item, "AnatomicRegionSequence"))
    return Segment(str(item.get("SegmentLabel") or ""), {}, term)


def _slices_by_reference(scan: Scan) -> dict[tuple[str, int], list[int]]:
    """The scan's slices that each frame of each of its files holds."""
    slices = defaultdict(list)
    if scan.dicom is not None:
        at_hand = [Path(name) for name in dict.fromkeys(scan.dicom.files) if Path(name).is_file()]
        identifiers = {path: read_header(path).get("SOPInstanceUID") for path in at_hand}
        for index, frame in enumerate(scan.dicom.frames):
            slices[identifiers.get(scan.dicom.file_of(index), ""), frame].append(index)
    return dict(slices)


def _source_of(plane: Plane) -> tuple[str, int] | None:
    """The file and frame that a frame was drawn on, if it names just one."""
    header = plane.instance.header
    sources = functional_group(header, plane.frame, "DerivationImageSequence").get("SourceImageSequence") or []
    if len(sources) != 1:
        return None
    return str(sources[0].get("ReferencedSOPInstanceUID")), int(number_in(sources[0], "ReferencedFrameNumber") or 1) - 1


def _keeps_pixels(plane: Plane, scan: Scan) -> bool:
    """Whether a frame is on its source's own grid. A converter may have mirrored or cropped one that has a place."""
    header = plane.instance.header
    if (header.Rows, header.Columns) != scan.shape[1:]:
        return False
    (source,) = functional_group(header, plane.frame, "DerivationImageSequence").SourceImageSequence
    return bool(source.get("SpatialLocationsPreserved") == "YES" or plane.position is None or not scan.is_placed)


def _placement(plane: Plane, thickness: float) -> np.ndarray:
    down, across = plane.pixel_spacing
    matrix = np.eye(4)
    matrix[:3] = np.c_[
        plane.orientation[:3] * across, plane.orientation[3:] * down, plane.normal * thickness, plane.position
    ]
    return matrix


def _thickness(header: Dataset) -> float:
    measures = functional_group(header, 0, "PixelMeasuresSequence")
    return abs(stated_step(header) or number_in(measures, "SliceThickness") or 1.0)


def _masks_in(header: Dataset, frame: int, values: np.ndarray) -> dict[int, np.ndarray]:
    """A frame's mask for each segment number."""
    kind = header.get("SegmentationType")
    if kind == "LABELMAP":
        return {int(number): values == number for number in np.unique(values) if number}
    number = functional_group(header, frame, "SegmentIdentificationSequence").get("ReferencedSegmentNumber", 1)
    is_fraction = kind == "FRACTIONAL"
    threshold = (header.get("MaximumFractionalValue") or _FULL_FRACTION) / 2 if is_fraction else 0
    return {int(number): values > threshold}


@dataclass(eq=False)
class _Gathered:
    """One segment on the scan's whole grid, while its frames are being placed."""

    stack: np.ndarray
    pixels: int = 0
    """In the file."""
    pixels_outside: float = 0.0


def _gathered(path: Path, header: Dataset, scan: Scan, counts_slices: bool) -> dict[int, _Gathered]:
    """Each segment by its number. A frame goes where its source is, or else by its geometry."""
    slices_of = _slices_by_reference(scan)
    own_files = {identifier for identifier, _ in slices_of}
    scan_to_lps = scan.to_lps if scan.to_patient is None else scan.to_patient
    segments: dict[int, _Gathered] = defaultdict(lambda: _Gathered(np.zeros(scan.shape, bool)))
    for plane, values in zip(planes_of([Instance(path, header)]), decode_frames(path), strict=False):
        if not values.any():
            continue
        source = _source_of(plane)
        slices = slices_of.get(source, []) if source else []
        is_of_own_file = source is not None and source[0] in own_files
        is_of_another_time = is_of_own_file and not slices
        is_by_reference = len(slices) == 1 and _keeps_pixels(plane, scan)
        has_common_space = scan.to_patient is not None or scan.is_placed or is_of_own_file
        if not is_by_reference and (plane.position is None or not plane.pixel_spacing or not has_common_space):
            raise does_not_lie_on_the_image(path)
        for number, mask in _masks_in(header, plane.frame, values).items():
            segment, pixels = segments[number], int(np.count_nonzero(mask))
            if is_of_another_time or not pixels:
                continue
            segment.pixels += pixels
            if is_by_reference:
                segment.stack[slices[0]] |= mask
                continue
            to_lps = _placement(plane, _thickness(header))
            segment.stack |= place_labels(mask[None], to_lps, scan_to_lps, scan.shape)
            to_scan = index_map(to_lps, scan_to_lps)
            segment.pixels_outside += pixels * share_outside(mask[None], to_scan, scan.shape, counts_slices)
    return segments


def segmentation_pieces(path: Path, header: Dataset, scan: Scan, frame: int | None) -> list[Piece]:
    """Every segment that is not empty in the file, placed."""
    with reading(path):
        patient = patient_in(header)
        if patient and scan.patient and patient != scan.patient:
            raise SonoCutError(f"The segmentation {path} is of another patient than the image.")
        described = {int(item.SegmentNumber): _described(item) for item in header.SegmentSequence}
        segments = _gathered(path, header, scan, counts_slices=scan.kind is Kind.VOLUME and frame is None)
    return [
        Piece(described.get(number, Segment("", {})), segment.stack, 0, segment.pixels_outside / max(segment.pixels, 1))
        for number, segment in sorted(segments.items())
    ]
