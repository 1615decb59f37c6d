"""Everything has one owner: it shows with it, follows it and goes with it."""

import numpy as np
import pytest
import slicer

from sonocut import compare, measure, phantoms
from sonocut.kinds import Role
from sonocut.terms import TERMS
from sonocut.workflow import assessing
from sonocut_slicer.display import viewwatch
from sonocut_slicer.images.opening import openImage
from sonocut_slicer.store.owners import StoredImage, StoredLesion
from Testing.host import scene
from Testing.modules.shown import is_shown, part, points, rows_of, table, view_of

NECK = phantoms.neck()
PLAIN_TISSUE = (200, 20, 260, 80)


def outline(logic, scan=NECK, volume=None, box=None):
    volume = volume or scene.add_volume(scan.image, scan.spacing)
    logic.selectVolume(volume)
    logic.selectROI(scene.add_roi(volume, box or scan.box))
    logic.process()
    return volume


def plan_with_trachea(logic, volume):
    output = logic.getParameterNode().outputSegmentation
    key = scene.add_segment(output, "Airway", NECK.parts["trachea"], volume)
    logic.markSegment(output, key, "trachea")
    logic.marks("Skin").AddControlPointWorld(scene.world(volume, 4, 50))
    assert logic.plan().biopsy.path.status == "clear"
    return key


def visible_nodes():
    nodes = slicer.util.getNodesByClass("vtkMRMLDisplayableNode")
    return {node for node in nodes if not node.IsA("vtkMRMLVolumeNode") and node.GetDisplayNode() and is_shown(node)}


def test_only_the_chosen_images_marks_show(thyroid):
    first = outline(thyroid)
    plan_with_trachea(thyroid, first)
    on_first = visible_nodes()
    outline(thyroid, phantoms.neck(3))
    assert not visible_nodes() & on_first
    thyroid.selectVolume(first)
    assert visible_nodes() == on_first


def test_only_the_chosen_lesion_has_a_box_and_diameters(thyroid):
    volume, parameters = outline(thyroid), thyroid.getParameterNode()
    first = [part(parameters, role) for role in ("Box", "Diameter1")]
    outline(thyroid, volume=volume, box=PLAIN_TISSUE)
    assert [is_shown(node) for node in (*first, part(parameters, "Box"))] == [False, False, True]
    assert is_shown(parameters.outputSegmentation)


def test_a_deleted_image_takes_its_lesions_and_marks_along(thyroid):
    volume = outline(thyroid)
    output = thyroid.getParameterNode().outputSegmentation
    airway = plan_with_trachea(thyroid, volume)
    thyroid.getParameterNode().composition = "solid"
    slicer.mrmlScene.RemoveNode(volume)
    assert not slicer.util.getNodesByClass("vtkMRMLMarkupsNode") + slicer.util.getNodesByClass("vtkMRMLTableNode")
    assert scene.segment_ids(output) == [airway], "what the user painted stays"
    assert not visible_nodes()

    volume, parameters = outline(thyroid, phantoms.neck(3)), thyroid.getParameterNode()
    thyroid.marks("Skin").AddControlPointWorld(scene.world(volume, 4, 50))
    assert thyroid.plan().biopsy.path.status == "trachea not marked"
    assert parameters.outputSegmentation is not output
    assert thyroid.summary().tirads is None


@pytest.mark.parametrize("is_corrected", [False, True])
def test_an_outline_edited_by_hand_outlives_its_image(thyroid, is_corrected):
    volume = outline(thyroid)
    output = thyroid.getParameterNode().outputSegmentation
    (key,) = scene.segment_ids(output)
    scene.paint(output, key, NECK.mask, volume)
    if is_corrected:
        thyroid.marks("Outside").AddControlPointWorld(scene.world(volume, *np.argwhere(NECK.mask)[300]))
        thyroid.process()
    slicer.mrmlScene.RemoveNode(volume)
    assert scene.segment_ids(output) == [key]


def harden(volume):
    scene.add_transform(scene.rigid(4), volume)
    volume.HardenTransform()


MOVES = {
    "spacing": (lambda volume: volume.SetSpacing(0.26, 0.26, 1), 2),
    "origin": (lambda volume: volume.SetOrigin(7, -9, 3), 1),
    "transform": (lambda volume: scene.add_transform(scene.rigid(1), volume), 1),
    "scaling transform": (lambda volume: scene.add_transform(np.diag([3.0, 3, 3, 1]), volume), 3),
    "hardened transform": (harden, 1),
}


