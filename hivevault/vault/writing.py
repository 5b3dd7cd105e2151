"""Atomic writes that lose nothing an editor saves meanwhile."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.vault import swapping
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.names import new_id
from hivevault.vault.scanning import digest_of

SCRATCH = f"{HIVE}/.writing"
_PATIENCE = 0.5
_LINGER = 2.0


class Changed(Exception):
    """The note is no longer the version that was read. Read it again and decide again."""


class _Displaced(NamedTuple):
    path: str
    descriptor: int
    data: bytes
    at: float


class Writer:
    """Paths are relative to the vault."""

    def __init__(self, root: Path, *, only_in_hive: bool = True) -> None:
        self._root = root
        self._only_in_hive = only_in_hive
        self._scratch = root / SCRATCH
        self._lingering: list[_Displaced] = []

    def create(self, path: str, data: bytes) -> None:
        """Raises FileExistsError rather than overwrite."""
        target = self._target(path)
        with self._turn():
            try:
                os.makedirs(os.path.dirname(target), exist_ok=True)
            except FileExistsError:
                raise _not_a_folder(os.path.dirname(path)) from None
            staged = self._stage(data)
            try:
                swapping.put_new(staged, target)
            except OSError:
                os.unlink(staged)
                raise

    def replace(self, path: str, expected: bytes, data: bytes) -> None:
        """Raises Changed, with the newer text in place, unless the file held `expected`."""
        with self._turn():
            try:
                if self._read(path) != expected or not self._swap(path, expected, data):
                    raise Changed(path)
            except FileNotFoundError:
                raise Changed(path) from None
        self.collect_late_saves()

    def move(self, path: str, new_path: str) -> None:
        swapping.put_new(self._target(path), self._target(new_path))

    def remove(self, path: str) -> None:
        os.unlink(self._target(path))

    def withdraw(self, path: str, expected: bytes) -> None:
        """Removes a file, or raises Changed and leaves it, if it does not hold `expected`."""
        with self._turn():
            holder = f"{self._scratch}/{new_id('w')}.{digest_of(expected)[:24]}.swap"
            try:
                os.rename(self._target(path), holder)
            except FileNotFoundError:
                raise Changed(path) from None
            descriptor = os.open(holder, os.O_RDONLY)
            if not swapping.has_writer(descriptor) and _contents(descriptor) == expected:
                self._lingering.append(_Displaced(path, descriptor, expected, time.monotonic()))
                os.unlink(holder)
            else:
                os.close(descriptor)
                try:
                    swapping.put_new(holder, self._target(path))
                except FileExistsError:
                    self._keep_as_recovered(holder)
                raise Changed(path)
        self.collect_late_saves()

    def collect_late_saves(self, *, finally_: bool = False) -> None:
        """An editor that opened a note just before it was replaced writes to the displaced file."""
        horizon = time.monotonic() - (0 if finally_ else _LINGER)
        while self._lingering and (self._lingering[0].at <= horizon or len(self._lingering) > 64):
            path, descriptor, known, _ = self._lingering.pop(0)
            late = _contents(descriptor)
            os.close(descriptor)
            if late and late != known:
                with self._turn():
                    try:
                        current = self._read(path)
                        self._restore(path, current, _merged(known, late, current))
                    except FileNotFoundError:
                        self._keep_as_recovered(self._stage(late))

    def recover(self) -> None:
        """Clear up after a crash. A displaced file with text that we never read is kept."""
        if not self._scratch.is_dir():
            return
        with self._turn():
            for file in self._scratch.glob("w-*"):
                if file.suffix == ".swap" and digest_of(file.read_bytes())[:24] not in file.name:
                    self._keep_as_recovered(str(file))
                else:
                    file.unlink()

    def _swap(self, path: str, expected: bytes, data: bytes) -> bool:
        """Put `data` in place. If that displaced a newer save, put the save back and say False."""
        holder, found = self._displace(path, expected, data, is_optional=True)
        if found != expected:
            self._restore(path, data, found)
        _discard(holder)
        return found == expected

    def _restore(self, path: str, on_disk: bytes, wanted: bytes) -> None:
        holders = []
        while True:
            holder, found = self._displace(path, on_disk, wanted)
            holders.append(holder)
            if found == on_disk:
                break
            on_disk, wanted = wanted, _merged(on_disk, wanted, found)
        for holder in holders:
            _discard(holder)

    def _displace(
        self, path: str, expected: bytes, data: bytes, *, is_optional: bool = False
    ) -> tuple[str, bytes]:
        """Returns where the displaced file now is, and what it holds once its writer is done."""
        target = self._target(path)
        staged = self._stage(data, like=os.stat(target))
        # The name tells `recover` which contents are safe to delete.
        holder = f"{staged}.{digest_of(expected)[:24]}.{digest_of(data)[:24]}.swap"
        os.rename(staged, holder)
        try:
            # Staging takes milliseconds. An editor that then read our version would save on top.
            if is_optional and self._read(path) != expected:
                raise Changed(path)
            descriptor = swapping.displace(holder, target)
        except (OSError, Changed):
            _discard(holder)
            raise
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline and (
            swapping.has_writer(descriptor) or (expected and not os.fstat(descriptor).st_size)
        ):
            time.sleep(0.001)
        found = _contents(descriptor)
        self._lingering.append(_Displaced(path, descriptor, found, time.monotonic()))
        return holder, found

    def _stage(self, data: bytes, like: os.stat_result | None = None) -> str:
        staged = f"{self._scratch}/{new_id('w')}"
        try:
            with open(staged, "xb") as file:
                if like:
                    os.fchmod(file.fileno(), like.st_mode & 0o777)
                    with suppress(PermissionError):
                        os.fchown(file.fileno(), like.st_uid, like.st_gid)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            _discard(staged)
            raise
        return staged

    def _keep_as_recovered(self, file: str) -> None:
        (self._root / Kind.RECOVERED).mkdir(exist_ok=True)
        os.rename(file, self._target(f"{Kind.RECOVERED}/Recovered {new_id('x')}.md"))

    def _read(self, path: str) -> bytes:
        with open(self._target(path), "rb") as file:
            return file.read()

    def _target(self, path: str) -> str:
        if self._only_in_hive and (not path.startswith(HIVE + "/") or "/../" in path):
            raise ValueError(f"{path} is outside {HIVE}/")
        return f"{self._root}/{path}"

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """hivevault's own processes write one at a time. A vanished vault is not made again."""
        if not self._scratch.is_dir():
            try:
                self._scratch.mkdir(exist_ok=True)
            except FileExistsError:
                raise _not_a_folder(SCRATCH) from None
        with one_at_a_time(self._scratch):
            yield


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _not_a_folder(path: str) -> Refusal:
    """For a FileExistsError that callers would take for a name that is taken."""
    return Refusal(f"{path} is not a folder, and hivevault needs one there. Move it away.")


def _contents(descriptor: int) -> bytes:
    return os.pread(descriptor, os.fstat(descriptor).st_size + 4096, 0)


def _discard(file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file)


def _merged(base: bytes, earlier: bytes, later: bytes) -> bytes:
    """Two saves of one note. Where they clash both stay, but for a line that was typed further."""
    from hivevault.vault.line_merge import merge_text

    was, first, second = (data.decode(errors="surrogateescape") for data in (base, earlier, later))
    return merge_text(was, first, second)[0].encode(errors="surrogateescape")
