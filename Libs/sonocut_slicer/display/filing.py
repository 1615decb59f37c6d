"""A lesion in the Data module: a folder with its table of figures, and its nodes under names that say what they are."""

from collections.abc import Iterable

import vtk
from slicer import vtkMRMLNode

from sonocut.text import Row, as_text, shown
from sonocut_slicer.display import spots
from sonocut_slicer.display.styles import STYLES
from sonocut_slicer.mrml import folders
from sonocut_slicer.mrml.nodes import addNode, rename
from sonocut_slicer.store.owners import Part, StoredLesion, StoredView, isOurs

_COLUMNS = ("Figure", "Value", "Unit")
_NAMES = {
    **{part: style.name for part, style in STYLES.items()},
    **spots.NAMES,
    Part.SEGMENTATION: "outline",
    Part.FILTERED_STAGE: "filtered image",
    Part.SUPERPIXEL_STAGE: "superpixels",
    Part.PARTITION_STAGE: "partition",
}


def showRows(lesion: StoredLesion, rows: Iterable[Row]) -> None:
    """Fill a lesion's table. It is not made just to be empty."""
    cells = [
        (as_text(label), as_text(value) if isinstance(value, str) else shown(value, unit), unit)
        for label, value, unit in rows
    ]
    table = lesion.part(Part.TABLE)
    if table is None and not cells:
        return
    if table is None:
        table = addNode("vtkMRMLTableNode", "figures")
        table.SetLocked(True)
        table.SetUseColumnTitleAsColumnHeader(True)
        lesion.setPart(Part.TABLE, table)
    content = vtk.vtkTable()
    for index, title in enumerate(_COLUMNS):
        column = vtk.vtkStringArray()
        column.SetName(title)
        for row in cells:
            column.InsertNextValue(row[index])
        content.AddColumn(column)
    table.SetAndObserveTable(content)


def viewTitle(view: StoredView, views: list[StoredView]) -> str:
    """What tells a view from its lesion's others; empty for the only one."""
    if len(views) == 1:
        return ""
    return str(view.record.plane or f"view {views.index(view) + 1}")


def _isOwnNode(view: StoredView, part: Part, node: vtkMRMLNode) -> bool:
    """A ROI or a segmentation that the user made, or that several lesions share, keeps its name and its place."""
    if part is Part.SEGMENTATION:
        return isOurs(node) and not view.record.sharesSegmentation
    return part is not Part.BOX or isOurs(node)


def file(lesion: StoredLesion) -> folders.Folder | None:
    """Name a lesion's nodes and put them into its folder, which is returned. A lesion without a table has none."""
    table = lesion.part(Part.TABLE)
    if table is None:
        return None
    record, views = lesion.record, lesion.views()
    name = record.name if not record.isEarlier else f"{record.name} (earlier)"
    folder = folders.folderHolding(table) or folders.addFolder(name)
    folders.renameFolder(folder, name)
    rename(table, f"{name} figures")
    folders.putInFolder(table, folder)
    for view in views:
        for part, node in view.parts().items():
            if _isOwnNode(view, part, node):
                rename(node, " ".join(filter(None, (name, viewTitle(view, views), _NAMES[part]))))
                folders.putInFolder(node, folder)
    return folder
