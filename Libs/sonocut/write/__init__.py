"""Writing segmentations, pictures, tables, reports and DICOM."""
