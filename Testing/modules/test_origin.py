"""What a file says holds in Slicer, however the image was loaded. Each node is made as the application makes it."""

import shutil
import types

import numpy as np
import pydicom
import pytest
import slicer
from PIL import Image

from sonocut import read_scan
from sonocut.read.masks import read_outline
from sonocut.read.scan import Kind
from sonocut.read.segments import Segment
from sonocut.write.seg_nrrd import write_seg_nrrd
from sonocut_slicer.images.opening import openImage
from Testing.dicom_samples import VOXEL, frame_groups, noise, write_enhanced, write_philips, write_series
from Testing.host import scene
from Testing.rasters import frame_spacing, volume_calibration, write_mha, write_nrrd
from Testing.samples import ellipsoid, write_dicom

PIXELS = noise(6, 40, 50)
PIXEL = VOXEL[1:]


def scan_of(volume):
    return openImage(volume).scan()


def add_data(files, spacing, pixels=PIXELS):
    volume = scene.add_volume(pixels, spacing)
    scene.set_file(volume, files[0])
    for path in files if len(files) > 1 else ():
        volume.GetStorageNode().AddFileName(str(path))
    return volume


def reopened(volume, folder):
    openImage(volume).keep()
    name = volume.GetName()
    scene.save_and_reopen(folder)
    return slicer.mrmlScene.GetFirstNode(name, "vtkMRMLVolumeNode")


@pytest.fixture
def database(monkeypatch):
    """Puts files into a stand-in for the DICOM database, as one series. Returns their UIDs."""

    def fill(*files):
        headers = {str(path): pydicom.dcmread(path) for path in files}
        names = {header.SOPInstanceUID: name for name, header in headers.items()}

        def value(name, tag):
            element = headers[name].get(int(tag.replace(",", ""), 16))
            return "" if element is None else str(element.value)

        stand_in = types.SimpleNamespace(
            isOpen=True,
            fileForInstance=lambda uid: names.get(uid, ""),
            patients=lambda: ["1"],
            studiesForPatient=lambda _patient: ["1"],
            seriesForStudy=lambda _study: ["1"],
            filesForSeries=lambda _series: list(headers),
            fileValue=value,
        )
        monkeypatch.setattr(slicer, "dicomDatabase", stand_in, raising=False)
        return " ".join(names)

    return fill


@pytest.mark.parametrize("step", [1, 2.5], ids=["placeholder", "thickness"])
def test_stacked_dicom_stills_get_no_millilitres_until_the_user_spaces_them(tmp_path, step):
    files = write_series(tmp_path / "stills", PIXELS, SliceThickness=2.5)
    volume = reopened(add_data(files, (step, *PIXEL)), tmp_path)
    assert "how far apart" in volume_calibration(scan_of(volume)).reason
    assert frame_spacing(scan_of(volume)) == pytest.approx(PIXEL)
    assert scan_of(volume).dicom.files == tuple(map(str, files))
    volume.SetSpacing(0.2, 0.3, 0.7)
    assert volume_calibration(scan_of(volume)).spacing == pytest.approx(VOXEL)


def test_stacked_pictures_get_no_millimetres_from_their_print_resolution(tmp_path):
    files = [tmp_path / f"{index}.jpg" for index in range(6)]
    for path, frame in zip(files, PIXELS, strict=True):
        Image.fromarray(frame).save(path, dpi=(111, 111))
    volume = reopened(add_data(files, (1, 25.4 / 111, 25.4 / 111)), tmp_path)
    assert "picture" in volume_calibration(scan_of(volume)).reason
    volume.SetSpacing(0.2, 0.3, 1)
    assert frame_spacing(scan_of(volume)) == pytest.approx(PIXEL)
    assert volume_calibration(scan_of(volume)).spacing is None


def test_a_series_is_in_the_order_of_its_positions_and_an_uneven_one_has_no_step(tmp_path):
    files = write_series(tmp_path / "even", PIXELS, [(0, 0, 0.7 * depth) for depth in range(6)])
    scan = scan_of(add_data(sorted(files), VOXEL))
    assert volume_calibration(scan).spacing == pytest.approx(VOXEL)
    assert scan.dicom.files == tuple(map(str, files))
    files = write_series(tmp_path / "uneven", PIXELS, [(0, 0, 0.7 * depth) for depth in (0, 1, 2, 4, 5, 6)])
    for step in (0.7, 0.84):
        assert "unevenly" in volume_calibration(scan_of(add_data(files, (step, *PIXEL)))).reason


def test_an_enhanced_volume_is_found_by_its_pixels_and_outlives_its_file(tmp_path, database):
    (folder := tmp_path / "files").mkdir()
    right = write_enhanced(folder / "b", PIXELS, VolumeToTransducerMappingMatrix=np.eye(4).ravel().tolist())
    database(write_enhanced(folder / "a", PIXELS[::-1], PatientID="other"), right)
    volume, patient = scene.add_volume(PIXELS, (1, 1, 1)), read_scan(right).patient
    assert scan_of(volume).dicom.files == (str(right),)
    openImage(volume).keep()
    shutil.rmtree(folder)
    scan = scan_of(reopened(volume, tmp_path))
    assert volume_calibration(scan).spacing == pytest.approx(VOXEL)
    assert (scan.beam, scan.patient, scan.dicom) == ((0, 1, 0), patient, None)


