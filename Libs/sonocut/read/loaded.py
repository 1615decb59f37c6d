"""What files say of pixels that a viewer has loaded from them.

Slicer stacks frames as they are stored, makes up the spacings that it does not find, and saves a scene without the
headers. `FileFacts` is what a scene keeps in their place, and `scale_in_viewer` weighs it against a node's spacing.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sonocut.calibration import NO_STEP, Scale, is_sheared, same_spacing, spacing_of
from sonocut.crop.grey import to_grey
from sonocut.errors import SonoCutError
from sonocut.read.choice import Choice
from sonocut.read.formats import first_bytes, is_dicom, open_raster
from sonocut.read.raster import scan_of
from sonocut.read.scan import DicomSource, Kind, Scan

if TYPE_CHECKING:
    from sonocut.read.dicom.planes import Instance

_FILES_GONE = "its DICOM file is not at hand, so its spacing cannot be checked"
_JUMBLED = (
    "Slicer has stacked several time points or kinds of data, or slices out of order; "
    "the sonocut command reads one volume of the file"
)
_SEVERAL_PATIENTS = "it is stacked from several patients' images"
_PART_OF_VOLUME = " Slicer loaded only part of this volume. Its SlicerHeart extension and the sonocut command read it."
_SHOWN_AS_CINE = " The file is a volume, which Slicer loads as one through Add Data."
_FIRST_VOLUME = Choice(time=0)
_STEP_LIKE = ("SliceThickness", "SpacingBetweenSlices", "FrameTime")
"""What readers take for the distance between slices when they find none."""
_COMPARED_FRAMES = 8
_MATCHING_CORRELATION = 0.9999


@dataclass(frozen=True)
class FileFacts:
    """What the files behind a volume say of it. It is plain data, so that a scene can keep it."""

    shape: tuple[int, ...]
    """Of the frames or slices that were loaded. A cropped copy has another, and then none of this holds."""
    scale: Scale
    loaded_spacings: tuple[tuple[float, ...], ...] = ()
    """Each spacing of rows and columns that a viewer may have given it. Any other is the user's word."""
    loaded_steps: tuple[float, ...] = ()
    """Likewise for the spacing between slices."""
    is_cine: bool = False
    beam: tuple[float, ...] | None = None
    patient: str = ""
    volume_advice: str = ""
    study_date: str = ""

    @classmethod
    def of(cls, scan: Scan, steps: Sequence[float] = ()) -> "FileFacts":
        """The facts of a scan that a viewer shows whole and in its order. `steps` are more that it may make up."""
        step, *in_plane = spacing_of(scan.to_lps).tolist()
        spacings = [tuple(in_plane), *(region.spacing for region in scan.scale.regions)]
        made_up_steps = [step, *steps]
        if not scan.is_placed:
            spacings += [(1.0, 1.0), scan.scale.stated[-2:] or (1.0, 1.0)]
            made_up_steps.append(1.0)
        return cls(
            scan.shape,
            scan.scale,
            tuple(dict.fromkeys(spacings)),
            tuple(dict.fromkeys(made_up_steps)),
            scan.kind is Kind.CINE,
            scan.beam,
            scan.patient,
            scan.volume_advice,
            scan.study_date,
        )


@dataclass(frozen=True, eq=False)
class Loaded:
    """The files behind a volume, while they are at hand."""

    facts: FileFacts
    files: tuple[Path, ...]
    is_dicom: bool = False
    dicom: DicomSource | None = None
    """None unless each frame or slice is known to be a frame of the files."""
    to_patient: np.ndarray | None = None


def _without_step(facts: FileFacts, shape: tuple[int, ...], reason: str) -> FileFacts:
    return dataclasses.replace(facts, shape=shape, scale=facts.scale.with_step(0.0, reason))


def _as_stored(scan: Scan) -> Scan:
    """A picture as Slicer shows it, which is not turned as its camera or scanner meant."""
    across, down = np.sign(scan.to_lps[:2, 1]).tolist()
    if down > 0:
        return scan
    beam = (0.0, down, across)
    if down:
        return dataclasses.replace(scan, beam=beam)
    shape = (scan.shape[0], scan.shape[2], scan.shape[1])
    scale = dataclasses.replace(scan.scale, shape=shape[1:], pixel_aspect=1 / scan.scale.pixel_aspect)
    return dataclasses.replace(scan, shape=shape, scale=scale, beam=beam, to_lps=scan.to_lps[:, [1, 0, 2, 3]])


def _of_rasters(files: tuple[Path, ...], shape: tuple[int, ...]) -> Loaded | None:
    raster = open_raster(files[0], first_bytes(files[0]))
    scan = scan_of(raster, _FIRST_VOLUME)
    if raster.is_picture:
        scan = _as_stored(scan)
    is_stacked = len(files) == shape[0] > 1 and scan.shape[0] == 1
    if scan.shape[1:] != shape[1:] or not (is_stacked or scan.shape == shape or raster.is_picture):
        return None
    facts = FileFacts.of(scan, [1.0] if is_stacked else [])
    return Loaded(facts if scan.shape == shape else _without_step(facts, shape, NO_STEP), files)


def _made_up_steps(instances: Sequence["Instance"]) -> list[float]:
    """What a reader may take for the distance between slices that have no true one."""
    from sonocut.read.dicom.header import number_in
    from sonocut.read.dicom.planes import planes_of

    positions = [plane.position for plane in planes_of(instances) if plane.position is not None]
    gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1).round(6).tolist() if len(positions) > 1 else []
    stated = [abs(number_in(instances[0].header, name) or 1.0) for name in _STEP_LIKE]
    return [1.0, *gaps, *stated]