@pytest.mark.parametrize("playing", [False, True])
@pytest.mark.parametrize("move", MOVES)
def test_outline_marks_and_plan_follow_the_image(thyroid, move, playing):
    volume, browser = scene.add_sequence([NECK.image] * 2, NECK.spacing) if playing else (None, None)
    volume, parameters = outline(thyroid, volume=volume), thyroid.getParameterNode()
    plan_with_trachea(thyroid, volume)
    before = thyroid.summary()
    change, factor = MOVES[move]
    change(volume)
    if playing:
        browser.SetSelectedItemNumber(1)
        browser.SetSelectedItemNumber(0)
    after, output = thyroid.summary(), parameters.outputSegmentation
    assert np.array_equal(scene.mask_of(output, scene.segment_ids(output)[0], volume), before.mask)
    assert after.measurements.max_diameter_mm == pytest.approx(factor * before.measurements.max_diameter_mm)
    assert after.biopsy.path.length_mm == pytest.approx(factor * before.biopsy.path.length_mm, rel=0.01)
    assert thyroid.marks("Skin").GetNthControlPointPositionWorld(0) == pytest.approx(scene.world(volume, 4, 50))
    assert thyroid.process().box == NECK.box


def off_transform(node):
    node.SetAndObserveTransformNodeID(None)


TRANSFORM_STEPS = {
    "harden the image": lambda volume, _node: volume.HardenTransform(),
    "take the image out": lambda volume, _node: off_transform(volume),
    "harden both": lambda volume, node: (node.HardenTransform(), volume.HardenTransform()),
    "take both out": lambda volume, node: (off_transform(node), off_transform(volume)),
    "put both under another": lambda volume, node: scene.add_transform(scene.rigid(2), node, volume),
}


@pytest.mark.parametrize(
    ("steps", "is_under_it"),
    [*((steps, True) for steps in TRANSFORM_STEPS), ("harden the image", False), ("take the image out", False)],
)
def test_a_segment_stays_on_its_pixels_whichever_node_the_user_moves_first(thyroid, steps, is_under_it):
    volume, node = scene.add_volume(NECK.image, NECK.spacing), scene.add("vtkMRMLSegmentationNode")
    scene.add_transform(scene.rigid(1), volume, *([node] if is_under_it else []))
    key = scene.add_segment(node, "Mine", NECK.mask, volume)
    thyroid.selectVolume(volume)
    thyroid.adoptSegment(node, key)
    TRANSFORM_STEPS[steps](volume, node)
    assert np.array_equal(scene.mask_of(node, key, volume), NECK.mask)


def test_a_scene_imported_twice_has_two_lesions_that_follow_their_own_segments(thyroid, tmp_path):
    airway = plan_with_trachea(thyroid, outline(thyroid))
    scene.save_and_reopen(tmp_path)
    slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), False)
    first, second = StoredLesion.all()
    across = NECK.parts["trachea"].copy()
    across[40:70] = True
    (view,) = second.views()
    scene.paint(view.part("Segmentation"), airway, across, view.image.volume)
    assert [rows_of(lesion)["Path"] for lesion in (first, second)] == ["clear", "blocked by trachea"]


def test_a_doubt_outlasts_a_click_and_a_painted_pixel_until_it_is_accepted(thyroid, tmp_path):
    volume = outline(thyroid, box=PLAIN_TISSUE)
    output = thyroid.getParameterNode().outputSegmentation
    mask = thyroid.summary().mask
    assert thyroid.summary().review_reason
    mask[tuple(np.argwhere(mask)[0])] = False
    scene.paint(output, scene.segment_ids(output)[0], mask, volume)
    assert thyroid.summary().review_reason
    thyroid.marks("Inside").AddControlPointWorld(scene.world(volume, *np.argwhere(mask).mean(0)))
    thyroid.process()
    scene.save_and_reopen(tmp_path)
    assert thyroid.summary().review_reason
    thyroid.jobs.outlining.accept()
    assert not thyroid.summary().review_reason


