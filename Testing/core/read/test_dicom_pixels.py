"""DICOM pixels decode right, whatever the header claims."""

import io

import jpeg_ls
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import encaps, uid

from sonocut import SonoCutError, phantoms, read_scan
from sonocut.read.scan import Kind
from Testing.dicom_samples import changed, noise, write_streams
from Testing.rasters import frame_spacing
from Testing.samples import write_dicom

GREY = np.ascontiguousarray(phantoms.nodule().image[:96, :128])
RGB = np.dstack([GREY] * 3)
RGB[20:40, 30:60] = (200, 40, 30)
YBR = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
LABELS = ["RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT"]


def error_of(path, right=RGB):
    frame = read_scan(path).frame()
    assert frame.shape == right.shape
    return np.abs(frame.astype(int) - right).mean()


def encoded(pixels, name, **options):
    Image.fromarray(pixels).save(stream := io.BytesIO(), name, **options)
    return stream.getvalue()


def without_marks(jpeg):
    """Without the first segment, which is JFIF's or Adobe's, and with components that are merely numbered."""
    bare = jpeg[:2] + jpeg[4 + int.from_bytes(jpeg[4:6]) :]
    bare = bare.replace(b"R\x11\x00G\x11\x00B\x11", b"\x01\x11\x00\x02\x11\x00\x03\x11", 1)
    return bare.replace(b"\x03R\x00G\x00B\x00", b"\x03\x01\x00\x02\x00\x03\x00", 1)


def jpeg_ls_of(pixels, by_plane=False):
    stored = np.ascontiguousarray(np.moveaxis(pixels, -1, 0)) if by_plane else pixels
    return bytes(jpeg_ls.encode_array(stored, interleave_mode=None if pixels.ndim == 2 else 0 if by_plane else 2))


