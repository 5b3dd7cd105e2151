"""Among several machines, only the one that has claimed a note runs it or writes to it."""

import heapq
import math
import time
from collections.abc import Callable, Collection, Container, Iterator
from functools import partial
from typing import Any

from hivevault.board.agenda import Agenda
from hivevault.board.fleet import Fleet
from hivevault.board.pace import Pace
from hivevault.board.steps import Broken, Rest, Start, Step, Wait
from hivevault.board.survey import Survey
from hivevault.records.agent import Agent
from hivevault.records.hive import ID_LETTERS, Hive
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.sync.claims import Claim
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id
from hivevault.vault.note import Note

FRONT = -math.inf
"""The rank in the queue of what a person is waiting for."""
# The machine that has a run's files and conversation is given this long to go on with it.
_HEAD_START = 30.0
_MOST_AT_ONCE = 200


class Claimant:
    def __init__(self, hive: Hive, agenda: Agenda, *, patient: bool) -> None:
        self.held: dict[str, Claim] = {}
        self._renewed_at = -math.inf
        self.has_news = False
        """Whether to ask again might win more."""
        self._hive = hive
        self._agenda = agenda
        self._patient = patient
        self._begun: set[str] = set()
        """Since claims were last chosen."""
        self._to_write: set[str] = set()
        self._to_start: dict[str, Any] = {}
        self._first_wanted_at: dict[str, float] = {}
        self._pace = Pace()

    @property
    def waiting(self) -> int:
        return len(self._to_start)

    def permits(self, note: Note, step: Step, survey: Survey) -> bool:
        if note.kind not in ID_LETTERS or not survey.fleet.others:
            return True
        if survey.fleet.trouble:
            return is_pinned_here(note, survey)
        claim = self.held.get(note.properties.get("id", ""))
        # After a sleep, another machine may have taken it.
        is_held = claim is not None and self.was_renewed_within(0.75)
        return is_held and (not _agents_of(step) or bool(claim and claim.holds))

    def notice_start(self, note: Note) -> None:
        """A claim's holds are for one run. The next has to win its own, or it could pass a cap."""
        if (key := note.properties.get("id", "")) in self.held:
            self.held[key] = self.held[key]._replace(holds=())
            self._begun.add(key)

    def keep_only(self, task_ids: Container[str]) -> None:
        self.held = {key: claim for key, claim in self.held.items() if key in task_ids}

    def is_to_start(self, path: str) -> bool:
        return path in self._to_start

    def was_renewed_within(self, share_of_a_lease: float) -> bool:
        age = time.time() - self._renewed_at
        return 0 <= age < self._hive.settings().lease_seconds * share_of_a_lease

    def want(self, note: Note, step: Step, position: Any, survey: Survey, now: float) -> None:
        """`position` is its place in the queue, if it is to start."""
        if self._patient and (earlier := _better_gone_on_with_elsewhere(step, survey)):
            turn_at = self._first_wanted_at.setdefault(earlier.id, now) + _HEAD_START
            if now < turn_at:
                self._agenda.timers[note.path] = turn_at
                return
        if position is None:
            self._to_write.add(note.path)
        else:
            self._to_start[note.path] = position
        self.has_news = True

    def forget(self, path: str) -> None:
        self._to_write.discard(path)
        self._to_start.pop(path, None)

    def reconsider(self) -> None:
        self._agenda.due.update(self._to_write, self._to_start)
        # A review on another machine waits for the remote, and wants no claim until then.
        self._agenda.notice_everything(with_done=False)

    def notice_end_of_run(self, seconds: float) -> None:
        self._pace.notice_end_of_run(seconds)
        self.has_news = True

    def wants_more(self, unfinished: int) -> bool:
        """`unfinished` counts the runs that are at work here, or claimed and queued."""
        is_asked = any(position[0] == FRONT for position in self._to_start.values())
        has_room = bool(self._to_start) and (is_asked or self.room(unfinished) > 0)
        return self.has_news and (bool(self._to_write) or has_room)

    def choose(
        self,
        kept: dict[str, Claim],
        queued: Collection[str],
        running: int,
        consider: Callable[[Note, Survey, Callable[[Step], None]], bool],
    ) -> dict[str, Claim]:
        """`kept`, and claims on what is to be done next. `queued` are paths."""
        survey, claims = Survey(self._hive, self._agenda.roster), dict(kept)
        self.has_news, self._begun = False, set()
        for path in [*queued, *self._wishes(running, len(queued), survey.fleet)]:
            note = self._hive.vault.index.note(path)
            if not (
                note and consider(note, survey, partial(self._add, claims, note, survey, running))
            ):
                self.forget(path)
                self.has_news = True
        self.has_news |= claims.keys() != kept.keys()
        return claims

    def _add(
        self, claims: dict[str, Claim], note: Note, survey: Survey, running: int, step: Step
    ) -> None:
        holding = sum(bool(claim.holds) for claim in claims.values())
        if isinstance(step, Broken | Rest | Wait):
            # Without this machine's own holds, it would be found ready once more.
            self._agenda.due.update([] if holding else [note.path])
            self.has_news |= not holding
            return
        if "id" not in note.properties:
            note = self._hive.with_own_id(note)
        # What is only claimed ahead must not keep a cap from the other machines.
        is_next = running + holding < self._hive.settings().max_runs
        held = survey.suppose_reserved(Task.of(note), _agents_of(step), in_full=is_next)
        key, new = note.properties["id"], Claim(self._hive.machine.name, new_id("n"), note.title)
        if key in self.held and not held:  # It has the claim, and now needs nothing more.
            self._agenda.due.add(note.path)
        claims[key] = claims.get(key, new)._replace(holds=tuple(entry.row for entry in held))

    def confirm(self, held: dict[str, Claim], asked_at: float) -> None:
        self.held = {k: c._replace(holds=()) if k in self._begun else c for k, c in held.items()}
        self._renewed_at = asked_at
        for task_id in held:
            self._pace.notice_claim(asked_at)
            self._agenda.notice_task(task_id)

    def room(self, unfinished: int) -> int:
        return self._hive.settings().max_runs + self._ahead - unfinished

    def has_enough(self, running: int, queued: int) -> bool:
        """Whether this machine is busy with short runs, and has no need to claim more yet."""
        is_busy = self._ahead > 0 and bool(queued or (running and self._pace.is_known))
        return is_busy and (queued >= self._ahead / 3 or not self._to_start)

    @property
    def _ahead(self) -> int:
        return min(self._pace.runs_ahead() * self._hive.settings().max_runs, _MOST_AT_ONCE)

    def _wishes(self, running: int, queued: int, fleet: Fleet) -> Iterator[str]:
        """A question in a chat does not wait for room."""
        yield from sorted(self._to_write)[:_MOST_AT_ONCE]
        max_runs = self._hive.settings().max_runs
        theirs = fleet.claims.standing(apart_from=self._hive.machine.name).values()
        unbegun = len(self._to_start) + queued + sum(bool(claim.holds) for claim in theirs)
        share = math.ceil(unbegun / (len(fleet.others) + 1)) - queued
        # Not every machine is there to take its share.
        least = 2 * max_runs if self._pace.is_known else max_runs - running - queued
        most = min(self.room(running + queued), max(share, least))
        first = heapq.nsmallest(max(most, 1), self._to_start.items(), key=lambda pair: pair[1])
        yield from (path for path, position in first if most > 0 or position[0] == FRONT)


def is_pinned_here(note: Note, survey: Survey) -> bool:
    """By its own `machine`, or else by that of the agent that it names."""
    link = note.properties.get("agent" if note.kind is Kind.CHAT else "assignee")
    agent = survey.inspector.resolve(link, Kind.AGENT, note) if link else None
    own = note.kind is not Kind.CHAT and note.properties.get(
        "home" if note.kind is Kind.COMPANY else "machine"
    )
    machine = own or (agent and agent.properties.get("machine"))
    return bool(machine) and not survey.is_elsewhere(machine)


def _better_gone_on_with_elsewhere(step: Step, survey: Survey) -> Run | None:
    run = step.after if isinstance(step, Start) else None
    if run is None or run.status == "running" or run.machine == survey.hive.machine.name:
        return None
    presence = survey.fleet.claims.machines.get(run.machine)
    return run if presence and presence.is_watching else None


def _agents_of(step: Step) -> list[Agent]:
    agents = (getattr(step, name, None) for name in ("agent", "reviewer"))
    return list(filter(None, agents))