def test_time_points_that_slicer_has_stacked_are_no_volume_in_millimetres(tmp_path):
    groups = [frame_groups(0.7 * depth, time) for time in range(2) for depth in range(3)]
    scan = scan_of(add_data([write_enhanced(tmp_path / "a", PIXELS, groups)], (1, 1, 1)))
    assert "several time points" in volume_calibration(scan).reason
    assert frame_spacing(scan) == pytest.approx(PIXEL)


def test_a_breast_volume_gets_its_step_and_a_philips_slice_its_scale(tmp_path):
    path = write_dicom(tmp_path / "a", PIXELS, PixelSpacing=list(PIXEL), SpacingBetweenSlices=0.7)
    assert volume_calibration(scan_of(add_data([path], (1, *PIXEL)))).spacing == pytest.approx(VOXEL)
    one_slice = scan_of(add_data([write_philips(tmp_path / "b", PIXELS[None])], (1, 1), PIXELS[0]))
    assert (frame_spacing(one_slice), one_slice.dicom) == (pytest.approx(PIXEL), None)


def test_a_plus_recording_is_a_cine_with_its_beam_from_the_start(tmp_path):
    path = write_mha(tmp_path / "a.igs.mha", PIXELS, UltrasoundImageOrientation="FM", Seq_Frame0001_Timestamp=1)
    volume = add_data([path], (1, 1, 1))
    assert scan_of(volume).kind is Kind.CINE
    scan = scan_of(reopened(volume, tmp_path))
    assert (scan.kind, scan.beam, frame_spacing(scan)) == (Kind.CINE, (0, 0, 1), None)


def test_an_nrrds_unit_counts(tmp_path):
    path = write_nrrd(tmp_path / "a.nrrd", PIXELS, "spacings: 0.02 0.03 0.07", 'units: "cm" "cm" "cm"')
    volume = reopened(add_data([path], (0.07, 0.03, 0.02)), tmp_path)
    assert volume_calibration(scan_of(volume)).spacing == pytest.approx(VOXEL)


@pytest.mark.parametrize(("orientation", "beam"), [(1, None), (3, (0, -1, 0)), (6, (0, 0, 1)), (8, (0, 0, -1))])
def test_a_picture_that_slicer_shows_unturned_has_its_beam_turned(tmp_path, orientation, beam):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(PIXELS[0]).save(tmp_path / "a.jpg", exif=exif, dpi=(111, 111))
    scan = scan_of(add_data([tmp_path / "a.jpg"], (25.4 / 111,) * 2, PIXELS[0]))
    assert (scan.beam, frame_spacing(scan)) == (beam, None)


def test_without_its_dicom_files_a_spacing_is_unchecked_but_the_patient_is_known(tmp_path):
    patient = read_scan(write_dicom(tmp_path / "a", PIXELS[0], PatientName="Doe^Jane", PatientID="7")).patient
    still, stack = scene.add_volume(PIXELS[0], PIXEL), scene.add_volume(PIXELS, (1, *PIXEL))
    still.SetAttribute("DICOM.instanceUIDs", "1")
    stack.SetAttribute("DICOM.instanceUIDs", "1 2 3 4 5 6")
    scene.set_file(still, write_nrrd(tmp_path / "saved.nrrd", PIXELS[0], "spacings: 0.2 0.3"))
    assert frame_spacing(scan_of(still)) is None
    assert volume_calibration(scan_of(stack)).spacing is None

    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    subject = hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), "Jane")
    hierarchy.SetItemAttribute(subject, "DICOM.PatientID", "7")
    hierarchy.SetItemAttribute(subject, "DICOM.PatientName", "Doe^Jane")
    study = hierarchy.CreateStudyItem(subject, "Study")
    hierarchy.SetItemAttribute(study, "DICOM.StudyDate", "20240131")
    hierarchy.CreateItem(study, still)
    assert (scan_of(still).study_date, scan_of(stack).study_date) == ("20240131", "")
    assert (scan_of(still).patient, scan_of(stack).patient) == (patient, "")


def test_a_stack_of_two_patients_is_neithers(tmp_path):
    files = [*write_series(tmp_path / "a", PIXELS[:3]), *write_series(tmp_path / "b", PIXELS[3:], PatientID="other")]
    scan = scan_of(add_data(files, (1, *PIXEL)))
    assert scan.patient not in ("", read_scan(files[0]).patient, read_scan(files[-1]).patient)
    assert scan.dicom is None


@pytest.mark.parametrize("frames", [[3], [1, 2, 4]])
def test_our_segmentation_lies_on_a_dicom_cine_and_survives_being_saved_again(tmp_path, database, frames):
    path = write_dicom(tmp_path / "a", PIXELS, regions=[((0, 0, 40, 50), *PIXEL)], FrameTime=40)
    masks = {frame: ellipsoid(PIXELS.shape[1:], (18, 20 + frame), (8, 11)) for frame in frames}
    write_seg_nrrd(tmp_path / "a.seg.nrrd", read_scan(path), [Segment("Right 1", masks)])
    volume, _browser = scene.add_sequence(PIXELS, PIXEL)
    volume.SetAttribute("DICOM.instanceUIDs", database(path))
    assert scan_of(volume).dicom.frames == tuple(range(6))

    node = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(tmp_path / "a.seg.nrrd"))
    np.testing.assert_equal([scene.mask_of(node, each, volume) for each in scene.segment_ids(node)], [*masks.values()])
    node.GetStorageNode().SetFileName(str(tmp_path / "b.seg.nrrd"))
    assert node.GetStorageNode().WriteData(node)
    np.testing.assert_equal(read_outline(tmp_path / "b.seg.nrrd", read_scan(path)).masks, masks)
