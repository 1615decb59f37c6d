"""Trains the network that guesses a lesion in a volume, on simulations and on a table's train split."""

import argparse
import functools
import logging
import sys
import tempfile
from pathlib import Path

import torch

from sonocut import SonoCutError
from sonocut.atomic import check_outputs
from sonocut.methods.volume.network import WEIGHTS
from Training.__main__ import write_weights
from Training.fit import fit
from Training.ncut.examples import real_lesions
from Training.volume.layers import TorchLayers
from Training.volume.losses import finding_losses, polishing_losses
from Training.volume.scenes import Patch

_POLISHING_RATE_SHARE = 0.25


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m Training.volume", description=__doc__)
    parser.add_argument("cases", type=Path, help="a table of frames with the columns image and mask, and maybe split")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS, help="default: the shipped file")
    parser.add_argument("--steps", type=int, default=9000, help="batches to learn to find lesions")
    parser.add_argument("--polishing-steps", type=int, default=9000, help="batches to learn their exact borders")
    parser.add_argument("--rate", type=float, default=3e-3, help="peak learning rate")
    return parser


def main(arguments: list[str] | None = None) -> None:
    """Train and write."""
    options = _parser().parse_args(arguments)
    check_outputs([options.output], [options.cases])
    torch.set_flush_denormal(True)  # idle channels decay into denormals, which halve a CPU's speed
    torch.manual_seed(0)
    patches = [Patch.of(lesion.image, lesion.mask) for lesion in real_lesions(options.cases)]
    net = TorchLayers()
    with tempfile.TemporaryDirectory() as folder:
        losses = functools.partial(finding_losses, net, patches)
        fit(net, losses, options.steps, options.rate, Path(folder, "finding.pt"))
        net.fold()  # the statistics of so small a batch are noisy, and would shake the border
        losses = functools.partial(polishing_losses, net, patches)
        fit(net, losses, options.polishing_steps, _POLISHING_RATE_SHARE * options.rate, Path(folder, "polishing.pt"))
    write_weights(net, options.output)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    try:
        main()
    except SonoCutError as error:
        sys.exit(str(error))
