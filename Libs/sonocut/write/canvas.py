"""Drawing on a section of a scan. Points are indices of the image; sizes are in the picture's own pixels."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from sonocut.colours import Colour
from sonocut.crop.box import Box
from sonocut.crop.grey import to_grey, to_levels
from sonocut.write.section import Section

_FULL = 255
_WHOLLY = 0.999
_BLACK = Colour(0, 0, 0)
_WHITE = Colour(_FULL, _FULL, _FULL)
_SIDE_PER_STROKE = 300
"""A thin line is the picture's side over this."""
_SIDE_PER_LETTER = 34
_LEAST_LETTER = 11
_LEAST_WIDTH_SHARE = 0.75
"""Of the side. A narrower picture gets black margins, so that its footer has room."""
_OUTLINE_BLUR = 0.6
"""Of the image's pixels: enough to round off the staircase of an enlarged mask."""
_BLUR_REACH = 3
"""Pixels past a mask that its blur and its resizing may reach."""
_ELLIPSE_POINTS = 24
_DASH_STROKES = 5
_SCALE_BAR_SHARE = 0.25
"""Of the picture's width, at most."""
_REMEMBERED_TEXTS = 64
_DOT_STROKES = 3
_LABEL_TURNS = (0, 45, -45, 90, -90, 135, -135)
"""Degrees from straight past a line's end: where its label may stand, the best first."""
_LABEL_DISTANCES = (1.1, 1.5, 2.0)
"""Letters from that end."""


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=_REMEMBERED_TEXTS)
def _lettering(text: str, size: int, anchor: str, border: int) -> tuple[Image.Image, tuple[int, int]]:
    """A text's mask, and its corner from the anchor. Drawing letters is slow, and most pictures have the same ones."""
    left, top, right, bottom = map(round, _font(size).getbbox(text, stroke_width=border, anchor=anchor))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), text, _FULL, _font(size), anchor, stroke_width=border)
    return mask, (left, top)


def _shown_scan(pixels: np.ndarray, is_scanned: np.ndarray) -> Image.Image:
    """The pixels, black outside the scan. An image of bytes keeps its own grey and colour."""
    if pixels.dtype != np.uint8:
        levels = np.zeros(is_scanned.shape, np.uint8)
        if is_scanned.any():
            levels[is_scanned] = to_levels(to_grey(pixels)[is_scanned])
        return Image.fromarray(levels)
    channels = np.atleast_3d(pixels)
    has_colour = channels.shape[-1] >= 3
    shown = Image.fromarray(channels[..., :3] if has_colour else channels[..., 0])
    if not is_scanned.all():
        shown.paste(0, mask=Image.fromarray(~is_scanned))
    return shown


