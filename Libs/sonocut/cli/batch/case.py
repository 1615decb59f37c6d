"""One row of a batch: outline it, or measure the mask that it already has."""

import dataclasses
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sonocut
from sonocut.atomic import together
from sonocut.cli.batch.first_release import OldCase, old_case
from sonocut.cli.batch.overlay import write_small_overlay
from sonocut.cli.batch.record import Record, digest, mask_name, overlay_name, read_record, record_name
from sonocut.cli.batch.results import Outcome, Task
from sonocut.cli.options import BatchOptions, PromptOptions
from sonocut.cli.translate import rows
from sonocut.cli.translate.views import Target, outline_target
from sonocut.errors import NoOutlineError
from sonocut.kinds import Method, Provenance
from sonocut.model.lesion import Lesion
from sonocut.model.view import Outline, View
from sonocut.organs import ORGANS
from sonocut.plain import to_plain
from sonocut.workflow.assessing import assess_view
from sonocut.workflow.findings import ViewFindings
from sonocut.workflow.importing import masks_in, measured_frame, with_edited_file
from sonocut.workflow.outlining import Recipe
from sonocut.write.edits import digest_of, stamp_of
from sonocut.write.facts import outline_facts
from sonocut.write.masks import segment_of
from sonocut.write.seg_nrrd import write_seg_nrrd

_IMAGE_CHANGED = "The image has changed since this mask was drawn."


@dataclass(frozen=True)
class _Work:
    """A row, translated, with where its files go."""

    task: Task
    options: BatchOptions
    prompt: PromptOptions
    recipe: Recipe
    request: str

    @property
    def image_file(self) -> Path:
        return self.task.case.path("image")

    def mask_file(self, stem: str) -> Path:
        return self.options.output / mask_name(stem)

    def lesion(self, view: View) -> Lesion:
        return Lesion(ORGANS[self.recipe.organ].term.name, self.recipe.organ, (view,))

    def assess(self, view: View) -> ViewFindings:
        return assess_view(self.lesion(view), view)


@dataclass(frozen=True)
class _Settled:
    """The outline that counts for a row."""

    findings: ViewFindings
    stem: str
    written_mask: str | None
    """As in `Record`; None if the outline is new, and has yet to be written."""
    pixels: int | None
    """As in `Record`."""
    lost: str = ""


def do_case(options: BatchOptions, task: Task) -> Outcome:
    """Do a case, unless its record shows it done with the same cells, options and files."""
    try:
        work = _work_of(task, options)
        record = read_record(options.output / record_name(task.stem))
        if record is None or not _is_current(record, work):
            record = _renew(record, work)
    except Exception as error:  # whatever one case does, the others go on
        return Outcome(task, error=str(error) or type(error).__name__)
    return Outcome(task, record)


def _work_of(task: Task, options: BatchOptions) -> _Work:
    case, table = task.case, options.table
    method = rows.choice_in(case, "method", Method) or options.method
    lesion = rows.lesion_options(case, rows.organ_in(case, table))
    recipe = rows.recipe_in(case, lesion, method, table.settings)
    prompt = rows.prompt_options(case, table, options.boxes)

    # The table's folder may be named in many ways, so files count by what they hold.
    request = digest(
        to_plain(rows.image_options(case)) | {"file": None},
        to_plain(prompt) | {"mask": None},
        digest_of(prompt.mask) if prompt.mask and prompt.mask.is_file() else None,
        rows.wants_tracking(case, table),
        to_plain(recipe),
        options.weights_digest,
    )
    return _Work(task, options, prompt, recipe, request)


