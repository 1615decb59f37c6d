"""DICOM SEG in the source's study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import highdicom
import numpy as np
from highdicom.seg import SegmentAlgorithmTypeValues, Segmentation, SegmentationTypeValues, SegmentDescription
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.valuerep import DSfloat

import sonocut
from sonocut.errors import SonoCutError
from sonocut.kinds import Method
from sonocut.model.image import Image
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.write import dicom_source
from sonocut.write.dicom_grid import Grid, grid_of
from sonocut.write.dicom_source import MAKER, Reference, coded, one_line
from sonocut.write.masks import segment_of

_SERIES_NUMBER = 900
_FAMILIES = {Method.LEARNED: codes.DCM.ArtificialIntelligence}
_OTHER_FAMILY = codes.DCM.MorphologicalOperations
_MAX_BITS_WITH_EMPTY_FRAMES = 2**28
"""With its empty frames, a SEG opens on the source's whole grid. They are kept up to 32 MB."""
_STAND_IN_PIXELS = {
    "SamplesPerPixel": 1,
    "PhotometricInterpretation": "MONOCHROME2",
    "BitsAllocated": 8,
    "BitsStored": 8,
    "HighBit": 7,
    "PixelRepresentation": 0,
}
_LOSSY_KEYWORDS = ("LossyImageCompression", "LossyImageCompressionRatio", "LossyImageCompressionMethod")


@dataclass(frozen=True, eq=False)
class Outlined:
    """One view of a lesion, which is one segment."""

    lesion: Lesion
    view: View


@dataclass(frozen=True, eq=False)
class Seg:
    """A SEG, with what a report needs in order to refer to it."""

    dataset: Dataset
    outlined: Sequence[Outlined]
    """In the order of its segments."""
    references: Sequence[Reference]
    """For each frame or slice of the scan."""
    note: str
    """Which geometry was generated."""


def by_scale(image: Image, lesions: Sequence[Lesion]) -> list[list[Outlined]]:
    """The lesions' views on an image. A SEG has one spacing, so panes of different scales are kept apart."""
    groups: dict[tuple[float, ...] | None, list[Outlined]] = {}
    for lesion in lesions:
        for view in lesion.views:
            if view.image is image:
                groups.setdefault(view.calibration().spacing, []).append(Outlined(lesion, view))
    return list(groups.values())


def _description(number: int, outlined: Outlined) -> SegmentDescription:
    lesion, view = outlined.lesion, outlined.view
    term = ORGANS[lesion.organ].term
    name = one_line(lesion.name) or term.name
    shares_image = sum(other.image is view.image for other in lesion.views) > 1
    method = view.outline.method
    algorithm = None
    if method is not None:
        family = _FAMILIES.get(method, _OTHER_FAMILY)
        algorithm = highdicom.AlgorithmIdentificationSequence(f"{MAKER} {method}", family, sonocut.__version__)
    return SegmentDescription(
        number,
        one_line(f"{name}, {view.plane}") if shares_image and view.plane else name,
        coded(term.category),
        coded(term.type),
        SegmentAlgorithmTypeValues.MANUAL if algorithm is None else SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        algorithm,
        tracking_uid=lesion.tracking_id,
        tracking_id=name,
        anatomic_regions=[coded(term.region)] if term.region else None,
        display_color=highdicom.color.CIELabColor.from_rgb(*(round(255 * part) for part in term.colour)),
    )


def _decimals(values: Sequence[float] | np.ndarray) -> list[DSfloat]:
    return [DSfloat(float(value), auto_format=True) for value in values]


def _fill(dataset: Dataset, values: Mapping[str, object]) -> None:
    for keyword, value in values.items():
        setattr(dataset, keyword, value)


def _sequence_of(**values: object) -> list[Dataset]:
    item = Dataset()
    _fill(item, values)
    return [item]


def _stand_in(source: Dataset, grid: Grid, slices: range) -> Dataset:
    """The source as highdicom needs it: a volume whose frames have a place. The references are put right later."""
    header = dicom_source.identity_of(source)
    header.SOPClassUID = uid.EnhancedUSVolumeStorage
    header.FrameOfReferenceUID = grid.frame_of_reference
    header.Rows, header.Columns, header.NumberOfFrames = source.Rows, source.Columns, len(slices)
    _fill(header, _STAND_IN_PIXELS)
    if source.get("LossyImageCompression") == "01":
        _fill(header, {name: source.get(name) for name in _LOSSY_KEYWORDS if source.get(name)})
    step, *in_plane = _decimals(grid.spacing)
    header.SharedFunctionalGroupsSequence = _sequence_of(
        PixelMeasuresSequence=_sequence_of(PixelSpacing=in_plane, SliceThickness=step, SpacingBetweenSlices=step),
        PlaneOrientationSequence=_sequence_of(ImageOrientationPatient=_decimals(grid.orientation)),
    )
    header.PerFrameFunctionalGroupsSequence = [
        _sequence_of(PlanePositionSequence=_sequence_of(ImagePositionPatient=_decimals(grid.position(index))))[0]
        for index in slices
    ]
    return header


