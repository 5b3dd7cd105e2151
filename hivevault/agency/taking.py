"""An agent outside any run takes a task, through the same gates as any run."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hivevault import wording
from hivevault.agency import holding, looking
from hivevault.agency.caller import Caller
from hivevault.board import asks, deciding, leases, starting
from hivevault.board.admitting import admit, queue_position
from hivevault.board.outside_attempt import Loan
from hivevault.board.steps import Split, Start, Step, Wait
from hivevault.board.survey import Survey
from hivevault.errors import Refusal, cause_of
from hivevault.host.clock import timestamp
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.task import Task
from hivevault.runs import funding
from hivevault.vault.layout import Kind


def claim(caller: Caller, task: str | None = None) -> dict[str, Any]:
    """Without `task`, the first that could start."""
    hive = caller.hive
    with holding.alone(caller):
        found, start = _claimable(caller, caller.task(task)) if task else _next(caller)
        unused = Sandbox(hive.machine.settings, [])
        loan = starting.begin(found, start, caller.survey, unused)
        assert isinstance(loan, Loan)
        leases.renew(hive, run := loan.run, loan.terms.body)
        payer = replace(caller.survey.payer(found), id=run.task_id)
        funding.charge_least(hive, payer, caller.agent, run)
    try:
        workspace, commits = loan.lay_out()
    except (Refusal, OSError) as error:
        holding.end(caller, run, "failed", cause_of(error))
        raise
    hive.vault.edit(run.note, {name: value or None for name, value in commits.items()})
    project = loan.plan.code
    return {
        **looking.card(hive.vault.index.with_id(Kind.TASK, run.task_id)[0]),
        "expires": timestamp(leases.ends_at(hive, found, run)),
        "workspace": str(workspace),
        "setup": list(project.setup) if project else [],
        "brief": loan.plan.brief.text,
        "next": "Work in `workspace`. Call heartbeat before `expires`, and then complete, with "
        "your account in `result`. To ask the person, call block.",
    }


def _claimable(caller: Caller, task: Task) -> tuple[Task, Start]:
    hive, survey = caller.hive, caller.survey
    if (run := leases.on(hive, task)) and leases.has_run_out(hive, task, run):
        task = leases.expire(hive, task, run)
    if not _is_free(task, survey):
        raise Refusal(f"{task.title} cannot be claimed. {holding.whose(caller, task)}")
    if not isinstance(step := _admitted(caller, task), Start):
        raise Refusal(f"{task.title} cannot be claimed now. {_told(caller, step)}")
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
    if last and last.status == "running" and not last.outside:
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
    start, worked = deciding.opening(task, runs, survey), survey.hive.runs_of(task.id, ["work"])
    if worked and (worked[-1].outside or task.status == "working"):
        last = worked[-1]
        start = replace(start, after=last, attempt=last.attempt + (last.status == "submitted"))
    return admit(task, survey, replace(start, agent=agent, is_outside=True))


def _told(caller: Caller, step: Step) -> str:
    """A problem's words may quote a hidden check, and a dependency may be another company's."""
    if isinstance(step, Split):
        return "It is done in parts. Claim one of those."
    if isinstance(step, Wait) and step.for_tasks:
        notes = filter(None, map(caller.hive.vault.index.note, step.for_tasks))
        titles = [note.title if caller.sees(note) else "another task" for note in notes]
        return f"It waits for {wording.listed(titles)}."
    return re.sub(r"(?s): Hive/.*", ". The person has to mend it.", step.reason)
