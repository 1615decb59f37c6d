"""Outlines that were made or edited elsewhere, as views."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sonocut.crop.box import Box
from sonocut.kinds import Provenance
from sonocut.model.image import Frame, Image
from sonocut.model.view import Outline, View
from sonocut.read.masks import read_outline
from sonocut.read.scan import Kind, Scan
from sonocut.workflow.following import largest_frame
from sonocut.workflow.outlining import edited

Masks = Mapping[Frame, np.ndarray]


def measured_frame(masks: Masks) -> Frame:
    """The volume, or else the frame where the lesion is largest."""
    areas = {frame: int(np.count_nonzero(mask)) for frame, mask in masks.items() if frame is not None}
    return largest_frame(areas) if areas else None


def by_slice(masks: Masks) -> Masks:
    """Masks by frame, where a volume's gives the slices that hold some of it."""
    if None not in masks:
        return masks
    volume = masks[None]
    return {int(index): volume[index] for index in np.flatnonzero(volume.any((1, 2)))}


def without_false_depth(masks: Masks, scan: Scan) -> Masks:
    """The masks, by frame where they have no depth: on one slice only, or on pictures that may be frames in time."""
    slices = by_slice(masks)
    return slices if len(slices) == 1 or scan.kind is Kind.PAGES else masks


def imported_view(image: Image, masks: Masks) -> View:
    """A view of masks that SonoCut had no part in."""
    outlines = {frame: Outline(mask) for frame, mask in masks.items()}
    return View(image, outlines, measured_frame(masks))


def masks_in(path: Path, scan: Scan, frame: Frame, near: Box | None) -> Masks:
    """The lesion in a file that was written for a view on this frame, or in the volume.

    If the user has added other segments, it is the one `near` where it was.
    """
    masks = read_outline(path, scan, None, near).masks
    return masks if frame is None else by_slice(masks)


def with_edited_file(view: View, path: Path) -> View:
    """The view as the user has left it in the file that its outlines were written to."""
    masks = masks_in(path, view.image.scan, view.frame, Box.around(view.mask))
    outlines = {frame: _edited_outline(view.outlines.get(frame), mask) for frame, mask in masks.items()}
    # A frame that the user chose stays chosen. The largest one gives way to whichever is largest now.
    was_largest = view.frame == measured_frame({frame: outline.mask for frame, outline in view.outlines.items()})
    frame = view.frame if view.frame in outlines and not was_largest else measured_frame(masks)
    return dataclasses.replace(view, outlines=outlines, frame=frame)


def _edited_outline(before: Outline | None, mask: np.ndarray) -> Outline:
    if before is None:
        return Outline(mask, Provenance.EDITED)
    return before if np.array_equal(before.mask, mask) else edited(before, mask)
