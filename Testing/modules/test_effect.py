"""The Segment Editor effect, on Slicer's real editor logic."""

import numpy as np
import pytest
import slicer
from scipy import ndimage

from sonocut import compare, phantoms, segment_fibroid
from sonocut.crop.box import Box
from sonocut_slicer.effect.handover import takeInto
from sonocut_slicer.effect.target import Target
from Testing.host import scene
from Testing.host.application import idle
from Testing.modules.editor import Editor
from Testing.modules.test_packaging import run_alone
from Testing.samples import cine

SCAN = phantoms.nodule()
TRUE_BOX = Box.around(SCAN.mask)
ROW, COL = TRUE_BOX.centre.astype(int)
LEFT, RIGHT = np.flatnonzero(SCAN.mask[ROW])[[0, -1]]
TOP, BOTTOM = np.flatnonzero(SCAN.mask[:, COL])[[0, -1]]
PLAIN_TISSUE = (5, 5, 50, 60)


@pytest.fixture
def edit(view):
    """Opens the effect on a volume, which is the nodule's frame unless one is given."""
    opened = []

    def edit(volume=None, *more):
        opened.append(Editor(view, volume or scene.add_volume(SCAN.image, SCAN.spacing), *more))
        return opened[-1]

    yield edit
    for editor in opened:
        editor.close()


def block(*box):
    mask = np.zeros_like(SCAN.mask)
    mask[Box(box).slices] = True
    return mask


def segmentation_on(shape, spacing):
    """An empty segmentation with the voxels of another volume."""
    other = scene.add_volume(np.zeros(shape, np.uint8), spacing)
    node = scene.add("vtkMRMLSegmentationNode", "Mine")
    node.SetReferenceImageGeometryParameterFromVolumeNode(other)
    return node, other


def test_the_file_that_slicer_loads_at_start_up_imports_no_numpy(tmp_path):
    run_alone(
        """
        application.load("ThyroidNcut")
        import types
        from sonocut_slicer.effect.sonocut_effect.SonoCutEffect import SonoCutEffect
        effect = SonoCutEffect(types.SimpleNamespace())
        effect.updateGUIFromMRML()
        assert not effect.icon().isNull()
        assert not [m for name, m in sys.modules.items() if name.startswith("sonocut") and hasattr(m, "np")]
        """,
        tmp_path,
    )


# Boxes, calipers and clicks


@pytest.mark.parametrize("colour", [False, True])
def test_a_box_puts_the_same_outline_as_python_into_the_selected_segment(edit, colour):
    pixels = np.dstack([SCAN.image] * 3) if colour else SCAN.image
    editor = edit(scene.add_volume(pixels, SCAN.spacing, colour))
    first, second = editor.logic.AddEmptySegment("", 0), editor.logic.AddEmptySegment("", 0)
    editor.box(SCAN.box)
    assert np.array_equal(editor.mask(second), segment_fibroid(pixels, SCAN.box, spacing=SCAN.spacing).mask)
    assert not editor.mask(first).any()
    assert not editor.effect.actors


def test_a_tight_box_is_outlined_as_one(edit):
    editor = edit()
    editor.widget("Tight").click()
    editor.box(TRUE_BOX)
    tight, loose = (segment_fibroid(SCAN.image, TRUE_BOX, tight=each, spacing=SCAN.spacing) for each in (True, False))
    assert np.array_equal(editor.mask(), tight.mask)
    assert not np.array_equal(tight.mask, loose.mask)


@pytest.mark.parametrize("by_clicks", [False, True])
def test_calipers_are_two_drags_or_four_clicks(edit, by_clicks):
    editor = edit()
    editor.widget("Calipers").click()
    for start, end in (((ROW, LEFT), (ROW, RIGHT)), ((TOP, COL), (BOTTOM, COL))):
        assert not scene.segment_ids(editor.segmentation)
        if by_clicks:
            editor.click(*start)
            editor.click(*end)
        else:
            editor.drag(start, end)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9


def test_a_right_click_drops_unfinished_calipers_and_other_events_go_on_to_the_view(edit):
    editor = edit()
    editor.widget("Calipers").click()
    editor.drag((10, 10), (10, 60))
    assert "second diameter" in editor.status
    assert editor.send("RightButtonPress", (10, 60))
    assert editor.send("RightButtonRelease", (10, 60))
    assert "longest diameter" in editor.status
    assert not editor.effect.actors
    assert not editor.send("RightButtonPress", (10, 60))
    assert not editor.send("LeftButtonPress", (10, 60), shift=True)


