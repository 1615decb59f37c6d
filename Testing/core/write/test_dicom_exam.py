"""Our DICOM files pass dciodvfy, load with Slicer's dcmqi, and read back as they were."""

import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from sonocut import SonoCutError, read_scan
from sonocut.atomic import together
from sonocut.kinds import Method, Organ, Plane, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Image
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.read.dicom.header import patient_of
from sonocut.read.masks import read_outline, read_segments
from sonocut.workflow.assessing import assess_exam
from sonocut.write.dicom_exam import write_dicom_exam
from sonocut.write.dicom_seg import write_dicom_seg
from Testing.dicom_samples import VOXEL, changed, frame_groups, noise, write_enhanced, write_philips, write_series
from Testing.exams import TR4
from Testing.rasters import placed_image
from Testing.samples import disk_full_at, ellipsoid, write_dicom
from Testing.shared import shared

SHAPE = (7, 61, 83)
"""A frame does not fill a whole number of bytes."""
PIXELS = noise(*SHAPE)
BALL = ellipsoid(SHAPE, (3, 25, 50), (2.5, 14, 20))
REGION = [((0, 0, *SHAPE[1:]), *VOXEL[1:])]


def tool(name, *words):
    program = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    assert program, f"{name} is missing: run Testing/setup"
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True, errors="replace")


def dicom_errors(path):
    done = tool("dciodvfy", path)
    assert "Segmentation" in done.stderr or "ComprehensiveSR" in done.stderr
    return [line for line in done.stderr.splitlines() if line.startswith("Error")]


def by_dcmqi(path):
    """Each segment's mask, and the image that the first came in."""
    (folder := path.parent / "dcmqi").mkdir()
    done = tool("segimage2itkimage", "--inputDICOM", path, "--outputDirectory", folder)
    assert done.returncode == 0, done.stderr
    images = [sitk.ReadImage(file) for file in sorted(folder.glob("*.nrrd"))]
    return [sitk.GetArrayFromImage(image) > 0 for image in images], images[0]


def lesion_on(image, stack, name="Right 1", method=Method.LEARNED, frames=None):
    """A lesion in a volume or, with `frames`, on those frames."""
    masks = {None: stack} if frames is None else {frame: stack[frame] for frame in frames}
    outlines = {frame: Outline(mask, method=method) for frame, mask in masks.items()}
    return Lesion(name, Organ.NODULE, (View(image, outlines, next(iter(masks))),))


def series(folder):
    write_series(folder, PIXELS, [(10, 20, 30 + 0.7 * index) for index in range(7)])
    return folder


def two_times(path):
    groups = [frame_groups(0.7 * depth, time) for time in range(2) for depth in range(7)]
    return write_enhanced(path, np.r_[PIXELS, PIXELS], groups)


