"""Fits the weights of the `ncut` method. Run `python -m Training.ncut --help`."""
