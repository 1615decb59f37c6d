"""NRRD, NIfTI and MetaImage files with a chosen header."""

import numpy as np
import SimpleITK as sitk


def write_nrrd(path, values, *lines, content=None):
    """An 8-bit file whose last array axis is the header's first. The lines are added to the header."""
    fields = {"type": "uchar", "dimension": values.ndim, "sizes": " ".join(map(str, values.shape[::-1]))}
    fields["encoding"] = "raw"
    given = {line.partition(":")[0] for line in lines}
    header = ["NRRD0005", *(f"{name}: {value}" for name, value in fields.items() if name not in given), *lines, "", ""]
    path.write_bytes("\n".join(header).encode() + (values.astype(np.uint8).tobytes() if content is None else content))
    return path


def write_mha(path, values, **fields):
    """An 8-bit file with these further fields."""
    start = {"ObjectType": "Image", "NDims": values.ndim, "DimSize": " ".join(map(str, values.shape[::-1]))}
    every = start | {"BinaryData": True} | fields | {"ElementType": "MET_UCHAR", "ElementDataFile": "LOCAL"}
    path.write_bytes("".join(f"{name} = {value}\n" for name, value in every.items()).encode() + values.tobytes())
    return path


def placed_image(values, to_lps):
    """A SimpleITK volume at a placement."""
    image = sitk.GetImageFromArray(np.ascontiguousarray(values, np.uint8), isVector=False)
    spacing = np.linalg.norm(to_lps[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((to_lps[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(to_lps[:3, 3].tolist())
    return image


def write_placed(path, values, to_lps):
    """A volume at a placement, in the format that the name says."""
    sitk.WriteImage(placed_image(values, to_lps), str(path))
    return path


def placement(spacing, origin=(0, 0, 0), turn=None):
    """The matrix for a spacing between slices, rows and columns."""
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) if turn is None else turn) * spacing[::-1]
    matrix[:3, 3] = origin
    return matrix


def frame_spacing(scan):
    return scan.calibration((0, 0, *scan.shape[1:])).spacing


def volume_calibration(scan):
    return scan.calibration((0, 0, 0, *scan.shape))
