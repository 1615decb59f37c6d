"""An exam's folder: exporting it, and opening it again."""

import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from sonocut import SonoCutError, phantoms, read_scan
from sonocut.folder import exporting
from sonocut.folder.exporting import export_exam
from sonocut.folder.opening import read_exam
from sonocut.kinds import Method, Organ, Plane, Provenance, Role
from sonocut.model.exam import Exam
from sonocut.model.image import Image, Structure
from sonocut.model.lesion import KnownSize, Lesion
from sonocut.model.view import Outline, View
from sonocut.plain import to_plain
from sonocut.plan.features import Worksheet
from sonocut.plan.protocol import Protocol
from sonocut.prompt import Prompt
from sonocut.read.scan import Scan
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.pairing import pair_exams
from sonocut.workflow.surroundings import scanned_area
from sonocut.write.exam_tables import World, write_spots
from sonocut.write.facts import exam_facts
from Testing.command_files import edit_mask, growing_cine, rows_of, trimmed
from Testing.exams import speckled
from Testing.samples import ellipsoid, write_dicom

NECK = phantoms.neck()
NOT_PLACED = "it could not be placed on the image"
PROTOCOL = Protocol("Bench", 0.3, 0.3, 1, 1.5, 1, 1.5, aperture_mm=50, focal_length_mm=120)


def nodule_on(scan, name="Right 1", spacing=(0.13, 0.13)):
    trachea = Structure("trachea", Role.TRACHEA, {0: NECK.parts["trachea"]})
    image = Image("Zqxjk neck", scan, spacing, skin=np.array([[4.0, 0]]), structures=(trachea,))
    prompt = Prompt(box=NECK.box, tight=True, inside=np.array([[150.0, 125]]))
    settings = {"weights": "/home/Zqxjk/site.npz"}
    outline = Outline(NECK.mask, Provenance.OUTLINED, prompt, Method.LEARNED, settings, "It looks odd.")
    view = View(image, {0: outline}, 0, Plane.TRANSVERSE, entry=np.array([2.0, 60]))
    return Lesion(name, Organ.NODULE, (view,), "Right lobe", Worksheet("solid", "hypoechoic", "smooth", ("rim",)))


def followed_nodule():
    frames, masks = growing_cine(phantoms.nodule(), [0.9, 1.0, 1.1, 1.0])
    image = Image("cine", Scan.from_array(list(frames), 0.1))
    outlines = {frame: Outline(masks[frame], Provenance.FOLLOWED, method=Method.NCUT) for frame in (1, 2, 3)}
    return Lesion("Left 1", Organ.NODULE, (View(image, outlines, 2, Plane.SAGITTAL),), wants_biopsy=True)


def treated_fibroid():
    volume = phantoms.varied_lesion(1, (24, 48, 40), (1.0, 0.5, 0.5))
    bowel = np.zeros_like(volume.mask)
    bowel[:3, 2:4] = True
    structures = (Structure("bowel", Role.AVOID, {None: bowel}), Structure("scar", Role.AVOID, {}, NOT_PLACED))
    image = Image("volume", Scan.from_array(volume.image, volume.spacing), None, (0, 1, 0), None, structures)
    outline = Outline(volume.mask, Provenance.EDITED, Prompt(mask=volume.mask), doubt="Faint.", is_accepted=True)
    view = View(image, {None: outline}, None, non_perfused=volume.mask & (np.arange(40) < 20))
    return Lesion("Fundus", Organ.FIBROID, (view,), known_size=KnownSize((12.0, 11.0)), protocol=PROTOCOL)


def export(folder, *lesions):
    return export_exam(assess_exam(Exam(lesions)), folder)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def entered(lesion):
    """All that a lesion holds, as plain values. An image's name and the folder of a weights file are not saved."""
    views = []
    for view in lesion.views:
        image = dataclasses.replace(view.image, name="", scan=None)
        outlines = {
            frame: dataclasses.replace(each, settings=len(each.settings)) for frame, each in view.outlines.items()
        }
        views.append(dataclasses.replace(view, image=image, outlines=outlines))
    earlier = lesion.earlier and entered(lesion.earlier)
    return to_plain(dataclasses.replace(lesion, views=views, earlier=earlier))


