"""The segments of a labelmap file, on a scan's grid."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.read.common_space import common_space
from sonocut.read.labels import Label, Layer, has_named_segments, layers_of
from sonocut.read.placing import index_map, place_labels, share_outside
from sonocut.read.raster import Raster
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Piece, Segment


@dataclass(frozen=True, eq=False)
class _Placer:
    """Takes the layers of one file to one scan."""

    raster: Raster
    scan: Scan
    frame: int | None
    placements: tuple[np.ndarray, np.ndarray] | None
    """The mask's and the scan's. None if the mask goes by its shape."""
    items_are_frames: bool
    """The file is a sequence: a layer's slices all lie in one place, and each belongs to its own frame."""

    def pieces(self, layer: Layer) -> Iterator[Piece]:
        """Each segment of a layer that is not empty in the file."""
        is_on_one_frame = all(label.frame is not None for label in layer.labels)
        placed = self._placed(layer.values, is_on_one_frame)
        for label in layer.labels:
            stored = layer.values == label.value
            if stored.any():
                stack, first_frame = self._frames_of(placed == label.value, label, len(stored))
                described = Segment(label.name, {}, label.term, label.spacing)
                yield Piece(described, stack, first_frame, self._share_outside(stored), label.frame is not None)

    def _placed(self, values: np.ndarray, is_on_one_frame: bool) -> np.ndarray:
        shape = self.scan.shape
        one_frame = (1, *shape[1:])
        if self.placements is not None and self.items_are_frames:
            return np.concatenate([place_labels(item[None], *self.placements, one_frame) for item in values])
        if self.placements is not None:
            is_flat = is_on_one_frame or self.raster.is_flat
            return place_labels(values, *self.placements, one_frame if is_flat else shape)
        if values.shape not in (shape, one_frame):
            skipped = 1 if len(values) == 1 else 0
            raise SonoCutError(
                f"The mask {self.raster.path} has shape {values.shape[skipped:]}, but the image has "
                f"{shape[skipped:]}. It has no geometry by which to place it."
            )
        return values

    def _frames_of(self, placed: np.ndarray, label: Label, stored_slices: int) -> tuple[np.ndarray, int | None]:
        """The masks, and the frame that the first is on. That is None for one mask that does not say."""
        count = self.scan.shape[0]
        if label.frame is not None:
            if not 0 <= label.frame < count:
                raise SonoCutError(f"The mask {self.raster.path} is for frame {label.frame}, which the image lacks.")
            return placed[:1], label.frame
        # Slicer shows every frame of a sequence in the place of the first.
        is_drawn_on_sequence = self.scan.is_sequence and stored_slices != count and not placed[1:].any()
        if len(placed) < count or (is_drawn_on_sequence and count > 1):
            return placed[:1], None
        return placed, 0

    def _share_outside(self, stored: np.ndarray) -> float:
        """How much of a mask passes the edges of the frame or, in a volume, of the slices too."""
        if self.placements is None:
            return 0.0
        in_space = np.asarray(stored.any(axis=0, keepdims=True)) if self.items_are_frames else stored
        counts_slices = self.scan.kind is Kind.VOLUME and self.frame is None
        return share_outside(in_space, index_map(*self.placements), self.scan.shape, counts_slices)


def labelmap_pieces(raster: Raster, scan: Scan, frame: int | None) -> list[Piece]:
    """Every segment of every layer, placed."""
    axes = raster.axes
    items_are_frames = axes.slices == 1 and axes.items == scan.shape[0] > 1 and not has_named_segments(raster)
    layers = layers_of(raster, items_are_frames)
    grid_shape = (axes.slices, axes.rows, axes.cols)
    placements = common_space(raster, grid_shape, scan, None if items_are_frames else frame)
    placer = _Placer(raster, scan, frame, placements, items_are_frames)
    return [piece for layer in layers for piece in placer.pieces(layer)]
