"""Trains the network on a table of cases and writes a weights file: `python -m Training cases.csv -o weights.npz`."""

import argparse
import functools
import hashlib
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sonocut import SonoCutError
from sonocut.write.atomic import check_outputs, together
from Training.data import load_pool
from Training.fit import corrector_losses, fit, outline_losses
from Training.layers import TorchLayers


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m Training", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "cases", type=Path, help="a CSV table with image and mask columns, and optionally split, set and frame"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the weights file to write (.npz)")
    parser.add_argument("--steps", type=int, default=16000, help="batches for the outline network")
    parser.add_argument("--corrector-steps", type=int, default=3000, help="batches for the corrector")
    parser.add_argument("--rate", type=float, default=2e-3, help="peak learning rate")
    parser.add_argument("--start", default="imagenet", help="imagenet (downloaded), shipped, random, or a weights file")
    parser.add_argument("--phantoms", type=int, default=600, help="simulated frames to mix in")
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="leave these sets out")
    parser.add_argument("--encoding", default="utf-8-sig", help="the table's encoding")
    parser.add_argument("--runs", type=Path, default=Path(__file__).with_name("runs"), help="where checkpoints go")
    return parser


def train(options: argparse.Namespace) -> None:
    """Both stages. The same command with the same table resumes from its checkpoints."""
    check_outputs([options.output], [options.cases])
    torch.set_flush_denormal(True)  # idle channels decay into denormals, which halve a CPU's speed
    torch.manual_seed(0)
    net, pool = TorchLayers(), load_pool(options)
    if options.start == "imagenet":
        net.load_pretrained_encoder()
    elif options.start != "random":
        net.load_exported("" if options.start == "shipped" else options.start, pool.batch(np.random.default_rng(0))[0])
    run = options.runs / hashlib.sha256(repr(options).encode() + options.cases.read_bytes()).hexdigest()[:12]
    run.mkdir(parents=True, exist_ok=True)
    outline = net.named("conv_stem", "blocks", "decoder")
    fit(outline, functools.partial(outline_losses, net, pool), options.steps, options.rate, run / "outline.pt")
    fit(
        net.named("corrector"),
        lambda rng, _: corrector_losses(net, pool, rng),
        options.corrector_steps,
        options.rate,
        run / "corrector.pt",
    )
    with together() as scratch, scratch(options.output).open("wb") as stream:
        np.savez(stream, allow_pickle=False, **{name: array.astype(np.float16) for name, array in net.export().items()})
    print(f"Wrote {options.output}")


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("Training").setLevel(logging.INFO)
    try:
        train(_parser().parse_args(arguments))
    except SonoCutError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
