"""From a ROI to a segment, on real MRML."""

import numpy as np
import pytest
import slicer
import vtk

import sonocut
from sonocut import CancelledError, SonoCutError, compare, phantoms
from sonocut.kinds import Method
from sonocut.settings import declared
from sonocut_slicer.logic.parameters import camelCase
from sonocut_slicer.mrml.segments import getTag
from Testing.host import application, scene
from Testing.modules.shown import part
from Testing.samples import cine, ellipsoid

SCAN = phantoms.nodule()


def outline(parameters, index=-1):
    output = parameters.outputSegmentation
    return scene.mask_of(output, scene.segment_ids(output)[index], parameters.inputVolume)


def test_the_segment_is_named_coloured_coded_and_what_python_gives(logic, choose):
    parameters = choose(logic)
    logic.process()
    segment = parameters.outputSegmentation.GetSegmentation().GetNthSegment(0)
    name, region = {"fibroid": ("Fibroid 1", "35039007"), "nodule": ("Nodule 1", "69748006")}[logic.organ]
    assert segment.GetName() == name
    assert segment.GetColor()[0] == 1
    assert region in getTag(segment, "TerminologyEntry")
    assert np.array_equal(outline(parameters), sonocut.segment_nodule(SCAN.image, SCAN.box).mask)


@pytest.mark.parametrize("seed", range(4))
def test_it_lands_right_for_oblique_images_and_transforms_on_everything(thyroid, choose, seed):
    volume, output = scene.add_volume(SCAN.image, (0.2, 0.13)), scene.add("vtkMRMLSegmentationNode")
    volume.SetIJKToRASDirections(scene.rigid(seed + 10)[:3, :3].tolist())
    parameters = choose(thyroid, volume=volume)
    for offset, node in enumerate((volume, parameters.inputROI, output)):
        scene.add_transform(scene.rigid(seed + 20 * offset), node)
    scene.place_roi(parameters.inputROI, volume, SCAN.box)
    parameters.outputSegmentation = output
    result = thyroid.process()
    assert result.box == SCAN.box
    assert np.array_equal(outline(parameters), result.mask)
    ends = slicer.util.arrayFromMarkupsControlPoints(part(parameters, "Diameter1"), world=True)
    expected = [scene.world(volume, *end) for end in thyroid.summary().measurements.diameters[0]]
    assert ends == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("axis", [1, 2])
def test_a_frame_may_lie_along_any_axis_of_its_volume(thyroid, axis):
    volume = scene.add_volume(np.expand_dims(SCAN.image, axis), (0.13,) * 3)
    box = np.insert(np.reshape(SCAN.box, (2, 2)), axis, (0, 1), 1).ravel()
    parameters = thyroid.getParameterNode()
    parameters.inputVolume, parameters.inputROI = volume, scene.add_roi(volume, box)
    thyroid.process()
    assert compare(outline(parameters).squeeze(), SCAN.mask).iou > 0.9


def test_a_colour_frame_gives_the_grey_frames_outline(thyroid, choose):
    parameters = choose(thyroid, volume=scene.add_volume(np.dstack([SCAN.image] * 3), colour=True))
    thyroid.process()
    assert np.array_equal(outline(parameters), sonocut.segment_nodule(SCAN.image, SCAN.box).mask)


def test_running_again_replaces_and_nodes_do_not_pile_up(logic, choose):
    parameters = choose(logic)
    logic.process()
    count = slicer.mrmlScene.GetNumberOfNodes()
    parameters.method = "ncut"
    result = logic.process()
    assert len(scene.segment_ids(parameters.outputSegmentation)) == 1
    assert np.array_equal(outline(parameters), result.mask)
    assert slicer.mrmlScene.GetNumberOfNodes() == count


