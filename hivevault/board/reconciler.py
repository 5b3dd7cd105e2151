"""Moves each task that may have changed one step toward where it should be.

It holds no state that the notes lack: only which tasks to look at next, and when.
"""

import heapq
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from hivevault.board.admitting import queue_position
from hivevault.board.deciding import decide
from hivevault.board.news import News
from hivevault.board.rewriting import write
from hivevault.board.steps import Broken, Rest, Rewrite, Start, Step, Wait
from hivevault.board.survey import Survey
from hivevault.errors import cause_of
from hivevault.governance import proposals
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.links import name_in
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed

RETRY_SECONDS = 5.0
_LONGEST_PAUSE = 3600.0
_BACKLOG_SLICE = 50
_SHARED_KINDS = (Kind.SETTINGS, Kind.AGENT, Kind.SKILL, Kind.LOOP, Kind.PROJECT, Kind.RECOVERED)


class Crew(Protocol):
    """Whoever runs the attempts."""

    def has_room(self) -> bool: ...

    def is_busy_with(self, task: Task) -> bool: ...

    def start(self, task: Task, start: Start, survey: Survey) -> None: ...


class Reconciler:
    def __init__(
        self, hive: Hive, crew: Crew, tell: Callable[[News], None], *, patient: bool
    ) -> None:
        """A `patient` one lets notes settle and tries again after an error."""
        self._hive = hive
        self._crew = crew
        self._tell = tell
        self._patient = patient
        self._due: set[str] = set()
        self._backlog: deque[str] = deque()
        self._timers: dict[str, float] = {}
        self._queue: list[Any] = []
        self._queued: dict[str, Any] = {}
        self._setbacks: dict[str, tuple[str, int, float]] = {}
        self._told: dict[str, set[str]] = {}

    @property
    def queued(self) -> int:
        return len(self._queued)

    @property
    def has_work_now(self) -> bool:
        return bool(self._due or self._backlog)

    @property
    def next_timer(self) -> float | None:
        return min(self._timers.values(), default=None)

    def notice_everything(self, *, with_done: bool) -> None:
        """Work to start comes first. Finished work is looked over in the gaps."""
        index = self._hive.vault.index
        for status in ("working", "ready"):
            self._due.update(note.path for note in index.with_status(Kind.TASK, status))
        for kind in (Kind.TASK, Kind.PROPOSAL, *_SHARED_KINDS):
            self._due.update(note.path for note in index.with_problems(kind))
        self.notice(index.with_status(Kind.PROPOSAL, "pending"), 0)
        if with_done:
            at_rest = (index.with_status(Kind.TASK, status) for status in ("needs-you", "done"))
            self._backlog = deque(note.path for notes in at_rest for note in notes)

    def notice(self, notes: Iterable[Note], now: float) -> None:
        """These notes have changed or gone. Give each as it was and as it is."""
        index, concerns_all = self._hive.vault.index, False
        for note in notes:
            if note.kind is Kind.TASK:
                self._due.add(note.path)
                self._due.update(n.path for n in index.depending_on(name_in(note.path)))
                self.notice_task(task_id := note.properties.get("id"))
                self._due.update(p.path for p in proposals.of_task(self._hive, task_id))
            elif note.kind is Kind.PROPOSAL:
                self._due.add(note.path)
                self.notice_task(note.properties.get("task_id"))
            elif note.kind in (Kind.RUN, Kind.RECEIPT):
                self.notice_task(note.properties.get("task_id"), self._settles_at(note), now)
            elif note.kind in _SHARED_KINDS:
                self._due.add(note.path)
                concerns_all = True
        if concerns_all:
            self.notice_everything(with_done=False)

    def notice_output(self, path: str, now: float) -> None:
        """Something under Deliverables/ changed. A task's folder ends in its id."""
        if kind_of(path) is not Kind.DELIVERABLE:
            return
        if path == Kind.DELIVERABLE:
            self.notice_everything(with_done=True)
        else:
            settle = self._hive.settings().settle_seconds if self._patient else 0
            self.notice_task(path.split("/")[2].rpartition(" ")[2], now + settle, now)

    def notice_task(self, task_id: str | None, at: float = 0, now: float = 0) -> None:
        for note in self._hive.vault.index.with_id(Kind.TASK, task_id) if task_id else ():
            if at > now:
                self._timers[note.path] = at
            else:
                self._due.add(note.path)

    def step(self, now: float) -> None:
        ripe = [path for path, at in self._timers.items() if at <= now]
        for path in ripe:
            del self._timers[path]
        paths, self._due = self._due.union(ripe), set()
        if not paths:
            paths = {
                self._backlog.popleft() for _ in range(min(_BACKLOG_SLICE, len(self._backlog)))
            }
        survey = Survey(self._hive)
        for path in sorted(paths):
            self._reconcile(path, survey, now, may_start=False)
        # A task that was just finished may release one that goes before the whole queue.
        if self._due:
            survey = Survey(self._hive)
            paths, self._due = self._due, set()
            for path in sorted(paths):
                self._reconcile(path, survey, now, may_start=False)
        while self._queue and self._crew.has_room():
            position = heapq.heappop(self._queue)
            if self._queued.get(position[-1]) == position:
                self._reconcile(position[-1], survey, now, may_start=True)

    def _reconcile(self, path: str, survey: Survey, now: float, *, may_start: bool) -> None:
        position = self._queued.pop(path, None)
        note = self._hive.vault.index.note(path)
        if note is None:
            self._told.pop(path, None)
            self._setbacks.pop(path, None)
            return
        digest, _, retry_at = self._setbacks.get(path, ("", 0, 0))
        if digest == note.digest and now < retry_at:
            return
        try:
            if self._has_settled(note, path, now):
                self._take_step(note, survey, now, may_start, position)
        except Changed:
            self._due.add(path)
        except sqlite3.Error:
            raise
        except Exception as error:
            self._tell_once(
                path, [News("problem", path, f"{path} cannot go on: {cause_of(error)}")]
            )
            digest, failures, _ = self._setbacks.get(path, ("", 0, 0))
            failures = failures + 1 if digest == note.digest else 0
            retry_at = now + min(RETRY_SECONDS * 2**failures, _LONGEST_PAUSE)
            self._setbacks[path] = note.digest, min(failures, 20), retry_at
            if self._patient:
                self._timers[path] = retry_at

    def _take_step(
        self, note: Note, survey: Survey, now: float, may_start: bool, position: Any
    ) -> None:
        if note.kind is not Kind.TASK:
            problems = survey.inspector.problems(note)
            self._tell_once(note.path, [News("problem", note.path, str(p)) for p in problems])
            if note.kind is Kind.PROPOSAL and not problems:
                self._close_if_orphaned(Proposal.of(note), survey)
            return
        task = Task.of(note)
        step, complaints = decide(task, survey), []
        match step:
            case Broken():
                complaints = [News("problem", note.path, str(p)) for p in step.problems]
            case Wait(needs_person=True):
                complaints = [News("waiting", task.title, step.reason)]
            case Wait() | Rest():
                pass
            case _ if self._crew.is_busy_with(task):
                pass
            case _ if not all(
                self._has_settled(n, note.path, now) for n in _read_by(step, task, survey)
            ):
                pass
            case Start() if may_start:
                self._crew.start(task, step, survey)
            case Start():
                self._queued[note.path] = queue_position(task)
                if self._queued[note.path] != position:
                    heapq.heappush(self._queue, self._queued[note.path])
                return
            case _:
                if news := write(step, task, survey):
                    self._tell(news)
                written = self._hive.vault.index.below(note.path)
                if written != [note] or not isinstance(step, Rewrite):
                    self.notice([note, *written], now)
        self._tell_once(note.path, complaints)

    def _close_if_orphaned(self, proposal: Proposal, survey: Survey) -> None:
        if proposal.status != "pending" or not proposal.task_id:
            return
        is_linked = proposal.task and survey.inspector.resolve(
            proposal.task, Kind.TASK, proposal.note
        )
        if not is_linked and not self._hive.vault.index.with_id(Kind.TASK, proposal.task_id):
            proposals.close(self._hive, proposal, "superseded", "Its task is gone.")

    def _settles_at(self, note: Note) -> float:
        if not self._patient or not note.typed_at:
            return 0
        return note.typed_at + self._hive.settings().settle_seconds

    def _has_settled(self, note: Note, waiting_path: str, now: float) -> bool:
        settles_at = self._settles_at(note)
        if settles_at > now:
            self._timers[waiting_path] = settles_at
        return settles_at <= now

    def _tell_once(self, path: str, complaints: list[News]) -> None:
        told = self._told.pop(path, set())
        for news in complaints:
            if news.text not in told:
                self._tell(news)
        if complaints:
            self._told[path] = {news.text for news in complaints}


def _read_by(step: Step, task: Task, survey: Survey) -> list[Note]:
    """The other notes that a step rests on, which a person may be typing in."""
    records = (getattr(step, name, None) for name in ("agent", "proposal"))
    shared = (survey.linked(task, name) for name in ("loop", "project") if isinstance(step, Start))
    return [*(record.note for record in records if record), *filter(None, shared)]
