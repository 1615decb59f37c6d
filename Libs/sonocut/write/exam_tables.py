"""An exam's figures as CSV. An image is named by its number, since its file's name may be the patient's."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import numpy as np

from sonocut.calibration import spacing_of
from sonocut.read.placing import LPS_TO_RAS
from sonocut.workflow.findings import ExamFindings, LesionFindings, ViewFindings
from sonocut.write.facts import Facts, frame_facts, outline_facts
from sonocut.write.table import write_facts, write_table

_SPOT_COLUMNS = ("spot", "x_mm", "y_mm", "z_mm", "coordinate_system", "layer", "depth_mm", "depth_from", "beam_path")
_IMAGE_SYSTEM = "image: x right and y down from the centre of the first pixel; z through the slices"
_DIAMETER_COUNT = 3


class World(StrEnum):
    """Which way the patient's axes point."""

    LPS = "LPS"
    """To the left, the back and the head, as in DICOM."""
    RAS = "RAS"
    """To the right, the front and the head, as in Slicer."""


_FROM_LPS = {World.LPS: np.eye(4), World.RAS: LPS_TO_RAS}


def write_measurements(path: Path, findings: ExamFindings) -> None:
    """One row for each lesion and view, with what is concluded of the lesion on each of its rows."""
    rows = []
    for lesion, view, names in _named_views(findings):
        rows.append(names | outline_facts(view) | _plan_columns(view) | _lesion_columns(lesion, findings))
    write_facts(path, rows)


def has_followed_cines(findings: ExamFindings) -> bool:
    """Whether `write_frames` has anything to write."""
    return any(len(view.outlines) > 1 for lesion in findings.exam.lesions for view in lesion.views)


def write_frames(path: Path, findings: ExamFindings) -> None:
    """One row for each outlined frame of a followed cine."""
    rows = []
    for _, view, names in _named_views(findings):
        if len(view.view.outlines) > 1:
            rows += [names | facts | {"is_measured": facts["frame"] == view.view.frame} for facts in frame_facts(view)]
    write_facts(path, rows)


def has_spots(findings: ExamFindings) -> bool:
    """Whether `write_spots` has anything to write."""
    return any(view.hifu is not None for lesion in findings.lesions for view in lesion.views)


def write_spots(path: Path, findings: ExamFindings, system: World = World.LPS) -> None:
    """The focal spots of every HIFU plan, each plan's deepest layer first. Blocked spots are not among them."""
    rows = []
    for _, view, names in _named_views(findings):
        plan = view.hifu
        if plan is None:
            continue
        places, used_system = _in_millimetres(plan.spots, view, system)
        spots = zip(places.tolist(), plan.layers.tolist(), plan.depths_mm.tolist(), strict=True)
        for number, (place, layer, depth) in enumerate(spots, 1):
            figures = [number, *place, used_system, layer, depth, plan.depth_from, plan.status]
            rows.append([*figures, names["lesion"], names["view"]])
    write_table(path, (*_SPOT_COLUMNS, "lesion", "view"), rows)


def _in_millimetres(spots: np.ndarray, findings: ViewFindings, system: World) -> tuple[np.ndarray, str]:
    """X, Y and Z of each spot, and their coordinate system: where Slicer puts the image, if its spacing is true."""
    frame, scan = findings.view.frame, findings.view.image.scan
    indices = spots
    if frame is not None:
        shown_as_slice = 0 if scan.is_sequence else frame
        indices = np.insert(spots, 0, shown_as_slice, axis=1)
    columns_first = indices[:, ::-1]

    if findings.calibration.agrees(spacing_of(scan.to_lps).tolist()):
        to_world = _FROM_LPS[system] @ scan.to_lps
        return columns_first @ to_world[:3, :3].T + to_world[:3, 3], system

    # A frame has no known distance from its neighbours, so its Z is 0.
    steps = np.zeros(3)
    true_spacing = (findings.calibration.spacing or ())[::-1]
    steps[: len(true_spacing)] = true_spacing
    return columns_first * steps, _IMAGE_SYSTEM


def _named_views(findings: ExamFindings) -> Iterator[tuple[LesionFindings, ViewFindings, Facts]]:
    """Each view, with its lesion and the columns that say which it is."""
    image_numbers = {image: number for number, image in enumerate(findings.exam.images, 1)}
    for lesion in findings.lesions:
        for number, view in enumerate(lesion.views, 1):
            names = {
                "lesion": lesion.lesion.name,
                "organ": lesion.lesion.organ,
                "location": lesion.lesion.location,
                "view": number,
                "plane": view.view.plane,
                "image": image_numbers[view.view.image],
                "frame": view.view.frame,
            }
            yield lesion, view, names


def _plan_columns(findings: ViewFindings) -> Facts:
    path = findings.biopsy and findings.biopsy.path
    hifu = findings.hifu
    return {
        "biopsy_path": path and path.status,
        "biopsy_path_length_mm": path and path.length_mm,
        "hifu_beam_path": hifu and hifu.status,
        "hifu_spots": hifu and len(hifu.spots),
        "hifu_blocked_spots": hifu and hifu.blocked_count,
        "hifu_treated_ml": hifu and hifu.treated_ml,
        "plan_problem": findings.plan_problem,
    }


def _lesion_columns(findings: LesionFindings, exam: ExamFindings) -> Facts:
    diameters = (*findings.diameters_mm, *[None] * _DIAMETER_COUNT)[:_DIAMETER_COUNT]
    tirads = findings.tirads
    return {
        **{f"lesion_diameter_{number}_mm": diameter for number, diameter in enumerate(diameters, 1)},
        "lesion_volume_ml": findings.volume_ml,
        "may_be_too_small": findings.may_be_too_small,
        "tirads_points": tirads and tirads.points,
        "tirads_level": tirads and tirads.level,
        "tirads_advice": tirads and tirads.advice_text,
        "is_to_sample": tirads and findings in exam.to_sample,
        "growth_is_significant": findings.growth and findings.growth.significant,
        "non_perfused_share": findings.non_perfused_share,
    }
