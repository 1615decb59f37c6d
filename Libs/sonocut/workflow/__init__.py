"""What is done with an exam: outlining, following, assessing and exporting.

Python, the command and Slicer all go through here, so they give the same figures for the same input.
"""
