"""Commits in batches, off the path on which tasks start."""

import threading
import time
from collections.abc import Callable, Collection

from hivevault import wording
from hivevault.board.news import News
from hivevault.sync.git import GitBusy, GitError
from hivevault.sync.repository import Repository

_QUIET_SECONDS = 0.3
_LONGEST_DELAY = 60.0
_LONGEST_DELAY_WHEN_BUSY = 5.0
_LONGEST_DELAY_WHEN_SHARED = 1.0
_PATIENCE_AT_EXIT = 5.0
_MOST_LINES = 50


class Committer:
    def __init__(
        self,
        repository: Repository,
        machine: str,
        tell: Callable[[News], None],
        wake: Callable[[], None],
    ) -> None:
        self.commits = 0
        self.whole_vault = False
        self.spares_typing = False
        """Where commits go out at once, another machine would act on a half-typed note."""
        self._settles_at: dict[str, float] = {}
        self._wake = wake
        self._turn = threading.Lock()
        self._repository = repository
        self._machine = machine
        self._tell = tell
        self._changed = threading.Condition()
        self._lines: list[str] = []
        self._quiet_at: float | None = None
        self._latest = float("inf")
        self._is_closing = False
        self.is_held = False
        """While notes are vanishing, so that a vault that is away is not committed as deleted."""
        self._complaint = ""
        self._thread = threading.Thread(target=self._serve, name="committer", daemon=True)
        self._thread.start()

    def record(self, line: str) -> None:
        """hivevault has written something, which `line` describes."""
        with self._changed:
            self._lines.append(wording.one_line(line))
            self._plan(_QUIET_SECONDS, _LONGEST_DELAY_WHEN_BUSY)

    def after(self, seconds: float) -> None:
        """Something has changed. Commit it once nothing more has for that long."""
        with self._changed:
            # With lines and no plan, a commit is under way, and may have missed this change.
            if not self._lines or self._quiet_at is None:
                self._plan(max(seconds, _QUIET_SECONDS), _LONGEST_DELAY)

    def notice_typing(self, settles_at: dict[str, float]) -> None:
        """By path."""
        now, merged = time.time(), self._settles_at | settles_at
        if self.spares_typing and any(at <= now for at in settles_at.values()):
            # A dragged card, a decision or a reservation is for the other machines to see now.
            with self._changed:
                self._plan(_QUIET_SECONDS, _LONGEST_DELAY_WHEN_SHARED)
        self._settles_at = {path: at for path, at in merged.items() if at > now}

    def commit_now(self, even: Collection[str] = ()) -> None:
        """From any thread. Notes that are named `even` go in although they are being typed in."""
        if self.is_held:
            raise GitBusy("Notes are vanishing.")
        with self._turn:
            with self._changed:
                lines = list(self._lines)
            self.commits += self._repository.commit(
                _message(lines),
                self._machine,
                whole_vault=self.whole_vault,
                leave_out=lambda changes: self._being_typed(changes) - set(even),
            )
            with self._changed:
                del self._lines[: len(lines)]

    def release(self, seconds: float) -> None:
        """Ends a hold, and makes up for any commit that it put off."""
        with self._changed:
            self.is_held = False
            self._plan(
                _QUIET_SECONDS if self._lines else max(seconds, _QUIET_SECONDS), _LONGEST_DELAY
            )

    def close(self) -> None:
        """Commits what is left. If git stays busy, the next `run` or `watch` will."""
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        self._thread.join()
        deadline = time.monotonic() + _PATIENCE_AT_EXIT
        while type(error := self._commit()) is GitBusy and time.monotonic() < deadline:
            time.sleep(0.1)
        self._complain(error)

    def _plan(self, quiet: float, longest: float) -> None:
        now = time.monotonic()
        self._quiet_at, self._latest = now + quiet, min(self._latest, now + longest)
        self._changed.notify()

    def _serve(self) -> None:
        pause = 0.1
        while self._await_turn():
            error = self._commit()
            pause = min(pause * 2, 5 if isinstance(error, GitBusy) else 60) if error else 0.1
            if error:
                with self._changed:
                    self._plan(pause, _LONGEST_DELAY)
            # A lock that is gone within seconds is not worth a word.
            if not error or pause > 3:
                self._complain(error)

    def _await_turn(self) -> bool:
        with self._changed:
            while not self._is_closing:
                if self._quiet_at is None:
                    self._changed.wait()
                elif (left := min(self._quiet_at, self._latest) - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    self._quiet_at, self._latest = None, float("inf")
                    return True
        return False

    def _commit(self) -> Exception | None:
        if self.is_held:
            return None
        try:
            self.commit_now()
        except (GitError, OSError) as error:
            return error
        self._wake()
        return None

    def _being_typed(self, changes: dict[str, str]) -> set[str]:
        """A note that has gone may only have been renamed, so that waits for any new one."""
        now = time.time()
        typing = {p: at for p, at in self._settles_at.items() if at > now and p in changes}
        if not (typing and self.spares_typing):
            return set()
        with self._changed:
            self._plan(min(typing.values()) - now, _LONGEST_DELAY)
        has_new = any(changes[path] == "??" for path in typing)
        return {*typing, *(path for path, letters in changes.items() if has_new and "D" in letters)}

    def _complain(self, error: Exception | None) -> None:
        complaint = f"The changes are saved but not yet committed. {error}" if error else ""
        if complaint and complaint != self._complaint:
            self._tell(News("problem", "git", complaint))
        self._complaint = complaint


def _message(lines: list[str]) -> str:
    if not lines:
        return "Record edits"
    subject = wording.one_line(lines[-1], 72)
    return subject if len(lines) == 1 else "\n".join([subject, "", *lines[-_MOST_LINES:]])
