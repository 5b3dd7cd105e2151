"""Gathers all that a run needs from the vault, and records that it begins."""

from dataclasses import replace
from typing import Any

from hivevault.board import briefing, rechecking
from hivevault.board.attempt import Attempt, Plan
from hivevault.board.merge_attempt import MergeAttempt
from hivevault.board.routing import reviewer_for
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.evaluation.receipt import Terms
from hivevault.evaluation.review import Reviewer
from hivevault.evaluation.rules import snapshot
from hivevault.evaluation.sealed import Predicate
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.project import Project
from hivevault.records.run import Run, body_digest
from hivevault.records.task import UNDER_WAY, Task
from hivevault.runs import run_note
from hivevault.runs.checkout import CodePlan, Commit
from hivevault.runs.folders import RunFolder
from hivevault.vault.layout import Kind
from hivevault.vault.names import name_with_id, new_id, slug
from hivevault.vault.scanning import digest_of


def begin(task: Task, start: Start, survey: Survey, sandbox: Sandbox) -> Attempt:
    """The run's note comes first: after a crash, a `working` task always has its run."""
    hive = survey.hive
    task_id, body, rules = task.id or new_id("t"), hive.vault.body(task.note), survey.rules(task)
    finding = survey.finding(task) if start.role != "work" or start.after else None
    earlier = survey.verifier.whole(finding) if finding else {}
    brief = briefing.compose(task, start, survey)
    previous = start.after or _last_with_files(task, start, survey)
    workers = [*filter(None, [start.agent]), *survey.workers_of(task)]
    reviewer = _reviewer(task, start, workers, survey) if rules.level == "high-assurance" else None
    folder = _deliverables_folder(task, task_id, survey)
    # A workspace may hold what only its agent was given.
    is_own = previous and (start.agent is None or survey.agent_of(previous) == start.agent.path)
    plan: dict[str, Any] = {
        "agent": start.agent,
        "workers": workers,
        "brief": brief,
        "reviewer": reviewer,
        "carried": RunFolder(hive.local, previous.id, task_id).submitted
        if previous and is_own
        else None,
        "overlay": rechecking.overlay(hive.root / folder, rules, earlier)
        if start.role != "work"
        else {},
        "earlier": earlier,
    }
    own = {
        "role": None if start.role == "work" else start.role,
        "agent": start.agent and start.agent.link,
        "attempt": start.attempt,
        "interruptions": start.interruptions or None,
        "proposal_id": start.proposal and start.proposal.id,
        "brief": body_digest(body),
        "was_waiting_on": task.waiting_on,
    }
    run = run_note.begin(hive, task, task_id, own, brief)
    try:
        plan["code"] = _code_plan(task, start, run, previous, earlier, survey)
        if start.role != "merge":
            hive.vault.edit(task.note, task.sparing({**UNDER_WAY, "id": task_id}))
    except Exception:
        hive.vault.writer.remove(run.path)
        hive.vault.refresh(run.path)
        raise
    loop, project = (snapshot(survey.linked(task, name)) for name in ("loop", "project"))
    terms = Terms(task, body, rules, loop, project, run, brief.text, folder)
    return (MergeAttempt if start.role == "merge" else Attempt)(hive, sandbox, terms, Plan(**plan))


def _last_with_files(task: Task, start: Start, survey: Survey) -> Run | None:
    """Checks may need more than the deliverables. Code with a receipt is taken from its branch."""
    runs = survey.hive.runs_of(task.id) if start.role == "check" else []
    if task.project:
        last = next((run for run in reversed(runs) if run.commit), None)
        return last if last and last.status == "blocked" else None
    folders = {run: RunFolder(survey.hive.local, run.id, run.task_id) for run in reversed(runs)}
    return next((run for run, folder in folders.items() if folder.submitted.is_dir()), None)


def _reviewer(task: Task, start: Start, workers: list[Agent], survey: Survey) -> Reviewer | None:
    runs = survey.hive.runs_of(task.id, ["work"])
    # If the worker's note has been renamed, any agent could be that one.
    if start.agent is None and runs and survey.agent_of(runs[-1]) is None:
        return None
    agent = reviewer_for(survey, workers)
    return Reviewer(agent, task.title, briefing.for_review(task, agent, survey)) if agent else None


def _code_plan(
    task: Task, start: Start, run: Run, previous: Run | None, earlier: Predicate, survey: Survey
) -> CodePlan | None:
    note = survey.linked(task, "project")
    if note is None:
        return None
    project, hive = Project.of(note), survey.hive
    checkout = project.checkout_on(hive)
    identity = digest_of(str(checkout or project.repo).encode(errors="replace"))[:12]
    findings = (
        survey.finding(d) for d in survey.dependencies(task) if _same_project(d, project, survey)
    )
    codes = [f.signed("code") for f in findings if f and f.counts and f.signed("code")]
    own_branches = [[code["branch"]] * (code["commit"] != code["base"]) for code in codes]
    builds_on = [
        name
        for code, own in zip(codes, own_branches, strict=True)
        for name in code["dependencies"] + own
    ]
    plan = CodePlan(
        store=hive.local / "projects" / f"{identity}.git",
        checkout=checkout,
        address=project.repo,
        target=project.branch,
        setup=project.setup,
        title=task.title,
        branch=f"hivevault/{slug(task.title)}-{run.id[2:8]}",
        author=start.agent.title if start.agent else "hivevault",
        dependencies=[Commit(code["commit"], code["branch"]) for code in codes],
        builds_on=list(dict.fromkeys(builds_on)),
        roots=[root for code in codes for root in code["roots"]],
    )
    if previous and previous.commit:
        resume = Commit(previous.commit, "")
        return replace(
            plan, target=previous.target, roots=previous.roots, base=previous.base, resume=resume
        )
    if start.role != "work" and (code := earlier.get("code")):
        plan = replace(
            plan, builds_on=code["dependencies"], resume=Commit(code["commit"], code["branch"])
        )
        return replace(plan, target=code["target"], roots=code["roots"], base=code["base"])
    return plan


def _same_project(task: Task, project: Project, survey: Survey) -> bool:
    note = survey.linked(task, "project")
    return note is not None and note.path == project.path


def _deliverables_folder(task: Task, task_id: str, survey: Survey) -> str:
    """A task keeps its folder when it is renamed."""
    for receipt in reversed(survey.hive.receipts_of(task_id)):
        predicate = survey.verifier.alone(receipt).predicate
        if predicate and predicate["folder"] and predicate["deliverables"]:
            return str(survey.verifier.folder_of(predicate).relative_to(survey.hive.root))
    return f"{Kind.DELIVERABLE}/{name_with_id(task.title, task_id)}"
