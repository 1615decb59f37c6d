"""A stack of frames that lie far apart. No plane across them shows much, so every frame is outlined.

The hard part is where the lesion ends. On its last frames it is small and faint, and a method may outline anything.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sonocut.crop.block import Block, other_axes
from sonocut.methods.volume.depth import depth_of
from sonocut.methods.volume.extent import contrast, keeps_contrast
from sonocut.methods.volume.sections import Section

_LEAST_PRESENCE = 0.5
_LEAST_CONTRAST = 0.5
"""An end frame shows the lesion if it has this share of the contrast of the broadest frame."""
_LEAST_AREA = 0.1
"""An end frame must also have this share of that frame's area."""
_FRAMES_FOR_A_TREND = 3
_MOST_KEPT_AREA = 0.7
"""A section that is drawn from the trend has at most this share of its neighbour's area."""
_SURFACE_BLUR = 2.0


def lengthened(block: Block, guess: np.ndarray, axis: int) -> np.ndarray:
    """The guess with its first and last frames repeated one frame further, as far as the box goes."""
    longer = np.moveaxis(guess.copy(), axis, 0)
    occupied = np.flatnonzero(guess.any(tuple(other_axes(axis))))
    for end, beyond in ((occupied[0], occupied[0] - 1), (occupied[-1], occupied[-1] + 1)):
        if _is_in_box(block, axis, beyond):
            longer[beyond] = longer[end]
    return np.moveaxis(longer, 0, axis)


def _is_in_box(block: Block, axis: int, cell: int) -> bool:
    return bool(block.low[axis] <= cell + 0.5 <= block.high[axis])


def _area(section: Section) -> int:
    return int(np.count_nonzero(section.mask))


def _shows_lesion(block: Block, section: Section, broadest: Section) -> bool:
    """A section may be drawn too small, so it is compared with the tissue round the broadest one."""
    usual = contrast(block.grey.take(broadest.cell, broadest.axis), broadest.mask)
    found = contrast(block.grey.take(section.cell, section.axis), section.mask, within=broadest.mask)
    stands_out = keeps_contrast(found, usual, _LEAST_CONTRAST)
    return stands_out and _area(section) >= _LEAST_AREA * _area(broadest)


def _next_by_trend(body: Sequence[Section], step: int) -> Section | None:
    """The section one frame past an end, if there is one: that end's, shrunk as far as the areas foretell.

    `step` is -1 for the front and 1 for the back. An ellipsoid's sections have areas that follow a parabola.
    """
    end = body[-1] if step > 0 else body[0]
    if len(body) < _FRAMES_FOR_A_TREND or not _area(end):
        return None
    trend = np.polynomial.Polynomial.fit([section.cell for section in body], list(map(_area, body)), 2)
    kept_area = min(trend(end.cell + step) / _area(end), _MOST_KEPT_AREA)
    if kept_area <= 0:
        return None
    centre = np.array(ndimage.center_of_mass(end.mask))
    zoom = 1 / np.sqrt(kept_area)
    mask = ndimage.affine_transform(end.mask, [zoom, zoom], centre * (1 - zoom), order=0)
    return dataclasses.replace(end, cell=end.cell + step, mask=mask)


def from_end_to_end(block: Block, sections: Sequence[Section], inside: np.ndarray) -> list[Section]:
    """Of sections in order, those from the first to the last that shows the lesion or holds a cell `inside`.

    More are added at each end while the areas foretell them and the grey bears them out.
    """
    axis = sections[0].axis
    broadest = max(sections, key=lambda section: _area(section) * section.presence)
    sure = [
        index
        for index, section in enumerate(sections)
        if section is broadest
        or section.cell in inside[:, axis]
        or (section.presence >= _LEAST_PRESENCE and _shows_lesion(block, section, broadest))
    ]
    body = list(sections[sure[0] : sure[-1] + 1])
    for step in (-1, 1):
        while section := _next_by_trend(body, step):
            if not (_is_in_box(block, axis, section.cell) and _shows_lesion(block, section, broadest)):
                break
            body.insert(len(body) if step > 0 else 0, section)
    return body


def stacked(block: Block, sections: Sequence[Section]) -> np.ndarray:
    """The depth of the lesion that has these sections and is on no other frame."""
    mask = np.zeros(block.shape, bool)
    for section in sections:
        np.moveaxis(mask, section.axis, 0)[section.cell] = section.mask
    return block.blurred(depth_of(mask, block.cell_length), _SURFACE_BLUR)
