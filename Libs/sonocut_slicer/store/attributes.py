"""Typed values in a node's attributes, which are saved with the scene.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import functools
import json
import urllib.parse
from typing import Any, TypeVar

from slicer import vtkMRMLNode

from sonocut.plain import from_plain, to_plain

Value = TypeVar("Value")

PREFIX = "SonoCut."
KIND = "Kind"
"""The attribute that makes a node one of SonoCut's records."""
FORMAT_1_KEY = "Key"
"""The attribute that makes a ROI a lesion in format 1."""

_REMEMBERED = 4096


def pack(plain: Any) -> str:
    """JSON without any character that scene files or segment tags treat specially."""
    return urllib.parse.quote(json.dumps(plain, separators=(",", ":")), safe="").replace("%", "!")


def unpack(text: str) -> Any:
    """The value that `pack` was given."""
    return json.loads(urllib.parse.unquote(text.replace("!", "%")))


@functools.lru_cache(maxsize=_REMEMBERED)
def _parsed(kind: type, text: str) -> Any:
    return from_plain(kind, unpack(text))


def has(node: vtkMRMLNode, name: str) -> bool:
    """Whether a node keeps a value of this name."""
    return bool(node.GetAttribute(PREFIX + name))


def read(node: vtkMRMLNode, name: str, kind: type[Value]) -> Value | None:
    """A value kept by `write`. It is shared between callers, so it must not be changed."""
    text = node.GetAttribute(PREFIX + name)
    return _parsed(kind, text) if text else None  # type: ignore[arg-type]


def write(node: vtkMRMLNode, name: str, value: object) -> None:
    """Keep a value on a node; None forgets it."""
    node.SetAttribute(PREFIX + name, None if value is None else pack(to_plain(value)))
