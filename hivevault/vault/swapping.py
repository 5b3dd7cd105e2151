"""The system calls that make a write safe beside an editor, where the file system has them."""

import errno
import fcntl
import os
import signal
import sys
from functools import cache
from typing import Any

_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_EXCHANGE = 2
_NO_REPLACE = 4 if sys.platform == "darwin" else 1


def put_new(source: str, target: str) -> None:
    """Rename, or raise FileExistsError."""
    if not _rename(source, target, _NO_REPLACE):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
        os.rename(source, target)


def displace(source: str, target: str) -> int:
    """Put `source` at `target` and return a descriptor of the file that was there.

    An exchange also catches an editor that saves by renaming, and cannot bring back a note that
    has just been moved. It leaves the displaced file at `source`.
    """
    if _rename(source, target, _EXCHANGE):
        return os.open(source, os.O_RDONLY)
    displaced = os.open(target, os.O_RDONLY)
    os.replace(source, target)
    return displaced


def has_writer(descriptor: int) -> bool:
    """Whether a process has the file open for writing. Only Linux tells, by refusing a lease."""
    if sys.platform != "linux":
        return False
    try:
        # Breaking a lease sends a signal: make it one that is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False


def _rename(source: str, target: str, flag: int) -> bool:
    """False where the file system does not know the flag."""
    import ctypes

    name, here = ("renameatx_np", -2) if sys.platform == "darwin" else ("renameat2", -100)
    call = getattr(_libc(), name, None)
    if call is None:
        return False
    sys.audit("os.rename", source, target, -1, -1)
    if call(here, os.fsencode(source), here, os.fsencode(target), flag) == 0:
        return True
    code = ctypes.get_errno()
    if code in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), target)


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)