SOURCES = {
    "cine": (lambda path: write_dicom(path, PIXELS, regions=REGION, FrameTime=40), {}, None),
    "breast volume": (lambda path: write_dicom(path, PIXELS, regions=REGION, SpacingBetweenSlices=0.7), {}, None),
    "enhanced": (lambda path: write_enhanced(path, PIXELS), {}, None),
    "second time point": (two_times, {"time": 1}, None),
    "Philips": (lambda path: write_philips(path, PIXELS[None]), {}, None),
    "in the patient": (
        lambda path: write_enhanced(path, PIXELS, [frame_groups(0.7 * k, in_patient=True) for k in range(7)]),
        {},
        (10, 20, 30),
    ),
    "series": (series, {}, (10, 20, 30)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_two_overlapping_lesions_load_with_the_same_pixels_and_the_true_spacing(tmp_path, name):
    write, choice, origin = SOURCES[name]
    image = Image("", read_scan(write(tmp_path / "source"), **choice))
    stacks = [BALL, np.roll(BALL, -15, 2)]
    frames = range(1, 6) if name == "cine" else None
    lesions = [
        lesion_on(image, stacks[0], "Rechts ü \\ 甲" * 9, frames=frames),
        lesion_on(image, stacks[1], "B", None, frames),
    ]
    export = write_dicom_exam(assess_exam(Exam(tuple(lesions))), lambda file: tmp_path / file)
    assert export.names == ("segmentation.dcm", "measurements.dcm")
    assert [dicom_errors(tmp_path / file) for file in export.names] == [[], []]

    masks, loaded = by_dcmqi(path := tmp_path / "segmentation.dcm")
    assert np.array_equal(masks, stacks)
    assert loaded.GetSpacing() == pytest.approx((0.2, 0.3, 1 if name == "cine" else 0.7), rel=1e-4)
    assert any("generated" in note for note in export.notes) == (origin is None)
    source = pydicom.dcmread(image.scan.parts[0])
    assert (pydicom.dcmread(path).FrameOfReferenceUID == source.get("FrameOfReferenceUID")) == (origin is not None)
    assert name != "cine" or loaded.TransformIndexToPhysicalPoint((0, 0, frames[0])) == (0, 0, 0)
    assert origin is None or loaded.GetOrigin() == pytest.approx(origin)
    for segment, lesion in zip(read_segments(path, image.scan), lesions, strict=True):
        np.testing.assert_equal(segment.masks, {key: outline.mask for key, outline in lesion.views[0].outlines.items()})
        assert segment.organ is Organ.NODULE


@pytest.mark.parametrize(
    ("name", "frame", "spacing"),
    [
        ("JPGLosslessP14SV1_1s_1f_8b.dcm", 0, 0.2548),
        ("OBXXXX1A_rle_2frame.dcm", 1, 0.2623),
        ("gdcm-US-ALOKA-16.dcm", 0, 0.3827),
        ("examples_ybr_color.dcm", 17, None),
        ("US1_J2KR.dcm", 0, None),
        ("color-pl.dcm", 0, None),
    ],
)
def test_a_seg_of_a_real_file_refers_to_the_right_frame(tmp_path, name, frame, spacing):
    source = pydicom.dcmread(path := shared("scanner-files", name))
    image = Image("", read_scan(path))
    mask = ellipsoid(image.scan.shape[1:], (90, 170), (20, 35))
    note = write_dicom_seg(tmp_path / "seg.dcm", image, [lesion_on(image, {frame: mask}, frames=[frame])])
    assert ("placeholder" in note) == (spacing is None)
    # color-pl.dcm's own UIDs are illegal, and a SEG in its study has to repeat them.
    assert [error for error in dicom_errors(tmp_path / "seg.dcm") if '"999.999.' not in error] == []
    (loaded_mask,), loaded = by_dcmqi(tmp_path / "seg.dcm")
    assert np.array_equal(loaded_mask, [mask])
    assert loaded.GetSpacing()[:2] == pytest.approx([spacing or 1] * 2, abs=1e-4)
    assert loaded.GetOrigin() == (0, 0, 0)
    seg = highdicom.seg.segread(tmp_path / "seg.dcm")
    (pointer,) = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence
    assert (pointer.ReferencedSOPClassUID, pointer.ReferencedSOPInstanceUID) == (
        source.SOPClassUID,
        source.SOPInstanceUID,
    )
    assert pointer.get("ReferencedFrameNumber") == (frame + 1 if frame else None)
    assert (seg.StudyInstanceUID, patient_of(tmp_path / "seg.dcm")) == (source.StudyInstanceUID, image.scan.patient)


def test_slices_that_are_stored_from_the_far_end_keep_their_places_in_the_patient(tmp_path):
    groups = [frame_groups(-0.7 * index, in_patient=True) for index in range(7)]
    image = Image("", read_scan(write_enhanced(tmp_path / "a", PIXELS, groups)))
    stack = BALL & (np.arange(7) < 3)[:, None, None]
    write_dicom_seg(tmp_path / "seg.dcm", image, [lesion_on(image, stack)])
    (mask,), loaded = by_dcmqi(tmp_path / "seg.dcm")
    assert np.array_equal(mask, stack[::-1])
    assert loaded.GetOrigin() == pytest.approx((10, 20, 30 - 6 * 0.7))
    assert np.array_equal(read_segments(tmp_path / "seg.dcm", image.scan)[0].mask, stack)


def test_another_programs_seg_is_placed_by_its_geometry(tmp_path):
    scan = read_scan(series(tmp_path / "series"))
    mirrored = sitk.DICOMOrient(placed_image(BALL, scan.to_lps), "RAS")
    sitk.WriteImage(sitk.Cast(mirrored, sitk.sitkInt16), tmp_path / "mask.nrrd")
    code = {"CodeValue": "44567001", "CodingSchemeDesignator": "SCT", "CodeMeaning": "Trachea"}
    segment = {"labelID": 1, "SegmentLabel": "Airway", "SegmentAlgorithmType": "MANUAL"}
    segment |= {"SegmentedPropertyCategoryCodeSequence": code, "SegmentedPropertyTypeCodeSequence": code}
    described = {"SeriesNumber": "2", "InstanceNumber": "1", "segmentAttributes": [[segment]]}
    (tmp_path / "meta.json").write_text(json.dumps(described))
    files = {"inputImageList": "mask.nrrd", "inputDICOMDirectory": "series", "inputMetadata": "meta.json"}
    words = [word for name, file in files.items() for word in (f"--{name}", tmp_path / file)]
    done = tool("itkimage2segimage", *words, "--outputDICOM", tmp_path / "seg.dcm")
    assert done.returncode == 0, done.stderr
    (read,) = read_segments(tmp_path / "seg.dcm", scan)
    assert (read.name, read.role) == ("Airway", Role.TRACHEA)
    assert np.array_equal(read.mask, BALL)


@pytest.mark.parametrize("shift_mm", [(-6, 0, 0), (0, 0, -2.8)])
def test_a_seg_that_is_cut_by_the_images_edge_is_no_lesion(tmp_path, shift_mm):
    image = Image("", read_scan(series(tmp_path / "whole")))
    write_dicom_seg(path := tmp_path / "seg.dcm", image, [lesion_on(image, BALL)])
    assert np.array_equal(read_outline(path, image.scan).mask, BALL)
    write_series(tmp_path / "shifted", PIXELS, [np.add((10, 20, 30 + 0.7 * index), shift_mm) for index in range(7)])
    scan = read_scan(tmp_path / "shifted")
    assert 0 < read_segments(path, scan)[0].mask.sum() < 0.7 * BALL.sum()
    with pytest.raises(SonoCutError, match="% of it is outside"):
        read_outline(path, scan)


@pytest.fixture
def two_planes(tmp_path):
    """A nodule on two stills of one study, whose header has an old scanner's habits."""
    habits = {"StudyInstanceUID": "1.2.3.4", "SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Zoë"}
    views = []
    for plane, mask in zip(Plane, (BALL[3], BALL[2]), strict=True):
        path = write_dicom(tmp_path / plane, PIXELS[0], regions=REGION, PatientSex="U", StudyDate="19941105", **habits)
        path.write_bytes(path.read_bytes().replace(b"19941105", b"94.11.05"))
        views.append(View.of(Image("", read_scan(path)), 0, Outline(mask), plane))
    return Lesion("Right 1", Organ.NODULE, tuple(views), "Isthmus", TR4)


def test_the_report_reads_back_with_each_views_figures_and_segment(tmp_path, two_planes):
    findings = assess_exam(Exam((two_planes,)))
    export = write_dicom_exam(findings, lambda name: tmp_path / name)
    assert [dicom_errors(tmp_path / name) for name in export.names] == [[], [], []]
    report = highdicom.sr.srread(tmp_path / "measurements.dcm")
    assert (report.PatientName, report.StudyInstanceUID) == ("Müller^Zoë", "1.2.3.4")
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"

    (lesion,) = findings.lesions
    groups = report.content.get_volumetric_roi_measurement_groups(tracking_uid=two_planes.tracking_id)
    for group, view, name in zip(groups, lesion.views, export.names[:2], strict=True):
        figures = {(item.name.meaning, item.unit.value): item.value for item in group.get_measurements()}
        assert figures["Long axis", "mm"] == pytest.approx(view.measurements.max_diameter_mm)
        assert figures["Area", "mm2"] == pytest.approx(view.view.mask.sum() * 0.06)
        seg = highdicom.seg.segread(tmp_path / name)
        (number,) = group.referenced_segment.referenced_segment_numbers
        assert group.referenced_segment.referenced_sop_instance_uid == seg.SOPInstanceUID
        assert seg.get_segment_description(number).tracking_uid == two_planes.tracking_id
        assert np.array_equal(seg.pixel_array, view.view.mask)
    whole = [item.value for item in groups[0].get_measurements() if item.name.meaning in ("Diameter", "Volume")]
    assert whole == pytest.approx([*lesion.diameters_mm, lesion.volume_ml])
    assert lesion.tirads.level in [item.value.meaning for item in groups[0].get_qualitative_evaluations()]

    tool("tid1500reader", "--inputDICOM", tmp_path / "measurements.dcm", "--outputMetadata", tmp_path / "read.json")
    by_slicer = json.loads((tmp_path / "read.json").read_text())["Measurements"]
    assert [group["TrackingUniqueIdentifier"] for group in by_slicer] == [two_planes.tracking_id] * 2


def test_an_uncalibrated_image_gets_no_millimetres_in_the_report(tmp_path):
    image = Image("", read_scan(write_dicom(tmp_path / "a", PIXELS[0])))
    write_dicom_exam(assess_exam(Exam((lesion_on(image, BALL[3:], frames=[0]),))), lambda name: tmp_path / name)
    (group,) = highdicom.sr.srread(tmp_path / "measurements.dcm").content.get_volumetric_roi_measurement_groups()
    assert {item.unit.value for item in group.get_measurements()} == {"{pixels}"}


def test_a_source_that_is_gone_or_replaced_is_left_out_and_named(tmp_path, two_planes):
    findings = assess_exam(Exam((two_planes,)))
    changed(tmp_path / Plane.SAGITTAL, PatientID="somebody else")
    export = write_dicom_exam(findings, lambda name: tmp_path / name)
    assert export.names == ("segmentation.dcm", "measurements.dcm")
    assert "A view of Right 1 is in no DICOM file" in export.notes[0]
    (tmp_path / Plane.TRANSVERSE).unlink()
    with pytest.raises(SonoCutError, match="no longer at hand"):
        write_dicom_seg(tmp_path / "seg.dcm", two_planes.views[0].image, [two_planes])


def test_panes_of_different_scales_get_a_seg_each_and_the_users_spacing_counts(tmp_path):
    regions = [((0, 0, 61, 83), 0.1, 0.1), ((0, 83, 61, 166), 0.3, 0.3)]
    image = Image("", read_scan(write_dicom(tmp_path / "a", np.hstack(PIXELS[:2]), regions=regions)))
    left = np.pad(BALL[3], ((0, 0), (0, 83)))
    lesions = [lesion_on(image, [mask], frames=[0]) for mask in (left, np.roll(left, 83, 1))]

    def spacings(lesions):
        export = write_dicom_exam(assess_exam(Exam(tuple(lesions))), lambda name: tmp_path / name)
        shared_groups = [
            pydicom.dcmread(tmp_path / name).SharedFunctionalGroupsSequence[0] for name in export.names[:-1]
        ]
        return [groups.PixelMeasuresSequence[0].PixelSpacing[0] for groups in shared_groups]

    assert spacings(lesions) == pytest.approx([0.1, 0.3])
    with pytest.raises(SonoCutError, match="different scales"):
        write_dicom_seg(tmp_path / "seg.dcm", image, lesions)
    assert spacings([lesion_on(dataclasses.replace(image, entered_spacing=(0.7, 0.7)), [left], frames=[0])]) == [0.7]


def test_a_seg_is_no_mask_for_another_image_or_patient(tmp_path, two_planes):
    own, other = (view.image for view in two_planes.views)
    write_dicom_seg(tmp_path / "seg.dcm", own, [two_planes])
    with pytest.raises(SonoCutError, match="does not lie on the image"):
        read_segments(tmp_path / "seg.dcm", other.scan)
    with pytest.raises(SonoCutError, match="another patient"):
        read_segments(tmp_path / "seg.dcm", read_scan(write_dicom(tmp_path / "b", PIXELS[0])))


def test_a_full_disk_is_an_error_in_one_line(tmp_path, two_planes):
    def write():
        with together() as scratch:
            write_dicom_exam(findings, lambda name: scratch(tmp_path / "out" / name))

    findings = assess_exam(Exam((two_planes,)))
    with disk_full_at(1000), pytest.raises(SonoCutError, match=r"cannot be written: File too large\.$"):
        write()
    assert not list((tmp_path / "out").iterdir())
