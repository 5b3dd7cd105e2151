"""Decides whether a task's next run can start."""

import time
from dataclasses import replace

from hivevault import wording
from hivevault.board import (
    asks,
    cards,
    employment,
    groundwork,
    holds,
    parts,
    placing,
    reviewing,
    whereabouts,
)
from hivevault.board.routing import route
from hivevault.board.steps import Rest, Rewrite, Split, Start, Step, Wait, hand_over
from hivevault.board.survey import Survey
from hivevault.evaluation.evidence import missing_check_kinds
from hivevault.governance import caps
from hivevault.records.agent import Agent
from hivevault.records.project import Project
from hivevault.records.run import ROLES
from hivevault.records.task import Task
from hivevault.vault import durations
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id


def admit(task: Task, survey: Survey, start: Start) -> Step:
    """`start`, with an agent if it needs one; or what stands in its way."""
    if task.is_blank:
        return Rest("It is untitled and empty. Give it a title or a body.")
    if task.agent_request:
        return Rest("It is an agent's question, and no work. Make a task of what it asks for.")
    if task.stale_at and (expiry := _expiry(task, task.stale_at, survey)):
        return expiry
    obstacle = _obstacle_in_loop_or_project(task, survey)
    if not obstacle and (step := _review_of_sent_work(task, survey, start)):
        return step
    if wait := (
        placing.pinned_elsewhere(task, survey)
        or obstacle
        or _lack_of_checkout(task, start, survey)
        or _lack_of_notes(task, start, survey)
        or (holds.STOPPED if survey.is_stopped else None)
        or (employment.hold_on(task, survey) if start.role != "merge" else None)
        or whereabouts.wait_for_holder(task, start, survey)
    ):
        return replace(wait, awaits=start.proposal)
    if start.role != "work":
        return start if start.role == "merge" else staffed(task, survey, start)
    if wait := parts.wait_for_origin(task, survey):
        return wait
    if conflict := survey.unsettled.get(task.path):
        return Wait(
            f"It was changed in two places. Look it over, and tick a box in {conflict.path}."
        )
    needed = [*survey.dependencies(task), *survey.parts(task)]
    if unmet := [(d, why) for d in needed if (why := groundwork.unmet(d, survey))]:
        names = [f"{dependency.title} ({why})" for dependency, why in unmet]
        is_under_way = all(d.status in ("ready", "working") for d, _ in unmet)
        paths = [dependency.path for dependency, _ in unmet]
        return Wait(f"It waits for {wording.listed(names)}.", not is_under_way, for_tasks=paths)
    if task.is_only_its_parts:
        return parts.finish(task, survey)
    if task.loop and not task.flow_run and (step := _loop_gate(task, survey, start)):
        return step
    if task.is_to_be_split:
        return Split()
    return staffed(task, survey, start)


def staffed(task: Task, survey: Survey, start: Start) -> Start | Wait | Rewrite:
    """`start` with its worker and its reviewer, if both are free and can be paid for."""
    if start.is_outside and start.agent:
        return lack_of_funds(task, [start.agent], survey) or start
    if start.role == "work":
        choice = route(task, survey, start.after)
        if isinstance(choice, Wait):
            return choice
        start = replace(start, agent=choice.agent, reasons=choice.reasons)
    reviewer = reviewing.reviewer_here(task, start.agent, survey)
    if isinstance(reviewer, Wait):
        return reviewer
    if not reviewer and reviewing.machines_to_review(task, start.agent, survey):
        if survey.fleet.trouble and not start.agent:
            return placing.left_to_another(f"It is to be sent for review. {survey.fleet.trouble}")
        start = replace(start, sends_for_review=True)
    agents = [agent for agent in (start.agent, reviewer) if agent]
    return lack_of_funds(task, agents, survey) or replace(start, reviewer=reviewer)


def lack_of_funds(task: Task, agents: list[Agent], survey: Survey) -> Wait | Rewrite | None:
    if agents and (wait := employment.hold_on(task, survey)):
        return wait
    payer = survey.payer(task)
    if agents and (doubt := survey.doubt or caps.doubt_about(payer.company, survey.ledger)):
        return Wait(doubt, False, is_a_hold=True)
    if agents and (unread := next((note for note in payer.starters if note.problems), None)):
        return Wait(f"The agent that started it has a problem: {unread.problems[0]}")
    if not (shortfall := survey.shortfall(payer, agents)):
        return None
    is_final = shortfall.cap.span == "max" and not shortfall.is_only_reserved
    if is_final and shortfall.cap.name == caps.THRESHOLD and task.note.kind is Kind.TASK:
        if not task.id:
            return _with_an_id()
        return hand_over(str(shortfall), "Decide its proposal.", ask=asks.spend(task, survey))
    if is_final and task.note.kind is Kind.TASK and shortfall.cap.name != caps.MILESTONE:
        return hand_over(str(shortfall), f"Raise `{shortfall.cap.name}`, then move it to ready.")
    return holds.of_shortfall(shortfall)