def test_a_click_changes_one_part_of_a_painted_segment_and_leaves_the_rest(edit):
    editor = edit()
    painted = (SCAN.mask & ~block(0, RIGHT - 12, 999, 999)) | block(5, 5, 40, 40)
    editor.add("Painted", painted)
    editor.click(ROW, RIGHT - 5)
    added = editor.mask()
    assert added[ROW, RIGHT - 5]
    assert (added >= painted).all()
    assert np.array_equal(added[:, :COL], painted[:, :COL])
    editor.click(ROW, LEFT + 3)
    removed = editor.mask()
    assert not removed[ROW, LEFT + 3]
    assert (removed <= added).all()
    assert np.array_equal(removed[:, COL:], added[:, COL:])
    assert removed[5:40, 5:40].all()


def test_a_double_click_corrects_once(edit):
    editor = edit()
    editor.add("Painted", SCAN.mask)
    editor.click(ROW, RIGHT + 4)
    assert editor.send("LeftButtonDoubleClick", (ROW, RIGHT + 4))
    editor.send("LeftButtonRelease", (ROW, RIGHT + 4))
    assert editor.mask()[ROW, RIGHT + 4]


def test_a_box_replaces_an_earlier_try_and_keeps_other_pieces(edit):
    editor = edit()
    editor.add("Painted", ndimage.binary_dilation(SCAN.mask, iterations=8) | block(5, 5, 20, 20))
    editor.box(SCAN.box)
    outlined = segment_fibroid(SCAN.image, SCAN.box, spacing=SCAN.spacing).mask
    assert np.array_equal(editor.mask(), outlined | block(5, 5, 20, 20))


def test_a_box_within_a_much_larger_segment_takes_nothing_from_it(edit):
    editor = edit()
    gland = block(10, 10, 230, 230)
    editor.add("Gland", gland)
    editor.box(SCAN.box)
    assert np.array_equal(editor.mask(), gland)
    assert "nothing changed" in editor.status


def test_slicers_green_gives_way_but_the_users_own_colour_stays(edit):
    editor = edit()
    for is_default, stays_green in ((True, False), (False, True)):
        segment = editor.logic.GetSegmentation().GetSegment(editor.logic.AddEmptySegment("", 0))
        segment.SetColor(0.5, 0.68, 0.5)
        segment.SetColorAutoGenerated(is_default)
        editor.box(SCAN.box)
        red, green, _blue = segment.GetColor()
        assert (green > red) == stays_green


@pytest.mark.parametrize(
    ("act", "said"),
    [
        (lambda editor: editor.box((50, 50, 50, 120)), "no width or no height"),
        (lambda editor: editor.click(ROW, -10), "off the image"),
        (lambda editor: (editor.go_to(5, 0, 0), editor.box(SCAN.box)), "in front of the frame"),
        (lambda editor: (editor.view.node.SetOrientation("Coronal"), editor.click(ROW, COL)), "cuts across"),
        (lambda editor: (editor.view.show(scene.add_volume(SCAN.image)), editor.click(ROW, COL)), "does not show"),
    ],
)
def test_a_mark_that_cannot_be_used_shows_an_error_and_changes_nothing(edit, act, said):
    editor = edit()
    editor.add("Painted", SCAN.mask)
    act(editor)
    assert editor.status.startswith("Error")
    assert said in editor.status
    assert np.array_equal(editor.mask(), SCAN.mask)
    assert not editor.logic.CanUndo()


def test_an_error_goes_when_the_user_turns_to_another_segment(edit):
    editor = edit()
    editor.add("Painted", SCAN.mask)
    editor.click(ROW, -10)
    editor.logic.AddEmptySegment("", 0)
    assert editor.status == "Drag a box round the lesion."


def test_an_unforeseen_error_shows_too(edit, monkeypatch):
    editor = edit()
    monkeypatch.setattr("sonocut_slicer.effect.applying.propose", lambda *_: np.zeros(2**60, bool))
    with pytest.raises(MemoryError):
        editor.box(SCAN.box)
    assert editor.status.startswith("Error")
    assert "MemoryError" in editor.status


# Undo, doubt and masking


