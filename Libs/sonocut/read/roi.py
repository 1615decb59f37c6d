"""Slicer's ROI files (.mrk.json)."""

import json
from pathlib import Path

import numpy as np

from sonocut.crop.box import Box
from sonocut.crop.roi import roi_box
from sonocut.errors import SonoCutError
from sonocut.read.scan import Kind, Scan


def read_roi(path: Path, scan: Scan, one_frame: bool) -> Box:
    """The box that the file's ROI makes on a scan. On `one_frame` of a volume, the ROI's depth is left out."""
    try:
        rois = [markup for markup in json.loads(path.read_bytes())["markups"] if markup["type"] == "ROI"]
        if len(rois) != 1:
            raise SonoCutError(f"The file {path} holds {len(rois)} ROIs, not one.")
        to_lps = np.array([-1, -1, 1] if rois[0].get("coordinateSystem") == "RAS" else [1, 1, 1])
        edges = np.reshape(rois[0].get("orientation", np.eye(3)), (3, 3)).T * to_lps * np.c_[rois[0]["size"]]
        centre = np.reshape(rois[0]["center"], 3) * to_lps
    except OSError as error:
        raise SonoCutError(f"The file {path} cannot be opened: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise SonoCutError(f"The file {path} is not a Slicer ROI file (.mrk.json).") from None
    to_index, shape = np.linalg.inv(scan.to_lps)[2::-1], scan.pixels.shape[:3]
    if scan.kind in (Kind.VOLUME, Kind.PAGES) and not one_frame:
        return roi_box(centre, edges, to_index, shape)
    return roi_box(centre, edges, to_index, shape, round(to_index[0] @ np.r_[centre, 1]) if shape[0] > 1 else 0)
