"""The DICOM measurement report (TID 1500): each lesion's coded figures, which refer to its segments."""

from collections.abc import Sequence
from dataclasses import dataclass

from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

import sonocut
from sonocut.kinds import Plane
from sonocut.model.view import View
from sonocut.organs import ORGANS
from sonocut.workflow.findings import LesionFindings, ViewFindings
from sonocut.write import dicom_source
from sonocut.write.dicom_seg import Seg
from sonocut.write.dicom_source import MAKER, Reference, coded, one_line

_Group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations
"""Also for a frame: it is the group that refers to a whole segment, and the one that Slicer reads."""

_SERIES_NUMBER = 901
_OWN_SCHEME = "99SONOCUT"
"""For what the standard has no code. Private schemes start with 99."""
_MM = Code("mm", "UCUM", "millimeter")
_SQUARE_MM = Code("mm2", "UCUM", "square millimeter")
_ML = Code("mL", "UCUM", "milliliter")
_PIXELS = Code("{pixels}", "UCUM", "pixels")
_LONG_AXIS = Code("103339001", "SCT", "Long axis")
_SHORT_AXIS = Code("103340004", "SCT", "Short axis")
_THIRD_AXIS = Code("131189007", "SCT", "Perpendicular axis")
_DIAMETER = Code("81827009", "SCT", "Diameter")
_AREA = Code("42798000", "SCT", "Area")
_VOLUME = Code("118565006", "SCT", "Volume")
_PERIMETER = Code("131191004", "SCT", "Perimeter")
_HEIGHT = Code("121207", "DCM", "Height")
_WIDTH = Code("103355008", "SCT", "Width")
_ELLIPSOID = Code("126029", "DCM", "LWH method for volume of ellipsoid")
_ULTRASOUND = Code("16310003", "SCT", "Diagnostic ultrasonography")
_IMAGE_VIEW = Code("111031", "DCM", "Image View")
_PLANES = {
    Plane.TRANSVERSE: Code("62824007", "SCT", "Transverse"),
    Plane.SAGITTAL: Code("30730003", "SCT", "Sagittal"),
}
_IN_MILLIMETRES = {
    "max_diameter_mm": (_LONG_AXIS, _MM),
    "perpendicular_mm": (_SHORT_AXIS, _MM),
    "third_diameter_mm": (_THIRD_AXIS, _MM),
    "height_mm": (_HEIGHT, _MM),
    "width_mm": (_WIDTH, _MM),
    "perimeter_mm": (_PERIMETER, _MM),
    "area_mm2": (_AREA, _SQUARE_MM),
    "volume_ml": (_VOLUME, _ML),
}
_IN_PIXELS = {"max_diameter_px": (_LONG_AXIS, _PIXELS), "perpendicular_px": (_SHORT_AXIS, _PIXELS)}
"""The name and unit of each of a view's figures."""


@dataclass(frozen=True)
class _Place:
    """Which segment of which SEG a view is."""

    seg: Seg
    number: int


def _own(value: str, meaning: str) -> Code:
    return Code(value, _OWN_SCHEME, meaning)


def _measured_frame(reference: Reference | None) -> list[sr.SourceImageForMeasurement] | None:
    if reference is None:
        return None
    frames = None if reference.frame_number is None else [reference.frame_number]
    return [sr.SourceImageForMeasurement(reference.header.SOPClassUID, reference.header.SOPInstanceUID, frames)]


def _view_measurements(findings: ViewFindings, measured_on: Reference | None) -> list[sr.Measurement]:
    """`measured_on` says which frame the figures are of, where the segment has several."""
    figures = findings.measurements.figures()
    table = _IN_PIXELS if findings.calibration.spacing is None else _IN_MILLIMETRES
    return [
        sr.Measurement(name, float(value), unit, referenced_images=_measured_frame(measured_on))
        for key, (name, unit) in table.items()
        if (value := figures[key]) is not None
    ]


def _two_plane_measurements(findings: LesionFindings) -> list[sr.Measurement]:
    """The three diameters and the volume, where they come from two views."""
    if findings.volume_ml is None or findings.size.is_from_voxels:
        return []
    diameters = [
        sr.Measurement(_DIAMETER, float(diameter.mm), _MM, method=_own(f"D{number}", diameter.kind.capitalize()))
        for number, diameter in enumerate(findings.diameters, 1)
    ]
    return [*diameters, sr.Measurement(_VOLUME, float(findings.volume_ml), _ML, method=_ELLIPSOID)]


