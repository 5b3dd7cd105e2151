"""Decides whether a task's next run can start."""

from dataclasses import replace
from datetime import datetime

from hivevault import wording
from hivevault.board import asks, cards
from hivevault.board.routing import route
from hivevault.board.steps import Rest, Rewrite, Start, Step, Wait, hand_over
from hivevault.board.survey import Survey
from hivevault.evaluation.evidence import missing_check_kinds
from hivevault.records.project import Project
from hivevault.records.task import Task
from hivevault.vault.names import new_id


def admit(task: Task, survey: Survey, start: Start) -> Step:
    """`start`, with an agent if it needs one; or what stands in its way."""
    if task.is_blank:
        return Rest("It is untitled and empty. Give it a title or a body.")
    if task.company:
        reason = "This version cannot honour a `company`, so it waits. Remove that property."
        return Wait(reason, awaits=start.proposal)
    if survey.is_elsewhere(task.machine):
        here = survey.hive.machine.name
        return Wait(f"It runs only on {task.machine}, and this is {here}.", False, start.proposal)
    if obstacle := _obstacle_in_loop_or_project(task, survey):
        return Wait(obstacle, awaits=start.proposal)
    if start.role != "work":
        return start
    if unmet := [(d, why) for d in survey.dependencies(task) if (why := _unmet(d, survey))]:
        names = [f"{dependency.title} ({why})" for dependency, why in unmet]
        is_under_way = all(d.status in ("ready", "working") for d, _ in unmet)
        return Wait(f"It waits for {wording.listed(names)}.", needs_person=not is_under_way)
    if task.loop and (step := _loop_gate(task, survey, start)):
        return step
    agent = route(task, survey, start.after)
    return Wait(agent) if isinstance(agent, str) else replace(start, agent=agent)


def queue_position(task: Task) -> tuple[int, bool, float, float, str]:
    """Priority; then work under way; then the earliest due; then the longest unchanged."""
    try:
        due = datetime.fromisoformat(task.due).timestamp() if task.due else float("inf")
    except (ValueError, OverflowError):
        due = float("inf")
    return -cards.urgency(task.note), task.status == "ready", due, task.note.saved_at, task.path


def _obstacle_in_loop_or_project(task: Task, survey: Survey) -> str | None:
    for name in ("loop", "project"):
        note = survey.linked(task, name)
        if note is None and getattr(task, name):
            return f"Its {name}, {getattr(task, name)}, is not in the vault. Mend the link."
        if note and (problems := survey.inspector.problems(note)):
            return f"Its {name} has a problem: {problems[0]}"
    if note := survey.linked(task, "project"):
        project = Project.of(note)
        if not project.repo and not project.checkout_on(survey.hive):
            place = project.place_on(survey.hive) or "its `path`, which is not set"
            return (
                f"{project.title} has no git checkout at {place}. Mend {project.path}, or name one "
                f"under [projects] in {survey.hive.machine.settings.file}."
            )
    return None


def _loop_gate(task: Task, survey: Survey, start: Start) -> Step | None:
    rules = survey.rules(task)
    if missing := missing_check_kinds(rules, rules.check_kinds):
        cause = f"Its loop needs a {wording.listed(missing)} check, and it has none."
        return hand_over(
            cause, "Add one to `checks` here or in its project, then move it to ready."
        )
    if "before" not in rules.approval or start.after or start.interruptions:
        return None
    if not task.id:
        return Rewrite({"id": new_id("t")}, "It gets an id, for its approval to name.")
    ask = asks.start(task, survey)
    if survey.decided(task, ask):
        return None
    return hand_over("Its loop needs your approval first.", "Decide its proposal.", ask=ask)


def _unmet(dependency: Task, survey: Survey) -> str | None:
    if survey.inspector.problems(dependency.note):
        return "it has a problem; see `hivevault check`"
    if not dependency.is_finished:
        return dependency.status
    if objection := survey.objection_to_done(dependency):
        return f"{dependency.status}, but not accepted: {objection.rstrip('.')}"
    if dependency.status == "archived" and dependency.waiting_on:
        return "archived unfinished"
    return None
