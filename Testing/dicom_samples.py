"""DICOM files as scanners and converters write them."""

import numpy as np
import pydicom
from pydicom import encaps, uid

from Testing.samples import write_dicom

UPRIGHT = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
VOXEL = (0.7, 0.3, 0.2)
"""The spacing of the sample volumes, between slices, rows and columns."""


def noise(*shape, seed=0):
    """Pixels that differ everywhere, so that any mix-up shows."""
    return np.random.default_rng(seed).integers(1, 255, shape, np.uint8)


def item(**values):
    """A sequence of one item."""
    dataset = pydicom.Dataset()
    dataset.update(values)
    return [dataset]


def changed(path, change=None, **values):
    """Edit a file's header in place. A value of None removes the attribute."""
    data = pydicom.dcmread(path)
    for keyword, value in values.items():
        if value is None:
            data.pop(keyword, None)
        else:
            setattr(data, keyword, value)
    if change:
        change(data)
    data.save_as(path)
    return path


def write_streams(path, streams, syntax, like, photometric, **more):
    """A file of ready compressed frames, whose header is that of the pixels `like`."""
    true_label = "RGB" if like.shape[-1] == 3 else "MONOCHROME2"
    data = pydicom.dcmread(write_dicom(path, like, true_label, PhotometricInterpretation=photometric, **more))
    data.file_meta.TransferSyntaxUID = syntax
    data.add_new("PixelData", "OB", encaps.encapsulate(streams))
    data["PixelData"].is_undefined_length = True
    data.save_as(path, enforce_file_format=True)
    return path


def frame_groups(depth_mm, time=None, data_type=None, in_patient=False):
    """What an enhanced file says of one frame."""
    if in_patient:
        groups = {"PlanePositionSequence": item(ImagePositionPatient=[10.0, 20.0, 30 + depth_mm])}
    else:
        groups = {"PlanePositionVolumeSequence": item(ImagePositionVolume=[0.0, 0.0, depth_mm])}
    if time is not None:
        groups["TemporalPositionSequence"] = item(TemporalPositionTimeOffset=0.1 * time)
    if data_type is not None:
        groups["ImageDataTypeSequence"] = item(DataType=data_type)
    return item(**groups)[0]


def write_enhanced(path, frames, groups=None, **more):
    """An Enhanced US Volume. By default its frames are the slices of one volume."""
    groups = groups or [frame_groups(VOXEL[0] * index) for index in range(len(frames))]
    shared = {"PixelMeasuresSequence": item(PixelSpacing=list(VOXEL[1:]))}
    if "PlanePositionSequence" in groups[0]:
        shared["PlaneOrientationSequence"] = item(ImageOrientationPatient=UPRIGHT)
    else:
        shared["PlaneOrientationVolumeSequence"] = item(ImageOrientationVolume=UPRIGHT)
    return write_dicom(
        path,
        np.ascontiguousarray(frames),
        SOPClassUID=uid.EnhancedUSVolumeStorage,
        FrameOfReferenceUID=uid.generate_uid(),
        SharedFunctionalGroupsSequence=item(**shared),
        PerFrameFunctionalGroupsSequence=groups,
        **more,
    )


def write_series(folder, frames, positions=None, orientation=UPRIGHT, **more):
    """One file for each frame, with names that are not in their order. Without positions they are mere stills."""
    folder.mkdir(parents=True, exist_ok=True)
    shared = {name: uid.generate_uid() for name in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")}
    shared |= {"PixelSpacing": list(VOXEL[1:]), "StudyDate": "20240101", "StudyTime": "1200", "StudyID": "1"}
    shared |= {"SeriesNumber": 1, **more}
    paths = []
    for index, frame in enumerate(frames):
        own = {"InstanceNumber": index + 1}
        if positions is not None:
            own["ImagePositionPatient"] = np.round(positions[index], 4).tolist()
            own["ImageOrientationPatient"] = np.round(orientation, 6).tolist()
        paths.append(write_dicom(folder / f"IM{len(frames) - index}", frame, **(shared | own)))
    return paths


def write_philips(path, volumes, is_implicit=False):
    """A Philips Cartesian export of one volume or several."""

    def add_private(data):
        block = data.private_block(0x3001, "Philips3D", create=True)
        block.add_new(0x01, "UL", volumes.shape[1])
        block.add_new(0x03, "FD", VOXEL[0] / 10)
        if is_implicit:
            data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian

    write_dicom(path, np.concatenate(volumes), PhysicalDeltaY=VOXEL[1] / 10, PhysicalDeltaX=VOXEL[2] / 10)
    return changed(path, add_private, NumberOfFrames=len(volumes), FrameTime=40)
