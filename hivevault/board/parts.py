"""How a goal and the tasks that it was split into bear on each other."""

from hivevault.board import rollup
from hivevault.board.steps import Rewrite, Wait
from hivevault.board.survey import Survey
from hivevault.records.task import UNDER_WAY, Task
from hivevault.vault.layout import Kind


def finish(task: Task, survey: Survey) -> Rewrite:
    changes = {**UNDER_WAY, "status": "done", **rollup.changes_for(task, None, survey)}
    return Rewrite(changes, "All its parts are accepted.")


def reopening(task: Task, survey: Survey) -> Rewrite | None:
    """By the parts' columns alone, which all machines see alike. Their receipts they may not."""
    parts = survey.parts(task) if task.is_only_its_parts else []
    if unfinished := next((p for p in parts if not (p.is_finished or p.note.problems)), None):
        return Rewrite({"status": "ready"}, f"Its part {unfinished.title} is not finished.")
    return None


def wait_for_goal(task: Task, survey: Survey) -> Wait | None:
    """A goal that is put aside takes with it the parts that have not begun."""
    for note in survey.hive.origins_of(task.note):
        goal = Task.of(note)
        if note.kind is Kind.TASK and goal.status in ("ideas", "archived") and not note.problems:
            reason = f"It is a part of {goal.title}, which is in {goal.status}."
            return Wait(f"{reason} Move that to ready, or delete this task's `origin_id`.", False)
    return None
