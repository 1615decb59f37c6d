"""Each axis, unit and spacing of NRRD, NIfTI, MetaImage and TIFF means what the file says."""

import bz2
import gzip
import struct

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy.spatial.transform import Rotation

from sonocut import SonoCutError, read_scan
from sonocut.read.scan import Kind
from Testing.dicom_samples import VOXEL, noise
from Testing.rasters import frame_spacing, placement, volume_calibration, write_mha, write_nrrd, write_placed

VOLUME = noise(5, 12, 14)
SPACE = "space: left-posterior-superior"
STEPS = "(0.2,0,0) (0,0.3,0) (0,0,0.7)"


@pytest.mark.parametrize("count", [2, 3, 4, 5])
@pytest.mark.parametrize("list_is_first", [False, True])
def test_a_short_sequence_is_frames_and_not_colour(tmp_path, count, list_is_first):
    frames = VOLUME[:count, None]
    if list_is_first:
        lines = ("kinds: list domain domain domain", f"space directions: none {STEPS}")
    else:
        lines = ("kinds: domain domain domain list", f"space directions: {STEPS} none")
    scan = read_scan(write_nrrd(tmp_path / "a", np.moveaxis(frames, 0, -1) if list_is_first else frames, SPACE, *lines))
    assert (scan.kind, scan.is_sequence) == (Kind.CINE, True)
    assert np.array_equal(scan.pixels, VOLUME[:count])
    assert frame_spacing(scan) == pytest.approx(VOXEL[1:])


def test_a_colour_sequence_keeps_both_its_extra_axes(tmp_path):
    frames = noise(2, 1, 12, 14, 3)
    lines = ("kinds: RGB-color domain domain domain list", f"space directions: none {STEPS} none")
    assert np.array_equal(read_scan(write_nrrd(tmp_path / "a", frames, SPACE, *lines)).pixels, frames[:, 0])


@pytest.mark.parametrize(
    "line", ["kinds: domain domain time", "kinds: space space list", 'units: "mm" "mm" "ms"', 'labels: "x" "y" "time"']
)
def test_a_third_axis_that_is_called_time_is_no_depth(tmp_path, line):
    scan = read_scan(write_nrrd(tmp_path / "a", VOLUME, "spacings: 0.2 0.3 40", line))
    assert frame_spacing(scan) == pytest.approx(VOXEL[1:])
    with pytest.raises(SonoCutError, match="time, not depth"):
        scan.volume()
    stated = read_scan(tmp_path / "a", slice_spacing=2)
    assert np.array_equal(stated.volume(), VOLUME)
    assert volume_calibration(stated).spacing == pytest.approx((2, 0.3, 0.2))


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz", "a.mha"])
def test_a_series_of_volumes_needs_a_time_point(tmp_path, name):
    volumes = noise(3, 5, 12, 14)
    sitk.WriteImage(sitk.GetImageFromArray(volumes, isVector=False), tmp_path / name)
    with pytest.raises(SonoCutError, match=r"series of volumes.*--time"):
        read_scan(tmp_path / name)
    with pytest.raises(SonoCutError, match="no time point 3"):
        read_scan(tmp_path / name, time=3)
    assert np.array_equal(read_scan(tmp_path / name, time=2).volume(), volumes[2])


@pytest.mark.parametrize(
    ("lines", "right"),
    [
        (("spacings: 0.02 0.03 0.07", 'units: "cm" "cm" "cm"'), VOXEL),
        (("spacings: 200 0.3 0.0007", 'units: "microns" "mm" "m"'), VOXEL),
        ((SPACE, "space directions: (0.02,0,0) (0,0.03,0) (0,0,0.07)", 'space units: "cm" "cm" "cm"'), VOXEL),
        ((SPACE, f"space directions: {STEPS}", "kinds: domain domain list"), VOXEL),
        (("spacings: 0.2 0.3 1",), (1, 0.3, 0.2)),
        (("spacings: 0.2 0.3 nan",), None),
        (("spacings: 0.2 0.3 0.7", 'units: "pixel" "pixel" "pixel"'), None),
        ((f"spacings: {25.4 / 96} {25.4 / 96} 1",), None),
        ((SPACE, "space directions: (0.2,0,0) (0,0.3,0) (0,0.4,0.5)"), None),
        ((), None),
    ],
)
def test_an_nrrds_millimetres_are_true_or_absent(tmp_path, lines, right):
    calibration = volume_calibration(read_scan(write_nrrd(tmp_path / "a", VOLUME, *lines)))
    assert calibration.spacing == (right and pytest.approx(right))
    assert bool(calibration.reason) == (right is None)


def test_a_sheared_volume_has_true_slices_but_takes_no_spacing(tmp_path):
    scan = read_scan(write_nrrd(tmp_path / "a", VOLUME, SPACE, "space directions: (0.2,0,0) (0,0.3,0) (0,0.4,0.5)"))
    assert frame_spacing(scan) == pytest.approx(VOXEL[1:])
    with pytest.raises(SonoCutError, match="sheared"):
        scan.entered_spacing((0.5, 0.3, 0.2), 3)


