"""Tests that run inside the real 3D Slicer application: `Testing/run-in-slicer PATH/TO/Slicer`."""