def test_an_acceptance_holds_until_the_outline_is_painted(thyroid):
    volume = outline(thyroid)
    output = thyroid.getParameterNode().outputSegmentation
    thyroid.jobs.outlining.accept()
    scene.paint(output, scene.segment_ids(output)[0], NECK.mask | np.roll(NECK.mask, 120, 1), volume)
    assert "2 separate pieces" in thyroid.summary().review_reason
    thyroid.jobs.outlining.accept()
    assert not thyroid.summary().review_reason
    assert thyroid.summary().lesion.views[0].view.outline.origin == "learned, then edited by hand"


def test_an_outline_that_was_only_painted_can_be_accepted(thyroid):
    volume = scene.add_volume(NECK.image, NECK.spacing)
    thyroid.selectVolume(volume)
    thyroid.jobs.lesions.start()
    scene.paint(*thyroid.jobs.outlining.prepareForPainting(), NECK.mask | np.roll(NECK.mask, 120, 1), volume)
    assert thyroid.summary().review_reason
    thyroid.jobs.outlining.accept()
    assert not thyroid.summary().review_reason


def test_a_doubt_goes_with_the_outline_that_it_was_about(thyroid):
    volume = outline(thyroid, box=PLAIN_TISSUE)
    output = thyroid.getParameterNode().outputSegmentation
    scene.paint(output, scene.segment_ids(output)[0], NECK.mask, volume)
    assert not thyroid.summary().review_reason


def test_a_change_assesses_only_the_lesion_that_it_touches(thyroid, monkeypatch):
    volume = outline(thyroid)
    for column in (20, 60, 100):
        outline(thyroid, volume=volume, box=(200, column, 260, column + 60))
    revisions = {watch: watch.revision for watch in thyroid.jobs.follower.lesions.values()}
    assessed = []
    monkeypatch.setattr(viewwatch, "assess_view", lambda *given: assessed.append(1) or assessing.assess_view(*given))
    scene.place_roi(thyroid.getParameterNode().inputROI, volume, (190, 100, 260, 170))
    thyroid.process()
    assert len(assessed) == 1
    assert [watch.revision > revision for watch, revision in revisions.items()] == [False, False, False, True]


def folders():
    hierarchy, children = slicer.mrmlScene.GetSubjectHierarchyNode(), []
    hierarchy.GetItemChildren(hierarchy.GetSceneItemID(), children)
    return {hierarchy.GetItemName(item): item for item in children if hierarchy.GetItemLevel(item) == "Folder"}


def test_each_lesion_has_a_folder_and_goes_when_that_is_deleted(thyroid):
    volume, hierarchy, inside = outline(thyroid), slicer.mrmlScene.GetSubjectHierarchyNode(), []
    thyroid.jobs.lesions.describe(name="Right 1")
    hierarchy.GetItemChildren(folders()["Right 1"], inside)
    assert {hierarchy.GetItemName(item) for item in inside} == {
        f"Right 1 {what}" for what in ("figures", "outline", "largest diameter", "second diameter")
    }
    outline(thyroid, volume=volume, box=PLAIN_TISSUE)
    hierarchy.RemoveItem(folders()["Right 1"])
    assert list(folders()) == ["Nodule 1"]
    assert [lesion.lesion.name for lesion in thyroid.findings().lesions] == ["Nodule 1"]
    assert len(scene.segment_ids(thyroid.getParameterNode().outputSegmentation)) == 1


def test_every_write_can_be_undone_and_redone(thyroid):
    def state():
        view = view_of(parameters)
        return view and (table(parameters), len(points(parameters, "Outside")), thyroid.summary().mask.tobytes())

    parameters = thyroid.getParameterNode()
    volume = scene.add_volume(NECK.image, NECK.spacing)

    def correct():
        thyroid.marks("Outside").AddControlPointWorld(scene.world(volume, *np.argwhere(NECK.mask)[300]))
        thyroid.process()

    steps = [
        lambda: outline(thyroid, volume=volume),
        correct,
        lambda: setattr(parameters, "composition", "solid"),
        lambda: thyroid.confirmSpacing(0.2),
        thyroid.plan,
        lambda: thyroid.marks("Skin").AddControlPointWorld(scene.world(volume, 4, 50)),
        lambda: thyroid.jobs.avoiding.markByBox(scene.add_roi(volume, (115, 210, 300, 330)), Role.TRACHEA),
        thyroid.jobs.lesions.removeView,
    ]
    states = [state()]
    for step in steps:
        step()
        assert state() != states[-1]
        states.append(state())
    for expected in states[-2::-1]:
        thyroid.undo()
        assert state() == expected
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    for expected in states[1:]:
        thyroid.redo()
        assert state() == expected


