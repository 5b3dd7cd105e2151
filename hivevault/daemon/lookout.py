"""Keeps the index and the agenda up with the files: by events, by git's arrivals and by rescans."""

import math
import time
from collections.abc import Iterable
from queue import Empty, SimpleQueue

from hivevault.board import survey
from hivevault.board.agenda import Agenda
from hivevault.daemon.watcher import Watcher
from hivevault.records.hive import Hive
from hivevault.sync.arrivals import Arrivals
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, HOME, Kind, kind_of
from hivevault.vault.note import Note

FOLDERS = (*survey.FOLDERS, Kind.RECOVERED, Kind.BOARD, Kind.PIN, Kind.EVENT)
_VIEW_REST = 5.0
_RESCAN_SECONDS = 30.0
# On a large vault, rescans are spaced so that they take no more than this share of the time.
_RESCAN_SHARE = 0.002


class Events:
    """Paths to look at again. Any thread may add some, or only wake the one that waits."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[set[str]] = SimpleQueue()

    def put(self, paths: Iterable[str] = ()) -> None:
        self._queue.put(set(paths))

    def collect(self, timeout: float = 0) -> set[str]:
        paths: set[str] = set()
        try:
            paths |= self._queue.get(timeout=timeout)
            while True:
                paths |= self._queue.get_nowait()
        except Empty:
            return paths


class Lookout:
    def __init__(self, hive: Hive, agenda: Agenda, events: Events, *, forever: bool) -> None:
        self._hive = hive
        self._agenda = agenda
        self._events = events
        self._arrivals = Arrivals(Repository(hive.root)) if forever else None
        self._watcher = Watcher(hive.root, events.put)
        self._is_watching = forever
        self._scanned_at = 0.0
        self._trusted = hive.machine.keys.trusted()
        self.rescan_at = math.inf

    def close(self) -> None:
        self._watcher.close()

    def regain_sight(self, *, was_away: bool) -> bool:
        """Says whether anything may have been missed, or other receipts count than before."""
        if is_blind := self._watcher.is_lost or was_away:
            self._watcher.close()
            self._watcher = Watcher(self._hive.root, self._events.put)
        trusted, self._trusted = self._trusted, self._hive.machine.keys.trusted()
        if has_forgotten := self._hive.vault.index.is_deleted:
            self._hive.vault.reopen_index()
        return is_blind or has_forgotten or trusted != self._trusted

    def notice(self, paths: set[str], now: float) -> list[Note]:
        """Gives the notes that are at these paths."""
        for path in paths:
            self._agenda.notice_output(path, now)
        vault = self._hive.vault
        indexed = [path for path in paths if kind_of(path) in FOLDERS]
        indexed += map(str, FOLDERS) if HIVE in paths else ()
        indexed += [Kind.RECEIPT.value] if Kind.DELIVERABLE in paths else ()
        former = vault.refresh(*indexed)
        present = [note for path in indexed for note in vault.index.below(path)]
        self._agenda.notice(former + present, now)
        return present

    def times_to_share(self, paths: set[str], notes: list[Note]) -> dict[str, float]:
        """When each of these changes may go to other machines."""
        settings = self._hive.settings()
        times = {note.path: self._agenda.settles_at(note) for note in notes}
        if Kind.SETTINGS in times and settings.stopped:
            times[Kind.SETTINGS] = 0
        # Every machine rewrites these after every change, and each push would cause another.
        rested_at = time.time() + min(settings.settle_seconds, _VIEW_REST) * self._is_watching
        return times | {p: rested_at for p in paths if p == HOME or kind_of(p) is Kind.VIEW}

    def notice_arrivals(self) -> None:
        if self._arrivals and (brought := self._arrivals.since_last_asked()):
            self._hive.vault.refresh(*(path for path in brought if kind_of(path) in FOLDERS))
            self._hive.vault.mark_settled(brought)
            self._events.put(brought)

    def rescan(self, *, with_done: bool) -> bool:
        """For what no event announced, such as a new login. Says whether a note had changed."""
        vault, began = self._hive.vault, time.time()
        changed = vault.refresh(*FOLDERS)
        if not with_done:
            changed += vault.index.read_since(self._scanned_at)
            self._agenda.notice(changed, began)
        self._agenda.notice_everything(with_done=with_done)
        self._scanned_at = time.time()
        pause = max(_RESCAN_SECONDS, (self._scanned_at - began) / _RESCAN_SHARE)
        self.rescan_at = self._scanned_at + min(pause, 20 * _RESCAN_SECONDS)
        return bool(changed) and not with_done