@pytest.fixture
def nodule():
    return nodule_on(Scan.from_array(NECK.image))


def test_an_exam_opens_with_all_that_was_entered_and_gives_the_same_figures(tmp_path, nodule):
    smaller = nodule_on(nodule.views[0].image.scan, spacing=(0.1, 0.1))
    earlier = Exam((smaller, nodule_on(nodule.views[0].image.scan, "Gone")), date="2025")
    exam = pair_exams(Exam((nodule, followed_nodule(), treated_fibroid()), "Title", "2026"), earlier)
    findings = assess_exam(exam)
    written = export_exam(findings, tmp_path)
    assert (len(written.masks), written.dicom) == (3, ())
    assert [row["is_measured"] for row in rows_of(written.frames)] == ["False", "True", "False"]
    assert len(rows_of(written.spots)) == len(findings.lesions[2].views[0].hifu.spots) > 0

    opened = read_exam(tmp_path)
    assert (opened.title, opened.date, opened.earlier.date) == ("Title", "2026", "2025")
    assert [entered(lesion) for lesion in opened.lesions] == [entered(lesion) for lesion in exam.lesions]
    assert exam_facts(assess_exam(opened)) == exam_facts(findings)
    assert exam_facts(findings)["not_found"] == ["Gone"]


def test_spots_in_ras_are_those_in_lps_mirrored(tmp_path):
    findings = assess_exam(Exam((treated_fibroid(),)))
    places = {}
    for system in World:
        write_spots(tmp_path / "spots.csv", findings, system)
        rows = rows_of(tmp_path / "spots.csv")
        assert {row["coordinate_system"] for row in rows} == {system}
        places[system] = np.array([[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in rows])
    assert np.array_equal(places[World.RAS], places[World.LPS] * (-1, -1, 1))


def test_only_the_dicom_files_tell_who_the_patient_is(tmp_path):
    pixels = np.pad(NECK.image, ((0, 40), (0, 0)))
    pixels[310:330, 20:200] = 251  # a name, below the ultrasound region
    source = write_dicom(tmp_path / "Zqxjk.dcm", pixels, regions=[((0, 0, 300, 380), 0.13, 0.13)])
    image = Image("Zqxjk", read_scan(source), structures=(Structure("vein", Role.VESSEL, {}, "Zqxjk.nrrd is gone"),))
    outline = Outline(np.pad(NECK.mask, ((0, 40), (0, 0))), settings={"weights": "/home/Zqxjk/site.npz"})
    written = export(tmp_path / "out", Lesion("A", Organ.NODULE, (View.of(image, 0, outline),)))
    assert len(written.dicom) == 2

    secrets = [b"Zqxjk", b"93817465", image.scan.patient.encode(), str(tmp_path).encode()]
    for path, content in contents(tmp_path / "out").items():
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert any(secret in content for secret in secrets) == (path in written.dicom), path

    (opened,) = read_exam(tmp_path / "out").images
    assert opened.scan.patient == image.scan.patient
    assert not opened.pixels(0)[300:].any()
    assert np.array_equal(opened.pixels(0)[:300][NECK.mask], NECK.image[NECK.mask])

    dicom_files = [path.read_bytes() for path in written.dicom]
    again = export_exam(assess_exam(read_exam(tmp_path / "out")), tmp_path / "out")
    assert [path.read_bytes() for path in written.dicom] == dicom_files
    assert "DICOM files stay" in " ".join(again.notes)
    assert read_exam(tmp_path / "out").images[0].scan.patient == image.scan.patient


def test_a_mask_that_was_edited_in_the_folder_counts_and_keeps_its_doubt(tmp_path, nodule):
    (mask,) = export(tmp_path, nodule).masks
    edited = edit_mask(mask, trimmed)
    outline = read_exam(tmp_path).lesions[0].views[0].outline
    assert np.array_equal(outline.mask, edited[0])
    assert (outline.provenance, outline.doubt) == (Provenance.EDITED, "It looks odd.")


def test_exporting_again_keeps_what_the_user_added_or_edited_and_removes_what_is_stale(tmp_path, nodule):
    first = export(tmp_path, nodule, followed_nodule(), treated_fibroid())
    (tmp_path / "masks" / "mine.txt").write_text("mine")
    edit_mask(first.masks[2], trimmed)
    first.text.write_text("signed")
    edited = {first.masks[2].read_bytes(), b"signed"}

    second = export(tmp_path, nodule)
    assert set(contents(tmp_path / "kept").values()) == edited
    assert sum("is kept as" in note for note in second.notes) == 2
    assert {path.name for path in (tmp_path / "masks").iterdir()} == {"mine.txt", second.masks[0].name}
    assert (first.spots.exists(), first.frames.exists(), second.spots, second.frames) == (False, False, None, None)

    second.text.write_text("signed again")
    export(tmp_path, nodule)
    assert set(contents(tmp_path / "kept").values()) == {*edited, b"signed again"}


def test_another_exam_or_another_programs_file_is_never_replaced(tmp_path, nodule):
    export(tmp_path / "exam", nodule)
    (tmp_path / "report.html").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(SonoCutError, match="holds another exam"):
        export(tmp_path / "exam", followed_nodule())
    with pytest.raises(SonoCutError, match=r"already holds report\.html"):
        export(tmp_path, nodule)
    assert contents(tmp_path) == before


def test_an_export_that_fails_leaves_the_last_one_whole(tmp_path, nodule, monkeypatch):
    export(tmp_path, nodule)
    before = contents(tmp_path)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(exporting, "write_archive", full_disk)
    with pytest.raises(SonoCutError, match="No space left"):
        export(tmp_path, dataclasses.replace(nodule, name="Renamed"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("newer SonoCut", lambda saved: saved.update(format=2)),
        ("no format number", lambda saved: saved.pop("format")),
        ("is damaged", lambda saved: saved["lesions"][0].update(organ="liver")),
        ("not listed", lambda saved: saved.update(images=[])),
        ("not in the folder", lambda saved: saved["images"][0].update(archive="../image-1.npz")),
        ("cannot be opened", lambda saved: saved["images"][0].update(archive="absent.npz")),
        ("cut short", lambda saved: saved["images"][0].update(archive="report.html")),
    ],
)
def test_a_folder_that_cannot_be_opened_says_why(tmp_path, nodule, cause, change):
    file = export(tmp_path, nodule).exam
    saved = json.loads(file.read_bytes())
    change(saved)
    file.write_text(json.dumps(saved))
    with pytest.raises(SonoCutError, match=cause):
        read_exam(tmp_path)


def test_spots_on_a_sequence_lie_where_slicer_shows_its_frames(tmp_path):
    mask = ellipsoid((60, 70), (30, 35), (20, 25))
    cine = write_dicom(tmp_path / "cine", np.array([speckled(mask)] * 5), PixelSpacing=[0.3, 0.3], FrameTime=40)
    view = View.of(Image("", read_scan(cine)), 3, Outline(mask))
    write_spots(tmp_path / "spots.csv", assess_exam(Exam((Lesion("A", Organ.FIBROID, (view,), protocol=PROTOCOL),))))
    assert {(row["coordinate_system"], float(row["z_mm"])) for row in rows_of(tmp_path / "spots.csv")} == {("LPS", 0)}


def test_a_stray_pixel_brings_no_text_from_the_margin_into_the_folder(tmp_path):
    mask = ellipsoid((500, 400), (60, 200), (30, 40))
    pixels = speckled(mask)
    pixels[200:] = 0
    pixels[300:308, 150:250:4] = 251  # a name
    mask[490, 200] = True
    view = View.of(Image("", Scan.from_array(pixels, 0.1)), 0, Outline(mask))
    export(tmp_path, Lesion("A", Organ.NODULE, (view,)))
    opened = read_exam(tmp_path).lesions[0].views[0]
    assert not opened.pixels[200:].any()
    assert np.array_equal(scanned_area(opened), scanned_area(view))