def test_each_mark_is_one_step_of_undo(edit):
    editor = edit()
    editor.add("Painted", ndimage.binary_dilation(SCAN.mask, iterations=6))
    masks = [editor.mask()]
    for act in (lambda: editor.box(SCAN.box), lambda: editor.click(ROW, RIGHT + 5)):
        act()
        masks.append(editor.mask())
    assert len({mask.tobytes() for mask in masks}) == 3
    for mask in masks[1::-1]:
        editor.undo()
        assert np.array_equal(editor.mask(), mask)
    editor.redo()
    assert np.array_equal(editor.mask(), masks[1])


def test_a_doubt_shows_goes_back_with_undo_survives_saving_and_can_be_accepted(edit, tmp_path):
    editor = edit()
    editor.logic.AddEmptySegment("", 0)
    editor.box(PLAIN_TISSUE)
    assert editor.status.startswith("Needs review")
    editor.undo()
    assert editor.status == "Drag a box round the lesion."
    editor.redo()
    editor.box(SCAN.box)
    assert editor.status.startswith("Needs review"), "the doubted piece is still there"
    scene.save_and_reopen(tmp_path)
    editor = edit(slicer.util.getNode("Scan"), slicer.util.getNode("Mine"))
    editor.select(scene.segment_ids(editor.segmentation)[0])
    assert editor.status.startswith("Needs review")
    editor.widget("Accept").click()
    assert "review" not in editor.status
    assert not editor.widget("Accept").visible


def test_the_editable_area_holds(edit):
    editor = edit()
    area = block(0, 0, 999, COL)
    editor.node.SetMaskSegmentID(editor.add("Area", area))
    editor.node.SetMaskMode(slicer.vtkMRMLSegmentationNode.EditAllowedInsideSingleSegment)
    editor.node.SetOverwriteMode(editor.node.OverwriteNone)
    editor.logic.AddEmptySegment("", 0)
    editor.box(SCAN.box)
    half = editor.mask()
    assert np.array_equal(half, segment_fibroid(SCAN.image, SCAN.box, spacing=SCAN.spacing).mask & area)
    assert "Masking kept" in editor.status
    editor.click(ROW, RIGHT + 60)
    assert "Masking allows no change" in editor.status
    assert np.array_equal(editor.mask(), half)


@pytest.mark.parametrize("colour", [False, True])
def test_the_intensity_range_holds(edit, colour):
    pixels = np.dstack([SCAN.image] * 3) if colour else SCAN.image
    editor = edit(scene.add_volume(pixels, SCAN.spacing, colour))
    limit = np.median(SCAN.image[SCAN.mask])
    editor.node.SetSourceVolumeIntensityMaskRange(0, limit)
    editor.node.SetSourceVolumeIntensityMask(True)
    editor.box(SCAN.box)
    outlined = segment_fibroid(pixels, SCAN.box, spacing=SCAN.spacing).mask
    assert np.array_equal(editor.mask(), outlined & (SCAN.image <= limit))
    editor.add("Painted", SCAN.mask)
    editor.click(ROW, LEFT + 8)
    assert SCAN.image[SCAN.mask & ~editor.mask()].max() <= limit


@pytest.mark.parametrize("mode", ["OverwriteAllSegments", "OverwriteVisibleSegments", "OverwriteNone"])
def test_other_segments_are_overwritten_as_the_mode_says(edit, mode):
    editor = edit()
    upper, lower = block(0, 0, ROW, 999), block(ROW, 0, 999, 999)
    shown, hidden = editor.add("Shown", upper), editor.add("Hidden", lower)
    editor.segmentation.GetDisplayNode().SetSegmentVisibility(hidden, False)
    editor.node.SetOverwriteMode(getattr(editor.node, mode))
    editor.logic.AddEmptySegment("", 0)
    editor.box(SCAN.box)
    lesion = editor.mask()
    assert compare(lesion, SCAN.mask).iou > 0.9
    assert np.array_equal(editor.mask(shown), upper if mode == "OverwriteNone" else upper & ~lesion)
    assert np.array_equal(editor.mask(hidden), lower & ~lesion if mode == "OverwriteAllSegments" else lower)


# Geometry


@pytest.mark.parametrize("seed", range(4))
def test_the_outline_lies_on_the_lesion_under_any_transforms_and_on_an_oblique_frame(edit, seed):
    volume, node = scene.add_volume(SCAN.image, SCAN.spacing), scene.add("vtkMRMLSegmentationNode")
    volume.SetIJKToRASDirections(scene.rigid(seed)[:3, :3].tolist())
    scene.add_transform(scene.rigid(seed + 10), volume)
    scene.add_transform(scene.rigid(seed + 20), node)
    editor = edit(volume, node)
    for orientation in ("Axial", "Coronal", "Sagittal"):
        editor.view.show(volume, orientation, along_volume=True)
        editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9


