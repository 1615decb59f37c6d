"""`sonocut demo`."""

import argparse
from collections.abc import Callable
from pathlib import Path

import PIL.Image

from sonocut import phantoms
from sonocut.abilities import abilities
from sonocut.atomic import together
from sonocut.cli.outputs import write_overlay
from sonocut.cli.status import Status
from sonocut.cli.translate.positions import typed_box
from sonocut.crop.box import Box
from sonocut.kinds import Method, Organ
from sonocut.measurement import measure
from sonocut.metrics import compare
from sonocut.model.image import Image
from sonocut.model.lesion import KnownSize, Lesion
from sonocut.model.view import View
from sonocut.phantoms import Phantom
from sonocut.prompt import Prompt
from sonocut.read.scan import Scan
from sonocut.workflow.assessing import assess_view
from sonocut.workflow.outlining import Recipe, outline

_PHANTOMS: dict[Organ, Callable[[], Phantom]] = {Organ.FIBROID: phantoms.fibroid, Organ.NODULE: phantoms.neck}


def run(arguments: argparse.Namespace) -> Status:
    """Outline a fibroid and a nodule with every method, and write the phantoms and the overlays."""
    folder = Path(arguments.output)
    with together() as scratch:
        for organ, make in _PHANTOMS.items():
            phantom = make()
            PIL.Image.fromarray(phantom.image).save(scratch(folder / f"{organ}.png"))
            print(f"{organ}.png: --box", *typed_box(Box(phantom.box)), "--spacing", phantom.spacing[0])
            for method in Method:
                _show(phantom, organ, method, scratch(folder / f"{organ}-{method}.png"))
    print(f"Wrote the pictures to {folder}")
    return Status.DONE


def _show(phantom: Phantom, organ: Organ, method: Method, picture: Path) -> None:
    image = Image("Phantom", Scan.from_array(phantom.image, phantom.spacing))
    true_area = measure(phantom.mask, phantom.spacing).area_mm2
    known_size = KnownSize(area=true_area if abilities(organ, method).needs_area else None)
    found = outline(image, 0, Prompt(box=Box(phantom.box)), Recipe(organ, method, known_size=known_size))

    view = View.of(image, 0, found)
    findings = assess_view(Lesion("Phantom", organ, (view,)), view)
    write_overlay(picture, findings)
    iou = compare(found.mask, phantom.mask).iou
    print(f"  {method:8} IoU {iou:.3f}, largest diameter {findings.measurements.max_diameter_mm:.1f} mm")
