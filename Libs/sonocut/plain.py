"""Typed values as JSON's plain ones, and back. The annotations of a dataclass are its file format.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import dataclasses
import enum
import functools
import types
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

from sonocut.errors import SonoCutError

Value = TypeVar("Value")

_annotations = functools.cache(typing.get_type_hints)


def to_plain(value: Any) -> Any:
    """A dataclass, enum, tuple, mapping or array as what `json` can write."""
    if dataclasses.is_dataclass(value):
        return {entry.name: to_plain(getattr(value, entry.name)) for entry in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    return value


def from_plain(kind: type[Value], plain: Any) -> Value:
    """The value of this type that `to_plain` was given. Unknown fields are passed over; missing ones take defaults.

    >>> from_plain(tuple[float, ...], [1, 2.5])
    (1.0, 2.5)
    """
    try:
        return typing.cast(Value, _build(kind, plain))
    except (TypeError, ValueError) as error:
        raise SonoCutError(f"The saved values cannot be read: {error}.") from None


def _build(kind: Any, plain: Any) -> Any:
    container, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return plain
    if container in (types.UnionType, typing.Union):
        return _build_optional(parts, plain)
    if container is tuple:
        items = _expected(list, plain)
        kinds = [parts[0]] * len(items) if parts[-1] is Ellipsis else parts
        return tuple(_build(part, item) for part, item in zip(kinds, items, strict=True))
    if container in (dict, Mapping):
        key_kind, item_kind = parts
        return {key_kind(key): _build(item_kind, item) for key, item in _expected(dict, plain).items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _build_dataclass(kind, _expected(dict, plain))
    if kind is float:
        return float(_expected(int | float, plain))
    if kind in (str, int, bool):
        return _expected(kind, plain)
    return kind(plain)  # an enum or a Box


def _build_optional(kinds: tuple[Any, ...], plain: Any) -> Any:
    (kind,) = (kind for kind in kinds if kind is not types.NoneType)
    return None if plain is None else _build(kind, plain)


def _build_dataclass(kind: Any, plain: dict[str, Any]) -> Any:
    annotations = _annotations(kind)
    names = [entry.name for entry in dataclasses.fields(kind) if entry.name in plain]
    return kind(**{name: _build(annotations[name], plain[name]) for name in names})


def _expected(kind: Any, plain: Any) -> Any:
    if not isinstance(plain, kind):
        raise TypeError(f"{plain!r} is of the wrong type")
    return plain
