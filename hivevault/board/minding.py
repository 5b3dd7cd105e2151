"""Looks after a run in flight: whether it is still wanted, its allowance, and its mail."""

from collections.abc import Collection
from dataclasses import dataclass

from hivevault.board import steering
from hivevault.board.attempt import Attempt
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result, Undertaking
from hivevault.governance import caps
from hivevault.records.run import Run
from hivevault.records.subagent import Subagent
from hivevault.records.task import Task
from hivevault.runs import funding
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

# A rename or an editor's save can make a note absent for a moment.
_GRACE_SECONDS = 2.0
_LEND_AFTER = 0.5
_TOP_UP_SECONDS = 0.15


@dataclass
class LiveRun:
    run: Run
    note: Note | None = None
    """Its task or chat, as it last read without a problem."""
    undertaking: Undertaking | None = None
    """None for a run that a crash left behind."""
    result: Result | None = None
    missing_since: float | None = None
    company_lost_at: float | None = None
    topped_up_at: float = 0
    land_at: float = 0
    is_fenced: bool = False
    """Whether its result waits for the remote to take it."""
    is_overtaken: bool = False

    @property
    def takes_a_place(self) -> bool:
        """A failure may pause its agent once it has landed. No more are to meet it meanwhile."""
        if self.run.role == "subagent":
            return False  # Its caller has one, and waits for it.
        return not self.result or (not self.land_at and "failure" in self.result.run_properties)

    @property
    def can_land(self) -> bool:
        return bool(self.result) and not (self.land_at or self.is_fenced)

    @property
    def path(self) -> str:
        return self.note.path if self.note else ""


def mind(live: LiveRun, survey: Survey, now: float, settle: float) -> None:
    undertaking = live.undertaking
    if undertaking is None or live.result:
        return
    if not _is_wanted(live, survey, now, settle):
        undertaking.stop("cancelled")
    elif survey.is_stopped or _is_frozen(live, survey, now, settle):
        _stop(live)
    elif live.note:
        task = Task.of(live.note)
        asked = [job for job in survey.subagents if job.asked_in == live.run.id]
        for turn in undertaking.turns:
            turn.mailbox.awaits_subagents = bool(asked)
        if now - live.topped_up_at > _TOP_UP_SECONDS:
            live.topped_up_at = now
            unbegun = (job for job in asked if "run" not in job.note.properties)
            lends = any(now - job.note.saved_at > _LEND_AFTER for job in unbegun)
            _top_up(undertaking, task, survey, now - settle, lends=lends)
        if isinstance(undertaking, Attempt):
            steering.pass_on(
                undertaking, task, survey, has_settled=now >= task.note.typed_at + settle
            )


def mind_while_away(live: Collection[LiveRun], survey: Survey) -> None:
    """They go on, within what the index knows of the caps."""
    turns = [(run, turn) for run in live if run.undertaking for turn in run.undertaking.turns]
    for run, turn in turns:
        if run.note and not turn.meter.credit:
            funding.give_credit(
                survey.hive, survey.payer(Task.of(run.note)), turn.meter, len(turns)
            )
    for run in live if survey.is_stopped else ():
        _stop(run)


def _is_frozen(live: LiveRun, survey: Survey, now: float, settle: float) -> bool:
    """Also if its company cannot be read, for longer than typing or a rename would explain."""
    task = Task.of(live.note) if live.note and live.run.role != "merge" else None
    if task is None or not task.company:
        return False
    company = survey.company_of(task)
    if company and (company.frozen or survey.companies.conflicts_of(company)):
        return True
    is_known = company and not company.note.problems
    live.company_lost_at = None if is_known else live.company_lost_at or now
    return now - (live.company_lost_at or now) > max(settle, _GRACE_SECONDS)


def _stop(live: LiveRun) -> None:
    if live.undertaking:
        live.undertaking.stop("suspended" if live.run.role == "work" else "interrupted")


def _top_up(
    undertaking: Undertaking, task: Task, survey: Survey, settled_before: float, *, lends: bool
) -> None:
    payer, is_shared = survey.payer(task), len(undertaking.turns) > 1
    doubt = survey.doubt or caps.doubt_about(payer.company, survey.ledger)
    for meter in (turn.meter for turn in undertaking.turns if not doubt):
        note = survey.hive.vault.index.note(meter.agent.path)
        agent = note if note and not note.problems else meter.agent.note
        typed_at = max(n.typed_at for n in (*payer.notes, agent, survey.hive.settings().note))
        if task.company and (not payer.company or payer.company.note.problems):
            continue  # Its caps cannot be read, so the run gets no more.
        typed_at = max(typed_at, payer.company.note.typed_at if payer.company else 0)
        # A cap of 100 is a cap of 1 while it is being typed.
        if typed_at <= settled_before or meter.is_overdrawn:
            funding.top_up(survey.hive, payer, agent, meter, is_shared=is_shared, lends=lends)


def _is_wanted(live: LiveRun, survey: Survey, now: float, settle: float) -> bool:
    index, task_id = survey.hive.vault.index, live.run.task_id
    if live.run.role == "subagent":
        jobs = (note for note in index.with_id(Kind.SUBAGENT, task_id) if not note.problems)
        return any(Subagent.of(note).is_wanted(survey.hive) for note in jobs)
    kind = live.note.kind if live.note else Kind.TASK
    note = at_path = index.note(live.path)
    if note and note.problems and "status" not in note.properties:
        # Half typed, it says nothing yet. Settled with its other properties, it is no column.
        return not note.properties or now < note.typed_at + max(settle, _GRACE_SECONDS)
    if note is None or (note.properties and note.properties.get("id") != task_id):
        note = survey.inspector.owner_of(task_id)
        note = note or next(iter(index.with_id(kind, task_id)), at_path)
    if note and note.properties.get("id") == task_id:
        live.missing_since, task = None, Task.of(note)
        live.note = live.note._replace(path=note.path) if live.note and note.problems else note
        if live.run.role == "merge":
            return task.is_finished
        if kind is Kind.BLUEPRINT:
            return task.status == "ready"
        return kind is Kind.CHAT or (task.status == "working" and task.verdict != "unobserved")
    if note and note.properties.get("status", "working") != "working":
        return False
    live.missing_since = live.missing_since or now
    return now - live.missing_since < _GRACE_SECONDS
