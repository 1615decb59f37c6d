"""What is done with an exam: outlining, following and assessing. `sonocut.folder` exports what comes of it.

Python, the command and Slicer all go through here, so they give the same figures for the same input.
"""
