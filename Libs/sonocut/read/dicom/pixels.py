"""A DICOM file's frames as grey levels or RGB.

The stored bytes decide how they are decoded, since scanners and converters often leave a header that no longer fits.
"""

import io
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from PIL import JpegImagePlugin
from pydicom import Dataset, encaps, uid
from pydicom.pixels import apply_color_lut, pixel_array

from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read import itk, video
from sonocut.read.dicom import colour, streams
from sonocut.read.dicom.header import frame_count, number_in, reading
from sonocut.read.problems import damaged

_ITEM_TAG = b"\xfe\xff\x00\xe0"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_LUMA_CHROMA = ("YBR_FULL", "YBR_PARTIAL")
"""How the names start. YBR_RCT and YBR_ICT are RGB once a JPEG 2000 decoder is done."""
_RLE_HEADER = 64
_MAX_RLE_SEGMENTS = 15


@dataclass(frozen=True, eq=False)
class _Samples:
    """Decoded frames whose values are still to be interpreted."""

    frames: np.ndarray
    is_luma_chroma: bool | None = None
    """What the compressed stream says, if it does."""


def _photometric(data: Dataset) -> str:
    return str(data.get("PhotometricInterpretation") or "").strip().upper()


def _unpacked(data: Dataset, syntax: uid.UID, samples: int, photometric: str = "RGB") -> np.ndarray:
    """What pydicom decodes, told the true layout and left to interpret nothing."""
    bits = data.BitsAllocated
    options = {
        "samples_per_pixel": samples,
        "photometric_interpretation": photometric if samples == 3 else "MONOCHROME2",
        "planar_configuration": int(data.get("PlanarConfiguration") == 1 and photometric == "RGB"),
        "bits_stored": min(data.get("BitsStored") or bits, bits),
        "pixel_representation": data.get("PixelRepresentation") or 0,
        "number_of_frames": frame_count(data),
    }
    data.file_meta.TransferSyntaxUID = syntax
    values = pixel_array(data, raw=True, **options)  # type: ignore[arg-type]
    frames = values.reshape(-1, data.Rows, data.Columns, *([3] if samples == 3 else []))
    return frames.astype(frames.dtype.newbyteorder("="), copy=False)


def _uncompressed(data: Dataset, length: int) -> _Samples:
    """The length tells how many samples a pixel has."""
    is_big_endian = data.original_encoding[1] is False
    syntax = uid.ExplicitVRBigEndian if is_big_endian else uid.ExplicitVRLittleEndian
    one_sample = math.ceil(frame_count(data) * data.Rows * data.Columns * data.BitsAllocated / 8)
    claims_colour = data.get("SamplesPerPixel") == 3 or _photometric(data).startswith(("RGB", "YBR"))
    samples, rest = divmod(length, one_sample)
    if claims_colour and samples >= 3:
        frames = _unpacked(data, syntax, 3)
        return _Samples(colour.in_right_layout(frames, is_by_plane=data.get("PlanarConfiguration") == 1))
    if claims_colour and rest > 1:  # one byte may pad it to an even length
        raise ValueError("it has too few pixels for its size.")
    if claims_colour and samples == 2:
        return _Samples(_unpacked(data, syntax, 3, "YBR_FULL_422"), is_luma_chroma=True)
    return _Samples(_unpacked(data, syntax, 1))


def _baseline_jpeg(content: bytes, keeps_samples: bool) -> np.ndarray:
    with JpegImagePlugin.JpegImageFile(io.BytesIO(content)) as picture:
        if keeps_samples:
            picture.draft("YCbCr", picture.size)
        return np.asarray(picture)


