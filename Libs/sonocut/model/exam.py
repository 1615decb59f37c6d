"""One patient on one date."""

from dataclasses import dataclass

from sonocut.errors import SonoCutError
from sonocut.model.image import Image
from sonocut.model.lesion import Lesion


@dataclass(frozen=True, eq=False)
class Exam:
    """The lesions of one examination."""

    lesions: tuple[Lesion, ...]
    title: str = ""
    """Typed by the user. It is the only text that may name the patient in a report."""
    date: str = ""
    """Typed by the user."""
    earlier: "Exam | None" = None
    """The exam that this one follows up."""

    def __post_init__(self) -> None:
        check_one_patient(self.images + (self.earlier.images if self.earlier else []))
        check_one_date(self.images)

    @property
    def images(self) -> list[Image]:
        """Each image that a lesion is seen on, once."""
        return list(dict.fromkeys(view.image for lesion in self.lesions for view in lesion.views))


def check_one_patient(images: list[Image]) -> None:
    """Refuse images whose files name different patients."""
    identified = [image for image in images if image.scan.patient]
    for image in identified[1:]:
        if image.scan.patient != identified[0].scan.patient:
            raise SonoCutError(
                f"The images {identified[0].name} and {image.name} are of different patients, "
                "so they cannot be in one exam."
            )


def check_one_date(images: list[Image]) -> None:
    """Refuse images whose files name different study dates."""
    if len({image.scan.study_date for image in images} - {""}) > 1:
        raise SonoCutError(
            "These images were taken on different dates, so they cannot be in one exam. "
            "To compare two visits, export the first and give it as the second's earlier exam."
        )
