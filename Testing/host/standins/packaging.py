"""Stands in for slicer.packaging, in testing mode, where it installs nothing."""


def pip_ensure(requirements, *, requester=None):
    return None