ENCODINGS = {
    "gzip": (("encoding: gz",), gzip.compress(VOLUME.tobytes())),
    "bzip2": (("encoding: bzip2",), bz2.compress(VOLUME.tobytes())),
    "text": (("encoding: ascii",), " ".join(map(str, VOLUME.ravel())).encode()),
    "hex": (("encoding: hex",), VOLUME.tobytes().hex("\n", 30).encode()),
    "skips": (("line skip: 1", "byte skip: 3"), b"a line\nabc" + VOLUME.tobytes()),
    "from the end": (("byte skip: -1",), b"anything" + VOLUME.tobytes()),
    "big-endian": (("type: unsigned short", "endian: big"), VOLUME.astype(">u2").tobytes()),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_nrrd_encoding_gives_the_same_values(tmp_path, name):
    lines, content = ENCODINGS[name]
    assert np.array_equal(read_scan(write_nrrd(tmp_path / "a", VOLUME, *lines, content=content)).pixels, VOLUME)
    with pytest.raises(SonoCutError, match="damaged"):
        read_scan(write_nrrd(tmp_path / "a", VOLUME, *lines, content=content[: len(content) // 2]))


@pytest.mark.parametrize(
    "line", ["data file: s%02d.raw 0 4 1", "data file: LIST\n" + "\n".join(f"s{k:02}.raw" for k in range(5))]
)
def test_an_nrrd_may_keep_each_slice_in_a_file(tmp_path, line):
    for index, values in enumerate(VOLUME):
        (tmp_path / f"s{index:02}.raw").write_bytes(values.tobytes())
    scan = read_scan(write_nrrd(tmp_path / "a.nhdr", VOLUME, line, content=b""))
    assert np.array_equal(scan.pixels, VOLUME)
    assert len(scan.files) == 6


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz", "a.mhd"])
@pytest.mark.parametrize("seed", range(3))
def test_a_volume_lies_where_itk_puts_it(tmp_path, name, seed):
    to_lps = placement(VOXEL, (5, -7, 11), Rotation.random(rng=seed).as_matrix())
    scan = read_scan(write_placed(tmp_path / name, VOLUME, to_lps))
    assert scan.to_lps == pytest.approx(to_lps, abs=1e-5)
    assert volume_calibration(scan).spacing == pytest.approx(VOXEL)
    assert scan.beam is None


def test_an_nrrd_in_ras_is_turned_to_lps(tmp_path):
    path = write_nrrd(tmp_path / "a.nrrd", VOLUME, "space: RAS", f"space directions: {STEPS}", "space origin: (1,2,3)")
    image = sitk.ReadImage(path)
    assert (read_scan(path).to_lps @ (3, 2, 1, 1))[:3] == pytest.approx(image.TransformIndexToPhysicalPoint((3, 2, 1)))


def test_a_volume_that_is_one_row_thick_is_a_frame(tmp_path):
    scan = read_scan(write_placed(tmp_path / "a.nrrd", VOLUME[:, :1], placement(VOXEL)))
    assert np.array_equal(scan.frame(), VOLUME[:, 0])
    assert frame_spacing(scan) == pytest.approx((0.7, 0.2))
    assert scan.to_lps @ (2, 3, 0, 1) == pytest.approx((0.4, 0, 2.1, 1))


def nifti(path, **edits):
    """Each edit is an offset, a format and values."""
    content = bytearray(write_placed(path, VOLUME, placement(VOXEL)).read_bytes())
    for offset, layout, *values in edits.values():
        struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return read_scan(path)


def test_a_niftis_unit_counts_and_what_itk_makes_up_or_squares_does_not(tmp_path):
    path, no_sform = tmp_path / "a.nii", (254, "<h", 0)
    in_metres = nifti(path, units=(123, "B", 1), steps=(80, "<3f", 2e-4, 3e-4, 7e-4), sform=no_sform)
    assert volume_calibration(in_metres).spacing == pytest.approx(VOXEL)
    no_step = nifti(path, step=(88, "<f", 0), sform=no_sform)
    assert "how far apart" in volume_calibration(no_step).reason
    assert frame_spacing(no_step) == pytest.approx(VOXEL[1:])
    assert "two different" in volume_calibration(nifti(path, scaled=(280, "<f", -0.5))).reason
    shear = {"y": (304, "<f", 0.42), "z": (320, "<f", 0.56)}
    assert "sheared" in volume_calibration(nifti(path, **shear)).reason
    with pytest.raises(SonoCutError, match="sheared"):
        nifti(path, **shear, qform=(252, "<h", 0))


@pytest.mark.parametrize(
    ("fields", "right"),
    [
        ({"ElementSpacing": "0.02 0.03 0.07", "DistanceUnits": "cm"}, VOXEL),
        ({"ElementSize": "0.2 0.3 0.7"}, VOXEL),
        ({}, None),
    ],
)
def test_a_metaimages_millimetres_are_true_or_absent(tmp_path, fields, right):
    scan = read_scan(write_mha(tmp_path / "a.mha", VOLUME, **fields))
    assert volume_calibration(scan).spacing == (right and pytest.approx(right))


@pytest.mark.parametrize(
    ("orientation", "beam"),
    [("MFA", (0, 1, 0)), ("UF", (0, 1, 0)), ("MN", (0, -1, 0)), ("FM", (0, 0, 1)), ("NU", (0, 0, -1)), ("XX", None)],
)
def test_a_plus_recording_is_a_cine_that_says_where_its_beam_runs(tmp_path, orientation, beam):
    fields = {"UltrasoundImageOrientation": orientation, "Seq_Frame0001_Timestamp": "0.1"}
    as_nrrd = write_nrrd(tmp_path / "a.igs.nrrd", VOLUME, *(f"{key}:={value}" for key, value in fields.items()))
    for scan in (read_scan(write_mha(tmp_path / "a.igs.mha", VOLUME, **fields)), read_scan(as_nrrd)):
        assert (scan.kind, scan.beam) == (Kind.CINE, beam)
        assert np.array_equal(scan.pixels, VOLUME)


def test_plus_says_nothing_of_a_reconstructed_volumes_beam_and_its_raw_echoes_are_refused(tmp_path):
    assert read_scan(write_mha(tmp_path / "a.mha", VOLUME, UltrasoundImageOrientation="MFA")).beam is None
    with pytest.raises(SonoCutError, match="radio-frequency"):
        read_scan(write_mha(tmp_path / "a.mha", VOLUME, UltrasoundImageType="RF_REAL"))


def pages(path, values, **options):
    first, *others = map(Image.fromarray, values)
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_an_animated_picture_is_a_cine(tmp_path, name):
    scan = read_scan(pages(tmp_path / name, VOLUME))
    assert scan.kind is Kind.CINE
    assert np.array_equal(scan.pixels.reshape(*VOLUME.shape, -1)[..., 0], VOLUME)


def test_a_hyperstacks_description_sorts_its_pages(tmp_path):
    values = noise(6, 12, 14)
    path = tmp_path / "a.tif"
    assert read_scan(pages(path, values)).kind is Kind.PAGES
    assert read_scan(pages(path, values, description="ImageJ=1.54\nframes=6\n")).kind is Kind.CINE
    by_imagej = read_scan(pages(path, values, description="ImageJ=1.54\nslices=3\nframes=2\n"), time=1)
    assert np.array_equal(by_imagej.volume(), values[3:])
    by_ome = read_scan(pages(path, values, description='<Pixels DimensionOrder="XYTZC" SizeT="2" SizeZ="3">'), time=1)
    assert np.array_equal(by_ome.volume(), values[1::2])
    with pytest.raises(SonoCutError, match="2 channels"):
        read_scan(pages(path, values, description="ImageJ=1.54\nchannels=2\nslices=3\n"))


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.tif"])
def test_a_picture_with_oblong_pixels_takes_no_single_spacing(tmp_path, name):
    Image.fromarray(VOLUME[0]).save(tmp_path / name, dpi=(200, 100))
    scan = read_scan(tmp_path / name)
    assert scan.scale.pixel_aspect == pytest.approx(2, rel=1e-3)
    assert scan.entered_spacing((0.2, 0.1), 2) == (0.2, 0.1)
    with pytest.raises(SonoCutError, match="2 times as high"):
        scan.entered_spacing(0.1, 2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_tiff_is_read_as_viewers_show_it_and_placed_as_itk_does(tmp_path, orientation):
    Image.fromarray(VOLUME[0]).save(path := tmp_path / "a.tif", tiffinfo={274: orientation})
    scan, by_itk = read_scan(path), sitk.ReadImage(path)
    with path.open("rb") as stream:
        assert np.array_equal(scan.frame(), Image.open(stream))
    index = by_itk.TransformPhysicalPointToIndex((scan.to_lps @ (2, 9, 0, 1))[:2].tolist())
    assert np.ravel(by_itk[index])[0] == scan.frame()[9, 2]


@pytest.mark.parametrize("seed", range(40))
def test_a_garbled_nrrd_header_is_read_or_refused_by_name(tmp_path, seed):
    lines = (SPACE, f"space directions: {STEPS}", "kinds: domain domain domain", "space origin: (1,2,3)")
    content = bytearray(write_nrrd(path := tmp_path / "a", VOLUME, *lines).read_bytes())
    rng = np.random.default_rng(seed)
    content[rng.integers(9, content.index(b"\n\n"))] = rng.choice(list(b"0 (),-:\nx"))
    path.write_bytes(content)
    try:
        outcome = read_scan(path).pixels.size > 0
    except SonoCutError as error:
        outcome = "file" in str(error) or "NRRD" in str(error) or "image" in str(error)
    assert outcome