def _of_dicom(files: tuple[Path, ...], shape: tuple[int, ...]) -> Loaded | None:
    from sonocut.read.dicom.header import frame_count, patient_in, read_header  # pydicom is slow to load
    from sonocut.read.dicom.image import open_dicom
    from sonocut.read.dicom.planes import Instance

    instances = [Instance(path, read_header(path)) for path in files]
    scan = open_dicom(files[0], instances, _FIRST_VOLUME)
    if scan.shape[1:] != shape[1:] or scan.dicom is None:
        return None
    patients = sorted({patient_in(instance.header) for instance in instances} - {""})
    facts = FileFacts.of(scan, _made_up_steps(instances))
    facts = dataclasses.replace(facts, patient="+".join(patients))  # a stack of several patients is like none of them
    if len(patients) > 1:
        return Loaded(_without_step(facts, shape, _SEVERAL_PATIENTS), files, is_dicom=True)

    counts = [frame_count(instance.header) for instance in instances]
    stored_frames = tuple(frame for count in counts for frame in range(count))
    # Slicer too sorts a series by its positions. A Philips frame holds a whole volume.
    is_in_order = len(files) > 1 or scan.dicom.frames == stored_frames or len(set(scan.dicom.frames)) == 1
    if scan.shape == shape and is_in_order:
        advice = _SHOWN_AS_CINE if scan.kind is Kind.VOLUME else scan.volume_advice
        facts = dataclasses.replace(facts, volume_advice=advice)
        return Loaded(facts, files, is_dicom=True, dicom=scan.dicom, to_patient=scan.to_patient)
    if len(stored_frames) == shape[0] >= scan.shape[0]:
        source = DicomSource((str(files[0]),), stored_frames) if len(files) == 1 else None
        return Loaded(_without_step(facts, shape, _JUMBLED), files, is_dicom=True, dicom=source)
    advice = _PART_OF_VOLUME if scan.kind is Kind.VOLUME else scan.volume_advice
    facts = dataclasses.replace(_without_step(facts, shape, NO_STEP), volume_advice=advice)
    return Loaded(facts, files, is_dicom=True)


def describe_loaded(files: tuple[Path, ...], shape: tuple[int, ...]) -> Loaded | None:
    """What these files say of the frames or slices, of this shape, that a viewer has made of them in this order.

    None if they are not what it shows, or in a format that only the viewer reads.
    """
    try:
        return _of_dicom(files, shape) if is_dicom(first_bytes(files[0])) else _of_rasters(files, shape)
    except SonoCutError:
        return None


def holds_pixels(path: Path, pixels: np.ndarray) -> bool:
    """Whether a DICOM file's frames are these, as far as a viewer's own grey scale lets one tell."""
    from sonocut.read.dicom.pixels import decode_frames

    try:
        frames = decode_frames(path)
    except SonoCutError:
        return False
    if frames.shape[:3] != pixels.shape[:3]:
        return False
    sampled = slice(None, None, len(frames) // _COMPARED_FRAMES + 1)
    own, shown = (to_grey(stack[sampled], 3).ravel() for stack in (frames, pixels))
    return bool(np.ptp(own) and np.ptp(shown) and abs(np.corrcoef(own, shown)[0, 1]) > _MATCHING_CORRELATION)


def _nodes_own(shape: tuple[int, ...], spacing: Sequence[float]) -> Scale:
    return Scale(shape[1:], tuple(spacing), pixel_aspect=spacing[1] / spacing[2])


def _weighed(facts: FileFacts, spacing: Sequence[float]) -> Scale:
    """The file's scale, except where the node has a spacing that it cannot have got from the file."""
    step, *in_plane = spacing
    scale = facts.scale
    if not any(same_spacing(in_plane, loaded) for loaded in facts.loaded_spacings):
        typed = _nodes_own(facts.shape, (scale.step, *in_plane))
        is_confirmed = not same_spacing(in_plane, 1)
        scale = dataclasses.replace(
            scale,
            stated=typed.stated,
            pixel_aspect=typed.pixel_aspect,
            regions=scale.regions if is_confirmed else (),
            is_confirmed=is_confirmed,
        )
    if not any(same_spacing([step], loaded) for loaded in facts.loaded_steps):
        scale = scale.with_step(step)
    return scale


def scale_in_viewer(
    facts: FileFacts | None, shape: tuple[int, ...], to_world: np.ndarray, lost_files: int = 0
) -> Scale:
    """The true scale of a viewer's volume.

    Args:
        facts: What its files said, if that is known.
        shape: Its slices, rows and columns.
        to_world: Its placement from (column, row, slice, 1), with any transform that the user gave it.
        lost_files: Without facts: how many DICOM files, or stacked files of any kind, it is known to come from.
    """
    spacing = spacing_of(to_world).tolist()
    if facts is not None:
        scale = _weighed(facts, spacing)
    elif lost_files == 1:
        scale = Scale(shape[1:], reason=_FILES_GONE)
    elif lost_files and same_spacing(spacing[:1], 1):
        scale = _nodes_own(shape, spacing).with_step(0.0)
    else:
        scale = _nodes_own(shape, spacing)
    return dataclasses.replace(
        scale,
        is_frame_sheared=scale.is_frame_sheared or is_sheared(to_world[:3, :2]),
        is_volume_sheared=scale.is_volume_sheared or is_sheared(to_world[:3, :3]),
    )