@pytest.mark.parametrize("reopened", [False, True])
def test_hand_edits_and_other_segments_are_kept(thyroid, choose, tmp_path, reopened):
    parameters = choose(thyroid)
    output = parameters.outputSegmentation = scene.add("vtkMRMLSegmentationNode")
    mine = ellipsoid(SCAN.mask.shape, (110, 90), (20, 30))
    scene.add_segment(output, "Mine", mine, parameters.inputVolume)
    edited = thyroid.process().mask
    edited[100:120] = False
    scene.paint(output, scene.segment_ids(output)[1], edited, parameters.inputVolume)
    if reopened:
        scene.save_and_reopen(tmp_path)
        parameters = thyroid.getParameterNode()
    thyroid.process()
    result = thyroid.process()
    assert len(scene.segment_ids(parameters.outputSegmentation)) == 3
    for index, mask in enumerate((mine, edited, result.mask)):
        assert np.array_equal(outline(parameters, index), mask)


def test_each_roi_is_a_lesion_even_on_a_shared_layer_after_reopening(fibroid, choose, tmp_path):
    scan, rng = phantoms.three_tumours(), np.random.default_rng(0)
    tumours = list(scan.parts.values())[:2]
    parameters = choose(fibroid, scan, box=phantoms.box_round(tumours[0], "snug", rng))
    fibroid.process()
    parameters.inputROI = scene.add_roi(parameters.inputVolume, phantoms.box_round(tumours[1], "snug", rng))
    fibroid.process()
    first = outline(parameters, 0)
    scene.save_and_reopen(tmp_path)
    parameters = fibroid.getParameterNode()
    parameters.method = "ncut"
    second = fibroid.process().mask
    assert len(scene.segment_ids(parameters.outputSegmentation)) == 2
    assert np.array_equal(outline(parameters, 0), first)
    assert np.array_equal(outline(parameters, 1), second)
    assert compare(second, tumours[1]).iou > 0.9


def test_a_cloned_roi_is_a_new_lesion(thyroid, choose):
    parameters = choose(thyroid)
    thyroid.process()
    clone = scene.add("vtkMRMLMarkupsROINode")
    clone.CopyContent(parameters.inputROI)
    parameters.inputROI = clone
    thyroid.process()
    assert len(scene.segment_ids(parameters.outputSegmentation)) == 2


def test_every_setting_is_a_parameter_and_survives_a_saved_scene(logic, tmp_path):
    parameters, changed = logic.getParameterNode(), {}
    for name, setting in declared(logic.organ).items():
        assert getattr(parameters, camelCase(name)) == setting.default
        value = (
            setting.choices[-1]
            if setting.choices
            else "C:\\Müller; 甲状腺\\w.npz"
            if name == "weights"
            else type(setting.default)(setting.high)
        )
        setattr(parameters, camelCase(name), changed.setdefault(camelCase(name), value))
    scene.save_and_reopen(tmp_path)
    assert {name: getattr(logic.getParameterNode(), name) for name in changed} == changed
    logic.resetSettings()
    assert logic.jobs.outlining.recipe(Method.PAPER).settings == {
        n: s.default for n, s in declared(logic.organ, "paper").items()
    }


def test_stages_become_volumes_on_the_images_grid(fibroid, choose):
    scan = phantoms.fibroid()
    parameters = choose(fibroid, scan)
    parameters.method, parameters.showStages, parameters.knownLength, parameters.knownWidth = "paper", True, 55, 50
    result = fibroid.process()
    for name in ("filtered", "superpixels", "partition"):
        node = part(parameters, f"Stage{name}")
        assert np.array_equal(slicer.util.arrayFromVolume(node)[0], result.stage(name))
        assert scene.ijk_to_world(node) == pytest.approx(scene.ijk_to_world(parameters.inputVolume))


def test_correction_points_are_obeyed(thyroid, choose):
    parameters = choose(thyroid)
    inside, outside = (110, SCAN.box[3] - 3), tuple(np.argwhere(SCAN.mask)[300])
    thyroid.marks("Inside").AddControlPointWorld(scene.world(parameters.inputVolume, *inside))
    thyroid.marks("Outside").AddControlPointWorld(scene.world(parameters.inputVolume, *outside))
    thyroid.process()
    assert outline(parameters)[inside]
    assert not outline(parameters)[outside]


