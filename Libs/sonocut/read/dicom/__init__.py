"""DICOM: images and their scale, series in a folder, and segmentations."""

from sonocut.read.dicom.header import frame_count, patient_of, read_header

__all__ = ["frame_count", "patient_of", "read_header"]
