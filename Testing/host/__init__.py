"""Runs the modules without the Slicer application: real MRML from slicer-core, and strict stand-ins for the rest."""
