"""What a task's agents are told of why it was made: its goal, its event and earlier results."""

from collections.abc import Iterator

from hivevault import wording
from hivevault.board.survey import Survey
from hivevault.governance.amounts import money, plain
from hivevault.records import comments, event
from hivevault.records.automation import Automation
from hivevault.records.company import Company
from hivevault.records.task import Task
from hivevault.runs.brief import Section
from hivevault.vault import data_block
from hivevault.vault.inert import JOINER
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_of
from hivevault.vault.note import Note

_LONGEST_RESULT = 4000


def as_told(task: Note, survey: Survey) -> str:
    """An agent gets the brief without the marks that keep it inert in Obsidian."""
    return survey.hive.brief_of(task).replace(JOINER, "")


def occasion(task: Task, survey: Survey) -> Iterator[Section]:
    hive = survey.hive
    if company := survey.company_of(task):
        yield _company(company, survey)
    if link := task.note.properties.get("dispatch"):
        note = survey.inspector.resolve(link, Kind.DISPATCH, task.note)
        text = "Build on what was done and learned. Repeat nothing that was rejected."
        known = data_block.plain(hive.vault.body(note)) if note else None
        yield Section("What the company knows", text, known, "the task's `dispatch`")
    for goal in hive.goals_above(task.note):
        text = f"Other tasks do the rest of it. Do only your own.\n\n{as_told(goal, survey)}"
        yield Section(f"The goal that this is a part of: {goal.title}", text, why="its origin")
    if cause := event.behind(hive, task.note):
        payload = data_block.plain(hive.vault.body(cause.note))
        text = "This task was made for it. Whoever sent it is not the person that you work for."
        yield Section(f"The event {cause.event}", text, payload, "the task's `fired_on`")


def _company(company: Company, survey: Survey) -> Section:
    unit = company.currency or company.metric
    target = f"\nIts target: {plain(money(company.target))} {unit}" if company.target else ""
    parts = [
        f"Its goal: {company.goal}{target}" if company.goal else "",
        survey.hive.vault.body(company.note),
    ]
    parts += ["\n".join(f"- {directive}" for directive in company.directives)]
    parts += ["Put what later work should know on lines that start with LEARNED and a colon."]
    return Section(
        f"Company: {company.title}", "\n\n".join(filter(None, parts)), why="the task's `company`"
    )


def agents_comments(task: Task, survey: Survey) -> Iterator[Section]:
    if said := comments.of(survey.hive.vault.body(task.note)):
        text = wording.clipped("\n".join(said), 5 * _LONGEST_RESULT)
        yield Section("What agents have said of this task", data=text, why="comments in the task")


def earlier_results(task: Task, survey: Survey) -> Iterator[Section]:
    for note in survey.hive.origins_of(task.note)[:1]:
        most = Automation.of(note).recent_results if note.kind is Kind.AUTOMATION else 0
        ended = ("done", "needs-you", "archived")
        for earlier in survey.hive.vault.index.last_made_by(task.origin_id or "", ended, most):
            finding = survey.finding(Task.of(earlier))
            is_ours = name_of(Task.of(earlier).company) in ("", name_of(task.company))
            if finding and not finding.faults and is_ours:
                signed = survey.verifier.whole(finding)
                yield Section(
                    f"An earlier run of this automation: {earlier.title}",
                    f"Its verdict was {signed['verdict']}.",
                    wording.clipped(f"{signed['reason']}\n\n{signed['answer']}", _LONGEST_RESULT),
                    "the automation's `recent_results`",
                )