def test_undo_leaves_painting_that_came_after_the_step(thyroid):
    volume, parameters = outline(thyroid), thyroid.getParameterNode()
    thyroid.jobs.avoiding.markByBox(scene.add_roi(volume, (115, 210, 300, 330)), Role.TRACHEA)
    thyroid.confirmSpacing(0.2)
    parameters.composition = "solid"
    stored, view = StoredImage.of(volume), view_of(parameters)
    (trachea,) = stored.record.structures
    wider = np.roll(NECK.parts["trachea"], -20, 0) | NECK.parts["trachea"]
    scene.paint(stored.segmentationOf(trachea), trachea.segmentId, wider, volume)
    scene.paint(parameters.outputSegmentation, view.record.segmentId, NECK.mask, volume)
    for step in (thyroid.undo, thyroid.undo, thyroid.redo, thyroid.undo):
        step()
        assert np.array_equal(thyroid.summary().mask, NECK.mask)
        assert np.array_equal(scene.mask_of(stored.segmentationOf(trachea), trachea.segmentId, volume), wider)
    assert (parameters.composition, stored.record.spacing) == ("", None)


def test_undo_leaves_a_trachea_that_was_coded_after_the_step(thyroid):
    volume = outline(thyroid)
    thyroid.jobs.avoiding.markByBox(scene.add_roi(volume, PLAIN_TISSUE), Role.VESSEL)
    output = thyroid.getParameterNode().outputSegmentation
    key = scene.add_segment(output, "Airway", NECK.parts["trachea"], volume)
    output.GetSegmentation().GetSegment(key).SetTag("TerminologyEntry", TERMS["trachea"].slicer_entry)
    thyroid.undo()
    assert [structure.name for structure in StoredImage.of(volume).record.structures] == ["Airway"]


def test_any_segment_can_become_a_lesion_and_stays_when_that_is_removed(thyroid):
    volume, node = scene.add_volume(NECK.image, NECK.spacing), scene.add("vtkMRMLSegmentationNode")
    key = scene.add_segment(node, "Mine", NECK.mask, volume)
    thyroid.selectVolume(volume)
    thyroid.adoptSegment(node, key)
    assert thyroid.summary().measurements.area_px == NECK.mask.sum()
    rim = np.argwhere(NECK.mask)[200]
    thyroid.marks("Outside").AddControlPointWorld(scene.world(volume, *rim))
    thyroid.process()
    corrected = scene.mask_of(node, key, volume)
    assert not corrected[tuple(rim)]
    assert np.array_equal(corrected[160:], NECK.mask[160:])
    thyroid.jobs.lesions.removeView()
    assert scene.segment_ids(node) == [key]


def test_an_outline_that_slicer_hides_on_a_deletion_shows_again(thyroid):
    outline(thyroid)
    output, other = thyroid.getParameterNode().outputSegmentation, scene.add("vtkMRMLSegmentationNode")
    (key,) = scene.segment_ids(output)
    # A slice view's controller does this in the application.
    tag = slicer.mrmlScene.AddObserver(
        slicer.mrmlScene.NodeRemovedEvent, lambda *_: output.GetDisplayNode().SetSegmentVisibility(key, False)
    )
    slicer.mrmlScene.RemoveNode(other)
    slicer.mrmlScene.RemoveObserver(tag)
    assert output.GetDisplayNode().GetSegmentVisibility(key)


@pytest.mark.usefixtures("thyroid")
def test_an_images_record_lasts_while_the_scene_is_followed():
    volume = scene.add_volume(NECK.image, NECK.spacing)
    openImage(volume).keep()
    assert [image.volume for image in StoredImage.all()] == [volume]


def test_calipers_from_a_script_make_a_new_lesion_with_a_plan_of_its_own(thyroid):
    volume = outline(thyroid, box=PLAIN_TISSUE)
    ends = np.concatenate(measure(NECK.mask, None).diameters)
    result = thyroid.processCalipers([scene.world(volume, *end) for end in ends])
    assert len(StoredLesion.all()) == 2
    assert compare(result.mask, NECK.mask).iou > 0.9
    plan_with_trachea(thyroid, volume)
    assert ("Path", "clear", "") in thyroid.summary().plan_rows()
