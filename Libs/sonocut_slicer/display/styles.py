"""What each of SonoCut's markups is called, and how it looks."""

from dataclasses import dataclass

from slicer import vtkMRMLMarkupsDisplayNode, vtkMRMLMarkupsNode

from sonocut import colours
from sonocut.colours import Colour
from sonocut_slicer.mrml.markups import LINE, POINTS, ROI
from sonocut_slicer.mrml.nodes import addNode
from sonocut_slicer.store.owners import Owner, Part, markAsOurs

_WHITE = Colour(255, 255, 255)
_TEXT_BACKING = 0.7
"""The opacity of the black behind a label, without which speckle drowns it."""
_TEXT_SCALE = 2.8
"""Like the sizes of glyphs and handles: a percentage of the screen, whatever the zoom."""
_HANDLE_SCALE = 2.6
_CORNERS_ONLY = (False, False, False, True)


@dataclass(frozen=True)
class Style:
    """One kind of markup."""

    className: str
    name: str
    colour: Colour
    glyph: str = "Sphere3D"
    glyphScale: float = 2.0
    lineShare: float = 0.2
    """A line's thickness, as a share of the glyph's size."""
    isUsers: bool = False
    """The user places and drags it."""


STYLES = {
    Part.BOX: Style(ROI, "box", _WHITE, "Vertex2D", 0.01, isUsers=True),
    Part.FIRST_CALIPER: Style(LINE, "first calipers", _WHITE, "Cross2D", 3.5, 0.03, isUsers=True),
    Part.SECOND_CALIPER: Style(LINE, "second calipers", _WHITE, "Cross2D", 3.5, 0.03, isUsers=True),
    Part.INSIDE: Style(POINTS, "inside points", colours.INSIDE_POINT, "ThickCross2D", 2.6, isUsers=True),
    Part.OUTSIDE: Style(POINTS, "outside points", colours.OUTSIDE_POINT, "Square2D", 1.8, isUsers=True),
    Part.ENTRY: Style(POINTS, "needle entry", _WHITE, isUsers=True),
    Part.SKIN: Style(POINTS, "Skin", colours.SKIN, "Sphere3D", 2.0, isUsers=True),
    Part.SKIN_LINE: Style(LINE, "Skin line", colours.SKIN, glyphScale=0.4, lineShare=1.0),
    Part.SCALE_LINE: Style(LINE, "Scale line", _WHITE, "Cross2D", 3.0, 0.2, isUsers=True),
    Part.BEAM: Style(LINE, "Beam direction", colours.SKIN, glyphScale=1.4, isUsers=True),
    Part.DIAMETER_1: Style(LINE, "largest diameter", colours.DIAMETER, glyphScale=0.6, lineShare=1.0),
    Part.DIAMETER_2: Style(LINE, "second diameter", colours.DIAMETER, glyphScale=0.6, lineShare=1.0),
    Part.DIAMETER_3: Style(LINE, "third diameter", colours.DIAMETER, glyphScale=0.6, lineShare=1.0),
    Part.TARGET: Style(POINTS, "biopsy target", _WHITE, "Circle2D", 2.2),
    Part.NEEDLE: Style(LINE, "needle", colours.UNCHECKED, glyphScale=1.2, lineShare=1.0),
    Part.PROPOSED_NEEDLE: Style(LINE, "proposed needle", colours.UNCHECKED, glyphScale=0.8, lineShare=1.0),
}


def paint(node: vtkMRMLMarkupsNode, colour: Colour) -> None:
    """Colour a markup."""
    display = node.GetDisplayNode()
    display.SetColor(*colour.fractions)
    display.SetSelectedColor(*colour.fractions)


def _styleBox(display: vtkMRMLMarkupsDisplayNode) -> None:
    """Only the corners keep their handles. The middle one would cover the lesion, and those on the sides are green."""
    display.SetFillVisibility(False)
    display.SetVisibility3D(False)
    display.SetTranslationHandleVisibility(False)
    display.SetRotationHandleVisibility(False)
    display.SetInteractionHandleScale(_HANDLE_SCALE)
    display.SetScaleHandleComponentVisibility(_CORNERS_ONLY)


def applyStyle(node: vtkMRMLMarkupsNode, part: Part) -> None:
    """Make a markup look like one of its kind."""
    style, display = STYLES[part], node.GetDisplayNode()
    node.SetLocked(not style.isUsers)
    node.SetControlPointLabelFormat("")
    display.SetGlyphTypeFromString(style.glyph)
    display.SetGlyphScale(style.glyphScale)
    display.SetLineThickness(style.lineShare)
    display.SetTextScale(_TEXT_SCALE)
    display.GetTextProperty().SetBackgroundColor(0, 0, 0)
    display.GetTextProperty().SetBackgroundOpacity(_TEXT_BACKING)
    display.GetTextProperty().ShadowOff()
    display.SetPointLabelsVisibility(False)
    display.SetPropertiesLabelVisibility(False)
    display.SetActiveColor(*colours.DIAMETER.fractions)  # Slicer's own is green
    paint(node, style.colour)
    if style.className == ROI:
        _styleBox(display)
    for index in range(node.GetNumberOfMeasurements()):  # Slicer's millimetres need not be true
        node.GetNthMeasurement(index).SetEnabled(False)


def addMarkup(part: Part) -> vtkMRMLMarkupsNode:
    """A new, empty markup that has no owner yet."""
    node = addNode(STYLES[part].className, STYLES[part].name)
    applyStyle(node, part)
    markAsOurs(node)
    return node


def markupOf(owner: Owner, part: Part) -> vtkMRMLMarkupsNode:
    """An owner's markup, made on first use."""
    node = owner.part(part)
    if node is None:
        node = addMarkup(part)
        owner.setPart(part, node)
    return node