def queue_position(task: Task, step: Step) -> tuple[int, bool, float, float, str]:
    """Priority; then work under way; then the earliest due; then the longest unchanged."""
    due = durations.moment(task.due) if task.due else float("inf")
    goes_on = isinstance(step, Start) and bool(step.after or step.interruptions)
    is_new = task.status == "ready" and not goes_on
    return -cards.urgency(task.note), is_new, due, task.note.saved_at, task.path


def _with_an_id() -> Rewrite:
    return Rewrite({"id": new_id("t")}, "It gets an id, for its approval to name.")


def _expiry(task: Task, stale_at: str, survey: Survey) -> Rewrite | None:
    has_begun = task.parts or task.flow_run or survey.hive.runs_of(task.id, ROLES)
    if has_begun or durations.moment(stale_at) > time.time():
        return None
    step = hand_over(f"It had not begun by {stale_at}.", "Move it to ready to have it done anyway.")
    return replace(step, changes={**step.changes, "status": "archived", "stale_at": None})


def _obstacle_in_loop_or_project(task: Task, survey: Survey) -> Wait | None:
    for name in ("loop", "project", "flow"):
        note = survey.linked(task, name)
        if note is None and getattr(task, name):
            return Wait(f"Its {name}, {getattr(task, name)}, is not in the vault. Mend the link.")
        if note and (problems := survey.inspector.problems(note)):
            return Wait(f"Its {name} has a problem: {problems[0]}")
    return None


def _lack_of_checkout(task: Task, start: Start, survey: Survey) -> Wait | None:
    note = survey.linked(task, "project")
    if note is None or (project := Project.of(note)).repo or project.checkout_on(survey.hive):
        return None
    place = project.place_on(survey.hive) or "its `path`, which is not set"
    reason = (
        f"{project.title} has no git checkout at {place}. Mend {project.path}, or name one "
        f"under [projects] in {survey.hive.machine.settings.file}."
    )
    agents = placing.candidates(task, survey) if start.role == "work" else []
    return placing.lacking(reason, task, agents, survey)


def _lack_of_notes(task: Task, start: Start, survey: Survey) -> Wait | None:
    if start.role == "merge" or not survey.fleet.others:
        return None
    return placing.lack_of_notes(task, groundwork.persons_words(task, survey), survey)


def _review_of_sent_work(task: Task, survey: Survey, start: Start) -> Step | None:
    """It needs no checkout, and the task's `machine` says only where the work is done."""
    sender = reviewing.sent_for_review(task, survey) if start.role == "check" else None
    if sender is None:
        return None
    if reviewing.reviewer_here(task, None, survey):
        if survey.fleet.trouble:
            return placing.left_to_another(f"Its work is on the remote. {survey.fleet.trouble}")
        step = holds.STOPPED if survey.is_stopped else None
        return step or staffed(task, survey, replace(start, reviews=sender))
    if machines := reviewing.machines_to_review(task, None, survey):
        return placing.left_to_another(
            f"It is checked, and waits for its review on {placing.named(machines)}, which has to "
            f"trust {sender.machine}. {placing.if_gone(machines[0])}"
        )
    if any(member.name == sender.machine for member in survey.fleet.others):
        reason = (
            "It was sent for review, and no machine can run a reviewer. See `hivevault doctor`."
        )
        return Wait(reason, is_for_another_machine=True)
    return None


def _loop_gate(task: Task, survey: Survey, start: Start) -> Step | None:
    rules = survey.rules(task)
    if missing := missing_check_kinds(rules, rules.check_kinds):
        cause = f"Its loop needs a {wording.listed(missing)} check, and it has none."
        return hand_over(
            cause, "Add one to `checks` here or in its project, then move it to ready."
        )
    if (
        "before" not in rules.approval
        or (start.after and not start.changes_asked)
        or start.interruptions
    ):
        return None
    if not task.id:
        return _with_an_id()
    ask = asks.start(task, survey)
    if survey.decided(task, ask):
        return None
    return hand_over("Its loop needs your approval first.", "Decide its proposal.", ask=ask)
