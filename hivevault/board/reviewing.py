"""Who reviews a task's work, and on which machine."""

from collections.abc import Sequence

from hivevault.board.routing import reviewer_for
from hivevault.board.steps import Wait
from hivevault.board.survey import Survey
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.member import Member
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.sync import post
from hivevault.vault.layout import Kind


def reviewer_here(task: Task, worker: Agent | None, survey: Survey) -> Agent | Wait | None:
    workers = _workers(task, worker, survey)
    return None if workers is None else reviewer_for(task, survey, workers)


def machines_to_review(task: Task, worker: Agent | None, survey: Survey) -> list[Member]:
    """The others that have an agent with no hand in the work."""
    workers = _workers(task, worker, survey) if survey.fleet.others else None
    if workers is None:
        return []
    titles = {agent.title for agent in survey.agents} - {agent.title for agent in workers}
    return [member for member in survey.fleet.others if not titles.isdisjoint(member.agents)]


def sent_for_review(task: Task, survey: Survey) -> Run | None:
    """The run whose work awaits a review, if what a trusted machine signed of it still holds."""
    run = _sender(survey.hive.runs_of(task.id)) if task.verdict != "unobserved" else None
    finding = survey.finding(task) if run else None
    if not (run and finding) or finding.faults:
        return None
    return run if survey.verifier.of_run(task, run.id) else None


def spent_parcels(hive: Hive) -> list[str]:
    """The runs whose parcels this machine is to remove from the remote."""
    return [run_id for run_id in post.handled(hive.local) if not _is_needed(run_id, hive)]


def _is_needed(run_id: str, hive: Hive) -> bool:
    for note in hive.vault.index.with_id(Kind.RUN, run_id):
        if note.problems or (run := Run.of(note)).status == "running":
            return True
        is_open = any(
            task.problems or task.properties.get("status") in ("working", "ready")
            for task in hive.owners_of(run.task_id)
        )
        sender = _sender(hive.runs_of(run.task_id))
        if is_open and sender and sender.id == run_id:
            return True
    return False


def _sender(runs: Sequence[Run]) -> Run | None:
    """Passes over the tries at its review that came to nothing."""
    for run in reversed(runs):
        if not (run.reviews and (run.review_due or run.status in ("running", "interrupted"))):
            return run if run.sent_for_review else None
    return None


def _workers(task: Task, worker: Agent | None, survey: Survey) -> list[Agent] | None:
    """None where no review is needed, or none could be known to be independent."""
    if task.note.kind is not Kind.TASK or survey.rules(task).level != "high-assurance":
        return None
    runs = survey.hive.runs_of(task.id, ["work"])
    # If the worker's note has been renamed, any agent could be that one.
    if worker is None and runs and not runs[-1].outside and survey.agent_of(runs[-1]) is None:
        return None
    return [*filter(None, [worker]), *survey.workers_of(task)]