def test_a_frame_that_is_stored_as_one_row_of_a_volume_is_outlined(edit):
    editor = edit(scene.add_volume(SCAN.image[:, None], (SCAN.spacing[0], 1, SCAN.spacing[1])), None, "Coronal")
    editor.drag((SCAN.box[0], 0, SCAN.box[1]), (SCAN.box[2], 0, SCAN.box[3]))
    assert compare(editor.mask()[:, 0], SCAN.mask).iou > 0.9


def test_finer_voxels_are_kept_and_a_click_leaves_no_sliver_and_changes_nothing_far_away(edit):
    fine = ndimage.gaussian_filter(ndimage.zoom(SCAN.mask * 1.0, 3, order=0), 3) > 0.5
    node, other = segmentation_on(fine.shape, np.divide(SCAN.spacing, 3))
    segment_id = scene.add_segment(node, "Fine", fine, other)
    editor = edit(None, node)
    editor.select(segment_id)
    editor.click(ROW, RIGHT - 6)
    after = scene.mask_of(node, segment_id, other)
    assert not after[3 * ROW, 3 * (RIGHT - 6)]
    assert np.array_equal(after[:, : 3 * COL], fine[:, : 3 * COL])
    assert ndimage.label(after)[1] == 1


def test_a_segmentation_of_a_part_of_the_image_does_not_cut_the_outline_off(edit):
    node, other = segmentation_on((ROW, COL), SCAN.spacing)
    scene.add_segment(node, "Corner", block(0, 0, 9, 9)[:ROW, :COL], other)
    editor = edit(None, node)
    editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9


def test_voxels_that_are_too_coarse_are_replaced_if_they_are_empty_and_else_refused(edit):
    coarse = np.multiply(SCAN.spacing, 40)
    editor = edit(None, segmentation_on((8, 8), coarse)[0])
    editor.box(SCAN.box)
    assert compare(editor.mask(), SCAN.mask).iou > 0.9
    node, other = segmentation_on((8, 8), coarse)
    scene.add_segment(node, "Coarse", np.eye(8, dtype=bool), other)
    editor = edit(None, node)
    editor.box(SCAN.box)
    assert "too coarse" in editor.status
    assert len(scene.segment_ids(node)) == 1


@pytest.mark.parametrize("orientation", ["Axial", "Coronal"])
def test_a_box_in_any_view_outlines_a_volume_and_a_click_corrects_it(edit, orientation):
    scan = phantoms.varied_lesion(1, (80, 80, 80), (1, 1, 1))
    editor = edit(scene.add_volume(scan.image, scan.spacing), None, orientation)
    assert not editor.widget("Calipers").enabled
    assert not editor.widget("Tight").enabled
    box, across = Box(scan.box), ["Axial", "Coronal"].index(orientation)
    middle, start, end = box.centre.astype(int), box.low, box.high
    start[across] = end[across] = middle[across]
    editor.go_to(*middle)
    editor.drag(start, end)
    outlined = editor.mask()
    assert compare(outlined, scan.mask).iou > 0.8
    beside = (*middle[:2], np.flatnonzero(outlined[middle[0], middle[1]])[-1] + 3)
    editor.click(*beside)
    assert editor.mask()[beside]
    assert np.array_equal(editor.mask()[..., : middle[2]], outlined[..., : middle[2]])


# Cines


def scroll(browser, frame):
    browser.SetSelectedItemNumber(frame)
    idle()


def test_on_a_sequence_each_frame_has_its_own_outline_in_the_one_selected_segment(edit):
    frames, masks, box = cine(4)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    segment_id = editor.select(editor.logic.AddEmptySegment("", 0))
    for frame in (2, 0):
        scroll(browser, frame)
        editor.box(box)
    for frame in (3, 2, 1, 0):
        scroll(browser, frame)
        assert scene.segment_ids(editor.segmentation) == [segment_id] == [editor.node.GetSelectedSegmentID()]
        assert compare(editor.mask(), masks[frame]).iou > 0.9 if frame in (0, 2) else not editor.mask().any()


def test_on_a_sequence_undo_takes_back_the_first_outline_and_never_touches_another_frame(edit):
    frames, _masks, box = cine(2)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    editor.logic.AddEmptySegment("", 0)
    editor.box(box)
    editor.undo()
    assert not editor.mask().any()
    editor.redo()
    first = editor.mask()
    scroll(browser, 1)
    editor.box(box)
    second = editor.mask()
    scroll(browser, 0)
    assert not editor.logic.CanUndo()
    assert np.array_equal(editor.mask(), first)
    scroll(browser, 1)
    assert np.array_equal(editor.mask(), second)


