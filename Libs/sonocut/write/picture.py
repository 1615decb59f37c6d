"""A view's picture: the lesion's surroundings with its outline, diameters and plan, over a scale bar.

Scanners burn names into the margins, so all that lies outside the scanned area is black.
"""

import dataclasses

import numpy as np
from PIL import Image

from sonocut import colours
from sonocut.colours import Colour
from sonocut.errors import SonoCutError
from sonocut.kinds import Role
from sonocut.measurement.space import Beam
from sonocut.plan.biopsy_plan import BiopsyPlan
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.plan.skin import Skin
from sonocut.plan.status import PathStatus
from sonocut.text import counted, shown
from sonocut.workflow.findings import ViewFindings
from sonocut.workflow.surroundings import Surroundings, scanned_area
from sonocut.write.canvas import Canvas
from sonocut.write.framing import layer_section, square_section, upright_section
from sonocut.write.section import Section

SIDE = 640

_STRUCTURE_TINT = 0.2
_CONE_TINT = 0.12
_SPOT_TINT = 0.45
_MAX_NUMBERED_LAYERS = 12
"""Of more layers than this, only some get their number."""
_PARALLEL = 1e-6

Line = tuple[str, Colour]


def status_colour(status: PathStatus) -> Colour:
    """Of a needle or a spot. It is green only if the path is clear."""
    return colours.OF_SEVERITY[status.severity]


def _canvas(
    findings: ViewFindings, section: Section, scanned: np.ndarray, side: int, square: float | None = None
) -> Canvas:
    """The scan, with the structures to avoid and any treatment region."""
    view = findings.view
    canvas = Canvas(section, view.pixels, scanned, side, square)
    for mask in Surroundings.of(view, list(Role)).masks.values():
        canvas.trace(mask, colours.AVOID, _STRUCTURE_TINT)
    if findings.hifu is not None:
        canvas.trace(findings.hifu.treatment, colours.TREATMENT)
    return canvas


def _draw_outlines(canvas: Canvas, findings: ViewFindings) -> None:
    view = findings.view
    if view.non_perfused is not None:
        canvas.trace(np.asarray(view.non_perfused, bool), colours.NON_PERFUSED)
    canvas.trace(np.asarray(view.mask, bool), colours.OUTLINE)


def _visible_diameters(findings: ViewFindings, section: Section) -> dict[str, np.ndarray]:
    """The ends of each diameter, by its label. One that is seen end on would only put its label on the others."""
    numbered = enumerate(findings.measurements.diameters, 1)
    return {f"D{number}": ends for number, ends in numbered if not section.shows_end_on(ends)}


def _draw_skin(canvas: Canvas, findings: ViewFindings) -> None:
    view, section = findings.view, canvas.section
    beam = Beam.required(view.image.beam(view.frame), view.mask.shape)
    skin = Skin.through(view.image.skin, section.steps, beam)
    if skin is None:
        return
    inwards = section.axes @ skin.inwards
    if inwards @ inwards < _PARALLEL:
        return
    nearest = section.corner - skin.depth(section.corner) * inwards / (inwards @ inwards) @ section.axes
    along = np.array([-inwards[1], inwards[0]]) / np.linalg.norm(inwards) @ section.axes
    reach = np.linalg.norm(section.extent)
    canvas.line(np.array([nearest - reach * along, nearest + reach * along]) / section.steps, colours.SKIN, 1, True)


def _draw_needles(canvas: Canvas, plan: BiopsyPlan) -> None:
    for path, is_proposal in ((plan.path, False), (plan.alternative, True)):
        if path is not None:
            colour = status_colour(path.status)
            canvas.line(np.array([path.entry, plan.target]), colour, weight=2, is_dashed=is_proposal)
            canvas.dot(path.entry, colour)
    canvas.dot(plan.target, colours.INSIDE_POINT)


def _draw_cone(canvas: Canvas, plan: HifuPlan, spots: np.ndarray, colour: Colour) -> None:
    """The beam to each of those spots that the section cuts. A structure can lie between two of them."""
    section = canvas.section
    beams = []
    for spot in spots[np.abs(section.offsets(spots)) <= plan.geometry.radii.across]:
        at_focus, at_skin = plan.cone(spot)
        rightwards = section.project(at_focus)[:, 1]
        left, right = (0, 1) if len(at_focus) == 2 else (rightwards.argmin(), rightwards.argmax())
        beams.append(np.array([at_focus[left], at_skin[left], at_skin[right], at_focus[right]]))
    canvas.shade(beams, colour, _CONE_TINT)


