"""Looks inside compressed files, within bounds."""

import bz2
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from gzip import GzipFile

from hivevault import wording

_MOST_BYTES = 256 * wording.MB
_DEEPEST = 3
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
)
_STREAMS = {
    b"\x1f\x8b": lambda file: GzipFile(fileobj=file),
    b"BZh": bz2.open,
    b"\xfd7zX": lzma.open,
}


def unpacked(data: bytes) -> Iterator[bytes]:
    """What a zip (so also an Office file), gzip, bzip2 or xz holds. Nothing for any other file."""
    room, waiting = _MOST_BYTES, [(data, 1)]
    while waiting and room > 0:
        packed, depth = waiting.pop()
        with suppress(*_DAMAGE):
            for stream in _members(packed):
                inner = stream.read(max(room, 0))
                room -= len(inner)
                yield inner
                waiting += [(inner, depth + 1)] if depth < _DEEPEST else []


def _members(data: bytes) -> Iterator[io.BufferedIOBase]:
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        yield from (archive.open(name) for name in archive.infolist())  # type: ignore[misc]
    for magic, opener in _STREAMS.items():
        if data.startswith(magic):
            yield opener(io.BytesIO(data))  # type: ignore[operator]
