"""The next step for a task, from the records alone. `why` prints it; the reconciler takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hivevault import wording
from hivevault.board import cards
from hivevault.board.routing import route
from hivevault.board.survey import Survey
from hivevault.evaluation.verifying import Finding
from hivevault.records.agent import Agent
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.vault.inert import inert_line
from hivevault.vault.links import wikilink
from hivevault.vault.problems import Problem

# An interruption costs no attempt, yet a task that takes hivevault down must not do so for ever.
MAX_INTERRUPTIONS = 10


@dataclass(frozen=True)
class Broken:
    problems: Sequence[Problem]

    @property
    def reason(self) -> str:
        return " ".join(map(str, self.problems))


@dataclass(frozen=True)
class Rest:
    """Nothing is to be done."""

    reason: str


@dataclass(frozen=True)
class Wait:
    """It wants to run and cannot."""

    reason: str
    needs_person: bool = True


@dataclass(frozen=True)
class Rewrite:
    changes: Mapping[str, Any]
    reason: str


@dataclass(frozen=True)
class Start:
    agent: Agent
    attempt: int = 1
    interruptions: int = 0
    after: Run | None = None
    """The attempt to carry on from."""

    @property
    def reason(self) -> str:
        again = f", attempt {self.attempt}" if self.attempt > 1 else ""
        return f"It is ready to run with {self.agent.title}{again}."


Step = Broken | Rest | Wait | Rewrite | Start


def decide(task: Task, survey: Survey) -> Step:
    if problems := survey.inspector.problems(task.note):
        return Broken(problems)
    match task.status:
        case "ideas":
            return Rest("It is an idea. Move it to ready to have it done.")
        case "archived":
            return Rest("It is archived.")
        case "needs-you":
            return Rest(task.waiting_on or "It waits for you. Move it to ready to have it done.")
        case "done":
            return _audit(task, survey)
        case "ready":
            return _admit(task, survey)
        case "working":
            return _carry_on(task, survey)


def queue_position(task: Task) -> tuple[int, bool, float, float, str]:
    """Priority; then work under way; then the earliest due; then the longest unchanged."""
    try:
        due = datetime.fromisoformat(task.due).timestamp() if task.due else float("inf")
    except (ValueError, OverflowError):
        due = float("inf")
    return -cards.urgency(task.note), task.status != "working", due, task.note.saved_at, task.path


def _admit(
    task: Task, survey: Survey, attempt: int = 1, interruptions: int = 0, after: Run | None = None
) -> Step:
    if task.is_blank:
        return Rest("It is untitled and empty. Give it a title or a body.")
    for name in ("loop", "project", "company"):
        if getattr(task, name):
            return Wait(
                f"This version cannot honour a `{name}`, so it waits. Remove that property."
            )
    if survey.is_elsewhere(task.machine):
        here = survey.hive.machine.name
        return Wait(f"It runs only on {task.machine}, and this is {here}.", needs_person=False)
    unmet = [(d, why) for d in survey.dependencies(task) if (why := _unmet(d, survey))]
    if unmet:
        names = [f"{dependency.title} ({why})" for dependency, why in unmet]
        is_under_way = all(d.status in ("ready", "working") for d, _ in unmet)
        return Wait(f"It waits for {wording.listed(names)}.", needs_person=not is_under_way)
    agent = route(task, survey)
    return Wait(agent) if isinstance(agent, str) else Start(agent, attempt, interruptions, after)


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


def _carry_on(task: Task, survey: Survey) -> Step:
    runs = survey.hive.runs_of(task.id)
    # Starting clears these two. With either, a person has dragged a finished card here.
    if not runs or runs[-1].status == "cancelled" or task.receipt or task.waiting_on:
        return _admit(task, survey)
    run = runs[-1]
    if run.status == "running":
        attempt = f"attempt {run.attempt} of {task.max_attempts}"
        return Rest(
            f"Its run on {run.machine} began at {run.started} and is not closed, {attempt}."
        )
    if run.status == "failed":
        return _hand_over(run.reason, "Then move the task to ready.")
    if run.status == "interrupted":
        if run.interruptions + 1 >= MAX_INTERRUPTIONS:
            reason = f"hivevault was stopped {MAX_INTERRUPTIONS} times while this task ran."
            return _hand_over(reason, "Move it to ready to try again.")
        judged = next((r for r in reversed(runs) if r.status == "finished"), None)
        after = judged if run.attempt > 1 else None
        return _admit(task, survey, run.attempt, run.interruptions + 1, after)
    return _conclude(task, run, survey)


def _conclude(task: Task, run: Run, survey: Survey) -> Step:
    finding = survey.finding(task)
    if finding and _is_from_stranger(finding):
        return Wait(finding.faults[0].text)
    if finding is None or (finding.predicate and finding.signed("run")["id"] != run.id):
        return _hand_over("Its last run has no receipt.", "Move it to ready to run it again.")
    if finding.is_accepted:
        return Rewrite({"status": "done", **_accepted(finding)}, finding.signed("reason"))
    is_outdated = bool(finding.faults) and all(f.what == "contract" for f in finding.faults)
    can_mend = is_outdated or (not finding.faults and finding.signed("agent_can_mend"))
    if can_mend and run.attempt < task.max_attempts:
        return _admit(task, survey, run.attempt + 1, run.interruptions, after=run)
    if finding.faults:
        return _hand_over(finding.faults[0].text, "Move it to ready to run it again.", finding)
    tries = f" after {wording.counted(run.attempt, 'attempt')}" if can_mend else ""
    advice = f"It stopped{tries}; move it to ready to try again."
    return _hand_over(finding.signed("reason"), advice, finding)


def _audit(task: Task, survey: Survey) -> Step:
    if not task.contract:
        finding = survey.finding(task) if task.verdict else None
        if task.verdict and (task.waiting_on or not (finding and finding.is_accepted)):
            return Rewrite({"verdict": None, "waiting_on": None}, "It has no contract to check.")
        return Rest("It is done. It has no contract to check.")
    finding = survey.finding(task)
    if finding and _is_from_stranger(finding):
        # The machine that signed it would only move it back.
        return Rest(f"It is marked done, and releases nothing here. {finding.faults[0].text}")
    if objection := survey.objection_to_done(task):
        advice = "It is not done until it passes; move it to ready to have it done and checked."
        return _hand_over(objection, advice, finding)
    assert finding
    if task.verdict != "accepted" or task.waiting_on:
        return Rewrite(_accepted(finding), "Its receipt holds again.")
    return Rest("It is done, on a receipt that verifies.")


def _is_from_stranger(finding: Finding) -> bool:
    return any(fault.what == "signer" for fault in finding.faults)


def _accepted(finding: Finding) -> dict[str, Any]:
    return {"verdict": "accepted", "receipt": wikilink(finding.receipt.title), "waiting_on": None}


def _hand_over(cause: str, advice: str, finding: Finding | None = None) -> Rewrite:
    waiting_on = f"{inert_line(cause, 400)} {advice}"
    verdict = finding.signed("verdict") if finding and not finding.faults else "needs-evidence"
    changes = {
        "status": "needs-you",
        "verdict": verdict,
        "receipt": wikilink(finding.receipt.title) if finding else None,
        "waiting_on": waiting_on,
    }
    return Rewrite(changes, waiting_on)
