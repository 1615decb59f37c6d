"""Reading what scanners and converters write."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

from sonocut import SonoCutError, phantoms, read_scan, segment_nodule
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
    "grey.gif": Image.fromarray(GREY).save,
    "lossless.webp": lambda path: Image.fromarray(GREY).save(path, lossless=True),
    "pair.hdr": itk(GREY),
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


@pytest.mark.parametrize(
    "name", ["JPGLosslessP14SV1_1s_1f_8b.dcm", "examples_ybr_color.dcm", "SpinePhantomFreehandReconstructed.mha"]
)
def test_truncated_real_files_are_refused(tmp_path, name):
    content = shared("scanner-files", name).read_bytes()
    for kept in np.random.default_rng(0).integers(1, len(content) - 50, 6):
        (tmp_path / name).write_bytes(content[:kept])
        with pytest.raises(SonoCutError, match="damaged"):
            read_scan(tmp_path / name)


def test_a_region_that_no_longer_fits_still_says_where_slicer_puts_the_frames():
    scan = read_scan(shared("scanner-files", "examples_ybr_color.dcm"))
    assert np.diag(scan.to_lps) == pytest.approx((0.5105, 0.5105, 1, 1), abs=1e-4)
