"""What the holder of a claim does: keep it, hand its work in, give up or ask."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hivevault.agency import looking
from hivevault.agency.caller import Caller
from hivevault.board import deciding, landing, leases, rewriting
from hivevault.board.steps import Rewrite
from hivevault.board.survey import FOLDERS, Survey
from hivevault.board.undertaking import Result
from hivevault.errors import Refusal
from hivevault.host.clock import timestamp
from hivevault.records.run import Run, RunStatus
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.folders import RunFolder
from hivevault.runs.turn import Excerpt, Report, Work
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.writing import Changed

_IN_A_RUN = (
    "Your run holds its own task and no other. Your last message is its result. "
    "For other work, use `create` or spawn_subagent."
)


def heartbeat(caller: Caller, task: str) -> dict[str, Any]:
    if caller.run and caller.find(task) == caller.place:
        return {"status": "working", "note": "hivevault keeps your run's claim for you."}
    with _held(caller, task) as (found, run):
        news = {"the_person_adds": _renewed(caller, found, run)}
        news["stop"] = "The person has stopped all work. Stop now." * caller.survey.is_stopped
        lease = {"expires": timestamp(leases.ends_at(caller.hive, found, run))}
        lease["workspace"] = str(RunFolder(caller.hive.local, run.id, run.task_id).lent)
        return lease | {name: text for name, text in news.items() if text}


def complete(caller: Caller, task: str, result: str = "", body: str = "") -> dict[str, Any]:
    with _held(caller, task) as (found, run):
        if added := _renewed(caller, found, run):
            raise Refusal(f"The person has added this. Do it, then complete again.\n\n{added}")
        answer, reason = caller.told(result or body), "It was handed in to be checked."
        RunFolder(caller.hive.local, run.id, run.task_id).answer.write_text(answer, "utf-8")
        said = Work(Report(answer), Excerpt("exited", 0, 0, ""))
        note = "It is not done until `hivevault watch` or `run` has checked it. See `show` then."
        return end(caller, run, "submitted", reason, said) | {"submitted": True, "note": note}


def fail(caller: Caller, task: str, result: str = "", body: str = "") -> dict[str, Any]:
    reason = caller.told(result or body).strip().rstrip(".") or "no reason given"
    if caller.run:
        return block(caller, task, f"It gives up: {reason}.")
    with _held(caller, task) as (_, run):
        return end(caller, run, "failed", f"{caller.name} gave it up: {reason}.")


def block(caller: Caller, task: str, question: str) -> dict[str, Any]:
    if (own := caller.run) and own.role == "work" and caller.find(task) == caller.place:
        RunFolder(caller.hive.local, own.id, own.task_id).question.write_text(question, "utf-8")
        return {"status": "working", "note": "End your turn now. The person is then asked."}
    with _held(caller, task) as (_, run):
        return end(caller, run, "blocked", question)


def held_by(caller: Caller) -> list[Task]:
    tasks = map(Task.of, caller.hive.vault.index.with_status(Kind.TASK, "working"))
    runs = ((task, leases.on(caller.hive, task)) for task in tasks)
    return [task for task, run in runs if run and _is_the_callers(caller, run)]


@contextmanager
def alone(caller: Caller) -> Iterator[None]:
    if caller.run:
        raise Refusal(_IN_A_RUN)
    with leases.alone(caller.hive):
        caller.hive.vault.refresh(*FOLDERS)
        yield


@contextmanager
def _held(caller: Caller, name: str) -> Iterator[tuple[Task, Run]]:
    with alone(caller):
        task = caller.task(name)
        if (run := leases.on(caller.hive, task)) is None or not _is_the_callers(caller, run):
            raise Refusal(f"You do not hold {task.title}. {whose(caller, task)}")
        if leases.has_run_out(caller.hive, task, run):
            raise Refusal(f"Your claim on {task.title} has expired. Claim it again.")
        yield task, run


def whose(caller: Caller, task: Task) -> str:
    last = next(reversed(caller.hive.runs_of(task.id)), None)
    if claim := caller.survey.fleet.claim_elsewhere(task.id):
        return f"It is with the machine {claim.machine}."
    if last and task.status == "working":
        if last.status == "submitted" or last.role == "check":
            return "It has been handed in, and is being checked."
        if last.status == "running":
            own = " That is your name: heartbeat gives the workspace." * _is_the_callers(
                caller, last
            )
            return f"It is held by {leases.holder_of(last)}.{own}"
    if last and last.outside and last.status == "interrupted" and _is_the_callers(caller, last):
        return f"Your claim has expired, and it is {task.status}."
    advice = {"ready": " Claim it first.", "ideas": " Promote it first."}.get(task.status, "")
    return f"It is {task.status}.{advice}"


def _is_the_callers(caller: Caller, run: Run) -> bool:
    return fold(leases.holder_of(run)) == fold(caller.name)


def _renewed(caller: Caller, task: Task, run: Run) -> str:
    """Gives what the person has added, which the holder then counts as told."""
    added = leases.news_for(caller.hive, task, run)
    leases.renew(caller.hive, run, caller.hive.brief_of(task.note))
    return added


def end(
    caller: Caller, run: Run, status: RunStatus, reason: str, said: Work | None = None
) -> dict[str, Any]:
    """Closing the run is the commit point. The card follows now, or on the daemon's next pass."""
    hive = caller.hive
    RunFolder(hive.local, run.id, run.task_id).close()
    landing.land(hive, run, Result(*run_note.closing(status, reason, said)))
    with suppress(Changed):
        task, survey = Task.of(hive.vault.index.with_id(Kind.TASK, run.task_id)[0]), Survey(hive)
        step = deciding.decide(task, survey)
        if status != "submitted" and isinstance(step, Rewrite) and not survey.fleet.others:
            rewriting.write(step, task, survey)
    return looking.card(hive.vault.index.with_id(Kind.TASK, run.task_id)[0])
