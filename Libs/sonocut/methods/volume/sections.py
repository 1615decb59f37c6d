"""Has a method outline the lesion on planes of a block, in boxes that a guess of its shape suggests."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from sonocut.crop.block import AXES, BEAM_AXIS, Block, other_axes
from sonocut.crop.box import Box
from sonocut.crop.window import resize
from sonocut.errors import NoOutlineError
from sonocut.methods.finish import to_mask
from sonocut.result import Finding, Task, no_progress

FrameFinder = Callable[[Task], Finding]

_LONGEST_CELL = 3
"""A plane with longer cells than this, such as one across a stack of frames, shows too little to be outlined."""
_THICKNESS = 1.3
"""A picture takes in the planes within this length, which averages speckle away."""
_LEAST_SECTION = 0.15
"""A section with less than this share of the largest one's area only grazes the lesion."""
_LEAST_PIECE = 0.4
"""A piece with this share of its section's area is outlined, however small."""
_MARGIN = 0.25
"""A piece is outlined in a box whose sides lie this share of its size outside it."""
_BOX_SLACK = 2
"""A piece's box may reach this many cells past the user's."""
_VIEW = 0.3
"""The method sees this share of a box's size beyond each of its sides."""


@dataclass(frozen=True)
class Outliner:
    """A method for frames, and how it wants its boxes."""

    find: FrameFinder
    keeps_to_box: bool = True
    """Whether its boxes stay within the user's."""
    box_pixels: int | None = None
    """If given, a picture is resampled to give its box this many pixels a side."""


@dataclass(frozen=True)
class Section:
    """The lesion on the plane of cells that has the index `cell` along `axis`."""

    axis: int
    cell: int
    mask: np.ndarray
    """On the plane's cells. It is as guessed where the method found nothing."""
    doubt: str = ""
    presence: float = 1.0
    """How sure the method is that the plane shows a lesion, from 0 to 1."""
    is_found: bool = True


def usable_axes(block: Block) -> list[int]:
    """The axes across which the planes are fine enough to outline."""
    usable = [axis for axis in AXES if block.cell_length[other_axes(axis)].max() <= _LONGEST_CELL]
    return usable or [int(block.cell_length.argmax())]


def is_stack(block: Block) -> bool:
    """Whether the box holds a few frames that lie far apart, so that only those frames can be outlined."""
    return len(usable_axes(block)) == 1 and block.cell_length.max() > _LONGEST_CELL


def _spread_cells(areas: np.ndarray, count: int, wanted: np.ndarray) -> list[int]:
    """At most `count` planes, evenly spread over the lesion. Each `wanted` plane takes the place of the nearest."""
    occupied = np.flatnonzero(areas)
    if len(occupied) > count:
        occupied = np.flatnonzero(areas >= _LEAST_SECTION * areas.max())
    count = min(count, len(occupied))
    cells = occupied[((np.arange(count) + 0.5) * len(occupied) / count).astype(int)]
    for cell in wanted:
        cells[np.abs(cells - cell).argmin()] = cell
    return sorted(set(cells.tolist()))


