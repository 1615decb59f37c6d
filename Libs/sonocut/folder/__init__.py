"""An exam as a folder, which Slicer and the command both open without the source files.

`exporting` writes it. `records` is the format of exam.json, `saving` and `opening` translate that, and `replacing`
guards what a folder holds.
"""