@pytest.mark.parametrize("method", list(map(str, Method)))
def test_a_volume_gets_one_closed_surface(thyroid, choose, method):
    truth = ellipsoid((48, 96, 96), (24, 48, 46), (11, 12, 14), (0.9, 0.5, 0.5))
    image = phantoms.b_mode(truth * -12.0, np.random.default_rng(0), psf=(0.6, 0.9, 1.2))
    volume = scene.add_volume(image, (0.9, 0.5, 0.5))
    volume.SetIJKToRASDirections(scene.rigid(1)[:3, :3].tolist())
    parameters = choose(thyroid, volume=volume, box=phantoms.box_round(truth, "loose", np.random.default_rng(0)))
    parameters.method = method
    thyroid.process()
    assert compare(outline(parameters), truth).iou > 0.8
    edges = vtk.vtkFeatureEdges()
    edges.SetInputData(
        parameters.outputSegmentation.GetSegmentation().GetNthSegment(0).GetRepresentation("Closed surface")
    )
    edges.ExtractAllEdgeTypesOff()
    edges.BoundaryEdgesOn()
    edges.Update()
    assert edges.GetInput().GetNumberOfCells() > 1000
    assert edges.GetOutput().GetNumberOfCells() == 0


def _bend(parameters):
    transform, spline = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTransformNode"), vtk.vtkThinPlateSplineTransform()
    transform.SetAndObserveTransformToParent(spline)
    parameters.inputVolume.SetAndObserveTransformNodeID(transform.GetID())


FAULTS = {
    "Choose an image": lambda p: slicer.mrmlScene.RemoveNode(p.inputVolume),
    "not placed": lambda p: setattr(p, "inputROI", scene.add("vtkMRMLMarkupsROINode")),
    "misses the frame": lambda p: scene.place_roi(p.inputROI, p.inputVolume, SCAN.box, frame=9),
    "outside the image": lambda p: scene.place_roi(p.inputROI, p.inputVolume, (900, 900, 990, 990)),
    "too small": lambda p: scene.place_roi(p.inputROI, p.inputVolume, (50, 50, 53, 54)),
    "non-linear": _bend,
    "blank": lambda p: slicer.util.arrayFromVolume(p.inputVolume).fill(7),
    "NaN": lambda p: slicer.util.updateVolumeFromArray(p.inputVolume, np.full((1, 220, 260), np.nan, np.float32)),
    "is empty": lambda p: p.inputVolume.SetAndObserveImageData(vtk.vtkImageData()),
    "weights file": lambda p: setattr(p, "weights", "absent.npz"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_bad_input_names_its_cause_and_leaves_the_scene(thyroid, choose, cause):
    FAULTS[cause](choose(thyroid))
    before = scene.state()
    with pytest.raises(SonoCutError, match=cause):
        thyroid.process()
    assert scene.state() == before


def test_a_setting_out_of_range_is_refused_by_name(fibroid):
    with pytest.raises(SonoCutError, match="compactness"):
        fibroid.getParameterNode().compactness = -1.0


@pytest.mark.parametrize("interruption", ["cancel", "close", "delete"])
def test_an_interruption_writes_nothing(thyroid, choose, interruption):
    frames, _masks, box = cine()
    parameters = choose(thyroid, volume=scene.add_sequence(frames)[0], box=box)

    def interrupt(_share):
        if interruption == "cancel":
            raise CancelledError
        if interruption == "close":
            slicer.mrmlScene.Clear()
        elif parameters.inputROI:
            slicer.mrmlScene.RemoveNode(parameters.inputROI)

    with pytest.raises(CancelledError):
        thyroid.track(interrupt)
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


@pytest.mark.parametrize("name", application.MODULES)
def test_the_self_test_passes(name):
    application.load(name)[1].runTest()
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 1
