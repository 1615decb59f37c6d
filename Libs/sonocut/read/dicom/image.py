"""One DICOM file, or the files of one series, as a scan."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonocut.calibration import Scale
from sonocut.crop.checks import check_size
from sonocut.errors import SonoCutError
from sonocut.read.choice import Choice
from sonocut.read.dicom import vendors
from sonocut.read.dicom.header import frame_count, patient_in, reading, study_date_in
from sonocut.read.dicom.pixels import decode_frames
from sonocut.read.dicom.placement import is_loaded_as_sequence, slicers_placement, stated_placement
from sonocut.read.dicom.planes import Instance, Plane, planes_of
from sonocut.read.dicom.scale import NO_PIXEL_SIZE, beam_of, scale_of
from sonocut.read.dicom.stack import SAME_PLACE_MM, stack_of
from sonocut.read.problems import PRIVATE_3D, damaged
from sonocut.read.scan import DicomSource, Kind, Scan

_IMAGE_CLASS_WORDS = ("Image", "Volume")
_NOT_PARALLEL = " The file says that they are not parallel, so reconstruct a Cartesian volume from them first."


def _check_is_image(instance: Instance) -> None:
    path, header = instance.path, instance.header
    sop_class = header.get("SOPClassUID")
    name = getattr(sop_class, "name", "")
    if header.get("Rows") and header.get("Columns"):
        return
    if vendors.has_private_3d(header):
        raise SonoCutError(PRIVATE_3D)
    if name.endswith("Storage") and not any(word in name for word in _IMAGE_CLASS_WORDS):
        raise SonoCutError(f"The file {path} is DICOM, but no image: its class is {name}.")
    raise damaged(path, "it holds no image.")


def _frames(planes: list[Plane]) -> np.ndarray:
    """The pixels of these frames. If they are a whole file, it may turn out to have more or fewer."""
    first = planes[0].instance
    decoded = {instance: decode_frames(instance.path) for instance in dict.fromkeys(plane.instance for plane in planes)}
    is_whole_file = len(decoded) == 1 and [plane.frame for plane in planes] == list(range(frame_count(first.header)))
    if is_whole_file and len(decoded[first]) >= len(planes):
        return decoded[first]
    for plane in planes:
        if plane.frame >= len(decoded[plane.instance]):
            raise damaged(plane.instance.path, "it ends before its last frame.")
    frames = [decoded[plane.instance][plane.frame] for plane in planes]
    if any(frame.ndim == 3 for frame in frames):  # a series may mix grey stills with coloured ones
        frames = [np.dstack([frame] * 3) if frame.ndim == 2 else frame for frame in frames]
    if len({frame.shape for frame in frames}) > 1:
        raise damaged(first.path, "the frames of its series differ in size.")
    return np.array(frames)


def _cartesian_scan(path: Path, instance: Instance, cartesian: vendors.Cartesian, choice: Choice) -> Scan:
    header = instance.header
    choice.check_no_data_type(path)
    volumes = frame_count(header)
    time = choice.time_point(path, volumes)
    shape = (cartesian.slices, header.Rows, header.Columns)
    check_size((volumes * shape[0], *shape[1:]))
    down, across = cartesian.spacing[1:]
    aspect = down / across if down and across else 1.0

    def decode() -> np.ndarray:
        return decode_frames(instance.path, volumes * shape[0])[time * shape[0] : (time + 1) * shape[0]]

    return Scan(
        Kind.VOLUME,
        shape,
        np.diag([*(step or 1.0 for step in cartesian.spacing[::-1]), 1.0]),
        Scale(shape[1:], cartesian.spacing, reason=NO_PIXEL_SIZE, pixel_aspect=aspect),
        decode,
        path,
        patient=patient_in(header),
        study_date=study_date_in(header),
        dicom=DicomSource((str(instance.path),), (time,) * shape[0]),
        parts=(instance.path,),
        is_placed=False,
    )


def _scan(path: Path, instances: Sequence[Instance], choice: Choice) -> Scan:
    header = instances[0].header
    check_size((sum(frame_count(instance.header) for instance in instances), header.Rows, header.Columns))
    cartesian = vendors.philips_cartesian(header)
    if cartesian is not None:
        return _cartesian_scan(path, instances[0], cartesian, choice)

    stack = stack_of(path, planes_of(instances), choice)
    scale = scale_of(stack)
    to_lps, stated = slicers_placement(stack, scale), stated_placement(stack, scale)
    is_in_patient = stack.planes[0].is_in_patient and (stack.kind is Kind.FRAME or stack.step is not None)
    used = slice(None) if stack.kind is Kind.VOLUME else [0, 1, 3]
    files = [str(plane.instance.path) for plane in stack.planes]
    private_advice = f" If it was saved as a volume: {PRIVATE_3D}" if vendors.has_private_3d(header) else ""
    return Scan(
        stack.kind,
        (len(stack.planes), header.Rows, header.Columns),
        to_lps,
        scale,
        lambda: _frames(stack.planes),
        path,
        beam=beam_of(stack),
        patient=patient_in(header),
        study_date=study_date_in(header),
        dicom=DicomSource(
            tuple(files if len(set(files)) > 1 else files[:1]),
            tuple(plane.frame for plane in stack.planes),
        ),
        parts=tuple(instance.path for instance in instances),
        is_sequence=stack.kind is Kind.CINE and is_loaded_as_sequence(stack),
        is_placed=stack.planes[0].is_in_patient and np.allclose(to_lps[:, used], stated[:, used], atol=SAME_PLACE_MM),
        to_patient=stated if is_in_patient else None,
        volume_advice=private_advice if stack.are_parallel else _NOT_PARALLEL,
    )


def open_dicom(path: Path, instances: Sequence[Instance], choice: Choice) -> Scan:
    """The scan that these files make together. `path` is the file or folder that the user named."""
    with reading(instances[0].path):
        for instance in instances:
            _check_is_image(instance)
        return _scan(path, instances, choice)
