"""From the DICOM module to SonoCut, and back into the database."""

import numpy as np
import pydicom
import qt
import slicer
from DICOMLib import DICOMUtils

from sonocut import phantoms
from Testing.application import events
from Testing.application.case import THYROID, ApplicationTest
from Testing.application.user import button_called
from Testing.samples import cine, write_dicom

NECK = phantoms.neck()
SAGITTAL = phantoms.nodule()
PIXEL_MM = NECK.spacing[0]


class DicomTest(ApplicationTest):
    @classmethod
    def setUpClass(cls):
        DICOMUtils.openTemporaryDatabase()

    def setUp(self):
        super().setUp()
        DICOMUtils.clearDatabase(slicer.dicomDatabase)
        self.study = pydicom.uid.generate_uid()
        self.scans = self.folder / "scans"
        self.scans.mkdir()

    def scan(self, name, pixels, **more):
        """Write a calibrated series of the one study."""
        region = ((0, 0, *pixels.shape[-2:]), PIXEL_MM, PIXEL_MM)
        header = {
            "StudyInstanceUID": self.study,
            "SeriesDescription": name,
            "StudyDate": "20240101",
            "InstanceNumber": 1,
        }
        header["SeriesNumber"] = len(list(self.scans.iterdir())) + 1
        return pydicom.dcmread(write_dicom(self.scans / f"{name}.dcm", pixels, regions=[region], **header | more))

    def import_and_load(self):
        user = self.user
        user.open_module("Add DICOM Data")
        user.choose_file("importButton", self.scans)
        browser = slicer.modules.DICOMWidget.browserWidget
        browser.dicomBrowser.waitForImportFinished()
        patients = browser.dicomBrowser.dicomTableManager().patientsTable().tableView()
        events.wait_until(lambda: patients.model().rowCount() == 1, "the patient")
        user.click_on(patients.viewport(), qt.QPoint(20, patients.rowHeight(0) // 2))
        user.click_on(button_called(browser, "Load"))
        user.open_module(*THYROID)

    def turn_to(self, name):
        images = self.user.find("imageChooser")
        (title,) = [images.itemText(row) for row in range(images.count) if name in images.itemText(row)]
        self.user.pick("imageChooser", title)

    def in_database(self, modality):
        """The study's objects of one kind."""
        database = slicer.dicomDatabase
        files = [path for series in database.seriesForStudy(self.study) for path in database.filesForSeries(series)]
        return [data for data in map(pydicom.dcmread, files) if data.Modality == modality]

    def test_two_stills_are_one_nodule_whose_outlines_and_report_reach_the_database(self):
        user = self.user
        sources = [self.scan("Across", NECK.image), self.scan("Along", SAGITTAL.image)]
        self.import_and_load()
        self.turn_to("Across")
        user.draw(NECK.box)
        self.assert_outlines(NECK.mask)
        assert np.allclose(user.logic.summary().calibration.spacing, PIXEL_MM)
        masks = [user.logic.summary().mask]
        user.pick("planeChooser", "Transverse")
        user.press("addViewButton")
        self.turn_to("Along")
        user.draw(SAGITTAL.box)
        self.assert_outlines(SAGITTAL.mask)
        masks.append(user.logic.summary().mask)
        exam = self.export()
        self.assert_status("in the database")
        outlines = {_source_of(seg): seg.pixel_array for seg in self.in_database("SEG")}
        for source, mask in zip(sources, masks, strict=True):
            assert np.array_equal(outlines[source.SOPInstanceUID] > 0, mask)
        (report,) = self.in_database("SR")
        assert report.PatientID == sources[0].PatientID
        assert sources[0].PatientID not in (exam / "report.html").read_text("utf-8")

    def test_a_later_visit_is_an_exam_of_its_own(self):
        user = self.user
        self.scan("First", NECK.image)
        self.scan("Later", SAGITTAL.image, StudyInstanceUID=pydicom.uid.generate_uid(), StudyDate="20250101")
        self.import_and_load()
        for name, scan in (("First", NECK), ("Later", SAGITTAL)):
            self.turn_to(name)
            user.draw(scan.box)
            assert [row[0] for row in user.rows] == ["Nodule 1"]

    def test_a_cine_is_followed_and_exported_with_every_frame(self):
        user, (frames, masks, box) = self.user, cine(4)
        self.scan("Sweep", np.stack(frames), FrameTime=40)
        self.import_and_load()
        user.draw(box)
        user.press("followButton")
        self.assert_status("4 of 4")
        user.click_on(user.reach("frameSlider"))
        user.key(qt.Qt.Key_End)
        assert (slicer.util.arrayFromVolume(user.image_in_view())[0] == frames[-1]).all()
        self.assert_outlines(masks[-1])
        last = user.logic.summary().mask
        self.export()
        (seg,) = self.in_database("SEG")
        assert seg.NumberOfFrames == len(frames)
        assert any(np.array_equal(frame > 0, last) for frame in seg.pixel_array)
        assert len(self.in_database("SR")) == 1


def _source_of(seg):
    return seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence[0].ReferencedSOPInstanceUID