def test_a_segment_that_showed_on_every_frame_of_a_sequence_still_does(edit):
    frames, masks, box = cine(3)
    volume, browser = scene.add_sequence(frames)
    editor = edit(volume)
    vessel = np.zeros_like(masks[0])
    vessel[:9, :9] = True
    vessel_id = editor.add("Vessel", vessel)
    editor.select(editor.logic.AddEmptySegment("", 0))
    editor.box(box)
    for frame in (1, 2, 0):
        scroll(browser, frame)
        assert np.array_equal(editor.mask(vessel_id), vessel)
        assert editor.mask().any() == (frame == 0)


def test_unfinished_calipers_do_not_carry_over_to_another_frame(edit):
    volume, browser = scene.add_sequence(cine(2)[0])
    editor = edit(volume)
    editor.widget("Calipers").click()
    editor.drag((10, 10), (10, 60))
    scroll(browser, 1)
    assert "longest diameter" in editor.status


def test_on_a_stacked_cine_only_the_slice_in_view_changes(edit, thyroid):
    frames, masks, box = cine(4)
    volume = scene.add_volume(np.array(frames))
    thyroid.selectVolume(volume)
    thyroid.setSlicesAreTime(True)
    editor = edit(volume)
    for frame in (1, 2):
        editor.go_to(frame, 0, 0)
        editor.box(box, frame)
    before = editor.mask()
    assert before.any(axis=(1, 2)).tolist() == [False, True, True, False]
    assert compare(before[2], masks[2]).iou > 0.9
    editor.go_to(1, 0, 0)
    editor.click(1, *np.argwhere(before[1])[3])
    assert (editor.mask() != before).any(axis=(1, 2)).tolist() == [False, True, False, False]


def test_voxels_that_span_two_frames_of_a_stack_are_refused(edit, thyroid):
    frames, masks, box = cine(4)
    volume = scene.add_volume(np.array(frames))
    thyroid.selectVolume(volume)
    thyroid.setSlicesAreTime(True)
    node, other = segmentation_on((2, *masks[0].shape), (3, 1, 1))
    scene.add_segment(node, "Thick", np.array(masks[:2]), other)
    editor = edit(volume, node)
    editor.go_to(3, 0, 0)
    editor.box(box, 3)
    assert "too coarse" in editor.status


# Lesions


def test_a_segment_becomes_a_lesion_with_its_doubt(edit, logic):
    editor = edit()
    editor.box(PLAIN_TISSUE)
    takeInto(logic, Target.of(editor.node))
    shown = logic.jobs.selection.watch().shown
    assert shown.review_reason
    assert shown.review_reason in editor.status
    assert logic.summary().measurements.area_px == editor.mask().sum()
    takeInto(logic, Target.of(editor.node))
    assert len(logic.findings().lesions) == 1


def test_a_lesion_follows_the_effect_and_both_kinds_of_undo(edit, thyroid, choose):
    parameters = choose(thyroid)
    first = thyroid.process().mask
    editor = edit(parameters.inputVolume, parameters.outputSegmentation)
    editor.select(scene.segment_ids(editor.segmentation)[0])
    assert editor.widget("ToThyroidNcut").enabled
    assert not editor.widget("ToFibroidSegmentation").enabled
    editor.click(ROW, RIGHT + 6)
    assert thyroid.summary().measurements.area_px == editor.mask().sum() > first.sum()
    thyroid.undo()
    assert np.array_equal(editor.mask(), first)
    editor.box(PLAIN_TISSUE)
    assert thyroid.jobs.selection.watch().shown.review_reason
    editor.session.deactivate()
    editor.undo()
    shown = thyroid.jobs.selection.watch().shown
    assert (shown.review_reason, shown.view.outline.origin) == ("", "learned")
    assert thyroid.summary().measurements.area_px == first.sum()


def test_a_lesion_is_never_changed_from_another_image(edit, thyroid, choose):
    parameters = choose(thyroid)
    first = thyroid.process().mask
    node = parameters.outputSegmentation
    editor = edit(None, node)
    editor.select(scene.segment_ids(node)[0])
    editor.box(PLAIN_TISSUE)
    assert "is a lesion on" in editor.status
    assert np.array_equal(editor.mask(), first)
