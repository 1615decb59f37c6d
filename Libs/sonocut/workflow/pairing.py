"""Follow-up: pairing an exam's lesions with those of an earlier exam."""

import dataclasses
import unicodedata
from collections.abc import Mapping, Sequence

from sonocut.errors import SonoCutError
from sonocut.kinds import Organ
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion, new_tracking_id


def name_key(name: str) -> str:
    """A name without the differences that typing it again makes: capitals, spaces and how accents are encoded."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _find(name: str, lesions: Sequence[Lesion], exam_name: str) -> Lesion | None:
    exact = [lesion for lesion in lesions if lesion.name == name]
    found = exact or [lesion for lesion in lesions if name_key(lesion.name) == name_key(name)]
    if len(found) > 1:
        raise SonoCutError(
            f"{exam_name} has {len(found)} lesions named {name}. Rename them, so that they can be paired."
        )
    return found[0] if found else None


def _named(name: str, lesions: Sequence[Lesion], exam_name: str) -> Lesion:
    lesion = _find(name, lesions, exam_name)
    if lesion is None:
        names = ", ".join(lesion.name for lesion in lesions) or "none"
        raise SonoCutError(f"{exam_name} has no lesion named {name}. It has: {names}.")
    return lesion


def _check_pairs(partners: Mapping[Lesion, Lesion | None]) -> None:
    claimed: dict[Lesion, Lesion] = {}
    for lesion, partner in partners.items():
        if partner is None:
            continue
        if partner in claimed:
            raise SonoCutError(
                f"{claimed[partner].name} and {lesion.name} cannot both be the earlier exam's {partner.name}."
            )
        claimed[partner] = lesion
        if len({lesion.organ, partner.organ} - {Organ.LESION}) > 1:
            raise SonoCutError(
                f"{lesion.name} is a {lesion.organ}, but the earlier {partner.name} is a {partner.organ}."
            )


def _check_order(exam: Exam, earlier: Exam) -> None:
    """Exams that are the wrong way round would show growth as shrinkage."""
    dates = [image.scan.study_date for image in exam.images if image.scan.study_date]
    earlier_dates = [image.scan.study_date for image in earlier.images if image.scan.study_date]
    if dates and earlier_dates and min(earlier_dates) > max(dates):
        raise SonoCutError(
            "By its DICOM files, the exam that is given as the earlier one was made later. Swap the two exams."
        )


def _partners(exam: Exam, earlier: Exam, pairs: Mapping[str, str | None]) -> dict[Lesion, Lesion | None]:
    partners = {
        _named(name, exam.lesions, "This exam"): (
            _named(earlier_name, earlier.lesions, "The earlier exam") if earlier_name else None
        )
        for name, earlier_name in pairs.items()
    }
    unclaimed = [lesion for lesion in earlier.lesions if lesion not in partners.values()]
    for lesion in exam.lesions:
        if lesion not in partners:
            partners[lesion] = _find(lesion.name, unclaimed, "The earlier exam")
    _check_pairs(partners)
    return partners


def pair_exams(exam: Exam, earlier: Exam, pairs: Mapping[str, str | None] | None = None) -> Exam:
    """The exam as a follow-up of an earlier one. A paired lesion takes over its partner's tracking id.

    `pairs` maps a lesion's name to its name in the earlier exam, or to None if it is new. The others pair by name.
    The exam's findings then say how each has changed, which are `new`, and which were `not_found`.
    """
    _check_order(exam, earlier)
    partners = _partners(exam, earlier, pairs or {})
    earlier_ids = {lesion.tracking_id for lesion in earlier.lesions}
    lesions = []
    for lesion in exam.lesions:
        partner = partners[lesion]
        if partner is not None:
            tracking_id = partner.tracking_id
        else:  # it may still hold the id of one that it was wrongly paired with
            tracking_id = new_tracking_id() if lesion.tracking_id in earlier_ids else lesion.tracking_id
        lesions.append(dataclasses.replace(lesion, earlier=partner, tracking_id=tracking_id))
    return dataclasses.replace(exam, lesions=tuple(lesions), earlier=earlier)
