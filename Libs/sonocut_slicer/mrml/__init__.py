"""Helpers for MRML nodes. Nothing here knows of lesions."""
