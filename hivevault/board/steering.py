"""Finds what a person has added to a task since an agent was briefed on it."""

from dataclasses import replace

from hivevault.board import briefing
from hivevault.board.attempt import Attempt
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs.brief import Brief, Section
from hivevault.vault import markdown


def pass_on(attempt: Attempt, task: Task, survey: Survey, *, has_settled: bool) -> None:
    """Half-typed text is not sent, and the run does not end as if there were none."""
    if attempt.plan.worker is None or task.note.digest == attempt.heard.task.note.digest:
        return
    mailbox, heard = attempt.plan.worker.mailbox, attempt.heard
    body = survey.hive.brief_of(task.note)
    added = markdown.added_lines(heard.body, body)
    is_news = bool(added or set(task.attachments) - set(heard.task.attachments))
    if is_news and not has_settled:
        mailbox.is_being_written = True
        return
    brief = heard.brief
    if is_news:
        brief = briefing.compose(task, Start("work", attempt.plan.agent), survey)
        known = {item.name for item in heard.brief.inputs}
        inputs = [item for item in brief.inputs if item.name not in known]
        names = {f"Input: {item.name}" for item in inputs}
        text = added or "They have attached more."
        sections = [Section("The person adds, while you work", text, why="added to the task")]
        sections += [section for section in brief.sections if section.heading in names]
        mailbox.waiting.append(Brief(sections, inputs))
    attempt.heard = replace(heard, task=task, body=body, brief=brief)
    mailbox.is_being_written = False


def appended_since(run: Run, body: str) -> str:
    """What follows the brief that `run` had, if the body still begins with that."""
    body = body.strip()
    return body[run.brief_length :].strip() if run.was_asked_the_start_of(body) else ""
