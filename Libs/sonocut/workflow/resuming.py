"""An exam that is made again from its sources, with what the user has done to it since."""

import dataclasses

import numpy as np

from sonocut.kinds import Provenance
from sonocut.model.exam import Exam
from sonocut.model.image import Frame
from sonocut.model.lesion import Lesion
from sonocut.model.view import View
from sonocut.plain import to_plain
from sonocut.prompt import Prompt
from sonocut.workflow.pairing import name_key


def with_work_from(exam: Exam, saved: Exam) -> tuple[Exam, list[str]]:
    """The exam with the tracking ids and the edited outlines of its last export, and a note for each such outline.

    An edited outline counts while its lesion has the same name, and the same prompt on the same picture.
    """
    saved_lesions = {name_key(lesion.name): lesion for lesion in saved.lesions}
    lesions, notes = [], []
    for lesion in exam.lesions:
        before = saved_lesions.get(name_key(lesion.name))
        if before is not None:
            views = tuple(_resumed(view, before) for view in lesion.views)
            if views != lesion.views:
                notes.append(f"{lesion.name}: its mask was edited, and is measured as it now is.")
            lesion = dataclasses.replace(lesion, views=views, tracking_id=before.tracking_id)
        lesions.append(lesion)
    return dataclasses.replace(exam, lesions=tuple(lesions)), notes


def _resumed(view: View, before: Lesion) -> View:
    for saved in before.views:
        is_edited = any(outline.provenance is Provenance.EDITED for outline in saved.outlines.values())
        if is_edited and _show_the_same(view, saved):
            return dataclasses.replace(view, outlines=saved.outlines, frame=saved.frame)
    return view


def _show_the_same(view: View, saved: View) -> bool:
    """Whether on some frame two views have the same prompt, and outlines that overlap on the same pixels."""
    if view.image.scan.shape != saved.image.scan.shape:
        return False
    for frame in view.outlines.keys() & saved.outlines.keys():
        if to_plain(_marks(view, frame)) != to_plain(_marks(saved, frame)):
            continue
        overlap = view.outlines[frame].mask & saved.outlines[frame].mask
        pixels, saved_pixels = view.image.pixels(frame)[overlap], saved.image.pixels(frame)[overlap]
        # What lies outside the scanned area was saved as black.
        is_saved = saved_pixels != 0
        if overlap.any() and np.array_equal(pixels[is_saved], saved_pixels[is_saved], equal_nan=True):
            return True
    return False


def _marks(view: View, frame: Frame) -> Prompt | None:
    """The box, calipers and points on a frame, without any mask that they correct."""
    prompt = view.outlines[frame].prompt
    return prompt and dataclasses.replace(prompt, mask=None)
