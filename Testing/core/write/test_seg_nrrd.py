"""A .seg.nrrd holds every segment, and lies on its source."""

import numpy as np
import pytest
import SimpleITK as sitk

from sonocut import SonoCutError, read_scan
from sonocut.atomic import together
from sonocut.kinds import Organ
from sonocut.read.masks import read_segments
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Segment
from sonocut.terms import TERMS
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.dicom_samples import VOXEL, noise
from Testing.rasters import placement
from Testing.samples import disk_full_at, ellipsoid, write_dicom

SHAPE = (6, 40, 50)
DISC = ellipsoid(SHAPE[1:], (15, 30), (8, 11))


def scan_of(kind, folder):
    if kind == "sequence":
        return read_scan(write_dicom(folder / "cine", noise(*SHAPE), PixelSpacing=[0.3, 0.2], FrameTime=40))
    return Scan.from_array(noise(*SHAPE), kind=Kind(kind), to_lps=placement(np.array(VOXEL), (5, -7, 11)))


@pytest.mark.parametrize("kind", ["volume", "cine", "sequence"])
@pytest.mark.parametrize("seed", range(4))
def test_random_overlapping_segments_come_back_as_they_were(tmp_path, kind, seed):
    rng = np.random.default_rng(seed)
    segments = []
    for name in ("Right 1", "甲状腺 | a:=b \\n", "Left, 100%")[: seed + 1]:
        stack = ellipsoid(SHAPE, rng.uniform((1, 15, 20), (5, 25, 30)), (rng.uniform(0.6, 3), 8, 11))
        masks = {None: stack} if kind == "volume" else {index: mask for index, mask in enumerate(stack) if mask.any()}
        segments.append(Segment(name, masks, TERMS["nodule"], VOXEL if kind == "volume" else VOXEL[1:]))
    scan = scan_of(kind, tmp_path)
    assert write_seg_nrrd(tmp_path / "a.seg.nrrd", scan, segments) == ""
    read = {segment.name: segment for segment in read_segments(tmp_path / "a.seg.nrrd", scan)}
    assert len(read) == len(segments)
    for written in segments:
        assert (read[written.name].organ, read[written.name].spacing) == (Organ.NODULE, written.spacing)
        np.testing.assert_equal(read[written.name].masks, written.masks)


@pytest.mark.parametrize("frames", [[3], [1, 2, 5]])
def test_on_a_dicom_cine_every_outline_lies_where_slicer_shows_the_frames(tmp_path, frames):
    write_seg_nrrd(
        path := tmp_path / "a.seg.nrrd", scan_of("sequence", tmp_path), [Segment("A", dict.fromkeys(frames, DISC))]
    )
    image = sitk.ReadImage(path)
    outlined = np.unique(np.argwhere(sitk.GetArrayFromImage(image))[:, :3], axis=0)
    points = [image.TransformIndexToPhysicalPoint(index[::-1].tolist()) for index in outlined]
    assert np.allclose(points, np.argwhere(DISC[None])[:, ::-1] * (0.2, 0.3, 1))


def test_a_grid_that_is_not_in_true_millimetres_carries_them_and_says_so(tmp_path):
    scan = Scan.from_array(noise(*SHAPE[1:]))
    note = write_seg_nrrd(tmp_path / "a.seg.nrrd", scan, [Segment("A", {0: DISC}, spacing=(0.3, 0.2))])
    assert "true spacing, 0.2 x 0.3 mm" in note
    assert sitk.ReadImage(tmp_path / "a.seg.nrrd").GetSpacing() == (1, 1, 1)
    assert read_segments(tmp_path / "a.seg.nrrd", scan)[0].spacing == (0.3, 0.2)


def test_a_name_cannot_add_to_the_header_and_a_mask_must_fit(tmp_path):
    scan = Scan.from_array(noise(*SHAPE[1:]))
    write_seg_nrrd(path := tmp_path / "a.seg.nrrd", scan, [Segment("A\n\nencoding: raw", {0: DISC})])
    assert sitk.ReadImage(path).GetMetaData("Segment0_Name") == "A  encoding: raw"
    with pytest.raises(SonoCutError, match="not on the grid"):
        write_seg_nrrd(path, scan, [Segment("A", {1: DISC})])


@pytest.mark.parametrize("missing", [1, 5, 200])
def test_a_full_disk_is_an_error_and_leaves_the_earlier_file(tmp_path, missing):
    def write():
        with together() as scratch:
            write_seg_nrrd(scratch(path), Scan.from_array(noise(*SHAPE[1:])), [Segment("A", {0: DISC})])

    path = tmp_path / "a.seg.nrrd"
    write()
    earlier = path.read_bytes()
    with disk_full_at(len(earlier) - missing), pytest.raises(SonoCutError, match="cannot be written"):
        write()
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
