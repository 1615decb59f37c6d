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
from sonocut.atomic import check_outputs, together
from Training.data import load_pool
from Training.fit import fit
from Training.layers import CORRECTOR_LAYERS, OUTLINE_LAYERS, TorchLayers
from Training.losses import corrector_losses, outline_losses
from Training.pool import Pool

_CORRECTOR_RATE_FACTOR = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m Training", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "cases", type=Path, help="a CSV table with image and mask columns, and optionally split, set and frame"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the weights file to write (.npz)")
    parser.add_argument("--steps", type=int, default=27000, help="batches for the outline network")
    parser.add_argument("--corrector-steps", type=int, default=3000, help="batches for the corrector")
    parser.add_argument("--rate", type=float, default=1.5e-3, help="peak learning rate")
    parser.add_argument("--start", default="imagenet", help="imagenet (downloaded), shipped, random, or a weights file")
    parser.add_argument("--phantoms", type=int, default=4000, help="simulated frames to mix in")
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="leave these sets out")
    parser.add_argument("--encoding", default="utf-8-sig", help="the table's encoding")
    parser.add_argument("--runs", type=Path, default=Path(__file__).with_name("runs"), help="where checkpoints go")
    return parser


def _starting_network(start: str, pool: Pool) -> TorchLayers:
    net = TorchLayers()
    if start == "imagenet":
        net.load_pretrained_encoder()
    elif start != "random":
        batch = pool.batch(np.random.default_rng(0))
        net.load_exported("" if start == "shipped" else start, batch.pictures, batch.hints)
    return net


def _run_folder(options: argparse.Namespace) -> Path:
    """Named after the command and its table, so that only the same run resumes from it."""
    digest = hashlib.sha256(repr(options).encode() + options.cases.read_bytes()).hexdigest()
    folder: Path = options.runs / digest[:12]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_weights(net: TorchLayers, path: Path) -> None:
    """Save the network as the learned method reads it."""
    arrays = {name: array.astype(np.float16) for name, array in net.export().items()}
    with together() as scratch, scratch(path).open("wb") as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def train(options: argparse.Namespace) -> None:
    """Both stages. The same command with the same table resumes from its checkpoints."""
    check_outputs([options.output], [options.cases])
    torch.set_flush_denormal(True)  # idle channels decay into denormals, which halve a CPU's speed
    torch.manual_seed(0)
    pool = load_pool(options.cases, options.encoding, options.without, options.phantoms)
    net = _starting_network(options.start, pool)
    folder = _run_folder(options)

    losses = functools.partial(outline_losses, net, pool)
    fit(net.named(*OUTLINE_LAYERS), losses, options.steps, options.rate, folder / "outline.pt")
    net.eval()
    losses = functools.partial(corrector_losses, net, pool)
    corrector_rate = _CORRECTOR_RATE_FACTOR * options.rate
    fit(net.named(*CORRECTOR_LAYERS), losses, options.corrector_steps, corrector_rate, folder / "corrector.pt")

    write_weights(net, options.output)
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
