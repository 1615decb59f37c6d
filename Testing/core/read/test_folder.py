"""A folder or a DICOMDIR is read, or lists what it holds."""

import shutil

import numpy as np
import pytest
from PIL import Image
from pydicom.fileset import FileSet

from sonocut import SonoCutError, read_scan
from sonocut.read.scan import Kind
from Testing.dicom_samples import noise, write_series

FRAMES = noise(11, 20, 30)


@pytest.fixture
def export(tmp_path):
    """A disc with a series of three stills and one of a single still."""
    disc = FileSet()
    for path in (*write_series(tmp_path / "a", FRAMES[:3]), *write_series(tmp_path / "b", FRAMES[3:4])):
        disc.add(path)
    disc.write(tmp_path / "export")
    return tmp_path / "export"


@pytest.mark.parametrize("name", ["", "DICOMDIR"])
def test_an_export_lists_its_images_without_the_patient(export, name):
    with pytest.raises(SonoCutError, match=r"(?s)holds 2 images.*--series.*1: .*3 frames of 30 x 20.*2: ") as raised:
        read_scan(export / name)
    assert "Zqxj" not in str(raised.value)
    assert np.array_equal(read_scan(export / name, series=1).pixels, FRAMES[:3])
    assert np.array_equal(read_scan(export / name, series=2).frame(), FRAMES[3])
    with pytest.raises(SonoCutError, match="no image 3"):
        read_scan(export / name, series=3)


def test_a_dicomdir_finds_its_files_in_lower_case_and_says_which_are_missing(export):
    for path in sorted(export.rglob("*0*"), reverse=True):
        path.rename(path.with_name(path.name.lower()))
    scan = read_scan(export / "DICOMDIR", series=2)
    scan.parts[0].unlink()
    with pytest.raises(SonoCutError, match="1 of its 4 are missing"):
        read_scan(export / "DICOMDIR")


def test_copies_and_foreign_files_are_passed_over(tmp_path):
    (only,) = write_series(tmp_path, FRAMES[:1])
    shutil.copy(only, tmp_path / "copy.dcm")
    for name in ("README.TXT", "._IM1", "viewer.exe", "out.overlay.png"):
        (tmp_path / name).write_text("something else")
    assert read_scan(tmp_path).kind is Kind.FRAME


def test_two_patients_stills_are_never_stacked(tmp_path):
    write_series(tmp_path / "a", FRAMES[:2], SeriesInstanceUID="1.2.3")
    write_series(tmp_path / "b", FRAMES[2:4], SeriesInstanceUID="1.2.3", PatientID="other")
    with pytest.raises(SonoCutError, match="holds 2 images"):
        read_scan(tmp_path, slice_spacing=1)


def test_numbered_pictures_are_frames_in_counting_order(tmp_path):
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f"frame {index}.png")
    scan = read_scan(tmp_path)
    assert np.array_equal(scan.pixels, FRAMES)
    assert scan.calibration((0, 0, 0, 5, 9, 9)).spacing is None
    assert len(scan.files) == 11
    Image.fromarray(FRAMES[0]).save(tmp_path / "other.png")
    with pytest.raises(SonoCutError, match="11 numbered pictures"):
        read_scan(tmp_path)
    Image.fromarray(FRAMES[0, :9]).save(tmp_path / "frame 11.png")
    with pytest.raises(SonoCutError, match="differ in size"):
        read_scan(tmp_path, series=1)


def test_numbered_pictures_may_mix_grey_colour_and_alpha(tmp_path):
    for index, mode in enumerate(("L", "RGB", "RGBA", "LA")):
        Image.fromarray(FRAMES[index]).convert(mode).save(tmp_path / f"{index}.png")
    assert np.array_equal(read_scan(tmp_path).pixels, np.stack([FRAMES[:4]] * 3, -1))


def test_an_empty_folder_says_so(tmp_path):
    with pytest.raises(SonoCutError, match="no image in the folder"):
        read_scan(tmp_path)
