"""Video clips, alone and inside DICOM."""

import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from pydicom import uid
from scipy import ndimage

from sonocut import SonoCutError, read_scan
from sonocut.read.scan import Kind
from Testing.dicom_samples import noise, write_streams
from Testing.rasters import frame_spacing

FRAMES = ndimage.gaussian_filter(noise(6, 48, 64), (0, 1, 1))


def write_clip(path, codec, aspect=None):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, width=64, height=48, bit_rate=4_000_000)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for frame in FRAMES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return path


def assert_is_the_cine(scan):
    assert (scan.kind, scan.shape) == (Kind.CINE, FRAMES.shape)
    assert np.abs(scan.pixels[..., 1].astype(int) - FRAMES).mean() < 4


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.avi", "mjpeg"),
        ("a.avi", "mpeg4"),
        ("a.mp4", "h264"),
        ("a.wmv", "wmv2"),
        ("a.mkv", "ffv1"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_a_clip_is_a_cine_without_a_scale(tmp_path, name, codec):
    scan = read_scan(write_clip(tmp_path / name, codec))
    assert_is_the_cine(scan)
    assert frame_spacing(scan) is None


def test_a_clips_oblong_pixels_count(tmp_path):
    assert read_scan(write_clip(tmp_path / "a.mp4", "h264", Fraction(4, 3))).scale.pixel_aspect == pytest.approx(3 / 4)


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mjpeg"), ("a.mp4", "h264")])
def test_a_truncated_clip_is_refused(tmp_path, name, codec):
    content = write_clip(path := tmp_path / name, codec).read_bytes()
    path.write_bytes(content[: len(content) * 3 // 4])
    with pytest.raises(SonoCutError, match="damaged"):
        read_scan(path)


def test_video_in_dicom_keeps_the_headers_scale_and_both_need_the_extra(tmp_path, monkeypatch):
    clip = write_clip(tmp_path / "a.mp4", "h264")
    like = np.stack([FRAMES] * 3, -1)
    path = write_streams(
        tmp_path / "a", [clip.read_bytes()], uid.MPEG4HP41, like, "YBR_PARTIAL_420", PixelSpacing=[0.2, 0.3]
    )
    assert_is_the_cine(read_scan(path))
    assert frame_spacing(read_scan(path)) == (0.2, 0.3)
    monkeypatch.setitem(sys.modules, "av", None)
    for file in (clip, path):
        with pytest.raises(SonoCutError, match=r"video clip.*pip install .\.\[video\].*For Slicer"):
            read_scan(file)
