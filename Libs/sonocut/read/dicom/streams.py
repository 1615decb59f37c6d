"""What a compressed frame says of itself. Where the DICOM header disagrees, the stream is right."""

import struct
from dataclasses import dataclass

from pydicom import uid

_JPEG_START = b"\xff\xd8"
_J2K_START = b"\xff\x4f\xff\x51"
_JP2_BOX = b"\0\0\0\x0cjP  "
_END = b"\xff\xd9"
_FILL, _SCAN, _JFIF, _ADOBE = 0xFF, 0xDA, 0xE0, 0xEE
_JPEG_KINDS = {
    0xC0: uid.JPEGBaseline8Bit,
    0xC1: uid.JPEGExtended12Bit,
    0xC2: uid.JPEGExtended12Bit,  # progressive, which the same decoders read
    0xC3: uid.JPEGLossless,
    0xF7: uid.JPEGLSLossless,
}
"""By the marker that starts the frame."""
_ADOBE_TRANSFORM = 11
_J2K_CODING_STYLE = 0x52
_J2K_TRANSFORM = 4
_J2K_SIGNED = 0x80


@dataclass(frozen=True)
class Stream:
    """The header of one compressed frame."""

    syntax: uid.UID
    """A transfer syntax whose decoder reads it."""
    rows: int
    cols: int
    samples: int
    bits: int
    is_signed: bool = False
    is_luma_chroma: bool | None = None
    """Whether its decoder's three samples are YCbCr and not RGB. None if it does not say."""


def _segments(content: bytes, start: int) -> dict[int, bytes]:
    """The first segment of each marker before the coded pixels."""
    segments: dict[int, bytes] = {}
    while content[start] == _FILL and content[start + 1] != _SCAN:
        if content[start + 1] == _FILL:
            start += 1
            continue
        (length,) = struct.unpack_from(">H", content, start + 2)
        segments.setdefault(content[start + 1], content[start + 4 : start + 2 + length])
        start += 2 + length
    return segments


def _jpeg_is_luma_chroma(segments: dict[int, bytes], components: bytes) -> bool | None:
    """The marks that libjpeg goes by, in its order."""
    names, samplings = components[0::3], components[1::3]
    if segments.get(_JFIF, b"").startswith(b"JFIF"):
        return True
    adobe = segments.get(_ADOBE, b"")
    if adobe.startswith(b"Adobe") and len(adobe) > _ADOBE_TRANSFORM:  # some writers cut it short
        return adobe[_ADOBE_TRANSFORM] != 0
    if names == b"RGB":
        return False
    return True if len(set(samplings)) > 1 else None  # only chroma is ever thinned out


def _jpeg(content: bytes) -> Stream | None:
    segments = _segments(content, len(_JPEG_START))
    marker = next((marker for marker in segments if marker in _JPEG_KINDS), None)
    if marker is None:
        return None
    bits, rows, cols, samples = struct.unpack_from(">BHHB", segments[marker])
    syntax = _JPEG_KINDS[marker]
    if syntax == uid.JPEGExtended12Bit and bits == 8:
        syntax = uid.JPEGBaseline8Bit
    is_lossless = syntax in (uid.JPEGLossless, uid.JPEGLSLossless)
    is_luma_chroma = None if is_lossless else _jpeg_is_luma_chroma(segments, segments[marker][6:])
    return Stream(syntax, rows, cols, samples, bits, is_luma_chroma=is_luma_chroma)


def _jpeg_2000(content: bytes) -> Stream:
    start = content.index(_J2K_START)
    right, bottom, left, top = struct.unpack_from(">4I", content, start + 8)
    samples, depth = struct.unpack_from(">HB", content, start + 40)
    style = b""
    position = start + 2
    while not style:
        _, marker, length = struct.unpack_from(">BBH", content, position)
        style = content[position + 4 : position + 2 + length] if marker == _J2K_CODING_STYLE else b""
        position += 2 + length
    is_luma_chroma = False if style[_J2K_TRANSFORM] else None  # the decoder undoes the stream's own transform
    bits = depth % _J2K_SIGNED + 1
    return Stream(uid.JPEG2000, bottom - top, right - left, samples, bits, depth >= _J2K_SIGNED, is_luma_chroma)


def describe(content: bytes) -> Stream | None:
    """The header of a frame in any JPEG coding that there is a decoder for."""
    if content.startswith(_JPEG_START):
        return _jpeg(content)
    return _jpeg_2000(content) if content.startswith((_J2K_START, _JP2_BOX)) else None


def is_whole(content: bytes) -> bool:
    """Whether a frame has its end marker. Some decoders would fill in what is missing."""
    return _END in content[len(content) // 2 :]