def _has_bytes(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_current(record: Record, work: _Work) -> bool:
    mask_file = work.mask_file(record.stem)
    return (
        (record.version, record.request) == (sonocut.__version__, work.request)
        and record.image_stamp == stamp_of(work.image_file)
        and _has_bytes(work.options.output / overlay_name(record.stem))
        and mask_file.is_file()
        and digest_of(mask_file) == record.measured_mask
    )


def _renew(record: Record | None, work: _Work) -> Record:
    """Bring a case's files up to date, all together."""
    image_stamp = stamp_of(work.image_file)
    target = rows.target_in(work.task.case, work.options.table, work.prompt)
    settled = _settle(record, work, target)
    view = settled.findings.view
    has_untrue_grid = record is not None and record.has_untrue_grid

    folder, mask_file = work.options.output, work.mask_file(settled.stem)
    # Waiting for the disk would take as long as the case. A mask that a power cut has emptied is made again.
    with together(flush=False) as scratch:
        if settled.written_mask is None:
            mask_file = scratch(mask_file)
            has_untrue_grid = bool(write_seg_nrrd(mask_file, view.image.scan, [segment_of(work.lesion(view), view)]))
        write_small_overlay(scratch(folder / overlay_name(settled.stem)), settled.findings)
        measured_mask = digest_of(mask_file)
        renewed = Record(
            stem=settled.stem,
            version=sonocut.__version__,
            request=work.request,
            image_stamp=image_stamp,
            pixels=settled.pixels,
            written_mask=measured_mask if settled.written_mask is None else settled.written_mask,
            measured_mask=measured_mask,
            facts=outline_facts(settled.findings),
            organ=work.recipe.organ,
            is_edited=any(outline.provenance is Provenance.EDITED for outline in view.outlines.values()),
            prompt_frame=target.frame,
            measured_frame=view.frame,
            outlined_frames=len(view.outlines),
            lost=settled.lost,
            has_untrue_grid=has_untrue_grid,
        )
        scratch(folder / record_name(work.task.stem)).write_text(json.dumps(to_plain(renewed)))
    return renewed


def _settle(record: Record | None, work: _Work, target: Target) -> _Settled:
    """Decide between the mask that is there and a new outline. A mask that may be the user's always wins."""
    pixels = zlib.crc32(np.ascontiguousarray(target.image.pixels(target.frame)).data)
    stem = record.stem if record else work.task.stem
    mask_file = work.mask_file(stem)

    if not _has_bytes(mask_file):
        old = None if record else old_case(work.task.case, work.options)
        return (old and _taken_over(old, work, target, pixels)) or _outlined(work, target, pixels)
    if record is None or digest_of(mask_file) != record.written_mask:
        return _edited(record, stem, work, target, pixels)
    if (record.request, record.pixels) != (work.request, pixels):
        return _outlined(work, target, pixels)
    return _unchanged(record, work, target)


def _unchanged(record: Record, work: _Work, target: Target) -> _Settled:
    """The mask that the batch wrote for this very request, as it was made and on the frame that was measured."""
    is_imported = target.is_taken_as_it_is and record.measured_frame in target.masks
    method, provenance = (None, Provenance.IMPORTED) if is_imported else (work.recipe.method, Provenance.OUTLINED)
    view = _view_in(work.mask_file(record.stem), target, method, record.facts["review_reason"], provenance)
    if record.measured_frame in view.outlines:
        view = dataclasses.replace(view, frame=record.measured_frame)
    return _Settled(work.assess(view), record.stem, record.written_mask, record.pixels, record.lost)


def _outlined(work: _Work, target: Target, pixels: int) -> _Settled:
    outlined = outline_target(target, work.recipe)
    return _Settled(work.assess(outlined.view), work.task.stem, None, pixels, outlined.lost)


def _edited(record: Record | None, stem: str, work: _Work, target: Target, pixels: int) -> _Settled:
    """The user's mask. The method runs again only to tell whether its doubt still applies."""
    try:
        view = with_edited_file(outline_target(target, work.recipe).view, work.mask_file(stem))
    except NoOutlineError:
        view = _view_in(work.mask_file(stem), target, None, "", Provenance.EDITED)

    if record is not None and record.pixels != pixels:
        doubted = dataclasses.replace(view.outline, doubt=_IMAGE_CHANGED)
        view = dataclasses.replace(view, outlines={**view.outlines, view.frame: doubted})
        return _Settled(work.assess(view), stem, "", record.pixels)
    return _Settled(work.assess(view), stem, "", pixels)


def _taken_over(old: OldCase, work: _Work, target: Target, pixels: int) -> _Settled | None:
    """The mask that 0.1 left, unless nobody has touched it and the user now asks for something else."""
    mask_file = work.mask_file(old.stem)
    view = _view_in(mask_file, target, work.recipe.method, old.facts.get("review_reason", ""))
    findings = work.assess(view)
    if old.is_edited(findings):
        return _edited(None, old.stem, work, target, pixels)
    prompt = target.prompt
    is_plain_box = prompt.box is not None and not prompt.tight and not target.is_followed
    if not is_plain_box or old.is_of_another_image(work.image_file, findings):
        return None
    return _Settled(findings, old.stem, digest_of(mask_file), pixels)


def _view_in(
    mask_file: Path, target: Target, method: Method | None, doubt: str, provenance: Provenance = Provenance.OUTLINED
) -> View:
    """The outlines of a file, as made in this way."""
    masks = masks_in(mask_file, target.image.scan, target.frame, target.extent)
    outlines = {frame: Outline(mask, provenance, method=method, doubt=doubt) for frame, mask in masks.items()}
    return View(target.image, outlines, measured_frame(masks))
