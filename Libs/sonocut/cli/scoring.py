"""One trial of `sonocut evaluate`: outline a case, and compare that with its reference."""

import dataclasses
import math
import time
from dataclasses import dataclass

import numpy as np

from sonocut.cli.options import LesionOptions, PromptOptions, TableOptions
from sonocut.cli.translate import rows
from sonocut.cli.translate.images import shared_scan_of
from sonocut.cli.translate.views import Target, outline_target, target_of
from sonocut.crop.box import Box
from sonocut.errors import NoOutlineError, RowError, SonoCutError
from sonocut.kinds import Method
from sonocut.measurement import measure
from sonocut.metrics import Agreement, compare
from sonocut.read.cases import Case
from sonocut.read.masks import read_outline
from sonocut.read.scan import Scan

NO_AGREEMENT = Agreement(iou=0.0, dice=0.0, hd=math.nan, norm_hd=math.nan)


@dataclass(frozen=True)
class Trial:
    """A case, outlined in one way."""

    case: Case
    method: Method
    column: str
    """The column that holds the prompt; empty for the row's own box."""


@dataclass(frozen=True)
class Score:
    """How a trial went."""

    trial: Trial
    agreement: Agreement = NO_AGREEMENT
    seconds: float = math.nan
    error: str = ""
    is_bad_input: bool = False
    """The error is the table's, and not a method's finding that there is no lesion."""


def score(table: TableOptions, trial: Trial) -> Score:
    """Run a trial. An error is part of its score."""
    try:
        return _score(table, trial)
    except NoOutlineError as error:
        return Score(trial, error=str(error))
    except SonoCutError as error:
        return Score(trial, error=str(error), is_bad_input=True)


def _score(table: TableOptions, trial: Trial) -> Score:
    case = trial.case
    image_options = rows.image_options(case)
    scan = shared_scan_of(image_options, case.whole_number("frame"))
    target = target_of(image_options, _prompt_options(table, trial, scan), scan)
    reference = _reference(case, scan, target.frame, target.extent)

    lesion = rows.lesion_options(case, rows.organ_in(case, table))
    if rows.abilities_for(lesion.organ, trial.method).needs_area and lesion == LesionOptions(lesion.organ):
        lesion = dataclasses.replace(lesion, expected_area=(_largest_section(reference, target),))
    recipe = rows.recipe_in(case, lesion, trial.method, table.settings)

    start = time.perf_counter()
    mask = outline_target(target, recipe).view.mask
    seconds = time.perf_counter() - start
    return Score(trial, compare(mask, reference), seconds)


def _prompt_options(table: TableOptions, trial: Trial, scan: Scan) -> PromptOptions:
    case = trial.case
    if trial.column != rows.CALIPERS:
        prompt = rows.prompt_options(case, dataclasses.replace(table, calipers=False), trial.column)
        if prompt.mask is not None and not table.masks:  # the reference is no prompt
            raise rows.no_box(case)
        return prompt

    prompt = rows.prompt_options(case, dataclasses.replace(table, calipers=True))
    if rows.CALIPERS in case.cells:
        if not prompt.calipers:
            raise RowError(f"Line {case.line} has no calipers.")
        return prompt
    reference = _reference(case, scan, scan.checked_frame(prompt.frame), case.box())
    ends = np.concatenate(measure(reference, None).diameters)
    calipers = tuple(ends[:, ::-1].ravel().tolist())
    return dataclasses.replace(prompt, box=(), tight=False, mask=None, calipers=calipers)


def _reference(case: Case, scan: Scan, frame: int | None, box: Box | None) -> np.ndarray:
    return read_outline(case.path("mask"), scan, frame, box, case.text("segment")).mask


def _largest_section(reference: np.ndarray, target: Target) -> float:
    """The reference's area, or that of its largest slice: in mm², or in pixels on an uncalibrated image."""
    spacing = target.image.calibration(target.extent).spacing or (1, 1)
    return float(np.max(reference.sum((-2, -1))) * math.prod(spacing[-2:]))
