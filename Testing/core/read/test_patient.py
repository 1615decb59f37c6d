"""The day of a study is known to the scan, and to no exported file but the DICOM ones."""

from sonocut import read_scan
from sonocut.folder.exporting import export_exam
from sonocut.folder.opening import read_exam
from sonocut.kinds import Organ
from sonocut.model.exam import Exam
from sonocut.model.image import Image
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.read.loaded import FileFacts
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.pairing import pair_exams
from Testing.dicom_samples import noise
from Testing.samples import ellipsoid, write_dicom

MASK = ellipsoid((40, 50), (20, 25), (8, 11))


def exam_of(path, date):
    scan = read_scan(write_dicom(path, noise(*MASK.shape), PixelSpacing=[0.3, 0.2], StudyDate=date))
    assert scan.study_date == FileFacts.of(scan).study_date == date
    return Exam((Lesion("A", Organ.NODULE, (View.of(Image("", scan), 0, Outline(MASK)),)),))


def test_an_opened_exam_has_its_own_day_from_its_dicom_files(tmp_path):
    exam = pair_exams(exam_of(tmp_path / "now", "20240317"), exam_of(tmp_path / "then", "20230105"))
    written = export_exam(assess_exam(exam), tmp_path / "out")
    assert not any(b"20240317" in path.read_bytes() for path in (written.exam, written.text, written.measurements))
    opened = read_exam(tmp_path / "out")
    assert [image.scan.study_date for image in (*opened.images, *opened.earlier.images)] == ["20240317", ""]
