"""Reading what scanners and converters write."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

from sonocut import SonoCutError, compare, phantoms, read_scan, segment_nodule
from sonocut.read.scan import Kind
from Testing.samples import write_dicom
from Testing.shared import shared

SCAN = phantoms.nodule()
GREY, RGB = SCAN.image, np.dstack([SCAN.image] * 3)


def itk(pixels, spacing=None):
    def write(path):
        image = sitk.GetImageFromArray(pixels, isVector=pixels.shape[-1] == 3)
        image.SetSpacing(spacing or image.GetSpacing())
        sitk.WriteImage(image, str(path))

    return write


def palette(path):
    table = (np.arange(256, dtype="<u2")[::-1] * 257).astype("<u2").tobytes()
    tables = {}
    for colour in ("Red", "Green", "Blue"):
        tables |= {
            f"{colour}PaletteColorLookupTableDescriptor": [256, 0, 16],
            f"{colour}PaletteColorLookupTableData": table,
        }
    write_dicom(path, 255 - GREY, "PALETTE COLOR", **tables)


def indexed(path):
    picture = Image.fromarray(255 - GREY).convert("P")
    picture.putpalette([level for level in range(255, -1, -1) for _ in range(3)])
    picture.save(path)


def without_preamble(path):
    data = pydicom.dcmread(write_dicom(path, GREY))
    data.preamble, data.file_meta = None, pydicom.dataset.FileMetaDataset()
    pydicom.dcmwrite(path, data, implicit_vr=True, little_endian=True, force_encoding=True)


WRITERS = {
    **{f"grey.{suffix}": Image.fromarray(GREY).save for suffix in ("png", "bmp", "tif", "PNG")},
    **{f"alpha.{suffix}": Image.fromarray(RGB).convert("RGBA").save for suffix in ("png", "bmp", "tiff")},
    **{f"palette.{suffix}": indexed for suffix in ("png", "bmp", "tif")},
    **{f"deep.{suffix}": itk(GREY * np.uint16(16)) for suffix in ("png", "tif", "nrrd", "nii.gz", "mha")},
    **{f"float.{suffix}": itk((GREY / 255).astype(np.float32)) for suffix in ("tif", "nhdr", "nii", "mhd")},
    **{f"colour.{suffix}": itk(RGB) for suffix in ("nrrd", "nii", "mha")},
    "grey-alpha.png": Image.fromarray(GREY).convert("LA").save,
    "grey-alpha.tif": Image.fromarray(GREY).convert("LA").save,
    "big.tif": lambda path: Image.fromarray(GREY).save(path, big_tiff=True, dpi=(111, 111)),
    "deep-colour.png": itk(RGB * np.uint16(16)),
    "white-is-zero.tif": lambda path: Image.fromarray(GREY).save(path, tiffinfo={262: 0}),
    "one-slice.nrrd": itk(GREY[None]),
    "IM0001": lambda path: write_dicom(path, GREY),
    "inverted.dcm": lambda path: write_dicom(path, 65535 - GREY * np.uint16(257), "MONOCHROME1"),
    "rle.dcm": lambda path: write_dicom(path, RGB, "RGB", syntax=pydicom.uid.RLELossless),
    "jpeg-ls.dcm": lambda path: write_dicom(path, GREY, syntax=pydicom.uid.JPEGLSLossless),
    "jpeg-ls-inverted.dcm": lambda path: write_dicom(
        path, 255 - GREY, "MONOCHROME1", syntax=pydicom.uid.JPEGLSLossless
    ),
    "ybr.dcm": lambda path: write_dicom(path, np.dstack([GREY, *[np.full_like(GREY, 128)] * 2]), "YBR_FULL"),
    "palette.dcm": palette,
    "bare.dcm": without_preamble,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_picture_gives_the_same_outline_and_no_millimetres(tmp_path, name):
    (folder := tmp_path / "Müller 甲状腺").mkdir()
    WRITERS[name](folder / name)
    scan = read_scan(folder / name)
    assert (segment_nodule(scan.frame(), SCAN.box).mask ^ segment_nodule(GREY, SCAN.box).mask).sum() <= 2
    assert scan.calibration(SCAN.box).spacing is None
    assert scan.calibration(SCAN.box).reason


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_read_as_viewers_turn_it_and_placed_as_slicer_does_not(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(GREY).save(tmp_path / "a.jpg", exif=exif, quality=95, dpi=(300, 300))
    scan, stored = read_scan(tmp_path / "a.jpg"), sitk.ReadImage(tmp_path / "a.jpg")
    assert scan.frame().shape == GREY.shape[:: 1 if orientation < 5 else -1]
    for row, col in ((3, 200), (150, 17)):
        assert (
            scan.frame()[row, col]
            == stored[stored.TransformPhysicalPointToIndex((scan.to_lps @ (col, row, 0, 1))[:2].tolist())]
        )
    assert "print resolution" in scan.calibration(SCAN.box).reason


@pytest.mark.parametrize(
    "name",
    [
        "grey.png",
        "grey.bmp",
        "grey.tif",
        "a.jpg",
        "deep.nrrd",
        "deep.nii.gz",
        "float.nii",
        "deep.mha",
        "IM0001",
        "rle.dcm",
        "jpeg-ls.dcm",
    ],
)
@pytest.mark.parametrize("kept", [0, 0.003, 0.6, 0.97])
def test_a_truncated_file_is_refused(tmp_path, name, kept):
    WRITERS.get(name, Image.fromarray(GREY).save)(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(SonoCutError, match=r"empty|damaged"):
        read_scan(path)


def test_oversized_private_and_foreign_files_are_refused_from_their_headers(tmp_path):
    files = {
        "too large": b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2000 2000 2000\nencoding: raw\n\n",
        "export it as a Cartesian": b"KRETZFILE 1.0   ",
        "is not PNG": b"Dear colleague",
    }
    for cause, content in files.items():
        (tmp_path / "a.nrrd").write_bytes(content)
        with pytest.raises(SonoCutError, match=cause):
            read_scan(tmp_path / "a.nrrd")


@pytest.mark.parametrize(
    ("name", "kind", "right"),
    [
        ("JPGLosslessP14SV1_1s_1f_8b.dcm", Kind.FRAME, 0.2548),
        ("OBXXXX1A_rle.dcm", Kind.FRAME, 0.2623),
        ("OBXXXX1A_rle_2frame.dcm", Kind.CINE, 0.2623),
        ("gdcm-US-ALOKA-16.dcm", Kind.FRAME, 0.3827),
        ("examples_ybr_color.dcm", Kind.CINE, None),
        ("US1_J2KR.dcm", Kind.FRAME, None),
        ("color-pl.dcm", Kind.FRAME, None),
        ("color-px.dcm", Kind.FRAME, None),
        ("SpinePhantomFreehandReconstructed.mha", Kind.VOLUME, 0.5),
        ("NwirePhantomFreehand.igs.mha", Kind.CINE, None),
    ],
)
def test_real_scanner_files(name, kind, right):
    scan = read_scan(path := shared("scanner-files", name))
    assert scan.kind is kind
    assert scan.calibration((70, 130, 105, 146)).spacing == (right and pytest.approx((right, right), abs=1e-4))
    assert (
        np.corrcoef(scan.pixels.ravel()[::7], sitk.GetArrayFromImage(sitk.ReadImage(path)).ravel()[::7])[0, 1] > 0.999
    )


def test_the_scale_is_that_of_the_region_that_holds_the_box(tmp_path):
    scan = read_scan(
        write_dicom(tmp_path / "a", GREY, regions=[((0, 0, 150, 130), 0.1, 0.2), ((0, 130, 150, 261), 0.3, 0.3)])
    )
    assert scan.calibration((10, 10, 90, 90)).spacing == pytest.approx((0.1, 0.2))
    assert scan.calibration((80, 140, 160, 250)).spacing == pytest.approx((0.3, 0.3))
    assert "different scales" in scan.calibration((10, 100, 90, 200)).reason
    assert "outside" in scan.calibration((140, 10, 210, 90)).reason


def test_header_spacings_and_time_axes(tmp_path):
    def written(pixels, spacing):
        itk(pixels, spacing)(tmp_path / "a.nrrd")
        return read_scan(tmp_path / "a.nrrd")

    assert written(GREY, (0.2, 0.3)).calibration(SCAN.box).spacing == pytest.approx((0.3, 0.2))
    assert "96 dpi" in written(GREY, (25.4 / 96,) * 2).calibration(SCAN.box).reason
    stack = np.array([GREY] * 6)
    assert written(stack, (0.2, 0.3, 1)).calibration((0, 0, 0, 6, 9, 9)).spacing == pytest.approx((1, 0.3, 0.2))
    sitk.WriteImage(
        sitk.GetImageFromArray(np.moveaxis(stack, 0, -1)[None].copy(), isVector=True), tmp_path / "a.seq.nrrd"
    )
    sitk.WriteImage(sitk.GetImageFromArray(stack[:, None], isVector=False), tmp_path / "a.nii")
    for path in (
        tmp_path / "a.seq.nrrd",
        tmp_path / "a.nii",
        write_dicom(tmp_path / "b", stack, SpacingBetweenSlices=2),
    ):
        assert compare(read_scan(path).frame(5) > 128, GREY > 128).iou == 1
        with pytest.raises(SonoCutError, match="time, not depth"):
            read_scan(path).volume()


def test_an_enhanced_ultrasound_volume_has_depth(tmp_path):
    def group(name, **values):
        item, holder = pydicom.Dataset(), pydicom.Dataset()
        item.update(values)
        setattr(holder, name, [item])
        return holder

    path = write_dicom(
        tmp_path / "a",
        np.array([GREY] * 6),
        SOPClassUID=pydicom.uid.EnhancedUSVolumeStorage,
        SharedFunctionalGroupsSequence=[group("PixelMeasuresSequence", PixelSpacing=[0.3, 0.2])],
        PerFrameFunctionalGroupsSequence=[
            group("PlanePositionVolumeSequence", ImagePositionVolume=[0, 0, 0.7 * k]) for k in range(6)
        ],
    )
    scan = read_scan(path)
    assert scan.volume().shape == (6, *GREY.shape)
    assert scan.calibration((0, 0, 0, 6, 9, 9)).spacing == pytest.approx((0.7, 0.3, 0.2))
    assert np.linalg.norm(scan.to_lps[:3, :3], axis=0) == pytest.approx(
        sitk.ReadImage(path, imageIO="GDCMImageIO").GetSpacing()
    )


@pytest.mark.parametrize(
    "name", ["JPGLosslessP14SV1_1s_1f_8b.dcm", "examples_ybr_color.dcm", "SpinePhantomFreehandReconstructed.mha"]
)
def test_truncated_real_files_are_refused(tmp_path, name):
    content = shared("scanner-files", name).read_bytes()
    for kept in np.random.default_rng(0).integers(1, len(content) - 50, 6):
        (tmp_path / name).write_bytes(content[:kept])
        with pytest.raises(SonoCutError, match="damaged"):
            read_scan(tmp_path / name)


@pytest.mark.parametrize(("unit", "right"), [("mm", 0.02), ("cm", 0.2), ("pixel", None)])
def test_the_unit_of_an_nrrd_counts(tmp_path, unit, right):
    header = f'NRRD0004\ntype: uchar\ndimension: 2\nsizes: 260 220\nspacings: 0.02 0.02\nunits: "{unit}" "{unit}"\n'
    (tmp_path / "a.nrrd").write_bytes(f"{header}encoding: raw\n\n".encode() + GREY.tobytes())
    assert read_scan(tmp_path / "a.nrrd").calibration(SCAN.box).spacing == (right and pytest.approx((right, right)))
