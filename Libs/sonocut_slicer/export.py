"""A lesion's files: report, measurements, focal spots and DICOM SEG."""

from pathlib import Path

from sonocut.errors import SonoCutError
from sonocut.read.files import open_scan
from sonocut.terms import TERMS
from sonocut.write.atomic import check_outputs, together
from sonocut.write.report import report_html
from sonocut.write.table import write_spots, write_table
from sonocut_slicer.lesion import Lesion
from sonocut_slicer.nodes import Node
from sonocut_slicer.planning import currentSummary
from sonocut_slicer.scale import sourceFile


def dicomFile(volume: Node) -> Path | None:
    """The DICOM file that a volume came from, if it is at hand."""
    try:
        return path if (path := sourceFile(volume)) and open_scan(path).is_dicom else None
    except SonoCutError:
        return None


def save(lesion: Lesion, organ: str, what: str, path: Path) -> None:
    """Write "report", "measurements", "spots" or "dicomSeg"."""
    check_outputs([path], [sourceFile(lesion.volume)])
    source, summary = currentSummary(lesion)
    with together() as scratch:
        if what == "report":
            scratch(path).write_text(report_html(summary), "utf-8")
        elif what == "measurements":
            facts = {"name": summary.title, **summary.facts()}
            write_table(scratch(path), list(facts), [facts.values()])
        elif what == "spots":
            if summary.hifu is None:
                raise SonoCutError("There is no current HIFU plan. Plan first.")
            write_spots(
                scratch(path), source.onGrid(summary.hifu.spots), summary.calibration, source.toWorld[:3], "RAS"
            )
        else:
            from sonocut.read.dicom import frame_count, read_header
            from sonocut.write.dicom_seg import write_dicom_seg

            if (dicom := dicomFile(lesion.volume)) is None:
                raise SonoCutError(
                    "A DICOM SEG needs a DICOM source to refer to. Load the image through the DICOM module."
                )
            if frame_count(read_header(dicom)) != source.frameCount:
                raise SonoCutError(
                    "The image no longer has the frames of its DICOM source, so a SEG cannot refer to it."
                )
            write_dicom_seg(scratch(path), summary.mask, dicom, source.frame, TERMS[organ], summary.method)
