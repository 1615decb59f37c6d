"""MetaImage (.mha and .mhd). SimpleITK decodes it, but makes up a missing spacing and ignores the unit."""

import math
from pathlib import Path

from sonocut.read import itk, plus
from sonocut.read.raster import NO_SPACING, UNKNOWN_UNIT, Raster, mm_in_unit

_LAST_FIELD = "ElementDataFile"
_NOT_ONE_FILE = ("LOCAL", "LIST")
_GEOMETRY_FIELDS = ("ElementSpacing", "ElementSize", "Offset", "Origin", "Position", "TransformMatrix")
_UNSTATED_UNIT = "?"


def _fields(path: Path) -> dict[str, str]:
    fields = {}
    with path.open("rb") as stream:
        for line in stream:
            key, _, value = line.decode(errors="replace").partition("=")
            fields[key.strip()] = value.strip()
            if _LAST_FIELD in fields:
                break
    return fields


def _stated_spacing(fields: dict[str, str]) -> list[float]:
    """Along columns, rows and slices, in the file's unit; 0 where there is none."""
    words = (fields.get("ElementSpacing") or fields.get("ElementSize", "")).split()
    try:
        steps = [abs(float(word)) for word in words]
    except ValueError:
        steps = []
    return [step if math.isfinite(step) else 0.0 for step in (*steps, 0.0, 0.0, 0.0)[:3]]


def open_metaimage(path: Path) -> Raster:
    """Read a file's header."""
    reader = itk.open_header(path, "MetaImageIO")
    fields = _fields(path)
    axes = itk.axes_of(reader)
    if plus.is_recording(fields) and axes.items == 1:
        axes = axes._replace(items=axes.slices, slices=1)
    unit_mm = mm_in_unit(fields.get("DistanceUnits", "").replace(_UNSTATED_UNIT, ""))
    data_file = fields.get(_LAST_FIELD, "LOCAL")
    return Raster(
        path,
        axes,
        lambda: itk.decode(reader).reshape(axes),
        itk.placement(reader),
        tuple(step * unit_mm for step in _stated_spacing(fields)[::-1]),
        NO_SPACING if unit_mm else UNKNOWN_UNIT,
        is_placed=any(name in fields for name in _GEOMETRY_FIELDS),
        is_flat=reader.GetDimension() == 2,
        is_sequence=reader.GetDimension() > 3,
        unit_mm=unit_mm or 1.0,
        fields=fields,
        parts=() if data_file.upper().startswith(_NOT_ONE_FILE) else (path.parent / data_file,),
    )
