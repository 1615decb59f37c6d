"""The segments of a labelmap file, on a scan's grid."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.read.common_space import common_space
from sonocut.read.labels import Label, Layer, has_named_segments, layers_of
from sonocut.read.placing import index_map, place_labels
from sonocut.read.problems import does_not_lie_on_the_image
from sonocut.read.raster import Raster
from sonocut.read.scan import Kind, Scan
from sonocut.read.segments import Piece, Segment

_SAMPLED_VOXELS = 2000


@dataclass(frozen=True, eq=False)
class _Placer:
    """Takes the layers of one file to one scan."""

    raster: Raster
    scan: Scan
    frame: int | None
    placements: tuple[np.ndarray, np.ndarray] | None
    """The mask's and the scan's. None if the mask goes by its shape."""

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
        if self.placements is not None:
            is_flat = is_on_one_frame or self.raster.is_flat
            return place_labels(values, *self.placements, (1, *shape[1:]) if is_flat else shape)
        if values.shape not in (shape, (1, *shape[1:])):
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
        flat_indices = np.flatnonzero(stored)
        sampled = flat_indices[:: len(flat_indices) // _SAMPLED_VOXELS + 1]
        mapping = index_map(*self.placements)
        points = np.transpose(np.unravel_index(sampled, stored.shape)) @ mapping[:3, :3].T + mapping[:3, 3]
        is_outside = (points < -1) | (points > self.scan.shape)
        first_axis = 0 if self.scan.kind is Kind.VOLUME and self.frame is None else 1
        return float(is_outside[:, first_axis:].any(axis=1).mean())


def labelmap_pieces(raster: Raster, scan: Scan, frame: int | None) -> list[Piece]:
    """Every segment of every layer, placed."""
    axes = raster.axes
    has_an_item_a_frame = axes.slices == 1 and axes.items == scan.shape[0] > 1 and not has_named_segments(raster)
    layers = layers_of(raster, has_an_item_a_frame)
    if not has_an_item_a_frame:
        placer = _Placer(raster, scan, frame, common_space(raster, layers[0].values.shape, scan, frame))
        return [piece for layer in layers for piece in placer.pieces(layer)]

    # The items lie in one place, so each is placed alone and then given its frame.
    (layer,) = layers
    placements = common_space(raster, (1, axes.rows, axes.cols), scan, None)
    if placements is not None:
        one_frame = (1, *scan.shape[1:])
        frames = [place_labels(item[None], *placements, one_frame)[0] for item in layer.values]
        if layer.values.any() and not np.any(frames):
            raise does_not_lie_on_the_image(raster.path)
        layer = Layer(np.array(frames), layer.labels)
    return list(_Placer(raster, scan, frame, None).pieces(layer))
