"""Files that only the person may read, written whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path


def write(file: Path, data: bytes, *, overwrite: bool = True) -> None:
    """Without `overwrite`, the first of several racing writers wins."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.urandom(6).hex()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    if overwrite:
        draft.replace(file)
        return
    with suppress(FileExistsError):
        os.link(draft, file)
    draft.unlink()
