"""Attends an agent while it runs: logs it, meters it, passes messages on, and calls time."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from hivevault.host import processes, trees
from hivevault.host.redaction import Redactor
from hivevault.runs.brief import Brief
from hivevault.runs.turn import Turn
from hivevault.runtimes.base import Transcript
from hivevault.vault.inert import printable

_LOOK_SECONDS = 0.5
_LOOKED_OVER = trees.Limit(files=100_000, bytes=1 << 60)


class Logged(processes.Listener):
    """Writes a process's output to the run's log, line by line and free of secrets."""

    def __init__(self, log: BinaryIO, redactor: Redactor) -> None:
        self._log = log
        self._redactor = redactor

    def hear(self, stream: processes.Stream, lines: list[bytes]) -> None:
        self.write(b"".join(lines).decode(errors="replace"))

    def write(self, text: str) -> None:
        if text:
            self._log.write(printable(self._redactor.text(text)).encode(errors="replace"))


class Conversation(Logged):
    def __init__(
        self,
        turn: Turn,
        transcript: Transcript,
        log: BinaryIO,
        redactor: Redactor,
        read_out: Callable[[Brief], str],
    ) -> None:
        """`read_out` fetches a message's files, and gives the text for the agent."""
        super().__init__(log, redactor)
        self.shortfall: str | None = None
        self._turn = turn
        self._transcript = transcript
        self._read_out = read_out
        self._began = self._alive_at = self._looked_at = time.monotonic()
        turn.meter.count(transcript.usage, 0)

    def hear(self, stream: processes.Stream, lines: list[bytes]) -> None:
        self._alive_at = time.monotonic()
        if stream == "stdout":
            self.write("".join(map(self._transcript.hear, lines)))
            return
        for line in lines:
            self._transcript.hear_error(line)
        super().hear(stream, lines)

    def more_input(self) -> bytes | None:
        if not self._transcript.is_listening:
            return None
        if not self._turn.mailbox.waiting:
            return b""
        text = self._read_out(self._turn.mailbox.waiting.popleft())
        self.write(f"--- From the person ---\n{text}\n")
        return self._transcript.encode(text)

    def objection(self) -> processes.Ending | None:
        transcript, meter, now = self._transcript, self._turn.meter, time.monotonic()
        if now - self._looked_at > _LOOK_SECONDS:
            usage, self._looked_at = transcript.usage, now
            transcript.look()
            self._alive_at = self._alive_at if usage == transcript.usage else now
        meter.count(transcript.usage, now - self._began)
        self.shortfall = meter.objection
        if self.shortfall or (transcript.failure and transcript.failure.kind != "crash"):
            return "cut"
        if self._turn.mailbox.awaits_subagents:
            self._alive_at = now
        if now - self._alive_at > self._turn.max_silence:
            self._alive_at = now - self._seconds_since_a_file_changed()
        return "silent" if now - self._alive_at > self._turn.max_silence else None

    def close(self, ended: processes.Exit) -> None:
        transcript, meter = self._transcript, self._turn.meter
        transcript.look()
        transcript.close(ended)
        was_turned_away = bool(transcript.failure and transcript.failure.kind != "crash")
        seconds = time.monotonic() - self._began
        meter.count(transcript.usage, seconds, was_turned_away=was_turned_away)
        meter.save()
        meter.has_ended = True

    def _seconds_since_a_file_changed(self) -> float:
        """A program that prints only at its end is at work if it writes."""
        latest = 0.0
        with suppress(OSError, trees.TooLarge):
            for _, status in trees.walk(self._transcript.context.workspace, _LOOKED_OVER):
                latest = max(latest, status.st_ctime)
        return time.time() - latest
