"""DICOM: images and their scale, series in a folder, and segmentations.

`image` makes a scan. It lists each frame (`planes`), sorts them (`stack`), and asks `scale`, `placement` and `pixels`.
"""
