"""What the frames of DICOM files are, how large their pixels, and where the beam runs."""

import contextlib

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from scipy.spatial.transform import Rotation

from sonocut import SonoCutError, read_scan
from sonocut.read.dicom.header import patient_of
from sonocut.read.scan import Kind
from Testing.dicom_samples import VOXEL, changed, frame_groups, item, noise, write_enhanced, write_philips, write_series
from Testing.rasters import frame_spacing, volume_calibration
from Testing.samples import write_dicom

VOLUME = noise(6, 40, 50)
PIXEL = list(VOXEL[1:])
WHOLE_FRAME = [((0, 0, 40, 50), *PIXEL)]


def assert_is_the_volume(scan, values=VOLUME):
    assert np.array_equal(scan.volume(), values)
    assert volume_calibration(scan).spacing == pytest.approx(VOXEL, rel=1e-3)


def test_the_scale_is_that_of_the_region_that_holds_the_box(tmp_path):
    regions = [((0, 0, 150, 130), 0.1, 0.2), ((0, 130, 150, 261), 0.3, 0.3), ((100, 0, 150, 130), 0.1, 0.2)]
    scan = read_scan(write_dicom(tmp_path / "a", noise(220, 260), regions=regions))
    assert scan.calibration((10, 10, 90, 90)).spacing == pytest.approx((0.1, 0.2))
    assert scan.calibration((80, 140, 160, 250)).spacing == pytest.approx((0.3, 0.3))
    assert "different scales" in scan.calibration((10, 100, 90, 200)).reason
    assert "outside" in scan.calibration((120, 10, 200, 90)).reason  # though two regions hold its upper part


@pytest.mark.parametrize(
    ("header", "is_volume"),
    [
        ({"PixelSpacing": PIXEL, "SpacingBetweenSlices": 0.7}, True),
        ({"regions": WHOLE_FRAME, "SpacingBetweenSlices": 0.7}, True),
        ({"PixelSpacing": PIXEL, "SliceLocationVector": [round(3 + 0.7 * k, 2) for k in range(6)]}, True),
        ({"PixelSpacing": PIXEL, "SpacingBetweenSlices": 0.7, "FrameTime": 1, "FrameIncrementPointer": 0x180088}, True),
        ({"PixelSpacing": PIXEL, "SpacingBetweenSlices": 0.7, "FrameTime": 40}, False),
        ({"PixelSpacing": PIXEL, "SliceThickness": 0.7}, False),
        ({"SpacingBetweenSlices": 2}, False),
    ],
)
def test_frames_are_depth_only_if_the_file_spaces_them_and_does_not_time_them(tmp_path, header, is_volume):
    scan = read_scan(write_dicom(tmp_path / "a", VOLUME, **header))
    if is_volume:
        assert_is_the_volume(scan)
        assert scan.beam is None
    else:
        with pytest.raises(SonoCutError, match=r"time, not depth.*--slice-spacing"):
            scan.volume()


def test_a_cine_whose_frames_are_a_stated_distance_apart_is_a_volume(tmp_path):
    path = write_dicom(tmp_path / "a", VOLUME, regions=WHOLE_FRAME, FrameTime=40)
    assert_is_the_volume(read_scan(path, slice_spacing=0.7))
    with pytest.raises(SonoCutError, match="spacing must be"):
        read_scan(path, slice_spacing=0)


def test_a_concave_breast_probes_lines_draw_together_with_depth(tmp_path):
    def add_radius(data):
        data.private_block(0x0021, "U-Systems", create=True).add_new(0x40, "DS", 100)

    path = write_dicom(tmp_path / "a", VOLUME, PixelSpacing=PIXEL, SpacingBetweenSlices=0.7, FrameTime=1)
    scan = read_scan(changed(path, add_radius))
    assert volume_calibration(scan).spacing == pytest.approx((0.7, 0.3, 0.2 * (100 - 20 * 0.3) / 100))
    assert scan.beam == (0, 1, 0)


