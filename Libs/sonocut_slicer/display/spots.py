"""Draws a view's HIFU plan: the treatment region, the focal spots and the beam's cone."""

import numpy as np
import vtk

from sonocut import colours
from sonocut.colours import Colour
from sonocut.plan.hifu_plan import HifuPlan
from sonocut.terms import TERMS
from sonocut_slicer.images.base import SceneImage
from sonocut_slicer.mrml import segments
from sonocut_slicer.mrml.geometry import toVtk, vtkPointsOf
from sonocut_slicer.mrml.nodes import addNode
from sonocut_slicer.mrml.patch import Patch
from sonocut_slicer.store.owners import Part, StoredView

HIFU_PARTS = (Part.TREATMENT, Part.SPOTS, Part.BLOCKED_SPOTS, Part.CONE)
NAMES = {
    Part.TREATMENT: "treatment region",
    Part.SPOTS: "focal spots",
    Part.BLOCKED_SPOTS: "blocked focal spots",
    Part.CONE: "beam",
}
ALL_LAYERS = 0

_TREATMENT_ID = "SonoCutTreatment"
_LINE_PIXELS = 2
_SPOT_MERIDIANS, _SPOT_PARALLELS = 14, 5
_CONE_OPACITY = 0.25


def _showModel(view: StoredView, part: Part, surface: vtk.vtkPolyData, colour: Colour) -> None:
    node = view.part(part)
    if node is None:
        if not surface.GetNumberOfPoints():
            return
        node = addNode("vtkMRMLModelNode", NAMES[part])
        node.GetDisplayNode().SetVisibility2D(True)
        node.GetDisplayNode().SetSliceIntersectionThickness(_LINE_PIXELS)
        node.GetDisplayNode().SetOpacity(_CONE_OPACITY if part is Part.CONE else 1.0)
        view.setPart(part, node)
    node.SetAndObservePolyData(surface)
    node.GetDisplayNode().SetColor(*colour.fractions)


def _halfAxesInWorld(plan: HifuPlan, image: SceneImage) -> np.ndarray:
    """A spot's three half-axes, as rows. On a frame the third stands on the frame, as long as the shortest."""
    axes = plan.spot_axes @ image.grid.toWorld[:3, 3 - image.ndim : 3].T
    if image.ndim == 2:
        normal = np.cross(*axes)
        axes = np.vstack([axes, normal / np.linalg.norm(normal) * np.linalg.norm(axes, axis=1).min()])
    return np.asarray(axes * np.sign(np.linalg.det(axes)))


def _spotSurfaces(spots: np.ndarray, plan: HifuPlan, image: SceneImage) -> vtk.vtkPolyData:
    if not len(spots):
        return vtk.vtkPolyData()
    ball = vtk.vtkSphereSource()
    ball.SetRadius(1)
    ball.SetThetaResolution(_SPOT_MERIDIANS)
    ball.SetPhiResolution(_SPOT_PARALLELS)
    stretch = np.eye(4)
    stretch[:3, :3] = _halfAxesInWorld(plan, image).T
    transform = vtk.vtkTransform()
    transform.SetMatrix(toVtk(stretch))
    centres = vtk.vtkPolyData()
    centres.SetPoints(vtkPointsOf(image.toWorld(spots)))
    glyphs = vtk.vtkGlyph3D()
    glyphs.SetSourceConnection(ball.GetOutputPort())
    glyphs.SetSourceTransform(transform)
    glyphs.SetInputData(centres)
    glyphs.Update()
    return glyphs.GetOutput()


def _coneSurface(spots: np.ndarray, plan: HifuPlan, image: SceneImage) -> vtk.vtkPolyData:
    """The beam of the middle one of some spots. One round all of theirs could cover a structure that they pass."""
    if not len(spots):
        return vtk.vtkPolyData()
    atSpots, atSkin = image.toWorld(plan.cone(spots[None, len(spots) // 2]))
    if image.ndim == 2:  # two lines, which a slice view shows only as ribbons that cross it
        across = image.grid.toWorld[:3, 0] / 2
        atSpots, atSkin = (np.vstack([ring + across, ring[::-1] - across]) for ring in (atSpots, atSkin))
    count = len(atSpots)
    sides = vtk.vtkCellArray()
    for first in range(count):
        second = (first + 1) % count
        sides.InsertNextCell(4, [first, second, count + second, count + first])
    surface = vtk.vtkPolyData()
    surface.SetPoints(vtkPointsOf(np.vstack([atSpots, atSkin])))
    surface.SetPolys(sides)
    return surface


def _drawTreatment(view: StoredView, image: SceneImage, region: np.ndarray) -> None:
    node = view.part(Part.TREATMENT)
    if node is None:
        node = addNode("vtkMRMLSegmentationNode", NAMES[Part.TREATMENT])
        node.GetDisplayNode().SetVisibility2DFill(False)
        view.setPart(Part.TREATMENT, node)
    node.GetSegmentation().RemoveAllSegments()
    labelmap = segments.labelmapOf(image.onGrid(Patch.of(region)), np.eye(4), image.grid)
    term = TERMS["treatment"]
    segments.addSegment(node, _TREATMENT_ID, labelmap, image.grid, term, term.name)


def drawSpots(view: StoredView, image: SceneImage, plan: HifuPlan, layer: int) -> None:
    """Show one layer of spots, counted from the deepest, with its beam; or all of them."""
    isOneLayer = ALL_LAYERS < layer <= plan.layer_count
    spots = plan.layer(layer) if isOneLayer else plan.spots
    colour = colours.OF_SEVERITY[plan.status.severity]
    _showModel(view, Part.SPOTS, _spotSurfaces(spots, plan, image), colour)
    _showModel(view, Part.BLOCKED_SPOTS, _spotSurfaces(plan.blocked_spots, plan, image), colours.BLOCKED)
    _showModel(view, Part.CONE, _coneSurface(spots if isOneLayer else spots[:0], plan, image), colour)


def drawHifu(view: StoredView, image: SceneImage, plan: HifuPlan | None, layer: int) -> None:
    """Show a plan, or nothing."""
    if plan is None:
        withdrawHifu(view)
        return
    _drawTreatment(view, image, plan.treatment)
    drawSpots(view, image, plan, layer)


def withdrawHifu(view: StoredView) -> None:
    """Show no plan."""
    treatment = view.part(Part.TREATMENT)
    if treatment and treatment.GetSegmentation().GetNumberOfSegments():
        treatment.GetSegmentation().RemoveAllSegments()
    for node in filter(None, map(view.part, (Part.SPOTS, Part.BLOCKED_SPOTS, Part.CONE))):
        if node.GetPolyData() is not None and node.GetPolyData().GetNumberOfPoints():
            node.SetAndObservePolyData(vtk.vtkPolyData())
