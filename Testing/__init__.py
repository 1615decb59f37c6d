"""Tests, the Slicer test host and benchmarks."""
