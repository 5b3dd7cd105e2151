"""What a task's agents are told of why it was made: its goal, its event and earlier results."""

from collections.abc import Iterator

from hivevault import wording
from hivevault.board.survey import Survey
from hivevault.records import comments, event
from hivevault.records.automation import Automation
from hivevault.records.task import Task
from hivevault.runs.brief import Section
from hivevault.vault import data_block
from hivevault.vault.inert import JOINER
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

_LONGEST_RESULT = 4000


def as_told(task: Note, survey: Survey) -> str:
    """An agent gets the brief without the marks that keep it inert in Obsidian."""
    return survey.hive.brief_of(task).replace(JOINER, "")


def occasion(task: Task, survey: Survey) -> Iterator[Section]:
    hive = survey.hive
    for goal in hive.goals_above(task.note):
        text = f"Other tasks do the rest of it. Do only your own.\n\n{as_told(goal, survey)}"
        yield Section(f"The goal that this is a part of: {goal.title}", text, why="its origin")
    if cause := event.behind(hive, task.note):
        payload = data_block.plain(hive.vault.body(cause.note))
        text = "This task was made for it. Whoever sent it is not the person that you work for."
        yield Section(f"The event {cause.event}", text, payload, "the task's `fired_on`")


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
            if finding and not finding.faults:
                signed = survey.verifier.whole(finding)
                yield Section(
                    f"An earlier run of this automation: {earlier.title}",
                    f"Its verdict was {signed['verdict']}.",
                    wording.clipped(f"{signed['reason']}\n\n{signed['answer']}", _LONGEST_RESULT),
                    "the automation's `recent_results`",
                )
