"""Runs a subcommand, and turns a user's error into one line."""

import gc
import importlib
import io
import logging
import sys
from collections.abc import Sequence

from sonocut.cli.parser import build_parser
from sonocut.errors import SonoCutError


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 if a batch has failed cases, 2 for bad input, 130 if interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console or pipe may lack "²" or a file name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(arguments)
    logging.getLogger("sonocut").setLevel(logging.ERROR)  # the commands say these things themselves
    try:
        return int(importlib.import_module(f"sonocut.cli.{options.module}").run(options))
    except SonoCutError as error:
        print(f"sonocut: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sonocut: Cancelled; no file is half-written.", file=sys.stderr)
        return 130


def console() -> int:
    """`main` for a process that ends with it."""
    status = main()
    gc.freeze()  # spares the exit a collection over every imported object, a tenth of a short run
    return status
