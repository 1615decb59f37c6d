"""An exam as a folder, which Slicer and the command both open without the source files.

`records` is the format of exam.json, `saving` and `opening` translate it, and `replacing` guards what a folder holds.
"""
