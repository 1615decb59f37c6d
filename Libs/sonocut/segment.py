"""The entry points: check the input, run a method, and turn its field into a mask."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from sonocut.crop.checks import checked_mask
from sonocut.heap import keep_freed_memory
from sonocut.kinds import Organ
from sonocut.methods.choose import find
from sonocut.methods.correct import correct
from sonocut.methods.finish import to_mask
from sonocut.prompt import Neighbour, Prompt
from sonocut.result import Progress, Result, no_progress
from sonocut.settings import DEFAULT_METHOD
from sonocut.task import checked_task

Segmenter = Callable[..., Result]
"""`segment_fibroid` or `segment_nodule`."""


def segment_fibroid(
    image: ArrayLike,
    box: ArrayLike | None = None,
    *,
    tight: bool = False,
    calipers: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    inside: ArrayLike = (),
    outside: ArrayLike = (),
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    expected_area: float | Sequence[float] | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Result:
    """Outline a uterine fibroid. Say where it is with one of `box`, `calipers` and `mask`.

    Parameters
    ----------
    image
        A frame (row, col) or a volume (slice, row, col), with or without a last axis of colour.
    box
        (row0, col0, row1, col1), half-open. Six numbers mean a volume.
    tight
        The box touches the lesion on every side.
    calipers
        Four points (row, col) on a frame: the ends of one diameter, then of one across it.
    mask
        An outline to correct with the points. Away from them it stays as it is.
    inside, outside
        Correction points, in the array's axes.
    spacing
        Millimetres a pixel, in the array's axes.
    expected_area
        The known area in mm², or in pixels without `spacing`; for a volume, the largest slice's.
        `method="paper"` (Xu 2015) needs it, and takes one for each of several tumours.
    settings
        Those in `sonocut.settings`.

    >>> from sonocut import compare, phantoms
    >>> scan = phantoms.fibroid()
    >>> compare(segment_fibroid(scan.image, scan.box).mask, scan.mask).iou > 0.9
    True
    """
    prompt = _unchecked_prompt(box, tight, calipers, mask, inside, outside)
    return outline_prompt(
        Organ.FIBROID,
        image,
        prompt,
        method=method,
        spacing=spacing,
        expected_area=expected_area,
        progress=progress,
        **settings,
    )


def segment_nodule(
    image: ArrayLike,
    box: ArrayLike | None = None,
    *,
    tight: bool = False,
    calipers: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    inside: ArrayLike = (),
    outside: ArrayLike = (),
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Result:
    """Outline a thyroid nodule. `method="paper"` is Zhao 2013; the rest is as in `segment_fibroid`."""
    prompt = _unchecked_prompt(box, tight, calipers, mask, inside, outside)
    return outline_prompt(Organ.NODULE, image, prompt, method=method, spacing=spacing, progress=progress, **settings)


SEGMENTERS: dict[str, Segmenter] = {Organ.FIBROID: segment_fibroid, Organ.NODULE: segment_nodule}


def _unchecked_prompt(*fields: Any) -> Prompt:
    """A prompt of whatever the caller gave. `checked_task` converts each field, or refuses it."""
    return Prompt(*fields)


def outline_prompt(
    organ: Organ,
    image: ArrayLike,
    prompt: Prompt,
    *,
    method: str = DEFAULT_METHOD,
    spacing: ArrayLike | None = None,
    expected_area: float | Sequence[float] | None = None,
    progress: Progress = no_progress,
    neighbour: Neighbour | None = None,
    is_one_of_many: bool = False,
    **settings: Any,
) -> Result:
    """Outline a lesion of either organ. Following a cine gives `neighbour` and `is_one_of_many`, as in `Task`."""
    task = checked_task(organ, method, image, prompt, spacing=spacing, expected_area=expected_area, settings=settings)
    task = dataclasses.replace(task, progress=progress, neighbour=neighbour, is_one_of_many=is_one_of_many)
    keep_freed_memory()
    progress(0.0)
    if prompt.mask is not None:
        result = correct(task, checked_mask(prompt.mask))
    else:
        finding = find(task)
        mask = to_mask(finding, task)
        result = Result(mask, task.box, method, task.settings, finding.doubt, finding.presence, finding.stages)
    progress(1.0)
    return result
