"""Reading images, masks, Slicer's ROI files and tables of cases.

`files` opens any image as a `scan.Scan`. It asks `formats` which reader a file needs: `dicom`, or one of those that
give a `raster.Raster`. `masks` reads segments through the same readers, and `placing` puts them on a scan's grid.
"""
