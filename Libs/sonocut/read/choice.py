"""What the user can say of a file where the file cannot tell."""

from dataclasses import dataclass
from pathlib import Path

from sonocut.errors import SonoCutError


@dataclass(frozen=True)
class Choice:
    """Which part of a file or folder to read, and how. None leaves it to the file."""

    series: int | None = None
    """Which of a folder's images, counted from 1 as they are listed."""
    time: int | None = None
    """Which volume of a series in time, counted from 0."""
    data_type: str | None = None
    """Which kind of data of an Enhanced US Volume, by its DICOM name."""
    slice_spacing: float | None = None
    """The frames are slices this many mm apart."""

    def time_point(self, path: Path, count: int) -> int:
        """Which of a file's volumes to read. It need not be named if it is the only one."""
        if self.time is None and count > 1:
            raise SonoCutError(
                f"The file {path} is a series of volumes, at {count} time points. "
                f"Choose one with --time, from 0 to {count - 1}."
            )
        if self.time is not None and not 0 <= self.time < count:
            held = f"time points 0 to {count - 1}" if count > 1 else "no series of volumes"
            raise SonoCutError(f"There is no time point {self.time}: the file {path} has {held}.")
        return self.time or 0

    def check_no_series(self, path: Path) -> None:
        """Refuse to choose among the images of what is one file."""
        if self.series not in (None, 1):
            raise SonoCutError(f"There is no image {self.series}: {path} is one file, and no folder or DICOMDIR.")

    def check_no_data_type(self, path: Path) -> None:
        """Refuse a data type for a file that names none."""
        if self.data_type is not None:
            raise SonoCutError(f"The file {path} names no data types, so {self.data_type} cannot be chosen.")
