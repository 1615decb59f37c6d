"""Tells the masses in a block apart: the lesion's own, specks, neighbours, and the tissue between them."""

import numpy as np
from scipy import ndimage

from sonocut.crop.block import AXES, Block
from sonocut.crop.box import Box

_LEAST_SHARE = 0.08
"""A piece with less than this share of the largest piece's volume is a speck."""
_NECK_WIDTHS = (0.35, 0.5, 0.65)
"""Masses are parted at necks narrower than each of these, as a share of the lesion's greatest thickness."""
_LEAST_BULGE = 1.15
"""A mass is this many times as thick as the neck at which it is parted."""
_MOST_OUTSIDE = 0.2
"""A mass that has more than this share of itself outside the box, and twice the lesion's share, is a neighbour."""
_WELL_INSIDE = 0.5
"""An outside point that is this share of a mass's thickness deep in it means the whole mass."""
_THROAT = 0.08
"""The throat between two masses is where they are nearest, to within this share of the greatest thickness."""
_RING_CELLS = 4
_LEAST_GAP_GREY = 0.55
"""A throat is a gap if its grey is this share of the way from the masses' to that of the tissue round them."""


def without_specks(mask: np.ndarray, inside: np.ndarray | None = None) -> tuple[np.ndarray, int]:
    """The mask's large pieces and those that hold one of the cells `inside`, and how many they are."""
    pieces, count = ndimage.label(mask)
    if count <= 1:
        return mask, count
    volume = np.bincount(pieces[mask], minlength=count + 1)
    is_kept = volume >= _LEAST_SHARE * volume.max()
    if inside is not None:
        is_kept[pieces[tuple(inside.T)]] = True
    is_kept[0] = False
    return is_kept[pieces], int(is_kept.sum())


def pieces_holding(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pieces of a mask that hold any of the seeds, which lie in it."""
    pieces, count = ndimage.label(mask)
    holds_seed = np.zeros(count + 1, bool)
    holds_seed[pieces[seeds]] = True
    return np.asarray(holds_seed[pieces])


class Masses:
    """A mask of a block's cells, parted into masses at its gaps and necks.

    Every cell of the block lies in the territory of the mass whose core is nearest.

    Parameters
    ----------
    is_in_box : Which cells lie in the box that the user drew.
    steps : The volume's spacing.
    """

    def __init__(self, block: Block, mask: np.ndarray, is_in_box: np.ndarray, steps: tuple[float, ...]) -> None:
        self._block = block
        self._mask = mask
        self._is_in_box = is_in_box
        self._thickness = np.zeros(mask.shape)
        self._partings: list[tuple[np.ndarray, np.ndarray]] = []
        """For each neck width that parts the mask: each cell's territory, and its distance from that one's core."""
        if not (mask & is_in_box).any() or mask.all():
            return
        spacing = block.voxels_a_cell * steps
        near = Box.around(mask).widened(1).clipped(mask.shape).slices
        self._thickness[near] = ndimage.distance_transform_edt(mask[near], spacing)
        self._greatest_thickness = self._thickness[is_in_box].max()
        last_count = 1
        for width in _NECK_WIDTHS:
            cores, count = self._cores(width * self._greatest_thickness)
            if count > 1 and count != last_count:
                distance, nearest = ndimage.distance_transform_edt(cores == 0, spacing, return_indices=True)
                self._partings.append((cores[tuple(nearest)], distance))
            last_count = count

    def _cores(self, neck: float) -> tuple[np.ndarray, int]:
        """The parts that are thicker than a neck and bulge beyond it, as labels above 0, and how many they are."""
        cores, count = ndimage.label(self._thickness > neck)
        bulges = np.zeros(count + 1, bool)
        bulges[cores[self._thickness > _LEAST_BULGE * neck]] = True
        return cores * bulges[cores], int(bulges.sum())

    def neighbours(self) -> np.ndarray:
        """The territories of the masses that the user's box cuts through, beside the one that it holds."""
        is_neighbour = np.zeros(self._mask.shape, bool)
        for territory, _ in self._partings:
            count = territory.max() + 1
            volume = np.bincount(territory[self._mask], minlength=count)
            volume_in_box = np.bincount(territory[self._mask & self._is_in_box], minlength=count)
            share_outside = 1 - volume_in_box / np.maximum(volume, 1)
            lesions_share = share_outside[volume_in_box.argmax()]
            is_cut_through = share_outside > max(_MOST_OUTSIDE, 2 * lesions_share)
            is_neighbour |= is_cut_through[territory]
        return is_neighbour

    def rejected(self, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """The territories of the masses that have a cell `outside` well within them, and no cell `inside`."""
        is_rejected = np.zeros(self._mask.shape, bool)
        for territory, _ in self._partings:
            for cell in map(tuple, outside):
                own = territory == territory[cell]
                is_deep = self._thickness[cell] > _WELL_INSIDE * self._thickness[own].max()
                others_remain = (self._mask & ~own & ~is_rejected).any()
                if is_deep and others_remain and not own[tuple(inside.T)].any():
                    is_rejected |= own
        return is_rejected

    def gaps(self, thinnest_neck: float = 0) -> np.ndarray:
        """Sheets of cells that keep two masses apart, where the grey between them is that of plain tissue.

        Where the mask is thinner than `thinnest_neck`, a share of its greatest thickness, they do whatever the grey.
        """
        is_gap = np.zeros(self._mask.shape, bool)
        for territory, distance in self._partings:
            for sheet in _sheets(territory):
                throat = sheet & (distance <= distance[sheet].min() + _THROAT * self._greatest_thickness)
                is_thin = self._thickness[throat].max() < thinnest_neck * self._greatest_thickness
                if is_thin or self._is_plain_tissue(throat):
                    is_gap |= sheet
        return is_gap

    def are_joined(self, is_barred: np.ndarray) -> bool:
        """Whether any two masses still meet at a neck once the barred cells are taken away."""
        sheets = [sheet for territory, _ in self._partings for sheet in _sheets(territory)]
        return any(self._mask[sheet].any() and not is_barred[sheet].any() for sheet in sheets)

    def _is_plain_tissue(self, cells: np.ndarray) -> bool:
        grey = self._block.grey
        ring = ndimage.maximum_filter(self._mask, 2 * _RING_CELLS + 1) & ~self._mask
        lesion_grey = grey[self._mask].mean()
        contrast = grey[ring].mean() - lesion_grey
        return bool((grey[cells].mean() - lesion_grey) * contrast > _LEAST_GAP_GREY * contrast**2)


def _sheets(territory: np.ndarray) -> list[np.ndarray]:
    """For each two territories that meet, the cells on both sides of where they do."""
    count = territory.max() + 1
    pair = np.zeros(territory.shape, int)
    for axis in AXES:
        labels, pairs = np.moveaxis(territory, axis, 0), np.moveaxis(pair, axis, 0)
        meets = labels[1:] != labels[:-1]
        before, after = labels[:-1][meets], labels[1:][meets]
        number = np.minimum(before, after) * count + np.maximum(before, after)
        pairs[:-1][meets] = number
        pairs[1:][meets] = number
    return [pair == number for number in np.unique(pair[pair > 0])]
