"""Where the frames of a DICOM SEG lie.

Programs that read a SEG need a position, an orientation and a spacing for each frame, and ultrasound files mostly have
none. What is missing is generated, in a frame of reference of its own, so that it claims no place in the patient.
"""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset, uid

from sonocut.calibration import Calibration, is_sheared, spacing_of
from sonocut.read.scan import Kind, Scan

_GENERATED = "The DICOM source gives no usable place in the patient, so the SEG has a generated frame of reference, "
_GENERATED += "orientation and position."
_RESCALED = "The spacing is not the DICOM source's own, so the SEG has a generated frame of reference."
_NO_SCALE = "The image is uncalibrated, so the SEG's spacing is a placeholder: take no millimetres from it."
_FRAMES_APART = "The cine's frames are laid 1 mm apart, which is a placeholder: take no volume from it."
_NO_STEP = "The distance between its slices is a placeholder: take no volume from it."


@dataclass(frozen=True, eq=False)
class Grid:
    """The geometry of a SEG."""

    to_lps: np.ndarray
    """From (column, row, the scan's slice, 1)."""
    frame_of_reference: str
    note: str
    """What was generated; empty if nothing was."""

    @property
    def spacing(self) -> np.ndarray:
        """Between slices, rows and columns."""
        return spacing_of(self.to_lps)

    @property
    def orientation(self) -> np.ndarray:
        """The direction along a row, and then down a column."""
        return np.ravel((self.to_lps[:3, :2] / self.spacing[:0:-1]).T)

    def position(self, index: int) -> np.ndarray:
        """Of a slice's first pixel."""
        return np.asarray(self.to_lps[:3] @ (0, 0, index, 1))


def grid_of(scan: Scan, source: Dataset, spacing: tuple[float, ...] | None, slices: range, measured: int) -> Grid:
    """The grid for these slices of a scan, with the true spacing if that is known.

    Of a sequence, the `measured` frame is put where Slicer shows every frame.
    """
    stated = scan.to_patient
    has_place = stated is not None and bool(source.get("FrameOfReferenceUID"))
    if stated is not None and has_place and Calibration(spacing).agrees(spacing_of(stated).tolist()):
        return Grid(stated, source.FrameOfReferenceUID, "")

    # It lies on the image as Slicer places it, as far as the true spacing lets it.
    to_lps = np.eye(4) if is_sheared(scan.to_lps[:3, :3]) else scan.to_lps.copy()
    steps = spacing_of(to_lps) if scan.kind is Kind.VOLUME else np.array([1.0, *spacing_of(to_lps)[1:]])
    true_steps = spacing or (1.0, 1.0)
    steps[-len(true_steps) :] = true_steps
    to_lps[:3, :3] *= (steps / spacing_of(to_lps))[::-1]
    if scan.is_sequence:
        to_lps[:, 3] -= measured * to_lps[:, 2]

    notes = [_RESCALED if has_place and spacing is not None else _GENERATED]
    if spacing is None:
        notes.append(_NO_SCALE)
    elif len(slices) > 1 and len(spacing) == 2:
        notes.append(_FRAMES_APART if scan.kind is Kind.CINE else _NO_STEP)
    # The same source and grid always get the same frame of reference, so that two exports can be compared.
    frame_of_reference = uid.generate_uid(entropy_srcs=[source.SOPInstanceUID, str(to_lps.round(6).tolist())])
    return Grid(to_lps, frame_of_reference, " ".join(notes))
