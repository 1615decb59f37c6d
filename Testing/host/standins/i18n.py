"""Stands in for slicer.i18n."""


def tr(text):
    return text
