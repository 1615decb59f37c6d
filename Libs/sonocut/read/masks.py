"""Outlines and structures that the user has as files. They are placed by their geometry, or else by their shape."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.read.files import read_scan
from sonocut.read.formats import first_bytes, is_dicom, open_raster
from sonocut.read.labelmap import labelmap_pieces
from sonocut.read.problems import does_not_lie_on_the_image
from sonocut.read.raster import Axes, Raster
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Piece, Segment

_MAX_SHARE_OUTSIDE = 0.05
"""A lesion with more than this off the image would get wrong figures."""
_CLEAR_LEAD = 1.5
"""A box means one of several lesions if it fits that one this many times better than the next."""


def _as_raster(path: Path) -> Raster:
    """A mask that was saved as a DICOM image or as a folder of pictures."""
    scan = read_scan(path)
    pixels = scan.pixels.reshape(1, *scan.shape, -1)
    is_lossy = any(part.suffix.lower() in (".jpg", ".jpeg") for part in scan.parts)
    return Raster(path, Axes(*pixels.shape), lambda: pixels, scan.to_lps, is_placed=scan.is_placed, is_lossy=is_lossy)


def _dicom_pieces(path: Path, scan: Scan, frame: int | None) -> list[Piece]:
    from sonocut.read.dicom.header import read_header  # pydicom is slow to load
    from sonocut.read.dicom.segmentation import is_segmentation, segmentation_pieces

    header = read_header(path)
    if is_segmentation(header):
        return segmentation_pieces(path, header, scan, frame)
    return labelmap_pieces(_as_raster(path), scan, frame)


def _pieces(path: Path, scan: Scan, frame: int | None) -> list[Piece]:
    if frame is not None:
        scan.checked_frame(frame)
    if path.is_dir():
        pieces = labelmap_pieces(_as_raster(path), scan, frame)
    elif is_dicom(start := first_bytes(path)):
        pieces = _dicom_pieces(path, scan, frame)
    else:
        pieces = labelmap_pieces(open_raster(path, start), scan, frame)
    if pieces and not any(piece.stack.any() for piece in pieces):
        raise does_not_lie_on_the_image(path)
    return pieces


def _is_whole_volume(scan: Scan, frame: int | None) -> bool:
    return frame is None and scan.kind in (Kind.VOLUME, Kind.PAGES)


def _masks(path: Path, piece: Piece, scan: Scan, frame: int | None) -> dict[int | None, np.ndarray]:
    """A piece's masks that are wanted and not empty."""
    first = piece.first_frame
    if first is None and frame is None:
        raise SonoCutError(
            f"The mask {path} is one frame, but the image has {scan.shape[0]}. Say which it is on with --frame."
        )
    masks: dict[int | None, np.ndarray]
    if first is None:
        masks = {frame: piece.stack[0]}
    elif _is_whole_volume(scan, frame):
        after = scan.shape[0] - first - len(piece.stack)
        masks = {None: np.pad(piece.stack, ((first, after), (0, 0), (0, 0))) if first or after else piece.stack}
    else:
        masks = {index: mask for index, mask in enumerate(piece.stack, first) if frame in (None, index)}
    return {key: np.ascontiguousarray(mask) for key, mask in masks.items() if mask.any()}


def _segments(path: Path, scan: Scan, frame: int | None) -> dict[Segment, float]:
    """Each segment that has pixels where they are wanted, and the share of it that is off the image."""
    groups: dict[object, list[Piece]] = {}
    for piece in _pieces(path, scan, frame):
        groups.setdefault(piece.segment.name if piece.is_part else piece, []).append(piece)
    segments = {}
    for pieces in groups.values():
        masks: dict[int | None, np.ndarray] = {}
        for piece in pieces:
            for key, mask in _masks(path, piece, scan, frame).items():
                masks[key] = mask | masks[key] if key in masks else mask
        if masks:
            segment = dataclasses.replace(pieces[0].segment, masks=masks)
            segments[segment] = max(piece.share_outside for piece in pieces)
    return segments


