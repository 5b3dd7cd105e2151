"""Linux's file events, read without a thread: each is queued before the write returns."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# From <sys/inotify.h>.
_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVE, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_MOVE_SELF, _IS_FOLDER = 0x800, 0x4000_0000
_CHANGES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVE | _CREATE | _DELETE | _MOVE_SELF
_HEADER = struct.Struct("iIII")
OVERFLOW = -1
"""The watch of an event that says that others were dropped."""
# From <linux/magic.h>. On a network's disk, or Windows' under WSL, other writers raise no event.
_LOCAL_DISKS = {
    "ext4": 0xEF53,
    "btrfs": 0x9123683E,
    "xfs": 0x58465342,
    "f2fs": 0xF2F52010,
    "zfs": 0x2FC12FC1,
    "tmpfs": 0x01021994,
    "overlay": 0x794C7630,
}


class Event(NamedTuple):
    watch: int
    file: str | None
    """None if it is about a folder, or about the watch itself."""


class Inotify:
    def __init__(self) -> None:
        """Raises OSError if this user has too many."""
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def close(self) -> None:
        os.close(self._descriptor)

    def watch(self, folder: str) -> int:
        """Raises OSError unless every change directly in it will be told."""
        name, status = os.fsencode(folder), (ctypes.c_ulong * 32)()
        _checked(self._libc.statfs(name, status))
        if status[0] not in _LOCAL_DISKS.values():
            raise OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))
        return _checked(self._libc.inotify_add_watch(self._descriptor, name, _CHANGES))

    def events(self) -> Iterator[Event]:
        """All that are queued. It does not wait."""
        with suppress(BlockingIOError):
            while data := os.read(self._descriptor, 1 << 16):
                at = 0
                while at < len(data):
                    watch, mask, _, length = _HEADER.unpack_from(data, at)
                    at += _HEADER.size + length
                    name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                    yield Event(watch, name if name and not mask & _IS_FOLDER else None)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
