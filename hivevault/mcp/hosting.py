"""Sees to it that subagents run when no daemon has the vault."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import anyio

from hivevault.errors import Refusal

_START_SECONDS = 60
_END_SECONDS = 10
# A job may be another machine's, and then each new host ends at once.
_REST_SECONDS = 15


class _Host:
    """Its standard input is a lifeline: it ends when this process does, however that ends."""

    def __init__(self, root: Path, job_id: str) -> None:
        argv = [sys.executable, "-P", "-m", "hivevault", "--vault", str(root)]
        self._said = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*argv, "mcp", f"--host-subagent={job_id}"],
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
    """A host for each job."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._hosts: dict[str, _Host] = {}
        self._turns: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._offered_at: dict[str, float] = {}

    async def see_to(self, job_id: str) -> bool:
        """Says whether a host was started. Raises Refusal with the words of one that failed."""
        async with self._turns[job_id]:
            self._reap(job_id)
            is_resting = time.monotonic() < self._offered_at.get(job_id, -1e9) + _REST_SECONDS
            if job_id in self._hosts or is_resting:
                return False
            self._offered_at[job_id] = time.monotonic()
            for other in [other for other in self._hosts if not self._turns[other].locked()]:
                with suppress(Refusal):  # Its next host meets the same, and tells its own caller.
                    self._reap(other)
            host = self._hosts[job_id] = _Host(self._root, job_id)
            await host.first_turn()
            self._reap(job_id)
            return True

    def close(self) -> None:
        for host in self._hosts.values():
            host.process.terminate()
        for host in self._hosts.values():
            host.end()

    def _reap(self, job_id: str) -> None:
        if job_id not in self._hosts or (code := self._hosts[job_id].process.poll()) is None:
            return
        words = self._hosts.pop(job_id).end()
        if code:
            del self._offered_at[job_id]
        if code > 0:
            raise Refusal(f"Subagents cannot run here. {words}")
