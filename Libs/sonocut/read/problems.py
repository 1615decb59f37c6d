"""What several readers have to tell the user."""

from pathlib import Path

from sonocut.errors import SonoCutError

PRIVATE_3D = (
    "The volume is in a vendor's private 3D format. On the scanner or its workstation, export it as a Cartesian "
    "volume (NRRD, NIfTI, MetaImage or Enhanced US Volume DICOM); Slicer's SlicerHeart extension converts some."
)


def damaged(path: Path, detail: object) -> SonoCutError:
    """The error for a file that is not what its own header says."""
    lines = str(detail).strip().splitlines()
    cause = lines[-1].strip() if lines else "it cannot be decoded"
    return SonoCutError(f"The file {path} is truncated or damaged: {cause}")


def cannot_open(path: Path, error: OSError) -> SonoCutError:
    """The error for a file that the system does not hand over."""
    return SonoCutError(f"The file {path} cannot be opened: {error.strerror}.")


def unknown_format(path: Path) -> SonoCutError:
    """The error for a file that no reader knows."""
    return SonoCutError(
        f"The file {path} is not PNG, JPEG, BMP, TIFF, NRRD, NIfTI, MetaImage, DICOM or a video clip, or it is damaged."
    )


def does_not_lie_on_the_image(path: Path) -> SonoCutError:
    """The error for a mask that its geometry puts elsewhere."""
    return SonoCutError(
        f"The mask {path} does not lie on the image: its geometry puts it elsewhere in space. "
        "Check that it was made on this image."
    )
