"""Masks are placed by their geometry, and by their shape only if they have none."""

import itertools

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from sonocut import SonoCutError, compare, read_scan
from sonocut.kinds import Role
from sonocut.read.masks import read_mask, read_outline, read_outlines, read_segments
from sonocut.read.placing import place_labels
from sonocut.read.scan import Scan
from sonocut.read.segments import Segment
from sonocut.terms import TERMS
from sonocut.write.seg_nrrd import write_seg_nrrd
from Testing.dicom_samples import VOXEL, noise, write_enhanced
from Testing.rasters import placed_image, placement, write_nrrd, write_placed
from Testing.samples import ellipsoid, write_dicom

SHAPE = (14, 40, 50)
BALL = ellipsoid(SHAPE, (5.2, 12.3, 33.4), (4, 8, 11))
DISC, OTHER = BALL[5], ellipsoid(SHAPE[1:], (30, 10), (6, 7))
TO_LPS = placement(VOXEL, (5, -7, 11), Rotation.from_euler("xz", (0.3, 0.5)).as_matrix())
ORIENTATIONS = [
    "".join(letters) for axes in itertools.permutations(("LR", "AP", "SI")) for letters in itertools.product(*axes)
]


@pytest.fixture
def volume(tmp_path):
    return read_scan(write_placed(tmp_path / "scan.nrrd", noise(*SHAPE), TO_LPS))


@pytest.fixture
def picture(tmp_path):
    Image.fromarray(noise(*SHAPE[1:])).save(tmp_path / "scan.png")
    return read_scan(tmp_path / "scan.png")


def saved(path, image):
    sitk.WriteImage(image, str(path))
    return path


def test_every_orientation_and_crop_gives_the_same_mask(tmp_path, volume):
    names = itertools.cycle(["a.nii.gz", "a.nrrd", "a.mha"])
    for orientation, name in zip(ORIENTATIONS, names, strict=False):
        path = saved(tmp_path / name, sitk.DICOMOrient(placed_image(BALL, TO_LPS)[20:48, 2:25, 1:12], orientation))
        assert np.array_equal(read_mask(path, volume), BALL), orientation
    assert np.array_equal(read_mask(path, volume, 5), DISC)


@pytest.mark.parametrize("seed", range(6))
def test_any_other_grid_is_resampled_as_itk_would(seed):
    rng = np.random.default_rng(seed)
    own = placement(rng.uniform(0.15, 0.9, 3), turn=Rotation.random(rng=seed).as_matrix())
    own[:3, 3] = TO_LPS[:3] @ (25, 20, 7, 1) - own[:3, :3] @ (8, 8, 8)
    labels = rng.integers(0, 4, (16, 16, 16), np.uint8)
    by_itk = sitk.Resample(placed_image(labels, own), placed_image(BALL, TO_LPS), interpolator=sitk.sitkNearestNeighbor)
    placed = place_labels(labels, own, TO_LPS, SHAPE)
    assert placed.any()
    assert np.mean(placed != sitk.GetArrayFromImage(by_itk)) < 1e-3


def test_a_mask_on_the_images_own_grid_is_not_copied():
    assert np.shares_memory(place_labels(BALL, TO_LPS, TO_LPS, SHAPE), BALL)


def test_a_mask_that_lies_elsewhere_is_refused_and_a_cut_one_is_no_lesion(tmp_path, volume):
    def shifted(columns):
        return write_placed(tmp_path / "a.nrrd", BALL, TO_LPS @ placement(np.ones(3), (columns, 0, 0)))

    with pytest.raises(SonoCutError, match="does not lie on the image"):
        read_mask(shifted(300), volume)
    assert np.array_equal(read_mask(shifted(16), volume)[..., 16:], BALL[..., :-16])
    with pytest.raises(SonoCutError, match="% of it is outside"):
        read_outline(shifted(16), volume)
    with pytest.raises(SonoCutError, match="% of it is outside"):
        read_outlines(shifted(16), volume)
    assert np.array_equal([segment.mask for segment in read_outlines(shifted(0), volume)], [BALL])


def test_one_thick_slice_past_the_volumes_end_counts_as_outside(tmp_path, volume):
    flat = np.array([DISC] * 3)
    path = write_placed(tmp_path / "a.nrrd", flat, TO_LPS @ placement(np.ones(3), (0, 0, SHAPE[0] - 2)))
    with pytest.raises(SonoCutError, match="33% of it is outside"):
        read_outline(path, volume)


def test_a_mask_without_geometry_goes_by_its_shape(tmp_path, volume):
    Image.fromarray(DISC).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png", volume, 9), DISC)
    with pytest.raises(SonoCutError, match="is one frame"):
        read_mask(tmp_path / "a.png", volume)
    for path in (write_nrrd(tmp_path / "a", BALL), write_placed(tmp_path / "bare.nii", BALL, np.eye(4))):
        assert np.array_equal(read_mask(path, volume), BALL)
    with pytest.raises(SonoCutError, match="has shape"):
        read_mask(write_nrrd(tmp_path / "a", BALL[:, 1:]), volume)