def _label_places(start: np.ndarray, end: np.ndarray, letter: int) -> Iterator[np.ndarray]:
    """Where the middle of a line's label may be, the best first."""
    for turn, distance in itertools.product(_LABEL_TURNS, _LABEL_DISTANCES):
        for near, far in ((start, end), (end, start)):
            outwards = math.atan2(near[1] - far[1], near[0] - far[0])
            angle = outwards + math.radians(turn)
            yield near + distance * letter * np.array([math.cos(angle), math.sin(angle)])


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no more than this.

    >>> round_length(7.3), round_length(24)
    (5.0, 20.0)
    """
    power = 10.0 ** math.floor(math.log10(most))
    return max(factor * power for factor in (1, 2, 5) if factor * power <= most or factor == 1)


class Canvas:
    """A picture in true proportions, whose longer side has `side` pixels.

    With `square` it is a square of that true width, even if the section is smaller.
    """

    def __init__(
        self, section: Section, pixels: np.ndarray, scanned: np.ndarray, side: int, square: float | None = None
    ) -> None:
        self.section = section
        self.stroke = max(round(side / _SIDE_PER_STROKE), 1)
        self._side = side
        self._letter = max(side // _SIDE_PER_LETTER, _LEAST_LETTER)
        self._zoom = side / (square or float(section.extent.max()))
        height, width = np.maximum(section.extent * self._zoom, 1).round().astype(int).tolist()
        self._size = (width, height)
        self._full_size = (side, side) if square else (max(width, round(_LEAST_WIDTH_SHARE * side)), height)
        shown = _shown_scan(section.cut(pixels), section.shares(scanned) > _WHOLLY)
        self._picture = shown.resize(self._size, Image.Resampling.BILINEAR).convert("RGB")
        self._pen = ImageDraw.Draw(self._picture, "RGBA")
        # Where edges, lines and labels are, for a new label to keep off.
        self._taken = Image.new("1", self._size)
        self._taken_pen = ImageDraw.Draw(self._taken)

    def _at(self, indices: np.ndarray) -> np.ndarray:
        """Points as the picture's (x, y)."""
        return np.asarray(self.section.project(np.asarray(indices))[..., ::-1] * self._size - 0.5)

    def trace(self, mask: np.ndarray, colour: Colour, fill: float = 0) -> None:
        """Draw a mask's edge, and tint its inside by a share."""
        part = self.section.cut(mask)
        if not part.any():
            return
        # Only the mask's surroundings are resized: `target` on the picture, which is `source` on the section.
        picture_shape = self._size[::-1]
        zoom = np.divide(picture_shape, part.shape)
        near = Box.around(part).widened(_BLUR_REACH)
        target = Box.from_corners(near.low * zoom, near.high * zoom).widened(self.stroke + 1).clipped(picture_shape)
        (top, left), (bottom, right) = target.low / zoom, np.minimum(target.high / zoom, part.shape)
        source = (left, top, right, bottom)

        shades = Image.fromarray(part.astype(np.uint8) * _FULL)
        if zoom.max() > 1:
            shades = shades.filter(ImageFilter.GaussianBlur(_OUTLINE_BLUR))
        height, width = target.size.tolist()
        resized = shades.resize((width, height), Image.Resampling.BILINEAR, source)
        self._paint(np.asarray(resized) > _FULL // 2, colour, fill, (target[1], target[0]))

    def _paint(self, region: np.ndarray, colour: Colour, fill: float, corner: tuple[int, int] = (0, 0)) -> None:
        """Draw the edge of a region whose first pixel is at the picture's (x, y) `corner`, and tint it."""
        width = self.stroke
        padded = np.pad(region, width, "edge")
        inner = padded[2 * width :, width:-width] & padded[: -2 * width, width:-width]
        inner &= padded[width:-width, 2 * width :] & padded[width:-width, : -2 * width]
        if fill:
            self._picture.paste(colour, corner, Image.fromarray(region * np.uint8(fill * _FULL)))
        edge = Image.fromarray(region & ~inner)
        self._picture.paste(colour, corner, edge)
        self._taken.paste(1, corner, edge)

    def line(self, ends: np.ndarray, colour: Colour, weight: int = 1, is_dashed: bool = False) -> None:
        """Draw a straight line, `weight` strokes wide."""
        start, end = self._at(ends)
        length = float(np.linalg.norm(end - start))
        dashes = min(int(length / (2 * _DASH_STROKES * self.stroke)), self._side) if is_dashed else 0
        stops = np.linspace(start, end, 2 * dashes + 2)
        for piece in stops.reshape(-1, 4).tolist():
            self._draw_line(piece, colour, weight * self.stroke)

    def _draw_line(self, corners: list[float], colour: Colour, width: int) -> None:
        self._pen.line(corners, colour, width)
        self._taken_pen.line(corners, 1, width)

    def caliper(self, ends: np.ndarray, colour: Colour) -> None:
        """Draw a diameter, with a tick across each end."""
        start, end = self._at(ends)
        self._draw_line([*start, *end], colour, self.stroke)
        along = (end - start) / max(float(np.linalg.norm(end - start)), 1)
        tick = np.array([-along[1], along[0]]) * self._letter / 3
        for point in (start, end):
            self._draw_line([*(point - tick), *(point + tick)], colour, self.stroke)

    def label_line(self, ends: np.ndarray, text: str, colour: Colour) -> None:
        """Write by one end of a line, where it covers nothing that is drawn so far; by the upper or left if it can."""
        start, end = sorted(self._at(ends), key=np.sum)
        free_places = (place for place in _label_places(start, end, self._letter) if self._is_free(place, text))
        self._write(next(free_places, start), text, colour)

    def _room_of(self, place: np.ndarray, text: str) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of a label with its border."""
        mask, (from_left, from_top) = _lettering(text, self._letter, "mm", self.stroke)
        left, top = round(place[0]) + from_left, round(place[1]) + from_top
        return left, top, left + mask.width, top + mask.height

    def _is_free(self, place: np.ndarray, text: str) -> bool:
        left, top, right, bottom = room = self._room_of(place, text)
        is_on_the_picture = left >= 0 and top >= 0 and right <= self._size[0] and bottom <= self._size[1]
        return is_on_the_picture and self._taken.crop(room).getbbox() is None

    def dot(self, index: np.ndarray, colour: Colour) -> None:
        """Mark a point."""
        middle, radius = self._at(index).tolist(), _DOT_STROKES * self.stroke
        self._pen.circle(middle, radius, colour, _BLACK)
        self._taken_pen.circle(middle, radius, 1)

    def shade(self, polygons: list[np.ndarray], colour: Colour, fill: float) -> None:
        """Draw the edge of what some polygons cover together, and tint it by a share."""
        region = Image.new("1", self._size)
        pen = ImageDraw.Draw(region)
        for corners in polygons:
            pen.polygon(self._at(corners).ravel().tolist(), fill=1)
        self._paint(np.asarray(region, bool), colour, fill)

    def ellipsoids(self, centres: np.ndarray, half_axes: np.ndarray, colour: Colour, fill: float = 0) -> None:
        """Draw where the section cuts ellipsoids of one shape, whose half-axes are the rows of `half_axes`."""
        section = self.section
        thickness = float(np.linalg.norm(half_axes * section.steps @ section.normal)) or 1.0
        squared_scales = 1 - (section.offsets(centres) / thickness) ** 2
        is_cut = squared_scales > 0
        flat_axes = self._at(half_axes) - self._at(np.zeros_like(half_axes))
        turns = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
        rim = np.c_[np.cos(turns), np.sin(turns)] @ np.linalg.cholesky(flat_axes.T @ flat_axes).T
        for centre, scale in zip(self._at(centres[is_cut]), np.sqrt(squared_scales[is_cut]), strict=True):
            self._pen.polygon((centre + scale * rim).ravel().tolist(), (*colour, round(fill * _FULL)), colour)

    def label_row(self, index: np.ndarray, text: str, colour: Colour) -> None:
        """Write a number at the right edge, level with a point."""
        self._write(np.array([self._size[0] - self._letter, self._at(index)[1]]), text, colour)

    def _write(self, place: np.ndarray, text: str, colour: Colour) -> None:
        """Write with a black border, moved in from the picture's edge as far as need be."""
        left, top, right, bottom = self._room_of(place, text)
        x = round(place[0]) + max(-left, min(self._size[0] - right, 0))
        y = round(place[1]) + max(-top, min(self._size[1] - bottom, 0))
        self._taken.paste(1, self._room_of(np.array([x, y]), text))
        self._stamp(self._picture, (x, y), text, _BLACK, "mm", border=self.stroke)
        self._stamp(self._picture, (x, y), text, colour, "mm")

    def _stamp(
        self, picture: Image.Image, place: tuple[float, float], text: str, colour: Colour, anchor: str, border: int = 0
    ) -> None:
        mask, (left, top) = _lettering(text, self._letter, anchor, border)
        picture.paste(colour, (round(place[0]) + left, round(place[1]) + top), mask)

    def finished(self, lines: list[tuple[str, Colour]], unit: str) -> Image.Image:
        """The picture over a footer, which holds lines of text and a scale bar and so covers none of the scan."""
        full_width, height = self._full_size
        line_height = round(1.4 * self._letter)
        whole = Image.new("RGB", (full_width, height + line_height * (len(lines) + 1) + self._letter // 2))
        whole.paste(self._picture, tuple((np.subtract(self._full_size, self._size) // 2).tolist()))
        whole.paste(_BLACK, (0, height, *whole.size))
        left, middle = self._letter // 2, height + self._letter

        length = round_length(_SCALE_BAR_SHARE * full_width / self._zoom)
        right = left + round(length * self._zoom)
        ImageDraw.Draw(whole).rectangle((left, middle - self.stroke, right - 1, middle + self.stroke), _WHITE)
        self._stamp(whole, (right + left, middle), f"{length:g} {unit}", _WHITE, "lm")
        for number, (text, colour) in enumerate(lines, 1):
            self._stamp(whole, (left, middle + number * line_height), text, colour, "lm")
        return whole
