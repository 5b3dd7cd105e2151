"""Gathers all that a run needs from the vault, and records that it begins."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hivevault.board import briefing, leases, rechecking, whereabouts
from hivevault.board.attempt import Attempt, Plan
from hivevault.board.code_planning import code_plan
from hivevault.board.merge_attempt import MergeAttempt
from hivevault.board.outside_attempt import HandedIn, Loan, handed_in
from hivevault.board.review_attempt import ReviewAttempt
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.evaluation.courier import Courier
from hivevault.evaluation.receipt import Terms
from hivevault.evaluation.rules import snapshot
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.run import Run, brief_marks
from hivevault.records.task import UNDER_WAY, Task
from hivevault.runs import funding, run_note
from hivevault.runs.brief import Brief
from hivevault.runs.casting import cast
from hivevault.runs.folders import RunFolder
from hivevault.runs.funding import Payer
from hivevault.runs.recollection import Recollection
from hivevault.runs.turn import Turn
from hivevault.sync.link import Link
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.names import name_with_id, new_id


def begin(task: Task, start: Start, survey: Survey, sandbox: Sandbox) -> Attempt:
    """The run's note comes before the task's: after a crash, a `working` task has its run."""
    hive, task_id, run_id = survey.hive, task.id or new_id("t"), new_id("r")
    body, folder = hive.brief_of(task.note), _deliverables_folder(task, task_id, survey)
    place = RunFolder(hive.local, run_id, task_id)
    plan = (_review_plan if start.reviews else _plan)(task, start, place, folder, survey)
    own = {
        "role": None if start.role == "work" else start.role,
        "agent": start.agent and start.agent.mention,
        "account": (plan.worker and not start.is_outside and plan.worker.meter.account.name)
        or None,
        "reviewer": start.reviewer and start.agent and start.reviewer.mention,
        "outside": start.is_outside or None,
        "attempt": start.attempt,
        "interruptions": start.interruptions or None,
        "after": start.after and start.after.id,
        "reviews": start.reviews and start.reviews.id,
        "proposal_id": start.proposal and start.proposal.id,
        **brief_marks(body),
        "routing": inert_line(" ".join(start.reasons), 600) or None,
        "was_waiting_on": task.waiting_on,
    }
    changes = {} if start.role == "merge" else task.sparing({**UNDER_WAY, "id": task_id})
    payer = replace(survey.payer(task), id=task_id)
    turns = [] if start.is_outside else plan.turns
    kind = _kind_of(task, start, survey)
    run = record_start(task, changes, payer, run_id, own, turns, plan.brief, survey)
    loop, project = (snapshot(survey.linked(task, name)) for name in ("loop", "project"))
    terms = Terms(task, body, survey.rules(task), loop, project, run, plan.brief.text, folder)
    return kind(hive, sandbox, terms, plan)


def _kind_of(task: Task, start: Start, survey: Survey) -> type[Attempt]:
    if start.reviews or start.role == "merge":
        return ReviewAttempt if start.reviews else MergeAttempt
    if start.role == "check" and handed_in(survey.hive, task.id):
        return HandedIn
    return Loan if start.is_outside else Attempt


def record_start(
    task: Task,
    changes: Mapping[str, Any],
    payer: Payer,
    run_id: str,
    own: dict[str, Any],
    turns: Sequence[Turn],
    brief: Brief,
    survey: Survey,
) -> Run:
    """Reserves, writes the run's note, and then makes `changes` to the task or chat."""
    hive, owner_id = survey.hive, task.id or payer.id
    survey.forget_spending()
    funding.reserve(hive, payer, [turn.meter for turn in turns], name_with_id(task.title, run_id))
    own = {**own, "claim": survey.fleet.own_nonce(owner_id)}
    run = run_note.begin(hive, task, owner_id, run_id, own, brief)
    try:
        hive.vault.edit(task.note, changes)
    except Exception:
        hive.vault.writer.remove(run.path)
        hive.vault.refresh(run.path)
        raise
    return run


def first_words(task: Task, start: Start, survey: Survey) -> tuple[Brief, Sequence[str]]:
    """The whole brief for `start`, and the digests of what its agent remembers of it."""
    resumed = own_folder(_last_to_have_begun(task, start.after, survey), start.agent, survey)
    runtime = start.agent.runtime if start.agent else ""
    earlier = Recollection.kept_in(resumed.path if resumed else None, runtime)
    return briefing.compose(task, start, survey), earlier.told if earlier else ()


def own_folder(run: Run | None, agent: Agent | None, survey: Survey) -> RunFolder | None:
    """Not another agent's: a workspace may hold what only its agent was given."""
    # One that worked under a claim may have no note.
    if run is None or (agent and agent.path not in (survey.agent_of(run), f"{run.agent[2:-2]}.md")):
        return None
    return RunFolder(survey.hive.local, run.id, run.task_id)


