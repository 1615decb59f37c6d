"""What tells one exam's images from another's."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Visit:
    """One patient on one date, as in `Scan`. Each is empty where the files do not tell."""

    patient: str = ""
    date: str = ""

    @classmethod
    def firstKnown(cls, visits: Iterable["Visit"]) -> "Visit":
        """From several accounts of one visit, each of which may leave something out."""
        patient = date = ""
        for visit in visits:
            patient, date = patient or visit.patient, date or visit.date
        return cls(patient, date)
