"""Reading and editing what the command writes, as another program would."""

import csv
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from sonocut import measure
from Testing.samples import moved


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def mask_of(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(str(path))) > 0


def edit_mask(path, change):
    """Save a mask again after `change`, with its header as it was. It gives the new mask."""
    before = sitk.ReadImage(str(path))
    mask = change(sitk.GetArrayFromImage(before) > 0)
    after = sitk.GetImageFromArray(mask.astype(np.uint8), isVector=False)
    after.CopyInformation(before)
    for key in before.GetMetaDataKeys():
        if key.startswith("Segment"):
            after.SetMetaData(key, before.GetMetaData(key))
    sitk.WriteImage(after, str(path))
    return mask


def trimmed(mask):
    """A mask without its last three columns."""
    last = np.flatnonzero(mask.any((0, 1)))[-1]
    return mask & (np.arange(mask.shape[-1]) < last - 2)


def typed_calipers(mask):
    """The ends of a mask's two diameters, as the command takes them."""
    return [f"{value:.1f}" for value in np.concatenate(measure(mask, None).diameters)[:, ::-1].ravel()]


def growing_cine(scan, zooms):
    """Frames of a phantom that is zoomed about its lesion, and their masks."""
    centre = np.argwhere(scan.mask).mean(0)
    frames = [moved(scan.image, centre, (0, 0), zoom) for zoom in zooms]
    masks = [moved(scan.mask, centre, (0, 0), zoom, order=0) for zoom in zooms]
    return np.array(frames), np.array(masks)