def _plan(task: Task, start: Start, place: RunFolder, folder: str, survey: Survey) -> Plan:
    hive, rules = survey.hive, survey.rules(task)
    finding = survey.finding(task) if start.changes_asked or not start.agent else None
    earlier = survey.verifier.whole(finding) if finding else {}
    previous = _last_to_have_begun(task, start.after, survey) or _last_with_files(
        task, start, survey
    )
    if start.agent and previous and whereabouts.is_out_of_reach(task, previous, survey):
        previous, earlier = None, {}
    if handed := start.role == "check" and handed_in(hive, task.id):
        previous, earlier = handed, _as_handed_in(handed, survey)
    before = own_folder(previous, start.agent, survey)
    brief, worker = briefing.compose(task, start, survey), None
    if start.agent:
        worker = cast(hive, place, start.agent, "work", task.title, brief, rules.timeout_seconds)
        worker = replace(worker, resumes=before.path if before else None)
        brief = replace(brief, hidden_inputs=()) if start.is_outside else brief
    code = earlier.get("code")
    maker = whereabouts.maker_of(task, code["commit"], survey) if code else hive.machine.name
    # The person may have edited a deliverable before asking for changes to it.
    is_from_vault = not (start.agent or handed) or (earlier.get("folder") and not task.project)
    return Plan(
        worker=worker,
        workers=[*filter(None, [start.agent]), *survey.workers_of(task)],
        brief=brief,
        reviewer=_reviewer(task, start, place, survey),
        code=code_plan(task, start.agent, place.path.name, previous, earlier, survey),
        carried=before.submitted if before else None,
        overlay=rechecking.overlay(hive.root / folder, rules, earlier) if is_from_vault else {},
        earlier=earlier,
        courier=_courier(survey) if start.sends_for_review else None,
        is_from_elsewhere=maker != hive.machine.name,
    )


def _as_handed_in(run: Run, survey: Survey) -> dict[str, Any]:
    file = RunFolder(survey.hive.local, run.id, run.task_id).answer
    agent = {"name": leases.holder_of(run), "outside": True, "exit_code": 0, "output": ""}
    return {"answer": file.read_text("utf-8") if file.exists() else "", "agent": agent}


def _review_plan(task: Task, start: Start, place: RunFolder, folder: str, survey: Survey) -> Plan:
    """All that it is to see of the work comes from the worker's machine."""
    finding = start.reviews and survey.verifier.of_run(task, start.reviews.id)
    assert finding
    return Plan(
        worker=None,
        workers=survey.workers_of(task),
        brief=Brief([]),
        reviewer=_reviewer(task, start, place, survey),
        code=None,
        carried=None,
        overlay={},
        earlier=survey.verifier.whole(finding),
        courier=_courier(survey),
        delivered=survey.hive.root / folder,
    )


def _reviewer(task: Task, start: Start, place: RunFolder, survey: Survey) -> Turn | None:
    if (agent := start.reviewer) is None:
        return None
    asked, timeout = briefing.for_review(task, agent, survey), survey.rules(task).timeout_seconds
    return cast(survey.hive, place, agent, "review", task.title, asked, timeout)


def _courier(survey: Survey) -> Courier | None:
    link = Link.kept_in(survey.hive.local)
    return Courier(survey.hive, link) if link else None


def _last_to_have_begun(task: Task, run: Run | None, survey: Survey) -> Run | None:
    """A run that was cut off before its agent began, or by a crash, has nothing to go on from."""
    earlier = {each.id: each for each in survey.hive.runs_of(task.id)} if run else {}
    while run and run.status in ("suspended", "interrupted", "running"):
        folder = RunFolder(survey.hive.local, run.id, run.task_id)
        if folder.was_left_in_order and (run.commit or not task.project):
            break
        run = earlier.pop(run.after or "", None)
    return run


def _last_with_files(task: Task, start: Start, survey: Survey) -> Run | None:
    """Checks may need more than the deliverables."""
    if start.role != "check":
        return None
    if task.project:
        return whereabouts.run_to_check(task, survey)
    runs = [run for run in survey.hive.runs_of(task.id) if not run.reviews]
    folders = {run: RunFolder(survey.hive.local, run.id, run.task_id) for run in reversed(runs)}
    return next((run for run, folder in folders.items() if folder.submitted.is_dir()), None)


def _deliverables_folder(task: Task, task_id: str, survey: Survey) -> str:
    """A task keeps its folder when it is renamed."""
    for receipt in reversed(survey.hive.receipts_of(task_id)):
        predicate = survey.verifier.alone(receipt).predicate
        if predicate and predicate["folder"] and predicate["deliverables"]:
            return str(survey.verifier.folder_of(predicate).relative_to(survey.hive.root))
    return f"{Kind.DELIVERABLE}/{name_with_id(task.title, task_id)}"
