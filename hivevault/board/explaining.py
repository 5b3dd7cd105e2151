"""Answers about the whole board, read from the same decisions that the reconciler takes."""

from dataclasses import dataclass

from hivevault.board.admitting import queue_position
from hivevault.board.deciding import decide
from hivevault.board.steps import Rest, Start, Step
from hivevault.board.survey import Survey
from hivevault.records.task import Task
from hivevault.vault.layout import Kind


@dataclass(frozen=True)
class Outlook:
    task: Task
    step: Step


def outlook(survey: Survey, *, with_done: bool = False) -> list[Outlook]:
    """What would happen to each task that is not at rest, those that would start first in front."""
    index = survey.hive.vault.index
    statuses = ["working", "ready", *(["needs-you", "done"] if with_done else [])]
    notes = [note for status in statuses for note in index.with_status(Kind.TASK, status)]
    tasks = sorted(map(Task.of, notes), key=queue_position)
    steps = [Outlook(task, decide(task, survey)) for task in tasks]
    steps = [
        o for o in steps if o.task.status in ("working", "ready") or not isinstance(o.step, Rest)
    ]
    return sorted(steps, key=lambda o: not isinstance(o.step, Start))