def _pixel_array(masks: Sequence[dict[int, np.ndarray]], slices: range, frame_shape: tuple[int, ...]) -> np.ndarray:
    """A labelmap if no segments overlap, and otherwise a last axis of segments."""
    labels = np.zeros((len(slices), *frame_shape), np.min_scalar_type(len(masks)))
    placed = [
        (number, index - slices.start, mask)
        for number, by_slice in enumerate(masks, 1)
        for index, mask in by_slice.items()
    ]
    for number, index, mask in placed:
        if labels[index][mask].any():
            break
        labels[index][mask] = number
    else:
        return labels
    apart = np.zeros((*labels.shape, len(masks)), np.uint8)
    for number, index, mask in placed:
        apart[index, ..., number - 1] = mask
    return apart


def _pointing_at(header: Dataset) -> dict[str, object]:
    return {"ReferencedSOPClassUID": header.SOPClassUID, "ReferencedSOPInstanceUID": header.SOPInstanceUID}


def _refer_to_source(seg: Dataset, references: Sequence[Reference], slices: range) -> None:
    """Put the true source in the stand-in's place."""
    pointers = [
        groups.DerivationImageSequence[0].SourceImageSequence[0] for groups in seg.PerFrameFunctionalGroupsSequence
    ]
    # Frames of different segments share a pointer, so all are read before any is changed.
    indices = [slices[int(pointer.get("ReferencedFrameNumber", 1)) - 1] for pointer in pointers]
    for pointer, index in zip(pointers, indices, strict=True):
        reference = references[index]
        _fill(pointer, _pointing_at(reference.header))
        pointer.pop("ReferencedFrameNumber", None)
        if reference.frame_number is not None:
            pointer.ReferencedFrameNumber = reference.frame_number

    headers = {references[index].header.SOPInstanceUID: references[index].header for index in slices}
    by_series: dict[str, list[Dataset]] = {}
    for header in headers.values():
        by_series.setdefault(header.SeriesInstanceUID, []).extend(_sequence_of(**_pointing_at(header)))
    seg.ReferencedSeriesSequence = [
        _sequence_of(SeriesInstanceUID=series, ReferencedInstanceSequence=instances)[0]
        for series, instances in by_series.items()
    ]
    seg.SourceImageSequence = [_sequence_of(**_pointing_at(header))[0] for header in headers.values()]
    only_frame = references[slices.start].frame_number if len(slices) == 1 else None
    if only_frame is not None:
        seg.SourceImageSequence[0].ReferencedFrameNumber = only_frame


def build_seg(outlined: Sequence[Outlined]) -> Seg:
    """One SEG of views that lie on one image and share a scale. It has every outline of a followed cine."""
    first = outlined[0].view
    scan = first.image.scan
    references = dicom_source.references_of(scan)
    masks = [segment_of(item.lesion, item.view).by_slice(scan.shape) for item in outlined]
    used = sorted({index for by_slice in masks for index in by_slice})
    is_one_frame = len(used) == 1 and first.frame is not None
    slices = range(used[0], used[0] + 1) if is_one_frame else range(scan.shape[0])
    source = references[slices.start].header
    grid = grid_of(scan, source, first.calibration().spacing, slices, first.frame or 0)
    bits = len(masks) * len(slices) * scan.shape[1] * scan.shape[2]
    with dicom_source.building("SEG"):
        dataset = Segmentation(
            [_stand_in(source, grid, slices)],
            _pixel_array(masks, slices, scan.shape[1:]),
            SegmentationTypeValues.BINARY,
            [_description(number, item) for number, item in enumerate(outlined, 1)],
            omit_empty_frames=bits > _MAX_BITS_WITH_EMPTY_FRAMES,
            content_label="SONOCUT",
            **dicom_source.new_series(_SERIES_NUMBER, "SonoCut outline"),
        )
        _refer_to_source(dataset, references, slices)
        if grid.note:
            dataset.ImageComments = grid.note
    return Seg(dataset, outlined, references, grid.note)


def write_dicom_seg(path: Path, image: Image, lesions: Sequence[Lesion]) -> str:
    """Write one SEG of every outline that these lesions have on an image.

    Returns which geometry had to be generated, to tell the user; an empty string if none.
    """
    groups = by_scale(image, lesions)
    if not groups:
        raise SonoCutError("There is no outline on this image to write.")
    if len(groups) > 1:
        raise SonoCutError(
            "The outlines lie in panes of different scales, and a SEG has one. Export the exam, which writes a SEG "
            "for each."
        )
    seg = build_seg(groups[0])
    dicom_source.save(seg.dataset, path)
    return seg.note