def _number_layers(canvas: Canvas, plan: HifuPlan, colour: Colour) -> None:
    for number in range(1, plan.layer_count + 1, plan.layer_count // _MAX_NUMBERED_LAYERS + 1):
        spots = plan.layer(number)
        canvas.label_row(spots[canvas.section.project(spots)[:, 1].argmax()], str(number), colour)


def _draw_spots(canvas: Canvas, plan: HifuPlan, layer: int | None) -> None:
    """All spots, with one layer's filled in."""
    colour = status_colour(plan.status)
    canvas.ellipsoids(plan.blocked_spots, plan.spot_axes, colours.BLOCKED)
    canvas.ellipsoids(plan.spots, plan.spot_axes, colour)
    if layer is not None:
        canvas.ellipsoids(plan.layer(layer), plan.spot_axes, colour, _SPOT_TINT)


def _draw_treatment(canvas: Canvas, plan: HifuPlan) -> None:
    if len(plan.spots):
        _draw_cone(canvas, plan, plan.layer(1), status_colour(plan.status))
    else:
        _draw_cone(canvas, plan, plan.blocked_spots, colours.BLOCKED)
    _draw_spots(canvas, plan, layer=1)
    _number_layers(canvas, plan, status_colour(plan.status))


def _unit(findings: ViewFindings) -> str:
    return "px" if findings.calibration.spacing is None else "mm"


def _footer(findings: ViewFindings) -> list[Line]:
    """The picture is also saved on its own, so it says in words what its colours mean."""
    sizes, unit = findings.measurements, _unit(findings)
    lengths = sizes.diameters_mm or sizes.diameters_px
    diameters = ",   ".join(f"D{number} = {shown(length, unit)} {unit}" for number, length in enumerate(lengths, 1))
    lines = [(diameters, colours.DIAMETER)]
    if findings.biopsy is not None and findings.biopsy.path is not None:
        status = findings.biopsy.path.status
        lines.append((f"Path: {status}", status_colour(status)))
    if findings.hifu is not None:
        status = findings.hifu.status
        lines.append((f"{counted(len(findings.hifu.spots), 'spot')}; beam path: {status}", status_colour(status)))
    if findings.hifu is not None and findings.hifu.blocked:
        lines.append((f"{counted(findings.hifu.blocked_count, 'spot')} blocked and left out", colours.BLOCKED))
    if findings.review_reason:
        lines.append(("Needs review", colours.UNCHECKED))
    return lines


def draw_picture(findings: ViewFindings, side: int = SIDE, *, turn: int = 0) -> Image.Image:
    """Draw a view in true proportions, with `side` pixels along the scan's longer side.

    A volume is cut along the beam, with lines projected onto the cut; `turn` 1 gives the cut at right angles to that.
    Of a HIFU plan, the deepest layer is filled in and has its cone.
    """
    scanned = scanned_area(findings.view)
    canvas = _canvas(findings, upright_section(findings, scanned, turn), scanned, side)
    if findings.plan is not None:
        _draw_skin(canvas, findings)
    if findings.hifu is not None:
        _draw_treatment(canvas, findings.hifu)
    _draw_outlines(canvas, findings)
    diameters = _visible_diameters(findings, canvas.section)
    for ends in diameters.values():
        canvas.caliper(ends, colours.DIAMETER)
    if findings.biopsy is not None:
        _draw_needles(canvas, findings.biopsy)
    for label, ends in diameters.items():  # last, so that they keep off all the rest
        canvas.label_line(ends, label, colours.DIAMETER)
    return canvas.finished(_footer(findings), _unit(findings))


def draw_to_scale(findings: ViewFindings, width_mm: float, side: int = SIDE) -> Image.Image:
    """Draw just the outline, in a square that is this wide, to set beside others of the same scale."""
    outline = dataclasses.replace(findings, biopsy=None, hifu=None)
    if findings.calibration.spacing is None:
        return draw_picture(outline, side)
    canvas = _canvas(outline, square_section(outline, width_mm), scanned_area(findings.view), side, width_mm)
    _draw_outlines(canvas, outline)
    return canvas.finished(_footer(outline), "mm")


def draw_layer(findings: ViewFindings, number: int, side: int = SIDE) -> Image.Image:
    """Draw one layer of a HIFU plan: on a frame with its cone, and in a volume as the transducer sees it."""
    plan = findings.hifu
    if plan is None or not 1 <= number <= plan.layer_count:
        raise SonoCutError(f"The plan has no layer {number}.")
    scanned = scanned_area(findings.view)
    is_frame = findings.view.frame is not None
    section = upright_section(findings, scanned) if is_frame else layer_section(findings, plan, number)
    canvas = _canvas(findings, section, scanned, side)
    if is_frame:
        _draw_cone(canvas, plan, plan.layer(number), status_colour(plan.status))
    _draw_spots(canvas, plan, number)
    _draw_outlines(canvas, findings)
    return canvas.finished([], _unit(findings))


def legend(findings: ViewFindings) -> list[Line]:
    """What each colour of a view's picture stands for."""
    view, biopsy, hifu = findings.view, findings.biopsy, findings.hifu
    entries = [("outline", colours.OUTLINE), ("diameters", colours.DIAMETER)]
    if view.non_perfused is not None:
        entries.append(("non-perfused", colours.NON_PERFUSED))
    if findings.plan is not None and view.image.skin is not None and np.size(view.image.skin):
        entries.append(("skin", colours.SKIN))
    if Surroundings.of(view, list(Role)).masks:
        entries.append(("to avoid", colours.AVOID))
    if biopsy is not None and biopsy.path is not None:
        entries.append((f"path: {biopsy.path.status}", status_colour(biopsy.path.status)))
    if biopsy is not None and biopsy.alternative is not None:
        status = biopsy.alternative.status
        entries.append((f"proposed path (dashed): {status}", status_colour(status)))
    if hifu is not None:
        entries.append(("treatment region", colours.TREATMENT))
    if hifu is not None and len(hifu.spots):
        entries.append((f"spots and beam: {hifu.status}", status_colour(hifu.status)))
    if hifu is not None and hifu.blocked:
        entries.append(("blocked spots", colours.BLOCKED))
    return entries
