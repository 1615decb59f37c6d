"""The exam in Slicer: the same figures as everywhere, one patient, its folder, and a follow-up."""

import json

import numpy as np
import pydicom
import pytest
import slicer

import sonocut
from sonocut import SonoCutError, phantoms
from sonocut.cli.main import main
from sonocut.crop.box import Box
from sonocut.kinds import Organ, Plane, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.plan.features import Worksheet
from sonocut.prompt import Prompt
from sonocut.workflow.outlining import Recipe, outline, outline_structure
from sonocut.write.facts import exam_facts
from sonocut_slicer.store.owners import StoredView
from Testing.host import scene
from Testing.samples import cine, typed, write_dicom

NECK, SAGITTAL = phantoms.neck(), phantoms.nodule(2)
TRACHEA_BOX, SKIN = Box((112, 208, 298, 332)), (4, 50)
WORKSHEET = Worksheet("solid", "hypoechoic", "smooth", ("none",), "wider than tall")


def dicom(path, scan, step=0.13, patient="A", **more):
    regions = [((0, 0, *scan.image.shape), step, step)]
    return write_dicom(path, scan.image, regions=regions, PatientID=patient, StudyInstanceUID="1.2.3", **more)


def load(logic, path):
    """As Add Data does: the file's pixels, with a spacing of 1."""
    volume = scene.add_volume(sonocut.read_scan(path).frame())
    scene.set_file(volume, path)
    logic.selectVolume(volume)
    return volume


def add_view(logic, volume, box, lesion=None):
    logic.getParameterNode().outputSegmentation = None
    view = logic.jobs.lesions.start(lesion)
    view.setBox(scene.add_roi(volume, box))
    logic.jobs.selection.selectView(view)
    logic.process()
    return view


def examine(logic, transverse, sagittal):
    volume = load(logic, transverse)
    view = add_view(logic, volume, NECK.box)
    logic.jobs.lesions.describe(name="Right 1", location="Right lobe", worksheet=WORKSHEET, wantsBiopsy=True)
    logic.jobs.lesions.describeView(plane=Plane.TRANSVERSE)
    logic.marks("Skin").AddControlPointWorld(scene.world(volume, *SKIN))
    logic.jobs.avoiding.markByBox(scene.add_roi(volume, TRACHEA_BOX), Role.TRACHEA)
    add_view(logic, load(logic, sagittal), SAGITTAL.box, view.lesion)


def figures(facts):
    """Everything but the ids that are drawn anew for each exam, to six digits."""
    plain = json.loads(json.dumps(facts["lesions"]), parse_float=lambda text: float(f"{float(text):.6g}"))
    return [{name: value for name, value in lesion.items() if name != "tracking_id"} for lesion in plain]


@pytest.fixture
def files(tmp_path):
    return dicom(tmp_path / "transverse.dcm", NECK), dicom(tmp_path / "sagittal.dcm", SAGITTAL, 0.16)


def in_python(transverse, sagittal):
    first, second = (Image("", sonocut.read_scan(path)) for path in (transverse, sagittal))
    trachea = Structure("Trachea", Role.TRACHEA, {0: outline_structure(first, 0, TRACHEA_BOX)})
    first = Image("", first.scan, skin=np.array([SKIN]), structures=(trachea,))
    views = [
        View.of(image, 0, outline(image, 0, Prompt(Box(box)), Recipe(Organ.NODULE)), plane)
        for image, box, plane in ((first, NECK.box, Plane.TRANSVERSE), (second, SAGITTAL.box, Plane.SAGITTAL))
    ]
    lesion = Lesion("Right 1", Organ.NODULE, tuple(views), "Right lobe", WORKSHEET, wants_biopsy=True)
    return sonocut.assess_exam(Exam((lesion,)))


def test_python_the_command_and_slicer_give_the_same_figures(thyroid, files, tmp_path, capsys):
    (tmp_path / "exam.csv").write_text(
        "lesion,plane,image,box,location,composition,echogenicity,margin,foci,shape,skin,trachea_box\n"
        f"Right 1,transverse,transverse.dcm,{' '.join(typed(NECK.box))},Right lobe,solid,hypoechoic,smooth,none,"
        "wider than tall,"
        f"{SKIN[1]} {SKIN[0]},{' '.join(typed(TRACHEA_BOX))}\n"
        f"Right 1,sagittal,sagittal.dcm,{' '.join(typed(SAGITTAL.box))}\n"
    )
    assert main(["exam", str(tmp_path / "exam.csv"), "-o", str(tmp_path / "out"), "--json"]) == 0
    of_command = figures(json.loads(capsys.readouterr().out))
    examine(thyroid, *files)
    assert figures(exam_facts(thyroid.findings())) == of_command == figures(exam_facts(in_python(*files)))
    (lesion,) = of_command
    assert (len(lesion["diameters_mm"]), lesion["tirads"]["level"]) == (3, "TR4")
    assert lesion["views"][0]["biopsy"]["path"]["status"] == "clear"


