"""Reading image files, Slicer ROI files and tables of cases."""
