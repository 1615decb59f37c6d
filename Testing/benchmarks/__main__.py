"""Prints the figures of docs/benchmarks.md as Markdown tables.

Run it from the repository's root, on an idle machine.
"""

import argparse
import importlib
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "Libs"))
SECTIONS = {
    "accuracy": "accuracy.compare_methods",
    "learned": "accuracy.learned",
    "stages": "papers.stages",
    "xu": "papers.xu",
    "phantoms": "simulated.frames",
    "volumes": "simulated.volumes",
    "cine": "simulated.cine",
    "speed": "speed.targets",
    "scaling": "speed.scaling",
    "batch": "speed.batch",
    "slicer": "in_slicer.run",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m Testing.benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of: {' '.join(SECTIONS)} (default: all)")
    parser.add_argument("--cases", type=Path, default=ROOT.parent / "shared/ultrasound/cases.csv")
    parser.add_argument("--every", type=int, default=1, help="take every n-th val case")
    parser.add_argument("--methods", nargs="+", help="for accuracy: only the methods whose names start so")
    parser.add_argument("--weights", default="", help="for the learned method, in place of the shipped ones")
    options = parser.parse_args()
    for section in options.sections or SECTIONS:
        module, function = SECTIONS[section].split(".")
        getattr(importlib.import_module(f"Testing.benchmarks.{module}"), function)(options)