UNMARKED_RGB = without_marks(encoded(RGB, "JPEG", quality=98, keep_rgb=True))
STREAMS = {
    "JFIF": (uid.JPEGBaseline8Bit, encoded(RGB, "JPEG", quality=98, subsampling=1)),
    "progressive": (uid.JPEGBaseline8Bit, encoded(RGB, "JPEG", quality=98, progressive=True)),
    "Adobe RGB": (uid.JPEGBaseline8Bit, encoded(RGB, "JPEG", quality=98, keep_rgb=True)),
    "unmarked YCbCr": (uid.JPEGBaseline8Bit, without_marks(encoded(RGB, "JPEG", quality=98, subsampling=0))),
    "unmarked RGB": (uid.JPEGBaseline8Bit, UNMARKED_RGB),
    "short Adobe mark": (uid.JPEGBaseline8Bit, b"\xff\xd8\xff\xee\0\x0cAdobe\0\0\0\0\0" + UNMARKED_RGB[2:]),
    "J2K with transform": (uid.JPEG2000Lossless, encoded(RGB, "JPEG2000", no_jp2=True, mct=1)),
    "J2K of RGB": (uid.JPEG2000Lossless, encoded(RGB, "JPEG2000", no_jp2=True, mct=0)),
    "J2K of YCbCr": (uid.JPEG2000Lossless, encoded(YBR, "JPEG2000", no_jp2=True, mct=0)),
    "JP2 file": (uid.JPEG2000, encoded(RGB, "JPEG2000")),
    "J2K called HTJ2K": (uid.HTJ2KLossless, encoded(RGB, "JPEG2000", no_jp2=True)),
    "J2K called JPEG": (uid.JPEGBaseline8Bit, encoded(RGB, "JPEG2000", no_jp2=True)),
    "JPEG called lossless": (uid.JPEGLosslessSV1, encoded(RGB, "JPEG", quality=98)),
    "JPEG-LS": (uid.JPEGLSLossless, jpeg_ls_of(RGB)),
    "JPEG-LS of YCbCr": (uid.JPEGLSLossless, jpeg_ls_of(YBR)),
    "JPEG-LS by plane": (uid.JPEGLSLossless, jpeg_ls_of(RGB, by_plane=True)),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_streams_own_colour_space_and_layout_win(tmp_path, name):
    syntax, stream = STREAMS[name]
    for label in LABELS:
        for planar in (0, 1):
            path = write_streams(tmp_path / "a", [stream], syntax, RGB, label, PlanarConfiguration=planar)
            assert error_of(path) < 2, (label, planar)


@pytest.mark.parametrize("stored", [RGB, YBR], ids=["RGB", "YCbCr"])
@pytest.mark.parametrize("layout", ["by pixel", "by plane", "RLE"])
def test_uncompressed_colour_is_read_as_it_is_stored(tmp_path, stored, layout):
    for label in LABELS:
        for planar in (0, 1):
            path = write_dicom(tmp_path / "a", stored, "RGB", syntax=uid.RLELossless if layout == "RLE" else None)
            content = {"PixelData": np.moveaxis(stored, -1, 0).tobytes()} if layout == "by plane" else {}
            changed(path, PhotometricInterpretation=label, PlanarConfiguration=planar, **content)
            assert error_of(path) < 2, (label, planar)


@pytest.mark.parametrize("label", ["YBR_FULL_422", "YBR_FULL"])
def test_halved_chroma_is_told_by_its_length(tmp_path, label):
    packed = np.dstack([YBR[:, ::2, 0], YBR[:, 1::2, 0], YBR[:, ::2, 1], YBR[:, ::2, 2]])
    path = changed(write_dicom(tmp_path / "a", RGB, "RGB"), PixelData=packed.tobytes(), PhotometricInterpretation=label)
    assert error_of(path) < 2


@pytest.mark.parametrize("planar", [0, 1])
def test_a_true_header_is_believed_where_the_pixels_are_not_grey(tmp_path, planar):
    smooth = np.asarray(Image.fromarray(noise(6, 8, 3)).resize((128, 96), Image.Resampling.BICUBIC))
    sepia = (GREY[..., None] * (1.0, 0.8, 0.5)).astype(np.uint8)
    for pixels in (smooth, sepia):
        content = np.moveaxis(pixels, -1, 0) if planar else pixels
        path = changed(
            write_dicom(tmp_path / "a", pixels, "RGB"), PixelData=content.tobytes(), PlanarConfiguration=planar
        )
        assert error_of(path, pixels) == 0


def test_the_number_of_samples_is_the_streams(tmp_path):
    syntax, colour = STREAMS["JFIF"]
    assert error_of(write_streams(tmp_path / "a", [colour], syntax, GREY, "MONOCHROME2")) < 2
    assert error_of(write_streams(tmp_path / "a", [encoded(GREY, "JPEG", quality=98)], syntax, RGB, "RGB"), GREY) < 2


def test_the_size_is_the_streams_and_then_the_headers_scale_is_none(tmp_path):
    half = encoded(np.ascontiguousarray(GREY[::2, ::2]), "JPEG")
    scan = read_scan(
        write_streams(tmp_path / "a", [half], uid.JPEGBaseline8Bit, GREY, "MONOCHROME2", PixelSpacing=[0.2, 0.2])
    )
    assert (scan.shape, frame_spacing(scan)) == ((1, 48, 64), None)


def test_deep_inverted_and_palette_frames_decode_in_any_compression(tmp_path):
    deep = GREY.astype(np.uint16) * 16
    for syntax, stream in (
        (uid.JPEGLSLossless, jpeg_ls_of(4095 - deep)),
        (uid.JPEG2000, encoded(4095 - deep, "JPEG2000")),
    ):
        path = write_streams(tmp_path / "a", [stream], syntax, deep, "MONOCHROME1", BitsStored=12, HighBit=11)
        assert error_of(path, deep) == 0
    tables = {}
    for colour in ("Red", "Green", "Blue"):
        tables[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tables[f"{colour}PaletteColorLookupTableData"] = np.arange(255, -1, -1, dtype="<u2").tobytes()
    path = write_streams(tmp_path / "a", [jpeg_ls_of(255 - GREY)], uid.JPEGLSLossless, GREY, "PALETTE COLOR", **tables)
    assert error_of(path, np.dstack([GREY] * 3)) == 0


def test_a_cine_may_split_its_frames_into_fragments_and_leave_out_their_number(tmp_path):
    frames = np.array([np.roll(GREY, 9 * index, 1) for index in range(3)])
    streams = [encoded(frame, "JPEG", quality=98) for frame in frames]
    path = write_streams(tmp_path / "a", streams, uid.JPEGBaseline8Bit, frames, "MONOCHROME2")
    changed(path, PixelData=encaps.encapsulate(streams, fragments_per_frame=3, has_bot=False))
    assert np.abs(read_scan(path).pixels.astype(int) - frames).mean() < 2
    uncounted = read_scan(changed(write_dicom(tmp_path / "b", frames), NumberOfFrames=None))
    assert uncounted.kind is Kind.CINE
    assert np.array_equal(uncounted.pixels, frames)


def test_big_endian_deflated_and_falsely_compressed_files_are_sound(tmp_path):
    deep = GREY.astype(np.uint16) * 200
    for syntax in (uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian):
        data = pydicom.dcmread(write_dicom(tmp_path / "a", deep))
        data.file_meta.TransferSyntaxUID = syntax
        data.PixelData = deep.astype("<u2" if syntax.is_little_endian else ">u2").tobytes()
        pydicom.dcmwrite(tmp_path / "b", data, enforce_file_format=True)
        assert error_of(tmp_path / "b", deep) == 0
    content = write_dicom(tmp_path / "a", GREY).read_bytes()
    (tmp_path / "b").write_bytes(content.replace(uid.ExplicitVRLittleEndian.encode(), uid.RLELossless.encode()))
    assert error_of(tmp_path / "b", GREY) == 0


@pytest.mark.parametrize("name", ["JFIF", "J2K of RGB", "JPEG-LS"])
def test_a_cut_frame_in_a_whole_file_is_damaged(tmp_path, name):
    syntax, stream = STREAMS[name]
    with pytest.raises(SonoCutError, match="damaged"):
        read_scan(write_streams(tmp_path / "a", [stream[: len(stream) // 2]], syntax, RGB, "RGB"))


def test_a_coding_without_a_decoder_is_not_called_damaged(tmp_path):
    path = write_streams(tmp_path / "a", [b"\xff\x0a" + bytes(98)], uid.JPEG2000MC, GREY, "MONOCHROME2")
    with pytest.raises(SonoCutError, match="compressed in a way that cannot be read"):
        read_scan(path)