@pytest.mark.parametrize("is_implicit", [False, True])
def test_a_philips_cartesian_export_is_a_volume_or_several(tmp_path, is_implicit):
    assert_is_the_volume(read_scan(write_philips(tmp_path / "a", VOLUME[None], is_implicit)))
    path = write_philips(tmp_path / "a", np.array([VOLUME // 2, VOLUME]), is_implicit)
    assert_is_the_volume(read_scan(path, time=1))
    with pytest.raises(SonoCutError, match="series of volumes"):
        read_scan(path)


@pytest.mark.parametrize("in_patient", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_an_enhanced_volumes_frames_are_sorted_by_kind_time_and_place(tmp_path, in_patient, seed):
    kinds = ("FLOW_VELOCITY", "TISSUE_INTENSITY")
    values = noise(2, 3, *VOLUME.shape, seed=seed)
    order = np.random.default_rng(seed).permutation(list(np.ndindex(values.shape[:3]))).tolist()
    groups = [frame_groups(0.7 * depth, time, kinds[kind], in_patient) for kind, time, depth in order]
    path = write_enhanced(tmp_path / "a", np.array([values[tuple(index)] for index in order]), groups)
    assert_is_the_volume(read_scan(path, time=2), values[1, 2])
    assert_is_the_volume(read_scan(path, time=1, data_type="flow velocity"), values[0, 1])
    with pytest.raises(SonoCutError, match="series of volumes, at 3 time points"):
        read_scan(path)
    with pytest.raises(SonoCutError, match=r"no ELASTICITY data.*FLOW_VELOCITY"):
        read_scan(path, time=0, data_type="ELASTICITY")


def test_an_enhanced_volume_lies_where_itk_and_so_slicer_put_it(tmp_path):
    groups = [frame_groups(0.7 * depth, time) for time in range(2) for depth in range(6)]
    path = write_enhanced(tmp_path / "a", np.r_[VOLUME // 2, VOLUME], groups)
    scan, by_itk = read_scan(path, time=1), sitk.ReadImage(path, imageIO="GDCMImageIO")
    assert by_itk[by_itk.TransformPhysicalPointToIndex((scan.to_lps @ (7, 8, 4, 1))[:3].tolist())] == VOLUME[4, 8, 7]


def test_enhanced_frames_in_one_place_or_in_a_fan_are_no_volume(tmp_path):
    resting = read_scan(write_enhanced(tmp_path / "a", VOLUME, [frame_groups(0.0, time) for time in range(6)]))
    assert resting.kind is Kind.CINE
    assert frame_spacing(resting) == pytest.approx(PIXEL)
    groups = [frame_groups(0.7 * index) for index in range(6)]
    for index, own in enumerate(groups):
        tilted = [1.0, 0.0, 0.0, 0.0, np.cos(index / 9), np.sin(index / 9)]
        own.PlaneOrientationVolumeSequence = item(ImageOrientationVolume=tilted)
    with pytest.raises(SonoCutError, match="not parallel"):
        read_scan(write_enhanced(tmp_path / "a", VOLUME, groups)).volume()
    assert volume_calibration(read_scan(tmp_path / "a", slice_spacing=0.7)).spacing is None


def test_a_trace_far_outside_the_frame_shows_that_it_was_shrunk(tmp_path):
    path = write_dicom(tmp_path / "a", VOLUME[0], regions=[*WHOLE_FRAME, ((40, 0, 80, 100), 1, 1)])
    changed(path, lambda data: data.SequenceOfUltrasoundRegions[1].update({"RegionSpatialFormat": 4}))
    assert "does not fit" in read_scan(path).calibration((0, 0, 20, 20)).reason


def test_frames_that_differ_in_scale_have_none(tmp_path):
    groups = [frame_groups(0.7 * index) for index in range(6)]
    groups[3].PixelMeasuresSequence = item(PixelSpacing=[0.5, 0.5])
    assert "differ in scale" in volume_calibration(read_scan(write_enhanced(tmp_path / "a", VOLUME, groups))).reason


DEPTH_ALONG_Z = [1.0, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("header", "beam"),
    [
        ({}, None),
        ({"VolumeToTransducerMappingMatrix": np.eye(4).ravel().tolist()}, (0, 1, 0)),
        ({"VolumeToTransducerMappingMatrix": DEPTH_ALONG_Z}, (1, 0, 0)),
        ({"ApexPosition": [60.0, 5.85, 1.75]}, (0, 0, -1)),
        ({"VolumeToTransducerMappingMatrix": DEPTH_ALONG_Z, "ApexPosition": [60.0, 5.85, 1.75]}, None),
    ],
)
def test_a_volumes_beam_is_what_the_file_says_and_never_assumed(tmp_path, header, beam):
    assert read_scan(write_enhanced(tmp_path / "a", VOLUME, **header)).beam == (beam and pytest.approx(beam))


@pytest.mark.parametrize(
    ("values", "beam"),
    [
        ({"ReferencePixelX0": 25, "ReferencePixelY0": 2}, None),
        ({"ReferencePixelX0": 25, "ReferencePixelY0": 39}, (0, -1, 0)),
        ({"ReferencePixelX0": 25, "ReferencePixelY0": 39, "ReferencePixelPhysicalValueY": 1.17}, None),
        ({"PhysicalDeltaY": -0.03}, (0, -1, 0)),
    ],
)
def test_a_region_says_when_a_frame_is_upside_down(tmp_path, values, beam):
    path = write_dicom(tmp_path / "a", VOLUME[0], regions=WHOLE_FRAME)
    scan = read_scan(changed(path, lambda data: data.SequenceOfUltrasoundRegions[0].update(values)))
    assert scan.beam == beam
    assert frame_spacing(scan) == pytest.approx(PIXEL)


def test_one_number_is_no_spacing_for_oblong_pixels(tmp_path):
    scan = read_scan(write_dicom(tmp_path / "a", VOLUME[0], PixelAspectRatio=[2, 1], PixelSpacing=[1, 1]))
    with pytest.raises(SonoCutError, match="2 times as high"):
        scan.entered_spacing(0.13, 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_series_is_sorted_by_its_positions(tmp_path, seed):
    across, down, normal = Rotation.random(rng=seed).as_matrix().T
    order = np.random.default_rng(seed).permutation(6)
    write_series(tmp_path, VOLUME[order], np.outer(0.7 * order, normal) + 10, [*across, *down])
    scan = read_scan(tmp_path)
    assert_is_the_volume(scan)
    assert (scan.to_lps @ (10, 10, 5, 1))[:3] == pytest.approx(10 + 2 * across + 3 * down + 3.5 * normal, abs=1e-3)


@pytest.mark.parametrize(
    ("positions", "reason"),
    [
        (None, "how far apart"),
        ([(0, 0, 0)] * 6, "how far apart"),
        ([(0, 0, depth) for depth in (0, 1, 2, 4, 5, 6)], "unevenly spaced"),
        ([(0, depth / 2, depth) for depth in range(6)], "sheared"),
    ],
)
def test_stills_get_no_made_up_step(tmp_path, positions, reason):
    write_series(tmp_path, VOLUME, positions, SliceThickness=0.7)
    scan = read_scan(tmp_path)
    assert np.array_equal(scan.volume(), VOLUME)
    assert reason in volume_calibration(scan).reason
    assert frame_spacing(scan) == pytest.approx(PIXEL)


def test_stills_are_a_volume_by_their_own_word_or_the_users(tmp_path):
    paths = write_series(tmp_path / "spaced", VOLUME, SpacingBetweenSlices=0.7)
    assert_is_the_volume(read_scan(tmp_path / "spaced"))
    paths[2].unlink()
    assert volume_calibration(read_scan(tmp_path / "spaced")).spacing is None
    write_series(tmp_path / "plain", VOLUME)
    assert_is_the_volume(read_scan(tmp_path / "plain", slice_spacing=0.7))


def test_one_patients_files_are_told_from_anothers(tmp_path):
    def patient(name, identifier, **more):
        path = write_dicom(tmp_path / "a", VOLUME[0], PatientName=name, PatientID=identifier, **more)
        assert read_scan(path).patient == patient_of(path)
        return patient_of(path)

    jane = patient("Doe^Jane", "1234")
    assert jane == patient("DOE^JANE^M^^", " 1234", PatientBirthDate="19610402")
    assert len({jane, patient("Doe^Jane", "1235"), patient("Roe^Jane", "1234"), patient("Doe^Jane", ""), ""}) == 5
    assert patient("Doe^Jane", "") != patient("Doe^John", "")
    assert patient("", "") == patient("Anonymous", "ANON") == ""
    assert "doe" not in jane


def test_a_dicom_file_that_is_no_image_says_what_it_is(tmp_path):
    path = write_dicom(tmp_path / "a", VOLUME[0], SOPClassUID=uid.ComprehensiveSRStorage)
    with pytest.raises(SonoCutError, match="no image: its class is Comprehensive SR"):
        read_scan(changed(path, Rows=None, Columns=None, PixelData=None))


@pytest.mark.parametrize("kind", ["cine", "enhanced", "Philips", "still"])
def test_a_header_that_lacks_any_one_value_gives_true_millimetres_none_or_a_refusal(tmp_path, kind):
    path = tmp_path / "a"
    writers = {
        "cine": lambda: write_dicom(path, VOLUME[:3], regions=WHOLE_FRAME, FrameTime=40),
        "enhanced": lambda: write_enhanced(path, VOLUME[:3], ApexPosition=[5.0, -9.0, 1.0]),
        "Philips": lambda: write_philips(path, VOLUME[None, :3]),
        "still": lambda: write_series(tmp_path, VOLUME[:1], [(1, 2, 3)])[0].rename(path),
    }
    sound = writers[kind]().read_bytes()
    calibrated = 0
    for index in range(len(list(pydicom.dcmread(path).iterall()))):
        path.write_bytes(sound)
        changed(path, lambda data, index=index: list(data.iterall())[index].clear())
        with contextlib.suppress(SonoCutError):
            scan = read_scan(path)
            spacing = volume_calibration(scan).spacing or frame_spacing(scan)
            assert spacing is None or spacing == pytest.approx(VOXEL[-len(spacing) :])
            calibrated += spacing is not None
    assert calibrated > 10
