"""The names of `sonocut.text`, for the files that still import them from here."""

from sonocut.text import NOT_KNOWN, Row, as_text, counted, listed, reaches, shown, whole_percent, with_unit

__all__ = ["NOT_KNOWN", "Row", "as_text", "counted", "listed", "reaches", "shown", "whole_percent", "with_unit"]
