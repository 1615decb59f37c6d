"""Runs a subcommand, and turns a user's error into one line."""

import contextlib
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from sonocut.cli.parser import build_parser
from sonocut.cli.status import Status
from sonocut.errors import SonoCutError


def main(words: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit `Status`."""
    try:
        return _run(words)
    except SonoCutError as error:
        _complain(str(error))
    except OSError as error:
        # Files are read and written where the error can be named, so this is nearly always the standard output.
        _complain(f"{error.filename or 'The output'} cannot be read or written: {error.strerror or error}.")
    except MemoryError:
        _complain("There is not enough memory for this input.")
    except KeyboardInterrupt:
        _complain("Cancelled; no file is half-written.")
        return Status.INTERRUPTED
    return Status.REFUSED


def _run(words: Sequence[str] | None) -> Status:
    if sys.stdout is None:
        raise SonoCutError("The standard output is closed, so the results could not be shown.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console or a pipe may lack "²", or the letters of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The subcommands say these things themselves.
    logging.getLogger("sonocut").setLevel(logging.ERROR)
    try:
        arguments = build_parser().parse_args(words)
        subcommand = _load(f"sonocut.cli.{arguments.module}")
        return Status(subcommand.run(arguments))
    finally:
        # A full disk or a closed pipe shows only now.
        sys.stdout.flush()


def _load(name: str) -> ModuleType:
    """Import a subcommand. Its libraries make many objects that last, among which no garbage need be sought."""
    if name not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[name]


def _complain(message: str) -> None:
    with contextlib.suppress(OSError):
        print(f"sonocut: {message}", file=sys.stderr)


def console() -> int:
    """`main` for a process that ends with it."""
    status = main()
    if status == Status.REFUSED and sys.stdout is not None:
        # Python would try again to write what a full disk refused, and print its own error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # This spares the exit a collection over every imported object, a tenth of a short run.
    gc.freeze()
    return status
