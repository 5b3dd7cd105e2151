"""The process that runs subagents for a server whose vault has no daemon."""

import os
import signal
from contextlib import suppress
from threading import Thread

from hivevault.board.minding import LiveRun
from hivevault.daemon import lock
from hivevault.daemon.loop import Daemon
from hivevault.daemon.observers import Observers, Vigil
from hivevault.errors import Refusal
from hivevault.host import strays
from hivevault.records.hive import Hive


class _Herald(Observers):
    """Prints a line after the first turn, which starts jobs and fails those that were cut off."""

    _has_spoken = False

    def progress(self, live: list[LiveRun], queued: int) -> None:
        if not self._has_spoken:
            self._has_spoken = True
            with suppress(BrokenPipeError):
                os.write(1, b"\n")


def serve(hive: Hive) -> None:
    """Until no subagent can go on, or standard input closes."""
    Thread(target=_end_with_the_server, daemon=True).start()
    strays.end_abandoned(hive.machine.home)
    try:
        with Vigil() as vigil:
            Daemon(hive, Observers(vigil, _Herald()), forever=False, only="").serve()
    except Refusal:
        # A daemon that came first runs them.
        if not lock.is_held(hive.root):
            raise


def _end_with_the_server() -> None:
    with suppress(OSError):
        os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
