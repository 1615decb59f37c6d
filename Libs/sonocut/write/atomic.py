"""Files appear whole or not at all, and never over an input."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sonocut.errors import SonoCutError

SCRATCH_PREFIX = ".sonocut-partial-"


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are an input, a folder, or each other."""
    sources, seen = [path for path in inputs if path and path.exists()], set()
    for path in filter(None, outputs):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise SonoCutError(f"The output {path} would overwrite the input. Choose another name.")
        if path.is_dir():
            raise SonoCutError(f"The output {path} is a folder. Name a file.")
        if path.resolve() in seen:
            raise SonoCutError(f"Two outputs are both named {path}.")
        seen.add(path.resolve())


@contextlib.contextmanager
def together() -> Iterator[Callable[[Path], Path]]:
    """Gives a function from each output to a scratch file to write. All take their places once the block succeeds."""
    moves: list[tuple[Path, Path]] = []
    current = Path()

    def scratch(path: Path) -> Path:
        nonlocal current
        current = path
        path.parent.mkdir(parents=True, exist_ok=True)
        moves.append((Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=path.parent), path.name), path))
        return moves[-1][0]

    try:
        yield scratch
        for written, current in moves:
            os.replace(written, current)
    except OSError as error:
        raise SonoCutError(f"The file {current} cannot be written: {error.strerror or error}.") from None
    finally:
        for written, _ in moves:
            shutil.rmtree(written.parent, ignore_errors=True)
