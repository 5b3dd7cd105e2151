"""Takes the steps that only write notes."""

from hivevault.board import landing
from hivevault.board.news import News
from hivevault.board.steps import Close, Endorse, Rewrite
from hivevault.board.survey import Survey
from hivevault.governance import proposals
from hivevault.records.task import Task
from hivevault.vault.links import wikilink


def write(step: Rewrite | Close | Endorse, task: Task, survey: Survey) -> News | None:
    hive = survey.hive
    survey.forget(task)
    if isinstance(step, Endorse):
        landing.endorse(hive, task, step)
        return None
    if isinstance(step, Close):
        proposals.close(hive, step.proposal, step.status, step.reason)
        is_routine = step.status == "superseded" and step.proposal.decision is None
        return None if is_routine else News("decided", step.proposal.title, step.reason)
    changes = dict(step.changes)
    if step.ask:
        changes["proposal"] = wikilink(proposals.propose(hive, step.ask, task).title)
    hive.vault.edit(task.note, task.sparing(changes))
    if changes.get("status") == "done":
        return News("done", task.title, step.reason)
    is_for_person = step.ask or changes.get("status") == "needs-you"
    return News("needs-you", task.title, step.reason) if is_for_person else None
