"""Claims: an agent outside any run takes a task, keeps it, and hands its work in."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from hivevault.agency import looking
from hivevault.agency.caller import Caller
from hivevault.board import asks, deciding, landing, leases, rewriting, starting
from hivevault.board.admitting import admit, queue_position
from hivevault.board.outside_attempt import Loan
from hivevault.board.steering import appended_since
from hivevault.board.steps import Rewrite, Split, Start, Step
from hivevault.board.survey import FOLDERS, Survey
from hivevault.board.undertaking import Result
from hivevault.errors import Refusal, cause_of
from hivevault.host.clock import timestamp
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.run import Run, RunStatus
from hivevault.records.task import Task
from hivevault.runs import funding, run_note
from hivevault.runs.folders import RunFolder
from hivevault.runs.turn import Excerpt, Report, Work
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.writing import Changed

_IN_A_RUN = (
    "Your run holds its own task and no other. Your last message is its result, and a line that "
    "starts with BLOCKED: asks the person. For other work, use `create` or spawn_subagent."
)


def claim(caller: Caller, task: str | None = None) -> dict[str, Any]:
    """Without `task`, the first that could start."""
    hive = caller.hive
    with _alone(caller):
        found, start = _claimable(caller, caller.task(task)) if task else _next(caller)
        unused = Sandbox(hive.machine.settings, [])
        loan = starting.begin(found, start, caller.survey, unused)
        assert isinstance(loan, Loan)
        leases.renew(hive, run := loan.run)
        payer = replace(caller.survey.payer(found), id=run.task_id)
        funding.charge_least(hive, payer, caller.agent, run)
    try:
        workspace, commits = loan.lay_out()
    except (Refusal, OSError) as error:
        _end(caller, run, "failed", cause_of(error))
        raise
    hive.vault.edit(run.note, {name: value or None for name, value in commits.items()})
    project = loan.plan.code
    return {
        **looking.card(hive.vault.index.with_id(Kind.TASK, run.task_id)[0]),
        **_renewed(caller, found, run),
        "workspace": str(workspace),
        "setup": list(project.setup) if project else [],
        "brief": loan.plan.brief.text,
        "next": "Work in `workspace`. Call heartbeat before `expires`, and then complete, with "
        "your account in `result`. To ask the person, call block.",
    }


def heartbeat(caller: Caller, task: str) -> dict[str, Any]:
    if caller.run and caller.find(task) == caller.place:
        return {"status": "working", "note": "hivevault keeps your run's claim for you."}
    with _held(caller, task) as (found, run):
        added = appended_since(run, caller.hive.brief_of(found.note))
        return _renewed(caller, found, run) | ({"the_person_adds": added} if added else {})


def complete(caller: Caller, task: str, result: str = "") -> dict[str, Any]:
    with _held(caller, task) as (_, run):
        answer, reason = caller.told(result), "It is handed in, and is yet to be checked."
        RunFolder(caller.hive.local, run.id, run.task_id).answer.write_text(answer, "utf-8")
        said = Work(Report(answer), Excerpt("exited", 0, 0, ""))
        note = "It is not done until hivevault has checked it. `show` will give the verdict."
        return _end(caller, run, "submitted", reason, said) | {"submitted": True, "note": note}


def fail(caller: Caller, task: str, result: str = "", body: str = "") -> dict[str, Any]:
    with _held(caller, task) as (_, run):
        reason = caller.told(result or body).strip() or "No reason was given."
        return _end(caller, run, "failed", f"{caller.name} gave it up: {reason}")


def block(caller: Caller, task: str, question: str) -> dict[str, Any]:
    with _held(caller, task) as (_, run):
        return _end(caller, run, "blocked", question)


def held_by(caller: Caller) -> list[Task]:
    tasks = map(Task.of, caller.hive.vault.index.with_status(Kind.TASK, "working"))
    runs = ((task, leases.on(caller.hive, task)) for task in tasks)
    return [task for task, run in runs if run and _is_the_callers(caller, run)]


@contextmanager
def _alone(caller: Caller) -> Iterator[None]:
    if caller.run:
        raise Refusal(_IN_A_RUN)
    with leases.alone(caller.hive):
        caller.hive.vault.refresh(*FOLDERS)
        yield


@contextmanager
def _held(caller: Caller, name: str) -> Iterator[tuple[Task, Run]]:
    with _alone(caller):
        task = caller.task(name)
        if (run := leases.on(caller.hive, task)) is None or not _is_the_callers(caller, run):
            raise Refusal(f"You do not hold {task.title}. {_whose(caller, task)}")
        if leases.ends_at(caller.hive, task, run) <= time.time():
            raise Refusal(f"Your claim on {task.title} has expired. Claim it again.")
        yield task, run


def _claimable(caller: Caller, task: Task) -> tuple[Task, Start]:
    hive, survey = caller.hive, caller.survey
    if (run := leases.on(hive, task)) and leases.ends_at(hive, task, run) <= time.time():
        task = leases.expire(hive, task, run)
    if not _is_free(task, survey):
        raise Refusal(f"{task.title} cannot be claimed. {_whose(caller, task)}")
    if not isinstance(step := _admitted(caller, task), Start):
        reason = (
            "It is done in parts. Claim one of those." if isinstance(step, Split) else step.reason
        )
        raise Refusal(f"{task.title} cannot be claimed now. {reason}")
    return task, step


def _next(caller: Caller) -> tuple[Task, Start]:
    notes = (
        n for s in ("ready", "working") for n in caller.hive.vault.index.with_status(Kind.TASK, s)
    )
    tasks = [Task.of(note) for note in notes if caller.sees(note)]
    for task in sorted(tasks, key=lambda task: queue_position(task, Start("work"))):
        if not caller.survey.inspector.problems(task.note):
            with suppress(Refusal):
                return _claimable(caller, task)
    raise Refusal("No task is ready for you now.")


def _is_free(task: Task, survey: Survey) -> bool:
    """One that is `working` may only be waiting for an agent to go on with it."""
    last = next(reversed(survey.hive.runs_of(task.id)), None)
    if survey.fleet.claim_elsewhere(task.id) or task.verdict == "unobserved":
        return False
    if last and (last.status == "submitted" or (last.status == "running" and not last.outside)):
        return False
    if task.status != "working":
        return task.status == "ready"
    is_answered = (
        last and last.status == "blocked" and survey.decided(task, asks.question(task, last))
    )
    return bool(is_answered or (last and last.role == "work" and last.status == "interrupted"))


def _admitted(caller: Caller, task: Task) -> Step:
    survey, agent = caller.survey, caller.agent
    assignee = task.assignee and survey.inspector.resolve(task.assignee, Kind.AGENT, task.note)
    if assignee and assignee.path != agent.path:
        raise Refusal(f"{task.title} is assigned to {assignee.title}. Claim another task.")
    runs = survey.hive.runs_of(task.id)
    start = deciding.opening(task, runs, survey)
    start = (
        replace(start, after=runs[-1], attempt=runs[-1].attempt)
        if task.status == "working"
        else start
    )
    return admit(task, survey, replace(start, agent=agent, is_outside=True))


def _whose(caller: Caller, task: Task) -> str:
    last = next(reversed(caller.hive.runs_of(task.id)), None)
    if claim := caller.survey.fleet.claim_elsewhere(task.id):
        return f"It is with the machine {claim.machine}."
    if last and task.status == "working":
        if last.status == "submitted" or last.role == "check":
            return "It has been handed in, and is being checked."
        if last.status == "running":
            return f"It is held by {leases.holder_of(last)}."
    if last and last.outside and last.status == "interrupted" and _is_the_callers(caller, last):
        return f"Your claim has expired, and it is {task.status}."
    advice = {"ready": " Claim it first.", "ideas": " Promote it first."}.get(task.status, "")
    return f"It is {task.status}.{advice}"


def _is_the_callers(caller: Caller, run: Run) -> bool:
    return fold(leases.holder_of(run)) == fold(caller.name)


def _renewed(caller: Caller, task: Task, run: Run) -> dict[str, Any]:
    leases.renew(caller.hive, run)
    return {"expires": timestamp(leases.ends_at(caller.hive, task, run))}


def _end(
    caller: Caller, run: Run, status: RunStatus, reason: str, said: Work | None = None
) -> dict[str, Any]:
    """Closing the run is the commit point. The card follows now, or on the daemon's next pass."""
    hive = caller.hive
    landing.land(hive, run, Result(*run_note.closing(status, reason, said)))
    with suppress(Changed):
        task, survey = Task.of(hive.vault.index.with_id(Kind.TASK, run.task_id)[0]), Survey(hive)
        step = deciding.decide(task, survey)
        if status != "submitted" and isinstance(step, Rewrite) and not survey.fleet.others:
            rewriting.write(step, task, survey)
    return looking.card(hive.vault.index.with_id(Kind.TASK, run.task_id)[0])
