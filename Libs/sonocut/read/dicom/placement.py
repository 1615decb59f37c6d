"""Where DICOM frames lie: by their own word, and as Slicer's DICOM module places them."""

import numpy as np
from pydicom import Dataset, uid

from sonocut.calibration import Scale
from sonocut.errors import SonoCutError
from sonocut.read import itk
from sonocut.read.dicom.header import frame_count
from sonocut.read.dicom.stack import Stack
from sonocut.read.scan import Kind

_SEQUENCE_CLASSES = (
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.XRayAngiographicImageStorage,
    uid.XRayRadiofluoroscopicImageStorage,
)
"""What Slicer's image sequence plug-in takes."""
_TISSUE_OR_FLOW = (1, 2)


def is_loaded_as_sequence(stack: Stack) -> bool:
    """Whether Slicer shows each frame at the origin, whatever position the file gives."""
    first, last = stack.planes[0].instance, stack.planes[-1].instance
    return stack.kind is not Kind.VOLUME and first is last and first.header.get("SOPClassUID") in _SEQUENCE_CLASSES


def _sequence_spacing(header: Dataset, scale: Scale) -> tuple[float, ...]:
    """The plug-in takes the spacing from the regions only if there is exactly one."""
    entries = header.get("SequenceOfUltrasoundRegions") or []
    is_taken = len(entries) == 1 and entries[0].get("RegionDataType") in _TISSUE_OR_FLOW
    return scale.regions[0].spacing if scale.regions and is_taken and header.get("Modality") == "US" else ()


def stated_placement(stack: Stack, scale: Scale) -> np.ndarray:
    """The placement that the header gives, with 1 mm for any step that it lacks."""
    first = stack.planes[0]
    region_spacing = scale.regions[0].spacing if scale.regions else (1.0, 1.0)
    down, across = first.pixel_spacing or region_spacing
    matrix = np.eye(4)
    matrix[:3, 0] = first.orientation[:3] * across
    matrix[:3, 1] = first.orientation[3:] * down
    matrix[:3, 2] = first.normal if stack.step is None else stack.step
    if first.position is not None:
        matrix[:3, 3] = first.position
        if stack.kind is Kind.VOLUME and stack.step is None:  # Slicer spreads uneven slices evenly
            matrix[:3, 2] = (stack.planes[-1].position - first.position) / (len(stack.planes) - 1)
    return matrix


def _as_itk_stacks_it(stack: Stack) -> np.ndarray | None:
    """Slicer stacks all frames of a file as they are stored. A scan lies on them if it takes them at a fixed stride."""
    stored = np.array([plane.frame for plane in stack.planes])
    strides = set(np.diff(stored).tolist()) or {1}
    if len(strides) > 1:
        return None
    to_stored = np.eye(4)
    to_stored[2, 2:] = strides.pop(), stored[0]
    try:
        return np.asarray(itk.placement(itk.open_header(stack.planes[0].instance.path, "GDCMImageIO")) @ to_stored)
    except SonoCutError:  # then Slicer cannot load it either
        return None


def slicers_placement(stack: Stack, scale: Scale) -> np.ndarray:
    """From (column, row, slice, 1) to where Slicer puts it."""
    first = stack.planes[0]
    if is_loaded_as_sequence(stack):
        down, across = _sequence_spacing(first.instance.header, scale) or first.pixel_spacing or (1.0, 1.0)
        return np.diag([across, down, 1.0, 1.0])
    is_one_stack = frame_count(first.instance.header) > 1 and first.instance is stack.planes[-1].instance
    by_itk = _as_itk_stacks_it(stack) if is_one_stack else None
    return stated_placement(stack, scale) if by_itk is None else by_itk
