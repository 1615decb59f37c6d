"""The parts of a self-contained page. Text is escaped unless it is `Markup`, so what a user types stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from PIL import Image

from sonocut.text import Row, with_unit

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_QUICK_COMPRESSION = 1
"""Speckle hardly compresses, however long it is worked on."""


class Markup(str):
    """Text that is already HTML."""

    __slots__ = ()


def joined(parts: Iterable[str]) -> Markup:
    """Markup and text, one after the other."""
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts))


def tag(name: str, *content: str, kind: str = "", style: str = "") -> Markup:
    """An element, with `kind` as its class."""
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in (("class", kind), ("style", style)) if value)
    return Markup(f"<{name}{attributes}>{joined(content)}</{name}>")


def image(picture: Image.Image, description: str) -> Markup:
    """A picture that is held in the page itself."""
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=_QUICK_COMPRESSION)
    encoded = base64.b64encode(png.getvalue()).decode("ascii")
    return Markup(f'<img alt="{escape(description)}" src="data:image/png;base64,{encoded}">')


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> Markup:
    """A table whose first column names its rows. The header is repeated on each printed page."""
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header))) if header else ""
    body = [tag("tr", tag("th", first), *(tag("td", cell) for cell in others)) for first, *others in rows]
    return tag("table", head, tag("tbody", *body), kind=kind)


def figures(title: str, rows: Sequence[Row]) -> Markup:
    """A small table of labels and values, under a title."""
    cells = [(label, with_unit(value, unit)) for label, value, unit in rows]
    return tag("div", tag("h3", title), table((), cells, "figures"), kind="block")


def page(title: str, style: str, *body: str) -> str:
    """The whole page. It runs no script and loads nothing."""
    head = [
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", title),
        tag("style", Markup(style)),
    ]
    return f'<!DOCTYPE html>\n<html lang="en">{tag("head", *head)}\n{tag("body", *body)}</html>\n'