def _by_pillow(contents: list[bytes], stream: streams.Stream, data: Dataset) -> _Samples:
    """The decoder converts from YCbCr unless the stream says RGB, so it is stopped where the samples are RGB."""
    keeps_samples = False
    if stream.samples == 3 and stream.is_luma_chroma is not False:
        stored = _baseline_jpeg(contents[len(contents) // 2], keeps_samples=True)
        keeps_samples = not colour.is_luma_chroma(stored, stream.is_luma_chroma or _photometric(data) != "RGB")
    frames = np.empty((len(contents), stream.rows, stream.cols, *([3] if stream.samples == 3 else [])), np.uint8)
    for index, content in enumerate(contents):
        frames[index] = _baseline_jpeg(content, keeps_samples)
    return _Samples(frames, is_luma_chroma=False)


def _by_itk(path: Path, contents: list[bytes], stream: streams.Stream, data: Dataset) -> _Samples:
    """SimpleITK reads files only, and believes their headers. It gets one that is written from the stream."""
    if not all(streams.is_whole(content) for content in contents):
        raise damaged(path, "a frame ends before its last pixel.")
    bare = Dataset()
    bare.file_meta = pydicom.dataset.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = stream.syntax
    bare.SOPClassUID, bare.SOPInstanceUID = uid.UltrasoundMultiFrameImageStorage, uid.generate_uid()
    bare.NumberOfFrames, bare.Rows, bare.Columns = len(contents), stream.rows, stream.cols
    bare.SamplesPerPixel, bare.PlanarConfiguration = stream.samples, 0
    bare.PhotometricInterpretation = "RGB" if stream.samples == 3 else "MONOCHROME2"
    bare.BitsAllocated, bare.BitsStored, bare.HighBit = 8 * math.ceil(stream.bits / 8), stream.bits, stream.bits - 1
    bare.PixelRepresentation = int(stream.is_signed or data.get("PixelRepresentation") == 1)
    bare.add_new("PixelData", "OB", encaps.encapsulate(contents))
    try:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "frames.dcm")
            bare.save_as(copy, enforce_file_format=True)
            frames = itk.decode(itk.open_header(copy, "GDCMImageIO"))[0]
    except OSError:
        raise SonoCutError(f"The file {path} cannot be decoded, for lack of room in the temporary folder.") from None
    except SonoCutError:
        raise damaged(path, "its compressed frames cannot be decoded.") from None
    if stream.samples == 1:
        return _Samples(frames[..., 0])
    return _Samples(colour.in_right_layout(frames, is_by_plane=False), stream.is_luma_chroma)


def _compressed(path: Path, data: Dataset) -> _Samples:
    syntax = data.file_meta.get("TransferSyntaxUID")
    if syntax in uid.MPEGTransferSyntaxes:
        fragments = list(encaps.generate_fragments(data.PixelData))[1:]  # the first is the table of offsets
        return _Samples(video.decode_clip(path, b"".join(fragments)), is_luma_chroma=False)
    contents = list(encaps.generate_frames(data.PixelData, number_of_frames=frame_count(data)))
    stream = streams.describe(contents[0])
    if stream is not None and stream.samples in (1, 3):
        check_size((len(contents), stream.rows, stream.cols))
        if stream.syntax == uid.JPEGBaseline8Bit:
            return _by_pillow(contents, stream, data)
        return _by_itk(path, contents, stream, data)
    segments, first_offset = np.frombuffer(contents[0], "<u4", 2)
    if 0 < segments <= _MAX_RLE_SEGMENTS and first_offset == _RLE_HEADER:
        return _Samples(_unpacked(data, uid.RLELossless, int(segments) * 8 // data.BitsAllocated))
    raise SonoCutError(
        f"The file {path} is compressed in a way that cannot be read ({getattr(syntax, 'name', 'unnamed')}). "
        "Export it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE."
    )


def _interpreted(samples: _Samples, data: Dataset) -> np.ndarray:
    frames, photometric = samples.frames, _photometric(data)
    if frames.ndim == 4:
        is_claimed = photometric.startswith(_LUMA_CHROMA) if samples.is_luma_chroma is None else samples.is_luma_chroma
        return colour.to_rgb(frames) if colour.is_luma_chroma(frames[len(frames) // 2], is_claimed) else frames
    if photometric == "PALETTE COLOR":
        return np.asarray(apply_color_lut(frames, data))
    is_falling = (number_in(data, "RescaleSlope") or 1) < 0
    if (photometric == "MONOCHROME1") == is_falling:
        return frames
    if frames.dtype.kind != "u":
        return np.asarray(-1 - frames)
    bits = min(data.get("BitsStored") or data.BitsAllocated, 8 * frames.itemsize)
    return np.asarray(max(2**bits - 1, int(frames.max())) - frames)


def decode_frames(path: Path, count: int | None = None) -> np.ndarray:
    """Every frame of a file. `count` says how many there are, where the header counts something else."""
    with reading(path):
        data = pydicom.dcmread(path, force=True)
        keyword = next((keyword for keyword in _PIXEL_KEYWORDS if keyword in data), None)
        stored = None if keyword is None else data.get_item(keyword)
        if stored is None or not stored.value:
            raise damaged(path, "it holds no whole pixel data.")
        if getattr(stored, "length", _UNDEFINED_LENGTH) not in (_UNDEFINED_LENGTH, len(stored.value)):
            raise damaged(path, "it ends before its last pixel.")
        if count is not None:
            data.NumberOfFrames = count
        is_compressed = stored.value.startswith(_ITEM_TAG)
        samples = _compressed(path, data) if is_compressed else _uncompressed(data, len(stored.value))
        return _interpreted(samples, data)
