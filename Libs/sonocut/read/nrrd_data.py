"""The header lines and the stored values of an NRRD file (teem.sourceforge.net/nrrd/format.html).

SimpleITK refuses valid files that users have, such as Slicer's colour sequences and a frame that lies in 3D space.
It also hides the units, and which axis is which.
"""

import bz2
import gzip
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from sonocut.errors import SonoCutError
from sonocut.read.problems import cannot_open, damaged

MAGIC = b"NRRD000"
_MAX_LINE = 1 << 20
_TYPE_NAMES = {
    "i1": "signed char, int8, int8_t",
    "u1": "uchar, unsigned char, uint8, uint8_t",
    "i2": "short, short int, signed short, signed short int, int16, int16_t",
    "u2": "ushort, unsigned short, unsigned short int, uint16, uint16_t",
    "i4": "int, signed int, int32, int32_t",
    "u4": "uint, unsigned int, uint32, uint32_t",
    "i8": "longlong, long long, long long int, signed long long, signed long long int, int64, int64_t",
    "u8": "ulonglong, unsigned long long, unsigned long long int, uint64, uint64_t",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: code for code, names in _TYPE_NAMES.items() for name in names.split(", ")}
_TEXT_ENCODINGS = ("txt", "text", "ascii")
_FILE_LIST = "LIST"
_FROM_THE_END = -1
"""The byte skip that says that the values are the last bytes of their file."""
_NUMBERED_FILES = re.compile(r"(\S*%\d*d\S*)\s+(-?\d+)\s+(-?\d+)\s+(-?\d+)")
_ESCAPED = {"n": "\n", "\\": "\\"}


@dataclass(frozen=True)
class Header:
    """An NRRD header, as text."""

    path: Path
    fields: dict[str, str]
    """The format's own fields, by their names in lower case without spaces."""
    pairs: dict[str, str]
    """The keys and values that the writer added."""
    data_files: tuple[Path, ...]
    """Empty if the values follow the header."""
    length: int

    @property
    def sizes(self) -> list[int]:
        """The length of each axis, the fastest first."""
        return [int(word) for word in self.fields["sizes"].split()]


def _data_files(path: Path, named: str, listed: list[str]) -> tuple[Path, ...]:
    numbered = _NUMBERED_FILES.match(named)
    if named.startswith(_FILE_LIST):
        names = listed
    elif numbered:
        first, last, step = (int(number) for number in numbered.groups()[1:])
        names = [numbered[1] % index for index in range(first, last + (1 if step > 0 else -1), step)]
    else:
        names = [named] if named else []
    return tuple(path.parent / name for name in names)


def read_header(path: Path) -> Header:
    """The lines up to the first empty one."""
    fields: dict[str, str] = {}
    pairs: dict[str, str] = {}
    listed: list[str] = []
    with path.open("rb") as stream:
        stream.readline(_MAX_LINE)
        while line := stream.readline(_MAX_LINE).decode(errors="replace").rstrip("\r\n"):
            name, _, value = line.partition(": ")
            if fields.get("datafile", "").startswith(_FILE_LIST):
                listed.append(line)
            elif line.startswith("#"):
                continue
            elif ":=" in name:
                key, _, value = line.partition(":=")
                pairs[key] = re.sub(r"\\([n\\])", lambda escape: _ESCAPED[escape[1]], value)
            else:
                fields[name.replace(" ", "").lower()] = value.strip()
        length = stream.tell()
    for needed in ("type", "sizes", "encoding"):
        if needed not in fields:
            raise damaged(path, f"its header has no {needed}.")
    return Header(path, fields, pairs, _data_files(path, fields.get("datafile", ""), listed), length)


def _stored_type(header: Header) -> np.dtype:
    name = header.fields["type"].lower()
    if name not in _TYPES:
        raise SonoCutError(f"The file {header.path} holds values of the type {name}, which are no pixels.")
    byte_order = ">" if header.fields.get("endian", "").lower() == "big" else "<"
    return np.dtype(byte_order + _TYPES[name])


def _unpacked(stream: IO[bytes], encoding: str, skip: int, length: int) -> bytes:
    """Up to `length` bytes of values, however they are stored."""
    if encoding == "hex":
        return bytes.fromhex(stream.read()[max(skip, 0) :].decode())[:length]
    if encoding == "raw":
        stream.seek(max(stream.seek(0, 2) - length, 0) if skip == _FROM_THE_END else stream.tell() + skip)
        return stream.read(length)
    if encoding not in ("gz", "gzip", "bz2", "bzip2"):
        raise SonoCutError(f"The NRRD encoding {encoding} cannot be read. Save the file with gzip or none.")
    with gzip.open(stream) if encoding.startswith("gz") else bz2.open(stream) as packed:
        if skip == _FROM_THE_END:
            return packed.read()[-length:]
        packed.seek(skip)
        return packed.read(length + 1)[:length]  # reading past the end makes it verify the checksum


def _values_in(header: Header, path: Path, count: int) -> np.ndarray:
    stored_type = _stored_type(header)
    encoding = header.fields["encoding"].lower()
    skip = int(header.fields.get("byteskip", 0))
    try:
        stream = path.open("rb")
    except OSError as error:
        raise cannot_open(path, error) from None
    with stream:
        stream.seek(0 if header.data_files else header.length)
        for _ in range(int(header.fields.get("lineskip", 0))):
            stream.readline()
        if encoding in _TEXT_ENCODINGS:
            words = stream.read()[max(skip, 0) :].replace(b",", b" ").split()
            values = np.array(words[:count], float).astype(stored_type)
        else:
            content = _unpacked(stream, encoding, skip, count * stored_type.itemsize)
            values = np.frombuffer(content, stored_type, len(content) // stored_type.itemsize)
    if len(values) < count:
        raise damaged(path, "it ends before its last pixel.")
    return values


def read_values(header: Header) -> np.ndarray:
    """The array, with the header's last axis first."""
    files = header.data_files or (header.path,)
    count = math.prod(header.sizes) // len(files)
    try:
        values = np.concatenate([_values_in(header, path, count) for path in files])
        return values.astype(values.dtype.newbyteorder("="), copy=False).reshape(header.sizes[::-1])
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise damaged(header.path, error) from None
