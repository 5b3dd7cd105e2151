"""A done task publishes the event that its `emits` names."""

from functools import partial

from hivevault import wording
from hivevault.automations import publishing
from hivevault.board import grants
from hivevault.board.news import News
from hivevault.board.steps import Write
from hivevault.board.survey import Survey
from hivevault.records import event
from hivevault.records.task import Task

_LONGEST_ANSWER = 12_000


def decide(task: Task, survey: Survey) -> Write | None:
    """For a task that is otherwise at rest."""
    if task.status != "done" or not task.emits or task.emitted or survey.objection_to_done(task):
        return None
    return Write(partial(_emit, task, task.emits, survey), f"It is to publish {task.emits}.")


def _emit(task: Task, name: str, survey: Survey) -> News | None:
    hive, finding = survey.hive, survey.finding(task)
    answer = survey.verifier.whole(finding)["answer"] if finding and finding.counts else ""
    payload = {"task": task.title, "answer": wording.clipped(answer, _LONGEST_ANSWER)}
    cause = publishing.Cause.of(behind) if (behind := event.behind(hive, task.note)) else None
    marks = next(map(grants.marks_in, grants.ceilings(hive, task.note)), {})
    marks |= {"company": task.company} if task.company else {}
    outcome = publishing.publish(hive, name, task.id or task.path, payload, None, cause, marks)
    hive.vault.edit(task.note, {"emitted": True})
    return News("problem", task.title, outcome.reason) if outcome.status == "cut" else None
