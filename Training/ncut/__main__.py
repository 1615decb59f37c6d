"""Fits the weights of the `ncut` method on a table's train split, and writes them as Python source."""

import argparse
import dataclasses
import itertools
import logging
import sys
from pathlib import Path

from sonocut import SonoCutError
from sonocut.kinds import Organ
from sonocut.methods.ncut import fitted
from sonocut.methods.ncut.chain import ChainWeights
from sonocut.methods.ncut.cut import CutWeights
from sonocut.methods.ncut.graphs import PAPERS
from Training.ncut.examples import examples_of, real_lesions, simulated_lesions
from Training.ncut.fit import ANY_BOX_SIZES, TIGHT_BOX_SIZES, fit_chain, fit_cut

_MOST_CUT_EXAMPLES = 900
_HEADER = '''"""The fitted weights. `python -m Training.ncut` writes this file."""

from sonocut.kinds import Organ
from sonocut.methods.ncut.chain import ChainWeights
from sonocut.methods.ncut.cut import CutWeights
'''


def _call(weights: ChainWeights | CutWeights, indent: str = "") -> str:
    """The source that makes some weights, with one field a line."""
    fields = [f"{indent}    {name}={value!r},\n" for name, value in dataclasses.asdict(weights).items()]
    return f"{type(weights).__name__}(\n{''.join(fields)}{indent})"


def _source(any_box: ChainWeights, tight_box: ChainWeights, cuts: dict[Organ, CutWeights]) -> str:
    rows = [f"    Organ.{organ.name}: {_call(weights, '    ')},\n" for organ, weights in cuts.items()]
    return f"{_HEADER}\nANY_BOX = {_call(any_box)}\nTIGHT_BOX = {_call(tight_box)}\nCUTS = {{\n{''.join(rows)}}}\n"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m Training.ncut", description=__doc__)
    parser.add_argument("cases", type=Path, help="a table with the columns image and mask, and maybe split and kind")
    parser.add_argument("-o", "--output", type=Path, default=Path(fitted.__file__), help="default: the shipped file")
    parser.add_argument("--phantoms", type=int, default=360, help="simulated frames to mix in")
    parser.add_argument("--steps", type=int, default=400, help="steps of gradient descent")
    return parser


def main(arguments: list[str] | None = None) -> None:
    """Fit and write."""
    options = _parser().parse_args(arguments)
    examples = examples_of(itertools.chain(real_lesions(options.cases), simulated_lesions(options.phantoms)))
    in_any_box = [example for example in examples if not example.seen.task.tight]
    in_tight_box = [example for example in examples if example.seen.task.tight]
    by_organ = {organ: [example for example in in_any_box if example.seen.task.organ == organ] for organ in PAPERS}
    if not (in_tight_box and all(by_organ.values())):
        raise SonoCutError("There are too few lesions to fit on. Add rows to the table, or raise --phantoms.")

    any_box = fit_chain(in_any_box, ANY_BOX_SIZES, options.steps)
    tight_box = fit_chain(in_tight_box, TIGHT_BOX_SIZES, options.steps)
    cuts = {}
    for organ, own in by_organ.items():
        stride = len(own) // _MOST_CUT_EXAMPLES + 1
        cuts[organ] = fit_cut(own[::stride], any_box)
    options.output.write_text(_source(any_box, tight_box, cuts), "utf-8")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    try:
        main()
    except SonoCutError as error:
        sys.exit(str(error))