def read_segments(path: str | os.PathLike, scan: Scan, frame: int | None = None) -> list[Segment]:
    """Each segment of a file that has pixels on a frame. For `frame` None: in the volume, or on any frame."""
    return list(_segments(Path(path), scan, frame))


def read_mask(path: str | os.PathLike, scan: Scan, frame: int | None = None) -> np.ndarray:
    """All the segments of a file together, on one frame or in the volume. For a lesion, use `read_outline`."""
    is_volume = _is_whole_volume(scan, frame)
    union = np.zeros(scan.shape if is_volume else scan.shape[1:], bool)
    for segment in read_segments(path, scan, None if is_volume else scan.checked_frame(frame)):
        union |= segment.mask
    return union


def _fit(segment: Segment, box: Box) -> float:
    """The intersection over union of a box and the box round a segment."""
    own = Box.around(segment.mask)
    axes = slice(-min(own.ndim, box.ndim), None)
    overlap = (np.minimum(own.high[axes], box.high[axes]) - np.maximum(own.low[axes], box.low[axes])).clip(min=0).prod()
    return float(overlap / (own.size[axes].prod() + box.size[axes].prod() - overlap))


def _listed(segments: list[Segment]) -> str:
    return ", ".join(f'"{segment.name}"' for segment in segments)


def _on_frame(scan: Scan, frame: int | None) -> str:
    """The end of a sentence that says where a mask was looked for."""
    return "" if frame is None or scan.shape[0] == 1 else f" on frame {frame}"


def _chosen(path: Path, segments: list[Segment], box: Sequence[int] | None) -> Segment:
    candidates = [segment for segment in segments if segment.role is None] or segments
    if len(candidates) == 1:
        return candidates[0]
    if box is not None:
        best, second = sorted(candidates, key=lambda segment: _fit(segment, Box(box)), reverse=True)[:2]
        if _fit(best, Box(box)) > _CLEAR_LEAD * _fit(second, Box(box)):
            return best
    raise SonoCutError(
        f"The mask {path} holds {len(candidates)} segments ({_listed(candidates)}), and they are not merged into one "
        "lesion. Name one, give a box round one, or save each in a file of its own."
    )


def _filled_segments(path: Path, scan: Scan, frame: int | None) -> dict[Segment, float]:
    segments = _segments(path, scan, frame)
    if not segments:
        raise SonoCutError(f"The mask {path} is empty{_on_frame(scan, frame)}.")
    return segments


def _check_is_whole(path: Path, share_outside: float) -> None:
    if share_outside > _MAX_SHARE_OUTSIDE:
        raise SonoCutError(f"The mask {path} does not lie on the image: {share_outside:.0%} of it is outside.")


def read_outlines(path: str | os.PathLike, scan: Scan, frame: int | None = None) -> list[Segment]:
    """Like `read_segments`, for lesions: there is at least one, and none is cut off by the image's edge."""
    file = Path(path)
    shares_outside = _filled_segments(file, scan, frame)
    for segment, share in shares_outside.items():
        if segment.role is None:
            _check_is_whole(file, share)
    return list(shares_outside)


def read_outline(
    path: str | os.PathLike,
    scan: Scan,
    frame: int | None = None,
    box: Sequence[int] | None = None,
    name: str = "",
) -> Segment:
    """One lesion of a file: the one with this name, or of several the one in the box.

    A file's only segment may have no name, and then answers to any.
    """
    file = Path(path)
    shares_outside = _filled_segments(file, scan, frame)
    segments = list(shares_outside)
    named = [segment for segment in segments if not name or segment.name.casefold() in (name.casefold(), "")]
    if not named:
        raise SonoCutError(
            f'The mask {file} has no segment "{name}"{_on_frame(scan, frame)}. It holds {_listed(segments)}.'
        )
    segment = _chosen(file, named, box)
    _check_is_whole(file, shares_outside[segment])
    return segment
