"""Video clips, through PyAV. It is an optional extra of the command, and is never installed into Slicer."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read.problems import damaged
from sonocut.read.raster import Axes, Raster

NO_SCALE = "a video clip holds no scale"
_SUFFIXES = (".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv")
_SIGNATURES = ((8, b"AVI "), (4, b"ftyp"), (4, b"moov"), (0, b"\x1aE\xdf\xa3"), (0, b"0&\xb2u"), (0, b"\0\0\1\xba"))
"""Where each container has its mark: AVI, MP4, QuickTime, Matroska, Windows Media and MPEG."""
_CONTAINERS = "avi,mov,matroska,asf,mpeg,mpegts,mpegvideo,h264,hevc,m4v"
"""No playlist format, which could make the library open other files or addresses."""
_QUARTER_TURN = 90


def is_video(path: Path, start: bytes) -> bool:
    """Whether a file's first bytes or its name say that it is a clip."""
    has_signature = any(start.startswith(signature, offset) for offset, signature in _SIGNATURES)
    return has_signature or path.suffix.lower() in _SUFFIXES


@contextlib.contextmanager
def _opened(path: Path, content: bytes | None) -> Iterator[Any]:
    """The video stream of a file, or of `content` that was taken out of it."""
    try:
        import av
    except ImportError:
        raise SonoCutError(
            f"The file {path} is a video clip. The sonocut command reads clips with its video extra: in your clone of "
            'SonoCut, run pip install ".[video]". For Slicer, export the clip from the scanner as multi-frame JPEG or '
            "uncompressed DICOM, or save its frames as numbered pictures."
        ) from None
    try:
        with (
            path.open("rb") if content is None else io.BytesIO(content) as source,
            av.open(source, "r", options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.video:
                raise SonoCutError(f"The file {path} holds no video.")
            yield container.streams.video[0]
    except (av.FFmpegError, OSError) as error:
        raise damaged(path, error.strerror) from None


def _quarter_turns(frame: Any) -> int:
    """How often a player turns the frame anticlockwise."""
    return int(round(frame.rotation / _QUARTER_TURN) % 4)


def decode_clip(path: Path, content: bytes | None = None) -> np.ndarray:
    """Every frame in RGB, turned as a player shows it."""
    frames: list[np.ndarray] = []
    with _opened(path, content) as stream:
        for frame in stream.container.decode(stream):
            check_size((len(frames) + 1, frame.height, frame.width))
            if frame.is_corrupt:
                raise damaged(path, f"frame {len(frames)} cannot be decoded.")
            frames.append(np.rot90(frame.to_ndarray(format="rgb24"), _quarter_turns(frame)))
    if len({frame.shape for frame in frames}) != 1:
        raise damaged(path, "it has no frames, or they change in size.")
    return np.array(frames)


def _check_whole(path: Path, stream: Any) -> int:
    """The number of frames, counted without decoding them."""
    packets = [
        (packet.is_corrupt, packet.is_discard, packet.dts) for packet in stream.container.demux(stream) if packet.size
    ]
    last_time = max((time or 0 for _, _, time in packets), default=0)
    # An AVI counts the frames that repeat the one before, but does not store them.
    reaches_end = len(packets) >= stream.frames or last_time + 1 >= stream.frames > 0
    if not packets or not reaches_end or any(is_corrupt for is_corrupt, _, _ in packets):
        raise damaged(path, "it ends before its last frame.")
    return sum(not is_discarded for _, is_discarded, _ in packets)


def open_video(path: Path) -> Raster:
    """Read a clip's header and its first frame."""
    with _opened(path, None) as stream:
        check_size((max(stream.frames, 1), stream.codec_context.height, stream.codec_context.width))
        count = _check_whole(path, stream)
    with _opened(path, None) as stream:
        first = next(stream.container.decode(stream), None)
        if first is None:
            raise damaged(path, "it has no frames.")
        aspect = 1 / float(stream.sample_aspect_ratio or 1)
        is_on_its_side = _quarter_turns(first) % 2 == 1
        rows, cols = (first.width, first.height) if is_on_its_side else (first.height, first.width)
    return Raster(
        path,
        Axes(count, 1, rows, cols, 3),
        lambda: decode_clip(path)[:, None],
        np.eye(4),
        reason=NO_SCALE,
        pixel_aspect=1 / aspect if is_on_its_side else aspect,
        is_lossy=True,
    )
