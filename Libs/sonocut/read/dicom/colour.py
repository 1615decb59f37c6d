"""Three samples as RGB, whatever a converter has left in the header.

An ultrasound image is mostly grey. So where the samples are plainly grey when read one way and not the other, they
settle how to read them.
"""

import numpy as np
from PIL import Image

_NEUTRAL_CHROMA = 128
_GREY_TOLERANCE = 3
"""Levels by which a grey pixel's channels differ after lossy compression."""
_EDGE = 8
"""Levels between neighbours that make a pixel part of the speckle, and not of a flat margin."""
_PLAINLY_GREY = 0.5
_PLAINLY_MORE = 3
_SAMPLED_ROWS = 64


def _sampled(frame: np.ndarray) -> np.ndarray:
    return frame[:: len(frame) // _SAMPLED_ROWS + 1].astype(int)


def _grey_as_rgb(samples: np.ndarray) -> np.ndarray:
    return np.asarray(np.ptp(samples, axis=-1) <= _GREY_TOLERANCE)


def _grey_as_luma_chroma(samples: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(samples[..., 1:] - _NEUTRAL_CHROMA).max(axis=-1) <= _GREY_TOLERANCE)


def _overrules(other_share: float, claimed_share: float) -> bool:
    return other_share > _PLAINLY_GREY and other_share > _PLAINLY_MORE * claimed_share


def is_luma_chroma(frame: np.ndarray, is_claimed: bool) -> bool:
    """Whether a frame's samples are YCbCr. What the file claims holds unless the pixels plainly say otherwise."""
    if frame.dtype != np.uint8:
        return is_claimed
    samples = _sampled(frame)
    as_rgb, as_luma_chroma = _grey_as_rgb(samples).mean(), _grey_as_luma_chroma(samples).mean()
    return not _overrules(as_rgb, as_luma_chroma) if is_claimed else _overrules(as_luma_chroma, as_rgb)


def _grey_share_of_speckle(frame: np.ndarray) -> float:
    samples = _sampled(frame)
    is_speckle = np.abs(np.diff(samples[..., 0], axis=1)) > _EDGE
    # Mid-grey proves nothing: any three chroma samples look like it.
    is_speckle &= np.abs(samples[:, 1:, 0] - _NEUTRAL_CHROMA) > _GREY_TOLERANCE
    speckle = samples[:, 1:][is_speckle]
    if not len(speckle):
        return 0.0
    return float(max(_grey_as_rgb(speckle).mean(), _grey_as_luma_chroma(speckle).mean()))


def in_right_layout(frames: np.ndarray, is_by_plane: bool) -> np.ndarray:
    """Frames that were unpacked by plane, or by pixel, repacked the other way if they plainly are stored so."""
    count, rows, cols, samples = frames.shape

    def repacked(part: np.ndarray) -> np.ndarray:
        if is_by_plane:
            return np.moveaxis(part, -1, 1).reshape(-1, rows, cols, samples)
        return np.moveaxis(part.reshape(-1, samples, rows, cols), 1, -1)

    middle = frames[count // 2][None]
    is_mislabelled = _overrules(_grey_share_of_speckle(repacked(middle)[0]), _grey_share_of_speckle(middle[0]))
    return repacked(frames) if is_mislabelled else frames


def to_rgb(frames: np.ndarray) -> np.ndarray:
    """YCbCr frames as RGB. Deeper ones than 8 bits keep their brightness only."""
    if frames.dtype != np.uint8:
        return frames[..., 0]
    size = frames.shape[2:0:-1]
    return np.array([np.asarray(Image.frombytes("YCbCr", size, frame.tobytes()).convert("RGB")) for frame in frames])
