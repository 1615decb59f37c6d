"""What the scene shows for a module's chosen lesion."""

import slicer

from sonocut_slicer.store.choice import Choice
from sonocut_slicer.store.owners import Part


def view_of(parameters):
    return Choice.of(parameters.parameterNode).view


def part(parameters, role):
    return view_of(parameters).part(Part(role))


def points(parameters, role):
    node = part(parameters, role)
    return slicer.util.arrayFromMarkupsControlPoints(node, world=True) if node else []


def rows_of(lesion):
    node = lesion.part(Part.TABLE)
    return {node.GetCellText(row, 0): node.GetCellText(row, 1) for row in range(node.GetNumberOfRows() if node else 0)}


def table(parameters):
    return rows_of(view_of(parameters).lesion)


def is_shown(node):
    return bool(node and node.GetDisplayNode().GetVisibility())
