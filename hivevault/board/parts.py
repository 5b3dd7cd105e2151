"""How a goal and the tasks that it was split into bear on each other."""

import re
from typing import Any

from hivevault.board import rollup
from hivevault.board.steps import Rewrite, Wait
from hivevault.board.survey import Survey
from hivevault.records.task import UNDER_WAY, Task
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


def finish(task: Task, survey: Survey) -> Rewrite:
    changes = {**UNDER_WAY, "status": "done", **rollup.changes_for(task, None, survey)}
    return Rewrite(changes, "All its parts are accepted.")


def reopening(task: Task, survey: Survey) -> Rewrite | None:
    """By the parts' columns alone, which all machines see alike. Their receipts they may not."""
    parts = survey.parts(task) if task.is_only_its_parts else []
    if unfinished := next((p for p in parts if not (p.is_finished or p.note.problems)), None):
        return Rewrite({"status": "ready"}, f"Its part {unfinished.title} is not finished.")
    return None


def wait_for_origin(task: Task, survey: Survey) -> Wait | None:
    """A goal that is put aside takes its parts with it. One that is broken may have caps."""
    origins = survey.hive.origins_of(task.note)
    last = [task.note, *origins][-1]
    for note in [*origins, *_unreadable_origins(last, survey)]:
        if note.problems:
            return Wait(f"What made it has a problem: {note.problems[0]}", False, is_a_hold=True)
        goal = Task.of(note)
        is_aside = note.kind is Kind.TASK and goal.status in ("ideas", "archived")
        if is_aside and (goal.parts or goal.is_to_be_split):
            reason = f"It is a part of {goal.title}, which is in {goal.status}."
            return Wait(f"{reason} Move that to ready, or delete this task's `origin_id`.", False)
    return None


def awaiting_them(goal: Task, survey: Survey) -> dict[str, Any]:
    """For a goal that has just got its parts. From `working` it would go on from an old result."""
    return UNDER_WAY | ({"status": "ready"} if survey.hive.runs_of(goal.id) else {})


def _unreadable_origins(note: Note, survey: Survey) -> list[Note]:
    if note.kind is not Kind.TASK or not (origin_id := note.properties.get("origin_id")):
        return []
    vault = survey.hive.vault
    broken = (n for kind in (Kind.TASK, Kind.AUTOMATION) for n in vault.index.with_problems(kind))
    return [n for n in broken if re.search(rf"(?m)^\W*id\W+{origin_id}", vault.text(n))]
