"""Slicer loads an effect's file as a top-level module with the name of its folder, so that name must be ours alone."""
