"""Named locks among this machine's processes. Each ends with the process that holds it."""

import fcntl
import os
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, int] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._held

    def take(self, name: str) -> bool:
        """Says whether this process now holds it. It never waits for another holder."""
        file = self._file(name)
        while name not in self._held:
            self._folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
            # Its last holder may have removed the file since it was opened.
            if takes(descriptor, fcntl.LOCK_EX) and os.fstat(descriptor).st_nlink:
                self._held[name] = descriptor
                continue
            os.close(descriptor)
            if self.is_anothers(name):
                return False
        return True

    def is_anothers(self, name: str) -> bool:
        return name not in self._held and is_locked(self._file(name))

    def release(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._file(name).unlink()
        os.close(self._held.pop(name))

    def keep_only(self, names: Container[str]) -> None:
        for name in [name for name in self._held if name not in names]:
            self.release(name)

    def _file(self, name: str) -> Path:
        # A name may come from a note.
        return self._folder / f"{quote(name, safe='')[:200]}.lock"


def is_locked(path: Path) -> bool:
    """It takes a shared lock for an instant."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        return not takes(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def takes(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
