"""Findings as rich text. Whatever the user typed stays text."""

import html
from collections.abc import Iterable

from slicer.i18n import tr as _

from sonocut import colours
from sonocut.headline import Headline
from sonocut.text import Row, with_unit


def escaped(text: str) -> str:
    """Plain text for a rich-text widget."""
    return html.escape(text)


def chip(headline: Headline) -> str:
    """Black on the colour of its severity, which stands out in a light theme and in a dark one."""
    colour = colours.OF_SEVERITY[headline.severity].hex
    text = escaped(headline.text)
    return f"<span style='background-color:{colour}; color:black; font-weight:bold'>&nbsp;{text}&nbsp;</span>"


def chips(headlines: Iterable[Headline]) -> str:
    """Several, side by side."""
    return " ".join(map(chip, headlines))


def notes(sentences: Iterable[str]) -> str:
    """A paragraph for each, in italics."""
    return "".join(f"<p style='margin:2px 0'><i>{escaped(sentence)}</i></p>" for sentence in sentences)


def figures(rows: Iterable[Row], sentences: Iterable[str] = ()) -> str:
    """A table of figures, and then notes."""
    cells = "".join(
        f"<tr><td>{escaped(_(label))}</td><td align='right'>{escaped(with_unit(value, unit))}</td></tr>"
        for label, value, unit in rows
    )
    table = f"<table width='100%' cellspacing='0'>{cells}</table>" if cells else ""
    return table + notes(sentences)