def test_an_exported_exam_opens_whole_without_its_sources(thyroid, files, tmp_path):
    examine(thyroid, *files)
    thyroid.jobs.exams.describe("Neck", "2026-03-02")
    before, export = thyroid.findings(), thyroid.export(tmp_path / "exam")
    assert sorted(pydicom.dcmread(path).Modality for path in export.dicom) == ["SEG", "SEG", "SR"]
    facts, tracking_id = figures(exam_facts(before)), before.exam.lesions[0].tracking_id
    slicer.mrmlScene.Clear()
    for path in files:
        path.unlink()
    thyroid.openExam(tmp_path / "exam")
    after = thyroid.findings()
    assert figures(exam_facts(after)) == facts
    assert (after.exam.title, after.exam.date, after.exam.lesions[0].tracking_id) == ("Neck", "2026-03-02", tracking_id)


def test_a_followed_cine_and_a_volume_come_back_from_their_folder(fibroid, choose, tmp_path):
    frames, _masks, box = cine(3)
    choose(fibroid, volume=scene.add_sequence(frames, (0.3, 0.3))[0], box=box)
    fibroid.track()
    choose(fibroid, phantoms.varied_lesion(1, (48, 48, 48), (0.8, 0.8, 0.8)))
    fibroid.process()
    fibroid.setBeam((1, 0, 0))
    facts = figures(exam_facts(fibroid.findings()))
    fibroid.export(tmp_path / "exam")
    slicer.mrmlScene.Clear()
    fibroid.openExam(tmp_path / "exam")
    assert figures(exam_facts(fibroid.findings())) == facts


def test_images_of_different_patients_never_join_one_exam(thyroid, files, tmp_path):
    examine(thyroid, *files)
    thyroid.jobs.exams.describe("Jane Doe", "")
    lesion = thyroid.jobs.selection.view().lesion
    other = load(thyroid, dicom(tmp_path / "other.dcm", NECK, patient="B"))
    with pytest.raises(SonoCutError, match="different patients"):
        add_view(thyroid, other, NECK.box, lesion)
    add_view(thyroid, other, NECK.box)
    for path in (*files, tmp_path / "other.dcm"):
        path.unlink()
    scene.save_and_reopen(tmp_path)
    exam = thyroid.findings().exam
    assert ([each.name for each in exam.lesions], exam.title) == (["Nodule 1"], "")


def test_a_follow_up_pairs_by_name_and_shows_the_growth(thyroid, files, tmp_path):
    examine(thyroid, *files)
    tracking_id = thyroid.findings().exam.lesions[0].tracking_id
    thyroid.export(tmp_path / "earlier")
    slicer.mrmlScene.Clear()
    examine(thyroid, dicom(tmp_path / "a.dcm", NECK, 0.17), dicom(tmp_path / "b.dcm", SAGITTAL, 0.21))
    thyroid.openEarlierExam(tmp_path / "earlier")
    assert thyroid.summary().lesion.growth.significant
    scene.save_and_reopen(tmp_path)
    (lesion,) = thyroid.findings().lesions
    assert lesion.growth.volume.share == pytest.approx((0.17 / 0.13) ** 2 * 0.21 / 0.16 - 1, rel=0.01)
    assert lesion.lesion.tracking_id == tracking_id
    thyroid.jobs.exams.pair(None)
    assert [each.name for each in thyroid.findings().not_found] == ["Right 1"]


def test_an_earlier_exam_of_another_patient_is_refused(thyroid, files, tmp_path):
    examine(thyroid, *files)
    thyroid.export(tmp_path / "earlier")
    slicer.mrmlScene.Clear()
    add_view(thyroid, load(thyroid, dicom(tmp_path / "other.dcm", NECK, patient="B")), NECK.box)
    before = scene.state()
    with pytest.raises(SonoCutError, match="different patients"):
        thyroid.openEarlierExam(tmp_path / "earlier")
    assert scene.state() == before


def test_an_earlier_exam_stays_with_the_patient_that_it_was_opened_for(thyroid, choose, files, tmp_path):
    choose(thyroid, NECK)
    thyroid.process()
    thyroid.export(tmp_path / "earlier")
    slicer.mrmlScene.Clear()
    examine(thyroid, *files)
    thyroid.openEarlierExam(tmp_path / "earlier")
    assert thyroid.findings().exam.earlier is not None
    thyroid.selectVolume(earlier := slicer.util.getNode("Earlier image 1"))
    with pytest.raises(SonoCutError, match="earlier exam"):
        add_view(thyroid, earlier, NECK.box)
    add_view(thyroid, load(thyroid, dicom(tmp_path / "other.dcm", NECK, patient="B")), NECK.box)
    assert thyroid.findings().exam.earlier is None


def test_undo_leaves_a_pairing_that_came_after_the_step(thyroid, files, tmp_path):
    examine(thyroid, *files)
    thyroid.export(tmp_path / "earlier")
    thyroid.jobs.lesions.describe(location="Isthmus")
    thyroid.openEarlierExam(tmp_path / "earlier")
    thyroid.undo()
    (lesion,) = thyroid.findings().exam.lesions
    assert (lesion.location, lesion.earlier.name) == ("Right lobe", "Right 1")


