"""`sonocut measure`."""

import argparse
import json
from pathlib import Path

from sonocut.atomic import check_outputs
from sonocut.cli import outputs
from sonocut.cli.options import ImageOptions, LesionOptions, OutputOptions, PromptOptions, group_of
from sonocut.cli.status import Status
from sonocut.cli.translate.images import image_of, scan_of, with_scale_of
from sonocut.cli.translate.positions import ndim_of
from sonocut.kinds import Organ
from sonocut.model.exam import Exam
from sonocut.model.image import Image
from sonocut.model.lesion import Lesion
from sonocut.organs import ORGANS
from sonocut.read.masks import read_outline, read_outlines
from sonocut.read.scan import Scan
from sonocut.read.segments import Segment
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.findings import ExamFindings, LesionFindings
from sonocut.workflow.importing import imported_view, without_false_depth
from sonocut.write.facts import Facts, frame_facts, view_facts


def run(arguments: argparse.Namespace) -> Status:
    """Measure each segment of a mask on its image. On a cine that is where the segment is largest."""
    image_options = group_of(ImageOptions, arguments)
    where = group_of(PromptOptions, arguments)
    output = outputs.with_default_overlay(group_of(OutputOptions, arguments))
    mask_file = Path(arguments.mask)
    outputs.check_paths(output, [image_options.file, mask_file])

    scan = scan_of(image_options, where.frame)
    outputs.check_source(output, scan)
    segments = _segments(mask_file, scan, where)
    further_overlays = outputs.overlay_paths(output, len(segments))[1:]
    check_outputs([*output.paths, *further_overlays], [*scan.files, mask_file])
    ndim = max(ndim_of(frame) for segment in segments for frame in without_false_depth(segment.masks, scan))
    image = with_scale_of(image_of(scan, image_options, ndim), segments)
    organ = group_of(LesionOptions, arguments).organ
    lesions = tuple(_lesion(segment, number, image, organ) for number, segment in enumerate(segments, 1))

    findings = assess_exam(Exam(lesions, output.title))
    notes = outputs.write_outputs(output, findings)
    if output.json:
        _print_json(findings)
    else:
        _print_text(findings)
    cautions = [caution for lesion in findings.lesions for caution in outputs.cautions_of(lesion.views[0])]
    outputs.warn([*cautions, *notes])
    return Status.DONE


def _segments(path: Path, scan: Scan, where: PromptOptions) -> list[Segment]:
    if where.segment:
        return [read_outline(path, scan, where.frame, name=where.segment)]
    return read_outlines(path, scan, where.frame)


def _lesion(segment: Segment, number: int, image: Image, given_organ: Organ) -> Lesion:
    organ = given_organ if given_organ is not Organ.LESION else segment.organ or Organ.LESION
    name = segment.name or f"{ORGANS[organ].term.name} {number}"
    return Lesion(name, organ, (imported_view(image, without_false_depth(segment.masks, image.scan)),))


def _facts(findings: LesionFindings) -> Facts:
    (view,) = findings.views
    facts = {"name": findings.lesion.name} | view_facts(view)
    return facts | {"frames": frame_facts(view)} if len(view.view.outlines) > 1 else facts


def _print_json(findings: ExamFindings) -> None:
    """An only segment's figures also stand at the top, where `nodule` and `fibroid` have theirs."""
    segments = [_facts(lesion) for lesion in findings.lesions]
    only = segments[0] if len(segments) == 1 else {}
    print(json.dumps(only | {"segments": segments}))


def _print_text(findings: ExamFindings) -> None:
    for lesion in findings.lesions:
        (view_findings,) = lesion.views
        view = view_findings.view
        place = f", on frame {view.frame}, the largest of {len(view.outlines)}" if len(view.outlines) > 1 else ""
        print(f"== {lesion.lesion.name}{place}")
        outputs.print_rows(view_findings.rows())
