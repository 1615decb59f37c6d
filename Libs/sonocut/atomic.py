"""Files appear whole or not at all, and never over an input.

Slicer imports this file at start-up, so it needs the standard library only.
"""

import contextlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sonocut.errors import SonoCutError

SCRATCH_PREFIX = ".sonocut-partial-"
_RANDOM_DIGITS = 12


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse outputs that are an input, a folder, a device, or each other."""
    sources = [path for path in inputs if path and path.exists()]
    seen = set()
    for path in filter(None, outputs):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise SonoCutError(f"The output {path} would overwrite the input. Choose another name.")
        if path.is_dir():
            raise SonoCutError(f"The output {path} is a folder. Name a file.")
        if path.exists() and not path.is_file():  # it would be replaced, and not written to
            raise SonoCutError(f"The output {path} is a device or a pipe. Name a file.")
        if path.resolve() in seen:
            raise SonoCutError(f"Two outputs are both named {path}.")
        seen.add(path.resolve())


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:_RANDOM_DIGITS]}{path.suffix}")


class _Outputs:
    """The scratch file of each output.

    It lies beside the output, and so gets that folder's permissions. On Windows, a file from a temporary folder stays
    private to its maker.
    """

    def __init__(self) -> None:
        self.scratch_files: dict[Path, Path] = {}
        self.earlier_files: dict[Path, Path] = {}
        """Where each file that an output replaces is kept, until all outputs are in place."""
        self.current = Path()
        """The output that is being worked on, to name in an error."""

    def scratch(self, path: Path) -> Path:
        self.current = path
        if path not in self.scratch_files:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.scratch_files[path] = _scratch_beside(path)
        return self.scratch_files[path]

    def flush(self) -> None:
        """A network drive or a quota may report a full disk only when the bytes are flushed."""
        for path, written in self.scratch_files.items():
            self.current = path
            with written.open("rb+") as stream:
                os.fsync(stream.fileno())

    def put_in_place(self) -> None:
        moved: list[Path] = []
        try:
            for path, written in self.scratch_files.items():
                self.current = path
                self._keep_earlier(path)
                os.replace(written, path)
                moved.append(path)
        except BaseException:
            self._put_back(moved)
            raise

    def _keep_earlier(self, path: Path) -> None:
        if len(self.scratch_files) == 1 or not path.is_file():
            return
        earlier = self.earlier_files[path] = _scratch_beside(path)
        try:
            os.link(path, earlier)
        except OSError:  # a memory stick has no links
            shutil.copy2(path, earlier)

    def _put_back(self, moved: list[Path]) -> None:
        for path in moved:
            with contextlib.suppress(OSError):
                if path in self.earlier_files:
                    os.replace(self.earlier_files[path], path)
                else:
                    path.unlink()

    def clean_up(self) -> None:
        for leftover in (*self.scratch_files.values(), *self.earlier_files.values()):
            with contextlib.suppress(OSError):
                leftover.unlink()


@contextlib.contextmanager
def together(flush: bool = True) -> Iterator[Callable[[Path], Path]]:
    """Gives a function from each output to a scratch file to write. All take their places once the block succeeds.

    `flush` waits for the disk. A caller that writes many small files, and verifies them later, may skip that.
    """
    outputs = _Outputs()
    try:
        yield outputs.scratch
        if flush:
            outputs.flush()
        outputs.put_in_place()
    except OSError as error:
        raise SonoCutError(f"The file {outputs.current} cannot be written: {error.strerror or error}.") from None
    finally:
        outputs.clean_up()
