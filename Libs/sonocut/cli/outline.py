"""`sonocut fibroid` and `sonocut nodule`."""

import argparse
import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonocut.cli import outputs
from sonocut.cli.options import (
    ImageOptions,
    LesionOptions,
    MarkOptions,
    OutputOptions,
    PromptOptions,
    ProtocolOptions,
    given_settings,
    group_of,
)
from sonocut.cli.status import Status
from sonocut.cli.translate.lesions import lesion_of, no_protocol, protocol_of, recipe_of
from sonocut.cli.translate.marks import with_marks
from sonocut.cli.translate.views import Outlined, Target, outline_target, target_of
from sonocut.errors import SonoCutError
from sonocut.kinds import Method, Plane
from sonocut.model.exam import Exam
from sonocut.organs import ORGANS
from sonocut.plain import to_plain
from sonocut.plan.features import Worksheet
from sonocut.settings import resolve
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.findings import LesionFindings
from sonocut.workflow.outlining import Recipe
from sonocut.write.facts import frame_facts, view_facts


@dataclass(frozen=True)
class OutlineOptions:
    """All that the two subcommands take."""

    image: ImageOptions
    prompt: PromptOptions
    marks: MarkOptions
    lesion: LesionOptions
    worksheet: Worksheet
    protocol: ProtocolOptions
    output: OutputOptions
    method: Method
    settings: dict[str, Any]

    @property
    def inputs(self) -> list[Path | None]:
        """Every file that is read."""
        weights = Path(self.settings["weights"]) if self.settings.get("weights") else None
        masks = [self.prompt.mask, self.marks.trachea, *self.marks.avoid, self.marks.non_perfused]
        return [self.image.file, self.prompt.roi, *masks, self.protocol.protocol, weights]


def _options_of(arguments: argparse.Namespace) -> OutlineOptions:
    lesion, marks = group_of(LesionOptions, arguments), group_of(MarkOptions, arguments)
    worksheet = group_of(Worksheet, arguments)
    if lesion.plane is Plane.TRANSVERSE:
        worksheet = dataclasses.replace(worksheet, shape=None)
    return OutlineOptions(
        image=group_of(ImageOptions, arguments),
        prompt=group_of(PromptOptions, arguments),
        marks=marks,
        lesion=dataclasses.replace(lesion, biopsy=lesion.biopsy or marks.asks_for_a_plan),
        worksheet=worksheet,
        protocol=group_of(ProtocolOptions, arguments),
        output=outputs.with_default_overlay(group_of(OutputOptions, arguments)),
        method=Method(arguments.method),
        settings=given_settings(arguments),
    )


def run(arguments: argparse.Namespace) -> Status:
    """Outline, measure, plan and write. Nothing is written unless everything succeeds."""
    options = _options_of(arguments)
    resolve(options.lesion.organ, options.method, options.settings)
    outputs.check_paths(options.output, options.inputs)
    protocol = protocol_of(options.protocol)
    if protocol is None and _asks_for_hifu(options):
        raise no_protocol()

    target = target_of(options.image, options.prompt)
    outputs.check_source(options.output, target.image.scan)
    outlined = _outline(target, recipe_of(options.lesion, options.method, options.settings))
    view = with_marks(outlined.view, target.frame, options.marks, names_files=True)
    view = dataclasses.replace(view, plane=options.lesion.plane)
    lesion = lesion_of(options.lesion, [view], options.worksheet, protocol)

    findings = assess_exam(Exam((lesion,), options.output.title))
    (lesion_findings,) = findings.lesions
    (view_findings,) = lesion_findings.views
    if view_findings.plan_problem or lesion_findings.tirads_problem:
        raise SonoCutError(view_findings.plan_problem or lesion_findings.tirads_problem)
    notes = outputs.write_outputs(options.output, findings)

    if options.output.json:
        _print_json(lesion_findings, outlined.lost if target.is_followed else None)
    else:
        _print_text(lesion_findings, target.is_followed, options.output)
    outputs.warn([*outputs.cautions_of(view_findings), *_notes_of(lesion_findings), outlined.lost, *notes])
    return Status.DONE


def _notes_of(findings: LesionFindings) -> list[str]:
    """What the figures of the worksheet, the plan and the second outline cannot say."""
    (view,) = findings.views
    notes = list(findings.tirads.near_thresholds) if findings.tirads else []
    for part in (view.plan, view.non_perfused):
        notes += part.notes if part else ()
    return notes


def _asks_for_hifu(options: OutlineOptions) -> bool:
    files = (options.output.spots, options.output.treatment, options.output.save_protocol)
    return ORGANS[options.lesion.organ].has_hifu_plan and (options.marks.asks_for_a_plan or any(files))


def _outline(target: Target, recipe: Recipe) -> Outlined:
    """Outline, with a bar on a terminal while a cine is followed."""
    if not target.is_followed:
        return outline_target(target, recipe)
    from tqdm import tqdm

    frame_count = target.image.scan.shape[0]
    with tqdm(total=frame_count, unit="frame", disable=None) as bar:

        def show(share: float) -> None:
            bar.update(round(share * frame_count) - bar.n)

        return outline_target(target, recipe, show)


def _print_json(findings: LesionFindings, lost: str | None) -> None:
    (view,) = findings.views
    facts = view_facts(view)
    if findings.tirads is not None:
        facts["tirads"] = to_plain(findings.tirads)
    if lost is not None:
        facts |= {"frames": frame_facts(view), "lost": lost}
    print(json.dumps(facts))


def _print_text(findings: LesionFindings, is_followed: bool, output: OutputOptions) -> None:
    (view_findings,) = findings.views
    outputs.print_rows(view_findings.rows())
    if findings.tirads is not None:
        outputs.print_rows(findings.tirads.rows())
    if is_followed:
        view = view_findings.view
        print(
            f"Followed through {len(view.outlines)} of {view.image.scan.shape[0]} frames, "
            f"and measured on frame {view.frame}, where it is largest."
        )
    print(f"Wrote {output.output} and {output.overlay}")