def _lesion_evaluations(findings: LesionFindings) -> list[sr.QualitativeEvaluation]:
    pairs = []
    tirads = findings.tirads
    if tirads is not None and tirads.level is not None:
        pairs.append((_own("TIRADS", "ACR TI-RADS level"), _own(tirads.level, tirads.level)))
    if tirads is not None and tirads.advice is not None:
        pairs.append((_own("ADVICE", "ACR TI-RADS advice"), _own(tirads.advice.name, tirads.advice.capitalize())))
    if findings.growth is not None and findings.growth.significant is not None:
        answer = codes.SCT.Yes if findings.growth.significant else codes.SCT.No
        pairs.append((_own("GROWTH", "Significant growth"), answer))
    return [sr.QualitativeEvaluation(name, value) for name, value in pairs]


def _view_evaluations(findings: ViewFindings) -> list[sr.QualitativeEvaluation]:
    evaluations = []
    if findings.view.plane is not None:
        evaluations.append(sr.QualitativeEvaluation(_IMAGE_VIEW, _PLANES[findings.view.plane]))
    if findings.review_reason:
        evaluations.append(sr.QualitativeEvaluation(_own("REVIEW", "The outline needs review"), codes.SCT.Yes))
    return evaluations


def _source_images(seg: Seg, indices: Sequence[int]) -> list[sr.SourceImageForSegmentation]:
    frames: dict[tuple[str, str], dict[int | None, None]] = {}
    for index in indices:
        reference = seg.references[index]
        key = (reference.header.SOPClassUID, reference.header.SOPInstanceUID)
        frames.setdefault(key, {})[reference.frame_number] = None
    return [
        sr.SourceImageForSegmentation(sop_class, instance, [number for number in numbers if number] or None)
        for (sop_class, instance), numbers in frames.items()
    ]


def _group(lesion: LesionFindings, view: ViewFindings, place: _Place, is_main: bool) -> _Group:
    """One view's measurement group. The main view's also has what belongs to the lesion as a whole."""
    seg, frame = place.seg, view.view.frame
    term = ORGANS[lesion.lesion.organ].term
    name, location = one_line(lesion.lesion.name) or term.name, one_line(lesion.lesion.location)
    slices = range(len(seg.references)) if frame is None else [key for key in view.view.outlines if key is not None]
    segment = sr.ReferencedSegment(
        seg.dataset.SOPClassUID, seg.dataset.SOPInstanceUID, place.number, source_images=_source_images(seg, slices)
    )
    is_followed = frame is not None and len(slices) > 1
    measured_on = seg.references[frame] if frame is not None and is_followed else None
    group = _Group(
        sr.TrackingIdentifier(lesion.lesion.tracking_id, name),
        referenced_segment=segment,
        finding_category=coded(term.category),
        finding_type=coded(term.type),
        finding_sites=[sr.FindingSite(coded(term.region))] if term.region else None,
        algorithm_id=sr.AlgorithmIdentification(MAKER, sonocut.__version__),
        measurements=_view_measurements(view, measured_on) + (_two_plane_measurements(lesion) if is_main else []),
        qualitative_evaluations=_view_evaluations(view) + (_lesion_evaluations(lesion) if is_main else []),
    )
    if location:
        comment = sr.TextContentItem(codes.DCM.Comment, location, sr.RelationshipTypeValues.CONTAINS)
        group[0].ContentSequence.append(comment)
    return group


def _groups(lesions: Sequence[LesionFindings], segs: Sequence[Seg]) -> list[_Group]:
    places: dict[View, _Place] = {
        item.view: _Place(seg, number) for seg in segs for number, item in enumerate(seg.outlined, 1)
    }
    groups = []
    for lesion in lesions:
        views = [view for view in lesion.views if view.view in places]
        groups += [_group(lesion, view, places[view.view], is_main=view is views[0]) for view in views]
    return groups


def build_report(lesions: Sequence[LesionFindings], segs: Sequence[Seg]) -> Dataset:
    """The report of the views that these SEGs hold. They are all of one study."""
    with dicom_source.building("measurement report"):
        device = sr.DeviceObserverIdentifyingAttributes(uid.generate_uid(entropy_srcs=[MAKER]), name=MAKER)
        observer = sr.ObserverContext(codes.DCM.Device, device)
        content = sr.MeasurementReport(
            sr.ObservationContext(observer_device_context=observer),
            _ULTRASOUND,
            imaging_measurements=_groups(lesions, segs),
        )
        sources = {reference.header.SOPInstanceUID: reference.header for seg in segs for reference in seg.references}
        return sr.ComprehensiveSR(
            [*(seg.dataset for seg in segs), *map(dicom_source.identity_of, sources.values())],
            content,
            is_complete=True,
            record_evidence=False,
            coding_schemes=[CodingSchemeIdentificationItem(_OWN_SCHEME, name="SonoCut's own codes")],
            **dicom_source.new_series(_SERIES_NUMBER, "SonoCut measurements"),
        )