def test_a_slice_that_was_saved_as_2d_lies_on_its_slice(tmp_path, volume):
    path = saved(tmp_path / "a.nrrd", placed_image(BALL, TO_LPS)[18:, :, 5])
    assert np.array_equal(read_mask(path, volume, 5), DISC)


SOFT = ndimage.gaussian_filter(DISC * 1.0, 1)
PICTURES = {
    "ones.png": DISC.astype(np.uint8),
    "blue.png": DISC[..., None] * np.uint8([0, 0, 255]),
    "on glass.png": DISC[..., None] * np.uint8([0, 0, 0, 255]),
    "grey on glass.png": np.dstack([np.full(DISC.shape, 255), DISC * 255]).astype(np.uint8),
    "black on glass.png": DISC[..., None] * np.uint8([0, 255]),
    "soft.png": (255 * SOFT).astype(np.uint8),
    "lossy.jpg": DISC * np.uint8(255),
    "probability.tif": SOFT.astype(np.float32),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_mask_as_users_save_it_is_one_segment_without_a_name(tmp_path, picture, name):
    Image.fromarray(PICTURES[name]).save(tmp_path / name)
    (segment,) = read_segments(tmp_path / name, picture)
    assert compare(segment.mask, DISC).iou > 0.97
    assert segment.name == ""


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_the_transparent_colour_of_a_palette_is_no_segment(tmp_path, picture, name):
    indexed = Image.fromarray(DISC.astype(np.uint8)).convert("P")
    indexed.putpalette([255, 255, 255, 200, 0, 0])
    indexed.save(tmp_path / name, transparency=0)
    assert np.array_equal(read_mask(tmp_path / name, picture), DISC)


def test_numbered_masks_may_be_drawn_on_glass_too(tmp_path, volume):
    (folder := tmp_path / "masks").mkdir()
    for index, mask in enumerate(BALL):
        Image.fromarray(mask[..., None] * np.uint8([0, 0, 0, 255])).save(folder / f"{index}.png")
    assert np.array_equal(read_mask(folder, volume), BALL)


def test_a_named_lesion_is_never_swapped_for_another(tmp_path):
    cine = Scan.from_array(list(noise(*SHAPE)))
    write_seg_nrrd(path := tmp_path / "a.seg.nrrd", cine, [Segment("Right", {3: DISC}), Segment("Left", {7: OTHER})])
    assert np.array_equal(read_outline(path, cine, 7, name="left").mask, OTHER)
    for name in ("Right", "Isthmus"):
        with pytest.raises(SonoCutError, match=f'no segment "{name}" on frame 7. It holds "Left"'):
            read_outline(path, cine, 7, box=(20, 0, 40, 22), name=name)


def test_a_sequence_of_masks_that_is_cut_by_the_frames_edge_is_no_lesion(tmp_path):
    cine = read_scan(write_dicom(tmp_path / "a", noise(*SHAPE), PixelSpacing=[0.3, 0.2], FrameTime=40))
    lines = ("kinds: domain domain domain list", "space: LPS", "space directions: (0.2,0,0) (0,0.3,0) (0,0,1) none")
    path = write_nrrd(tmp_path / "labels.seq.nrrd", BALL[:, None, :30, :46], *lines, "space origin: (3.2,0,0)")
    with pytest.raises(SonoCutError, match="% of it is outside"):
        read_outline(path, cine)


@pytest.mark.parametrize("values", [(1, 2), (128, 255)])
def test_two_nodules_are_never_merged_into_one_reference(tmp_path, picture, values):
    Image.fromarray((DISC * values[0] + OTHER * values[1]).astype(np.uint8)).save(path := tmp_path / "a.png")
    assert np.array_equal(read_mask(path, picture), DISC | OTHER)
    assert np.array_equal(read_outline(path, picture, box=(20, 0, 40, 22)).mask, OTHER)
    assert np.array_equal(read_outline(path, picture, name=f"label {values[0]}").mask, DISC)
    with pytest.raises(SonoCutError, match="holds 2 segments"):
        read_outline(path, picture)


@pytest.mark.parametrize("count", [2, 3, 4, 5])
@pytest.mark.parametrize("is_early_format", [False, True])
def test_every_layer_of_a_segmentation_counts(tmp_path, picture, count, is_early_format):
    masks = [np.roll(DISC, -4 * index, 1) for index in range(count)]
    lines = ["kinds: list domain domain domain", "space: LPS", "space directions: none (1,0,0) (0,1,0) (0,0,1)"]
    for index in range(count):
        lines += [f"Segment{index}_ID:=S{index}", f"Segment{index}_Name:=Gefäß {index}"]
        lines += [] if is_early_format else [f"Segment{index}_Layer:={index}", f"Segment{index}_LabelValue:=1"]
    lines.append(f"Segment1_Tags:=Status:done|TerminologyEntry:{TERMS['trachea'].slicer_entry}|")
    segments = read_segments(write_nrrd(tmp_path / "a.seg.nrrd", np.stack(masks, -1)[None], *lines), picture)
    assert [segment.name for segment in segments] == [f"Gefäß {index}" for index in range(count)]
    assert np.array_equal([segment.mask for segment in segments], masks)
    assert [segment.role for segment in segments[:2]] == [None, Role.TRACHEA]


def test_a_mask_on_a_picture_may_have_the_spacing_that_the_user_gave_it(tmp_path, picture):
    calibrated = placed_image(DISC[None], placement(np.array([1, 0.13, 0.11])))
    assert np.array_equal(read_mask(saved(tmp_path / "a.nii", sitk.DICOMOrient(calibrated, "RAS")), picture), DISC)
    cropped = calibrated[20:, :25]
    with pytest.raises(SonoCutError, match="cannot be placed"):
        read_mask(saved(tmp_path / "a.nrrd", cropped), picture)
    geometry = "-0.11;0;0;0;0;-0.13;0;0;0;0;1;0;0;0;0;1;0;49;0;39;0;0;"
    cropped.SetMetaData("Segmentation_ConversionParameters", f"Reference image geometry|{geometry}|&")
    assert np.array_equal(read_mask(saved(tmp_path / "a.nrrd", cropped), picture), DISC)


def test_a_mask_on_a_picture_may_have_another_resolution(tmp_path, picture):
    finer = sitk.Expand(placed_image(DISC[None], np.eye(4)), (3, 3, 1), sitk.sitkNearestNeighbor)
    assert np.array_equal(read_mask(saved(tmp_path / "a.nrrd", finer), picture), DISC)


@pytest.mark.parametrize("spacing", [VOXEL, (1, 1, 1)], ids=["true", "as Add Data loads it"])
def test_a_mask_on_dicom_may_come_from_any_way_of_loading_it(tmp_path, spacing):
    still = read_scan(write_dicom(tmp_path / "still", noise(*SHAPE[1:]), regions=[((0, 0, 40, 50), *VOXEL[1:])]))
    whole = placed_image(BALL, placement(np.array(spacing)))
    on_still = placed_image(DISC[None], placement(np.array(spacing)))
    assert np.array_equal(read_mask(saved(tmp_path / "a.nrrd", on_still[20:, 2:]), still), DISC)
    enhanced = read_scan(write_enhanced(tmp_path / "volume", noise(*SHAPE)))
    breast = read_scan(write_dicom(tmp_path / "b", noise(*SHAPE), PixelSpacing=[0.3, 0.2], SpacingBetweenSlices=0.7))
    finer = sitk.Expand(whole, (1, 1, 3), sitk.sitkNearestNeighbor)
    for scan, mask in itertools.product((enhanced, breast), (whole, whole[20:, 2:, 1:], whole[:, :, 1:11], finer)):
        assert np.array_equal(read_mask(saved(tmp_path / "a.nrrd", mask), scan), BALL)


def test_a_mask_in_the_patient_lies_on_a_still_that_slicer_shows_at_the_origin(tmp_path):
    place = {
        "ImagePositionPatient": [5, 6, 7],
        "ImageOrientationPatient": [1, 0, 0, 0, 0, -1],
        "PixelSpacing": [0.3, 0.2],
    }
    scan = read_scan(write_dicom(tmp_path / "a", noise(*SHAPE[1:]), **place))
    mask = sitk.GetImageFromArray(DISC[None].astype(np.uint8))
    mask.CopyInformation(sitk.ReadImage(tmp_path / "a", imageIO="GDCMImageIO"))
    assert np.array_equal(read_mask(saved(tmp_path / "a.nii", sitk.DICOMOrient(mask[20:], "RAS")), scan), DISC)


def test_a_mask_and_its_image_may_name_different_units(tmp_path):
    in_cm = ("space: LPS", "space directions: (0.02,0,0) (0,0.03,0) (0,0,0.07)", 'space units: "cm" "cm" "cm"')
    scan = read_scan(write_nrrd(tmp_path / "scan", noise(*SHAPE), *in_cm))
    for spacing in (np.array(VOXEL), np.array(VOXEL) / 10):
        assert np.array_equal(read_mask(write_placed(tmp_path / "a.nii", BALL, placement(spacing)), scan), BALL)


def test_on_a_cine_a_stack_is_frames_and_one_slice_is_the_frame_in_view(tmp_path):
    cine = read_scan(write_dicom(tmp_path / "a", noise(*SHAPE), PixelSpacing=[0.3, 0.2], FrameTime=40))
    stack = write_placed(tmp_path / "stack.nrrd", BALL, cine.to_lps)
    lines = ("kinds: domain domain domain list", "space: LPS", "space directions: (0.2,0,0) (0,0.3,0) (0,0,1) none")
    for path in (stack, write_nrrd(tmp_path / "labels.seq.nrrd", BALL[:, None], *lines)):
        masks = read_outline(path, cine).masks
        assert list(masks) == np.flatnonzero(BALL.any((1, 2))).tolist()
        assert np.array_equal(masks[7], BALL[7])
        assert not read_mask(path, cine, 12).any()
    assert np.array_equal(read_mask(write_placed(tmp_path / "one.nrrd", DISC[None], cine.to_lps), cine, 12), DISC)
    with pytest.raises(SonoCutError, match="empty on frame 12"):
        read_outline(stack, cine, 12)
