"""Keeps a Linux job from abstract Unix sockets, where X11 and some D-Bus sessions listen.

They belong to the network namespace, which a job shares, so no mount hides them.
"""

import ctypes
import errno
import os
import platform
import re
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CREATE_RULESET, _RESTRICT_SELF, _IO_URING_SETUP = 444, 446, 425
_SCOPE_ABSTRACT_SOCKETS = 1
_NO_NEW_PRIVILEGES = 38
# The audit number of each architecture, and the number of its socket() call.
_ARCHITECTURES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_thread = threading.local()


def is_needed() -> bool:
    return can_scope() or has_desktop()


def can_scope() -> bool:
    """Landlock 6 (Linux 6.12) can shut these sockets and leave a job its own."""
    return bool(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1) >= 6)


def has_desktop() -> bool:
    listening = Path("/proc/net/unix").read_bytes()
    return bool(re.search(rb"(?i)@\S*(X11-unix|ICE-unix|dbus|ibus|wayland)", listening))


@contextmanager
def shut_out() -> Iterator[list[int]]:
    """Confines the calling thread's children, or gives a seccomp filter to start one with."""
    if getattr(_thread, "is_scoped", False) or (can_scope() and _scope_this_thread()):
        yield []
    elif has_desktop() and platform.machine() in _ARCHITECTURES:
        reader, writer = os.pipe()
        os.write(writer, no_unix_sockets())
        os.close(writer)
        try:
            yield [reader]
        finally:
            os.close(reader)
    else:
        yield []


def _scope_this_thread() -> bool:
    libc = ctypes.CDLL(None)
    attributes = struct.pack("QQQ", 0, 0, _SCOPE_ABSTRACT_SOCKETS)
    ruleset = libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _thread.is_scoped = ruleset >= 0 and libc.syscall(_RESTRICT_SELF, ruleset, 0) == 0
    if ruleset >= 0:
        os.close(ruleset)
    return bool(_thread.is_scoped)


def no_unix_sockets() -> bytes:
    """A BPF program for older kernels: it refuses every new Unix socket but a connected pair."""
    architecture, socket_call = _ARCHITECTURES[platform.machine()]
    load, equals, at_least, answer = 0x20, 0x15, 0x35, 0x06
    program = [
        (load, 0, 0, 4),
        (equals, 0, 7, architecture),  # Other ABIs number their calls differently.
        (load, 0, 0, 0),
        (at_least, 5, 0, 0x40000000),
        (equals, 4, 0, _IO_URING_SETUP),  # io_uring makes sockets without socket().
        (equals, 0, 2, socket_call),
        (load, 0, 0, 16),
        (equals, 1, 0, socket.AF_UNIX),
        (answer, 0, 0, 0x7FFF0000),
        (answer, 0, 0, 0x00050000 | errno.EPERM),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
