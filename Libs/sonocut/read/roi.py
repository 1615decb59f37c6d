"""Slicer's ROI files (.mrk.json)."""

import json
from pathlib import Path

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.roi import roi_box
from sonocut.errors import SonoCutError
from sonocut.read.placing import LPS_TO_RAS
from sonocut.read.problems import cannot_open
from sonocut.read.scan import Kind, Scan

_MICROMETRES = "um"
"""The only unit other than mm that Slicer's schema allows."""
_MM_PER_MICROMETRE = 1e-3


def _centre_and_edges(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The file's one ROI in LPS: its centre, and its three edges as rows."""
    rois = [markup for markup in json.loads(path.read_bytes())["markups"] if markup["type"] == "ROI"]
    if len(rois) != 1:
        raise SonoCutError(f"The file {path} holds {len(rois)} ROIs, not one.")
    (roi,) = rois
    to_lps = LPS_TO_RAS[:3, :3] if roi.get("coordinateSystem") == "RAS" else np.eye(3)
    unit = np.ravel(roi.get("coordinateUnits", "mm"))[0]  # a word, or a code whose value comes first
    if unit == _MICROMETRES:
        to_lps = to_lps * _MM_PER_MICROMETRE
    directions = np.reshape(roi.get("orientation", np.eye(3)), (3, 3)).T
    edges = directions * np.reshape(roi["size"], (3, 1))
    return np.reshape(roi["center"], 3) @ to_lps, edges @ to_lps


def read_roi(path: Path, scan: Scan, one_frame: bool) -> Box:
    """The box that the file's ROI makes on a scan. On `one_frame` of a volume, the ROI's depth is left out."""
    try:
        centre, edges = _centre_and_edges(path)
    except OSError as error:
        raise cannot_open(path, error) from None
    except (ValueError, LookupError, TypeError):
        raise SonoCutError(f"The file {path} is not a Slicer ROI file (.mrk.json).") from None
    to_index = np.linalg.inv(scan.to_lps)[2::-1]
    if scan.kind in (Kind.VOLUME, Kind.PAGES) and not one_frame:
        return roi_box(centre, edges, to_index, scan.shape)
    nearest_slice = round(to_index[0] @ [*centre, 1]) if scan.shape[0] > 1 else 0
    return roi_box(centre, edges, to_index, scan.shape, nearest_slice)
