"""The skin, the needle's entry and the structures round a lesion, as parts of its `View`."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonocut.cli.options import MarkOptions, Numbers
from sonocut.cli.translate.positions import box_of, ndim_of, points_of
from sonocut.crop.box import Box
from sonocut.errors import SonoCutError
from sonocut.kinds import Role
from sonocut.model.image import Frame, Structure
from sonocut.model.view import View
from sonocut.read.masks import read_mask, read_segments
from sonocut.read.segments import Segment
from sonocut.workflow.outlining import outline_structure
from sonocut.workflow.treated import outline_non_perfused

_UNNAMED = "structure"


def with_marks(view: View, marked_frame: Frame, options: MarkOptions, names_files: bool) -> View:
    """The view on its image with everything that is marked. Boxes lie on `marked_frame`, as the lesion's prompt does.

    A structure without a name is called after its file if `names_files` allows: that name may be the patient's.
    """
    ndim = ndim_of(view.frame)
    skin = points_of(options.skin, ndim, "--skin") if options.skin else None
    structures = named_apart(list(_structures(view, marked_frame, options, names_files)))
    image = dataclasses.replace(view.image, skin=skin, structures=structures)
    return dataclasses.replace(
        view,
        image=image,
        entry=_entry(options.entry, ndim),
        non_perfused=_non_perfused(view, marked_frame, options),
    )


def _entry(typed: Numbers, ndim: int) -> np.ndarray | None:
    points = points_of(typed, ndim, "--entry")
    if len(points) > 1:
        raise SonoCutError("--entry takes one point.")
    return points[0] if len(points) else None


def _structures(view: View, marked_frame: Frame, options: MarkOptions, names_files: bool) -> Iterator[Structure]:
    if len(options.avoid_name) > len(options.avoid) + len(options.avoid_box):
        raise SonoCutError("--avoid-name has more names than there are structures to avoid.")
    names = itertools.chain(options.avoid_name, itertools.repeat(""))

    if options.trachea is not None:
        mask = read_mask(options.trachea, view.image.scan, view.frame)
        yield _structure_on(view, str(Role.TRACHEA), Role.TRACHEA, mask)
    for path in options.avoid:
        yield from _structures_in(path, view, next(names), names_files)

    boxes = [(str(Role.VESSEL), Role.VESSEL, typed, "--vessel-box") for typed in options.vessel_box]
    boxes += [(next(names) or _UNNAMED, Role.AVOID, typed, "--avoid-box") for typed in options.avoid_box]
    if options.trachea_box:
        boxes.append((str(Role.TRACHEA), Role.TRACHEA, options.trachea_box, "--trachea-box"))
    for name, role, typed, option in boxes:
        box = _box_on(view, marked_frame, typed, option)
        yield _structure_on(view, name, role, outline_structure(view.image, view.frame, box))


def _structures_in(path: Path, view: View, given_name: str, names_files: bool) -> Iterator[Structure]:
    """Each segment of a file, also those that are on other frames only. One coded as the trachea counts as that."""
    file_name = path.name.partition(".")[0] if names_files else _UNNAMED
    here = read_segments(path, view.image.scan, view.frame)
    segments = [*here, *_on_other_frames(path, view, here)]
    if not segments:
        yield _structure_on(view, given_name or file_name, Role.AVOID, None)
    for segment in segments:
        # A file's only segment usually has a name that nobody chose, such as Segment_1.
        own_name = "" if names_files and len(segments) == 1 else segment.name
        mask = segment.mask if segment in here else None
        yield _structure_on(view, given_name or own_name or file_name, segment.role or Role.AVOID, mask)


def _on_other_frames(path: Path, view: View, here: list[Segment]) -> list[Segment]:
    """The segments of a file that have no pixel on the view's frame."""
    if view.frame is None or view.image.scan.shape[0] == 1:
        return []
    try:
        anywhere = read_segments(path, view.image.scan, None)
    except SonoCutError:  # the mask of a single picture, which lies on whichever frame is meant
        return []
    names_here = {segment.name for segment in here}
    return [segment for segment in anywhere if segment.name not in names_here]


def _structure_on(view: View, name: str, role: Role, mask: np.ndarray | None) -> Structure:
    """A structure whose mask is empty there has a problem, so that it never stops counting silently."""
    if mask is not None and mask.any():
        return Structure(name, role, {view.frame: mask})
    return Structure(name, role, {}, problem="its mask is empty where the lesion is measured")


def _box_on(view: View, marked_frame: Frame, typed: Numbers, option: str) -> Box:
    box = box_of(typed, option)
    if box.ndim != ndim_of(view.frame):
        raise SonoCutError(f"{option} takes {2 * ndim_of(view.frame)} numbers here, as the lesion's own box would.")
    if marked_frame != view.frame:
        raise SonoCutError(
            f"{option} is on frame {marked_frame}, but the lesion is largest on frame {view.frame}, where it is "
            f"planned. Mark both on frame {view.frame}, without --track."
        )
    return box


def named_apart(structures: list[Structure]) -> tuple[Structure, ...]:
    """Number the structures that share a name."""
    names = [structure.name for structure in structures]
    apart = []
    for index, structure in enumerate(structures):
        if names.count(structure.name) > 1:
            number = names[: index + 1].count(structure.name)
            structure = dataclasses.replace(structure, name=f"{structure.name} {number}")
        apart.append(structure)
    return tuple(apart)


def _non_perfused(view: View, marked_frame: Frame, options: MarkOptions) -> np.ndarray | None:
    if options.non_perfused is not None:
        return read_mask(options.non_perfused, view.image.scan, view.frame)
    if not options.non_perfused_box:
        return None
    box = _box_on(view, marked_frame, options.non_perfused_box, "--non-perfused-box")
    return outline_non_perfused(view.image, view.frame, box)
