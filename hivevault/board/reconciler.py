"""Moves each note on the agenda one step toward where it should be."""

import heapq
import sqlite3
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol

from hivevault.board import pausing, starting
from hivevault.board.admitting import queue_position
from hivevault.board.agenda import PAUSES, Agenda
from hivevault.board.asides import Asides
from hivevault.board.claiming import FRONT, Claimant
from hivevault.board.news import News
from hivevault.board.rewriting import write
from hivevault.board.steps import (
    Aside,
    Broken,
    Close,
    Endorse,
    Launch,
    Rest,
    Rewrite,
    Split,
    Start,
    Step,
    Wait,
    Write,
)
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Undertaking
from hivevault.errors import cause_of
from hivevault.governance import conflicts, proposals
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed

RETRY_SECONDS = 5.0
_LONGEST_PAUSE = 3600.0
_TONIGHT = 12 * 3600

Decider = Callable[[Note, Survey], Step]


class Crew(Protocol):
    """Whoever runs the attempts."""

    def has_room(self, *, for_a_person: bool) -> bool: ...

    def is_busy_with(self, note: Note) -> bool: ...

    def start(self, note: Note, begin: Callable[[Sandbox], Undertaking]) -> None: ...


class Reconciler:
    def __init__(
        self,
        hive: Hive,
        crew: Crew,
        asides: Asides,
        tell: Callable[[News], None],
        deciders: Mapping[Kind, Decider],
        *,
        patient: bool,
        only: str | None = None,
    ) -> None:
        """A `patient` one lets notes settle and tries again after an error. `only` is a path."""
        self.agenda = Agenda(hive, patient=patient)
        self.claimant = Claimant(hive, self.agenda, patient=patient)
        self._hive = hive
        self._crew = crew
        self._asides = asides
        self._tell = tell
        self._deciders = deciders
        self._patient = patient
        self._only = only
        self._queue: list[Any] = []
        self._queued: dict[str, Any] = {}
        self._setbacks: dict[str, tuple[str, int, float]] = {}
        self._told: dict[str, set[str]] = {}
        self._holds_told: set[str] = set()

    def queued(self, now: float) -> int:
        """With those whose hold ends tonight."""
        soon = sum(bool(until and until < now + _TONIGHT) for until in self.agenda.held.values())
        return len(self._queued) + self.claimant.waiting + soon

    @property
    def queue(self) -> list[str]:
        """The paths of what will start here as soon as there is room."""
        return sorted(self._queued, key=self._queued.__getitem__)

    def consider(self, note: Note, survey: Survey, use: Callable[[Step], None]) -> bool:
        """Has a note's next step used, and says whether that went well. It is not taken."""
        return self._guarded(
            note.path, note.digest, time.time(), lambda: use(self._decide(note, survey))
        )

    def _decide(self, note: Note, survey: Survey) -> Step:
        return self._deciders.get(note.kind, _inspect)(note, survey)

    def step(self, now: float) -> None:
        for path, outcome in self._asides.ended():
            if (note := self._hive.vault.index.note(path)) and self._guarded(
                path, note.digest, now, outcome
            ):
                self.agenda.due.add(path)
        survey = self._look_over(self.agenda.take(now), now)
        # A task that was just finished may release one that goes before the whole queue.
        if self.agenda.due:
            survey = self._look_over(self.agenda.take(now), now)
        while self._queue and self._crew.has_room(for_a_person=self._queue[0][0] == FRONT):
            position = heapq.heappop(self._queue)
            if self._queued.get(position[-1]) == position:
                self._reconcile(position[-1], survey, now, may_start=True)
        if not self.agenda.held:
            self._holds_told.clear()

    def _look_over(self, paths: list[str], now: float) -> Survey:
        if PAUSES in paths:
            self._guarded(PAUSES, "", now, self._tend_pauses)
        survey = Survey(self._hive, self.agenda.roster)
        for path in paths:
            if path != PAUSES and (self._only in (None, path) or kind_of(path) is Kind.SUBAGENT):
                self._reconcile(path, survey, now, may_start=False)
        return survey

    def _tend_pauses(self) -> None:
        for news in pausing.tend(Survey(self._hive, self.agenda.roster)):
            self._tell(news)
            self.agenda.due.update(self.agenda.held)
        self.agenda.is_asking_to_resume = bool(pausing.pending(self._hive))

    def _reconcile(self, path: str, survey: Survey, now: float, *, may_start: bool) -> None:
        # A stop or a cap may be missing from the settings only because they are being typed in.
        if path in self.agenda.held and not self._has_settled(
            self._hive.settings().note, path, now
        ):
            return
        position = self._queued.pop(path, None)
        self.agenda.held.pop(path, None)
        self.agenda.broken.discard(path)
        self.claimant.forget(path)
        note = self._hive.vault.index.note(path)
        if note is None:
            self._told.pop(path, None)
            self._setbacks.pop(path, None)
        elif self._has_settled(note, path, now):
            take_step = partial(self._take_step, note, survey, now, may_start, position)
            self._guarded(path, note.digest, now, take_step)

    def _guarded(self, path: str, digest: str, now: float, act: Callable[[], None]) -> bool:
        """An error stops nothing else, and is tried again ever more slowly."""
        failed_digest, failures, retry_at = self._setbacks.get(path, (None, 0, 0))
        if failed_digest == digest and now < retry_at:
            return False
        try:
            act()
            return True
        except Changed:
            self.agenda.due.add(path)
        except sqlite3.Error:
            raise
        except Exception as error:
            self._tell_once(
                path, [News("problem", path, f"{path} cannot go on: {cause_of(error)}")]
            )
            failures = failures + 1 if failed_digest == digest else 0
            retry_at = now + min(RETRY_SECONDS * 2**failures, _LONGEST_PAUSE)
            self._setbacks[path] = digest, min(failures, 20), retry_at
            if self._patient:
                self.agenda.timers[path] = retry_at
        return False

    def _take_step(
        self, note: Note, survey: Survey, now: float, may_start: bool, position: Any
    ) -> None:
        step, complaints = self._decide(note, survey), []
        match step:
            case Broken():
                self.agenda.broken.add(note.path)
                complaints = [News("problem", note.path, str(p)) for p in step.problems]
            case Wait(is_a_hold=True):
                self._hold(note.path, step)
            case Wait(needs_person=True):
                complaints = [News("waiting", note.title, step.reason)]
                if step.until and (self._patient or step.until > now):
                    self.agenda.timers[note.path] = step.until
            case Rest(until=float(until)) if self._patient or until > now:
                self.agenda.timers[note.path] = until
            case Wait() | Rest() | Split():
                pass
            case Aside(first=None):
                # It writes nothing, so it needs no claim, and what was told of the note stands.
                self._asides.begin(note.path, step)
                return
            case _ if self._crew.is_busy_with(note):
                pass
            case _ if not all(
                self._has_settled(n, note.path, now) for n in _read_by(step, note, survey)
            ):
                pass
            case _ if not self.claimant.permits(note, step, survey):
                self.claimant.want(note, step, _place(note, step), survey, now)
            case Aside():
                self._asides.begin(note.path, step)
            case Start() if may_start:
                self.claimant.notice_start(note)
                self._crew.start(note, partial(starting.begin, Task.of(note), step, survey))
            case Launch() if may_start or not step.takes_a_place:
                self.claimant.notice_start(note)
                self._crew.start(note, step.begin)
            case Start() | Launch():
                self._queued[note.path] = place = _place(note, step)
                if place != position:
                    heapq.heappush(self._queue, place)
                return
            case _:
                self._write(note, step, survey, now)
        self._tell_once(note.path, complaints)

    def _write(
        self, note: Note, step: Rewrite | Close | Endorse | Write, survey: Survey, now: float
    ) -> None:
        with self._hive.vault.noting_writes() as written:
            news = step.do() if isinstance(step, Write) else write(step, Task.of(note), survey)
        if news:
            self._tell(news)
        if written or not isinstance(step, Rewrite):
            self.agenda.notice([note, *written], now)

    def _hold(self, path: str, wait: Wait) -> None:
        """Its cause is told once, however many tasks it holds back."""
        self.agenda.held[path] = wait.until
        if wait.until:
            self.agenda.timers[path] = wait.until
        if wait.ends_with_a_run:
            self.agenda.after_a_run.add(path)
        elif wait.reason not in self._holds_told:
            self._holds_told.add(wait.reason)
            self._tell(News("paused", "Work waits", wait.reason))

    def _has_settled(self, note: Note, waiting_path: str, now: float) -> bool:
        settles_at = self.agenda.settles_at(note)
        if settles_at > now:
            self.agenda.timers[waiting_path] = settles_at
        return settles_at <= now

    def _tell_once(self, path: str, complaints: list[News]) -> None:
        told = self._told.pop(path, set())
        for news in complaints:
            if news.text not in told:
                self._tell(news)
        if complaints:
            self._told[path] = {news.text for news in complaints}