def test_an_earlier_exam_that_is_replaced_takes_its_images_along(thyroid, files, tmp_path):
    examine(thyroid, *files)
    thyroid.export(tmp_path / "earlier")
    thyroid.openEarlierExam(tmp_path / "earlier")
    volume_count = len(slicer.util.getNodesByClass("vtkMRMLVolumeNode"))
    thyroid.openEarlierExam(tmp_path / "earlier")
    assert len(slicer.util.getNodesByClass("vtkMRMLVolumeNode")) == volume_count


def test_an_opened_exam_never_joins_one_that_it_cannot_be_told_from(thyroid, choose, tmp_path):
    choose(thyroid, NECK)
    thyroid.process()
    thyroid.export(tmp_path / "first patient")
    slicer.mrmlScene.Clear()
    choose(thyroid, SAGITTAL)
    thyroid.process()
    before = scene.state()
    with pytest.raises(SonoCutError, match="Close the scene"):
        thyroid.openExam(tmp_path / "first patient")
    assert scene.state() == before


def test_each_exam_has_names_of_its_own(thyroid, files, tmp_path):
    examine(thyroid, *files)
    add_view(thyroid, thyroid.getParameterNode().inputVolume, SAGITTAL.box)
    add_view(thyroid, load(thyroid, dicom(tmp_path / "other.dcm", NECK, patient="B")), NECK.box)
    assert thyroid.summary().lesion.lesion.name == "Nodule 1"
    thyroid.jobs.lesions.describe(name="Right 1")
    add_view(thyroid, thyroid.getParameterNode().inputVolume, NECK.box)
    with pytest.raises(SonoCutError, match="called Right 1 already"):
        thyroid.jobs.lesions.describe(name="Right 1")


def test_the_title_outlasts_the_lesion_that_was_there_when_it_was_typed(thyroid, files):
    volume = load(thyroid, files[0])
    first = add_view(thyroid, volume, NECK.box)
    thyroid.jobs.exams.describe("Neck", "2 March")
    add_view(thyroid, volume, TRACHEA_BOX)
    thyroid.jobs.selection.selectView(first)
    thyroid.jobs.lesions.removeView()
    exam = thyroid.findings().exam
    assert (exam.title, exam.date) == ("Neck", "2 March")


def test_two_visits_of_one_patient_are_two_exams(thyroid, tmp_path):
    def visit(name, date, step):
        return load(thyroid, dicom(tmp_path / name, NECK, step, StudyDate=date))

    first = add_view(thyroid, visit("first.dcm", "20240101", 0.13), NECK.box)
    thyroid.export(tmp_path / "first")
    later = visit("later.dcm", "20250101", 0.17)
    with pytest.raises(SonoCutError, match="different dates"):
        add_view(thyroid, later, NECK.box, first.lesion)
    add_view(thyroid, later, NECK.box)
    thyroid.openEarlierExam(tmp_path / "first")
    add_view(thyroid, visit("same day.dcm", "20250101", 0.17), TRACHEA_BOX)
    for path in tmp_path.glob("*.dcm"):
        path.unlink()
    scene.save_and_reopen(tmp_path)
    grown, new = thyroid.findings().lesions
    assert (grown.lesion.name, grown.growth.significant, new.lesion.name) == ("Nodule 1", True, "Nodule 2")
    thyroid.jobs.selection.selectView(StoredView.all()[0])
    exam = thyroid.findings().exam
    assert (len(exam.lesions), exam.earlier) == (1, None)


def test_an_opened_exam_is_joined_by_images_of_its_own_date_only(thyroid, tmp_path):
    add_view(thyroid, load(thyroid, dicom(tmp_path / "a.dcm", NECK, StudyDate="20240101")), NECK.box)
    thyroid.export(tmp_path / "exam")
    slicer.mrmlScene.Clear()
    add_view(thyroid, load(thyroid, dicom(tmp_path / "b.dcm", NECK, StudyDate="20250101")), NECK.box)
    thyroid.openExam(tmp_path / "exam")
    assert len(thyroid.findings().lesions) == 1
    add_view(thyroid, load(thyroid, tmp_path / "a.dcm"), TRACHEA_BOX)
    assert len(thyroid.findings().lesions) == 2


def test_an_earlier_exam_in_a_scene_that_was_saved_without_dates_stays_paired(thyroid, tmp_path):
    add_view(thyroid, load(thyroid, dicom(tmp_path / "a.dcm", NECK, StudyDate="20240101")), NECK.box)
    thyroid.export(tmp_path / "earlier")
    thyroid.openEarlierExam(tmp_path / "earlier")
    thyroid.jobs.selection.view().lesion.earlier.change(openedForDate=None)
    assert len(thyroid.findings().exam.earlier.lesions) == 1
