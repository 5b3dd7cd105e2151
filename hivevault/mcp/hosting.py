"""Sees to it that subagents run when no daemon has the vault."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import anyio

from hivevault.daemon import lock
from hivevault.errors import Refusal

_START_SECONDS = 60
_END_SECONDS = 10
# A job may be another machine's, and then each new host ends at once.
_REST_SECONDS = 15


class _Host:
    """Its standard input is a lifeline: it ends when this process does, however that ends."""

    def __init__(self, root: Path) -> None:
        argv = [sys.executable, "-P", "-m", "hivevault", "--vault", str(root)]
        self._said = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*argv, "mcp", "--host-subagents"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            start_new_session=True,
        )

    async def first_turn(self) -> None:
        """Returns once it has had one, or has ended."""
        assert self.process.stdout
        with anyio.move_on_after(_START_SECONDS):
            await anyio.wait_readable(self.process.stdout)
            if not os.read(self.process.stdout.fileno(), 1):
                while self.process.poll() is None:
                    await anyio.sleep(0.005)

    def end(self) -> str:
        """Gives its last words."""
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=_END_SECONDS)
        with self._said:
            self._said.seek(0)
            return self._said.read().rpartition("Error: ")[2].strip()[-2000:]


class Hosting:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._host: _Host | None = None
        self._turn = anyio.Lock()
        self._offered_at: dict[str, float] = {}

    async def see_to(self, job_id: str) -> bool:
        """Says whether a host was started. Raises Refusal with the words of one that failed."""
        async with self._turn:
            self._reap()
            is_resting = time.monotonic() < self._offered_at.get(job_id, -1e9) + _REST_SECONDS
            if self._host or is_resting or lock.is_held(self._root):
                return False
            self._offered_at[job_id] = time.monotonic()
            self._host = _Host(self._root)
            await self._host.first_turn()
            self._reap()
            return True

    def close(self) -> None:
        if self._host:
            self._host.end()

    def _reap(self) -> None:
        if self._host is None or (code := self._host.process.poll()) is None:
            return
        words, self._host = self._host.end(), None
        if code:
            self._offered_at.clear()
        if code > 0:
            raise Refusal(f"Subagents cannot run here. {words}")