def _place(note: Note, step: Step) -> Any:
    """In the queue. None for a step that starts nothing."""
    if isinstance(step, Launch) and step.is_awaited:
        return FRONT, note.path
    return queue_position(Task.of(note), step) if isinstance(step, Start | Launch) else None


def _inspect(note: Note, survey: Survey) -> Step:
    """For the kinds of note that are never run."""
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    proposal = Proposal.of(note) if note.kind is Kind.PROPOSAL else None
    if (
        proposal
        and proposal.asks == "conflict"
        and proposal.status == "pending"
        and proposal.decision
    ):
        return Write(partial(_settle, survey.hive, proposal), "Your choice is to be carried out.")
    if proposal and _is_orphaned(proposal, survey):
        reason = f"Its {_subject_of(proposal).noun} is gone."
        return Write(partial(proposals.close, survey.hive, proposal, "superseded", reason), reason)
    return Rest("It is in order.")


def _settle(hive: Hive, proposal: Proposal) -> News:
    conflicts.settle(hive, proposal)
    return News("decided", proposal.title, "It is settled.")


def _is_orphaned(proposal: Proposal, survey: Survey) -> bool:
    own, index = proposal.note.properties, survey.hive.vault.index
    kind = _subject_of(proposal)
    link, own_id = (
        (proposal.task, proposal.task_id)
        if kind is Kind.TASK
        else (own.get("of_company"), own.get("origin_id"))
    )
    if proposal.status != "pending" or not own_id:
        return False
    is_linked = link and survey.inspector.resolve(link, kind, proposal.note)
    return not is_linked and not index.with_id(kind, own_id)


def _subject_of(proposal: Proposal) -> Kind:
    if proposal.asks == "found":
        return Kind.BLUEPRINT
    return Kind.COMPANY if "of_company" in proposal.note.properties else Kind.TASK


def _read_by(step: Step, note: Note, survey: Survey) -> list[Note]:
    """The other notes that a step rests on, which a person may be typing in."""
    records = (getattr(step, name, None) for name in ("agent", "proposal"))
    names = ("loop", "project") if isinstance(step, Start) else ()
    shared = (survey.linked(Task.of(note), name) for name in names)
    others = step.rests_on if isinstance(step, Write) else ()
    return [*(record.note for record in records if record), *filter(None, shared), *others]
