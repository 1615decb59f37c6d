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
    "conditions": "accuracy.conditions",
    "corrections": "accuracy.corrections",
    "sweeps": "following.sweeps",
    "stages": "papers.stages",
    "xu": "papers.xu",
    "phantoms": "simulated.frames",
    "volumes": "simulated.volumes",
    "cine": "simulated.cine",
    "speed": "speed.targets",
    "scaling": "scaling.features",
    "batch": "scaling.batch",
    "slicer": "in_slicer.run",
}


def _parser():
    parser = argparse.ArgumentParser(prog="python -m Testing.benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of: {' '.join(SECTIONS)} (default: all)")
    parser.add_argument("--cases", type=Path, default=ROOT.parent / "shared/ultrasound/cases.csv")
    parser.add_argument("--every", type=int, default=1, help="take every n-th val case")
    parser.add_argument("--methods", nargs="+", help="for accuracy: only the methods whose names start so")
    parser.add_argument("--weights", default="", help="for the learned method, in place of the shipped ones")
    parser.add_argument("--release", type=Path, help="for speed: a checkout of release 0.1 to compare with")
    return parser


def main():
    options = _parser().parse_args()
    for section in options.sections or SECTIONS:
        module_name, function_name = SECTIONS[section].split(".")
        module = importlib.import_module(f"Testing.benchmarks.{module_name}")
        getattr(module, function_name)(options)


if __name__ == "__main__":
    main()
