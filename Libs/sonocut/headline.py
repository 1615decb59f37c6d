"""The few words that matter most about a finding, and how much they matter.

Slicer imports this file at start-up, so it needs the standard library only.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum


class Severity(IntEnum):
    """How urgently the reader must look. A greater one is shown first."""

    PLAIN = 0
    """A fact that asks for nothing."""
    CLEAR = 1
    """A path was checked, and crosses nothing."""
    ADVICE = 2
    """Something is to be done for the patient."""
    UNCHECKED = 3
    """Something is missing, so a path or a score cannot be relied on."""
    NEEDS_REVIEW = 4
    """An outline may be wrong, and with it every figure."""
    BLOCKED = 5
    """A path cannot be taken."""


@dataclass(frozen=True)
class Headline:
    """One short line for a list or a status bar."""

    text: str = ""
    severity: Severity = Severity.PLAIN


def by_severity(headlines: Iterable[Headline]) -> tuple[Headline, ...]:
    """Each headline once, the most severe first."""
    distinct = dict.fromkeys(headlines)
    return tuple(sorted(distinct, key=lambda headline: headline.severity, reverse=True))


def most_severe(headlines: Iterable[Headline]) -> Headline:
    """The one to show where there is room for one only. It is empty if there is none."""
    return max(headlines, key=lambda headline: headline.severity, default=Headline())