class Cutter:
    """Outlines sections of one block with one method."""

    def __init__(self, task: Task, block: Block, outliner: Outliner) -> None:
        self._task = task
        self._block = block
        self._outliner = outliner

    def middle(self, axis: int) -> Section:
        """The section through the middle of the block's box, outlined in that box."""
        block, in_plane = self._block, other_axes(axis)
        cell = int((block.low[axis] + block.high[axis]) / 2)
        return self._outline(axis, cell, block.low[in_plane], block.high[in_plane], known_area=None)

    def sections(self, guess: np.ndarray, planes: int) -> Iterator[Section]:
        """Sections of a guessed lesion on about so many planes, or on every frame of a stack.

        The planes pass through the correction points.
        """
        if is_stack(self._block):
            planes = max(self._block.shape)
        axes = usable_axes(self._block)
        points = self._block.cells_of(np.concatenate([self._task.inside, self._task.outside]))
        for axis in axes:
            areas = np.count_nonzero(guess, axis=tuple(other_axes(axis)))
            for cell in _spread_cells(areas, planes // len(axes), points[:, axis]):
                if areas[cell]:
                    yield self._section(guess, axis, cell, areas.max())

    def _section(self, guess: np.ndarray, axis: int, cell: int, largest_area: int) -> Section:
        """Each piece that the guess has on a plane is outlined in a box of its own."""
        guessed = guess.take(cell, axis)
        pieces, _ = ndimage.label(guessed)
        areas = np.bincount(pieces[guessed])
        least_area = min(_LEAST_SECTION * largest_area, _LEAST_PIECE * areas.sum(), areas.max())
        kept = guessed.copy()
        outlines = []
        for number in np.argsort(-areas)[: np.count_nonzero(areas >= least_area)]:
            piece = pieces == number
            low, high = self._box_round(piece, axis)
            outline = self._outline(axis, cell, low, high, self._known_area(guess, areas[number]))
            outlines.append(outline)
            if outline.is_found:
                kept &= ~piece
        mask = np.logical_or.reduce([kept, *(outline.mask for outline in outlines)])
        return dataclasses.replace(outlines[0], mask=mask)

    def _box_round(self, piece: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The corners, in cells, of the box in which a piece is outlined."""
        exact = Box.around(piece)
        margin = _MARGIN * exact.size + 1
        low, high = exact.low - margin, exact.high + margin
        if self._outliner.keeps_to_box:
            in_plane = other_axes(axis)
            low = np.minimum(np.maximum(low, self._block.low[in_plane] - _BOX_SLACK), exact.low)
            high = np.maximum(np.minimum(high, self._block.high[in_plane] + _BOX_SLACK), exact.high)
        return low, high

    def _known_area(self, guess: np.ndarray, piece_area: int) -> float | None:
        """A piece's area in cells, if the guess is scaled to have the known area on its largest slice."""
        if not self._task.areas:
            return None
        known_cells = self._task.areas[0] / self._block.voxels_a_cell[1:].prod()
        return float(piece_area * known_cells / np.count_nonzero(guess, axis=(1, 2)).max())

    def _points_on(self, points: np.ndarray, axis: int, cell: int) -> np.ndarray:
        """The positions, in cells, of the points that lie in a plane of cells."""
        positions = self._block.to_cells(points.reshape(-1, 3) + 0.5)
        return np.asarray(positions[np.floor(positions[:, axis]) == cell][:, other_axes(axis)])

    def _outline(self, axis: int, cell: int, low: np.ndarray, high: np.ndarray, known_area: float | None) -> Section:
        """Run the method in one box of a plane. The corners and the area are in cells."""
        plane_shape = [self._block.shape[other] for other in other_axes(axis)]
        beyond = _VIEW * (high - low)
        view = Box.from_corners(np.floor(low - beyond), np.ceil(high + beyond)).clipped(plane_shape)
        task = self._frame_task(axis, cell, view, low, high, known_area)
        is_turned = other_axes(axis)[1] == BEAM_AXIS
        if is_turned:
            task = _transposed(task)

        mask = np.zeros(plane_shape, bool)
        try:
            finding = self._outliner.find(task)
        except NoOutlineError as error:
            return Section(axis, cell, mask, str(error), presence=0.0, is_found=False)
        outline = to_mask(finding, task)
        mask[view.slices] = resize(outline.T if is_turned else outline, view.size.tolist()) > 0.5
        presence = 1.0 if finding.presence is None else finding.presence
        return Section(axis, cell, mask, finding.doubt, presence)

    def _frame_task(
        self, axis: int, cell: int, view: Box, low: np.ndarray, high: np.ndarray, known_area: float | None
    ) -> Task:
        """The task of outlining a box on the picture of some of a plane's cells."""
        voxels_a_cell = self._block.voxels_a_cell[other_axes(axis)]
        box_pixels = self._outliner.box_pixels
        wanted_pixels_a_cell = voxels_a_cell if box_pixels is None else box_pixels / (high - low)
        shape = np.ceil(view.size * wanted_pixels_a_cell).astype(int)
        pixels_a_cell = shape / view.size
        whole = self._block.picture(axis, cell, _THICKNESS)
        part = [*(view.low * voxels_a_cell), *np.minimum(view.high * voxels_a_cell, whole.shape)]
        picture = resize(whole, shape, part)
        box = Box.from_corners(np.floor((low - view.low) * pixels_a_cell), np.ceil((high - view.low) * pixels_a_cell))
        box = box.clipped(picture.shape)

        def pixels_of(points: np.ndarray) -> np.ndarray:
            pixels = np.floor((self._points_on(points, axis, cell) - view.low) * pixels_a_cell).astype(int)
            return np.asarray(pixels[((pixels >= box.low) & (pixels < box.high)).all(1)])

        return dataclasses.replace(
            self._task,
            image=picture,
            box=box,
            tight=False,
            steps=(1.0, 1.0),
            inside=pixels_of(self._task.inside),
            outside=pixels_of(self._task.outside),
            areas=() if known_area is None else (known_area * pixels_a_cell.prod(),),
            progress=no_progress,
        )


def _transposed(task: Task) -> Task:
    """The same task with rows and columns swapped, so that the beam runs down its picture."""
    return dataclasses.replace(
        task,
        image=task.image.T,
        box=Box.from_corners(task.box.low[::-1], task.box.high[::-1]),
        inside=task.inside[:, ::-1],
        outside=task.outside[:, ::-1],
    )
