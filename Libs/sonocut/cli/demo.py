"""`sonocut demo`."""

import argparse

from PIL import Image

from sonocut import phantoms
from sonocut.calibration import Calibration
from sonocut.measurement import measure
from sonocut.metrics import compare
from sonocut.segment import SEGMENTERS
from sonocut.settings import METHODS
from sonocut.summary import Summary
from sonocut.write.atomic import together
from sonocut.write.picture import draw_picture


def run(options: argparse.Namespace) -> int:
    """Outline a fibroid and a nodule with every method, and write the phantoms and the overlays."""
    with together() as scratch:
        for organ, scan in (("fibroid", phantoms.fibroid()), ("nodule", phantoms.neck())):
            Image.fromarray(scan.image).save(scratch(options.output / f"{organ}.png"))
            print(f"{organ}.png: --box", *(scan.box[index] for index in (1, 0, 3, 2)), "--spacing", scan.spacing[0])
            area = measure(scan.mask, scan.spacing).area_mm2
            for method in METHODS:
                known = {"expected_area": area} if (organ, method) == ("fibroid", "paper") else {}
                result = SEGMENTERS[organ](scan.image, scan.box, method=method, spacing=scan.spacing, **known)
                sizes = measure(result.mask, scan.spacing)
                summary = Summary(
                    organ, scan.image, result.mask, Calibration(scan.spacing), sizes, method, result.settings
                )
                draw_picture(summary).save(scratch(options.output / f"{organ}-{method}.png"))
                print(
                    f"  {method:8} IoU {compare(result.mask, scan.mask).iou:.3f}, largest diameter "
                    f"{sizes.max_diameter_mm:.1f} mm"
                )
    print(f"Wrote the pictures to {options.output}")
    return 0
