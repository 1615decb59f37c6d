"""A box, calipers or a mask on a file, as a `View`."""

import contextlib
import dataclasses
from dataclasses import dataclass
from pathlib import Path

from sonocut.cli.options import ImageOptions, PromptOptions
from sonocut.cli.translate.images import image_of, scan_of, with_scale_of
from sonocut.cli.translate.positions import all_points_of, box_of, ndim_of, points_of
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.model.image import Frame, Image
from sonocut.model.view import View
from sonocut.prompt import Prompt
from sonocut.read.masks import read_outline
from sonocut.read.roi import read_roi
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Segment
from sonocut.result import Progress, no_progress
from sonocut.workflow.following import follow
from sonocut.workflow.importing import Masks, imported_view, measured_frame, without_false_depth
from sonocut.workflow.outlining import Recipe, extent_of, outline

_CALIPER_NUMBERS = 8


@dataclass(frozen=True, eq=False)
class Target:
    """Where on an image a lesion is to be outlined."""

    image: Image
    frame: Frame
    prompt: Prompt
    masks: Masks
    """The outlines that the user brought, if any. The one on `frame` is the prompt's."""
    is_followed: bool

    @property
    def is_taken_as_it_is(self) -> bool:
        """Whether the prompt is a mask without correction points, so that no method runs on its frame."""
        return self.prompt.mask is not None and not len(self.prompt.inside) + len(self.prompt.outside)

    @property
    def extent(self) -> Box:
        """The part of the frame or volume that the prompt is about."""
        return extent_of(self.prompt, self.image.scan.shape[-ndim_of(self.frame) :])


@dataclass(frozen=True, eq=False)
class Outlined:
    """A view, and what to tell the user of it."""

    view: View
    lost: str = ""
    """Where following ended before the cine did."""


def target_of(image_options: ImageOptions, options: PromptOptions, scan: Scan | None = None) -> Target:
    """Place the prompt on the image, which is read unless its `scan` is at hand."""
    if options.tight and not (options.box or options.roi):
        raise SonoCutError("--tight says that a box touches the lesion, so it needs a box.")
    frame = 0 if options.track and options.frame is None and options.mask is None else options.frame
    scan = scan or scan_of(image_options, frame)

    segments: list[Segment] = []
    masks: Masks = {}
    if options.mask is not None:
        segments = [read_outline(options.mask, scan, options.frame, name=options.segment)]
        masks = _given_masks(options.mask, segments[0], scan, options)
        frame = measured_frame(masks) if frame is None else frame
        prompt = Prompt(mask=masks[frame])
    elif options.calipers:
        if len(options.calipers) != _CALIPER_NUMBERS:
            raise SonoCutError("--calipers takes X Y of four points: the ends of one diameter, then of the other.")
        frame = scan.checked_frame(frame)
        prompt = Prompt(calipers=points_of(options.calipers, 2, "--calipers"))
    else:
        box = _box(scan, options, frame)
        frame = None if box.ndim == 3 else scan.checked_frame(frame)
        prompt = Prompt(box=box, tight=options.tight)

    ndim = ndim_of(frame)
    inside = all_points_of(options.inside, ndim, "--inside")
    outside = all_points_of(options.outside, ndim, "--outside")
    prompt = dataclasses.replace(prompt, inside=inside, outside=outside)
    image = with_scale_of(image_of(scan, image_options, ndim), segments)
    return Target(image, frame, prompt, masks, options.track)


def _box(scan: Scan, options: PromptOptions, frame: int | None) -> Box:
    box = read_roi(options.roi, scan, frame is not None) if options.roi else box_of(options.box, "--box")
    if box.ndim == 3 and frame is not None:
        raise SonoCutError("A box of six numbers covers a volume, so it takes no frame, and is not followed.")
    return box


def _given_masks(path: Path, segment: Segment, scan: Scan, options: PromptOptions) -> Masks:
    masks = without_false_depth(segment.masks, scan)
    has_points = any((*options.inside, *options.outside))
    if has_points and len(masks) > 1:
        raise SonoCutError("The mask covers several frames. Say which one the points are on with --frame.")
    if has_points and scan.kind is Kind.CINE:
        # A correction on one frame keeps the others. The mask of a single picture has none, and is refused here.
        with contextlib.suppress(SonoCutError):
            return {**read_outline(path, scan, None, Box.around(segment.mask), segment.name).masks, **masks}
    return masks


def outline_target(target: Target, recipe: Recipe, progress: Progress = no_progress) -> Outlined:
    """Outline the lesion, and follow it if that is asked."""
    outlines = dict(imported_view(target.image, target.masks).outlines) if target.masks else {}
    if not target.is_taken_as_it_is:
        outlines[target.frame] = outline(target.image, target.frame, target.prompt, recipe)
    view = View(target.image, outlines, target.frame)
    if not target.is_followed:
        return Outlined(view)
    followed = follow(view, recipe, progress)
    return Outlined(followed.view, " ".join(followed.lost))
