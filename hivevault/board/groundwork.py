"""What a task rests on: the tasks before it, its parts, and the goals above it."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hivevault.records import event
from hivevault.records.task import Task
from hivevault.vault.note import Note

if TYPE_CHECKING:
    from hivevault.board.survey import Survey


def results_for(tasks: list[Task], survey: "Survey") -> list[Task]:
    """These tasks, but a goal that has no result of its own stands for its parts."""
    found, pending = dict[str, Task](), deque(tasks)
    while pending:
        if (task := pending.popleft()).path not in found:
            found[task.path] = task
            pending += survey.parts(task) if task.is_only_its_parts else ()
    return [task for task in found.values() if not task.is_only_its_parts]


def of(task: Task, survey: "Survey") -> list[Task]:
    """The tasks whose results it gets."""
    return results_for([*survey.dependencies(task), *survey.parts(task)], survey)


def behind(tasks: list[Task], survey: "Survey") -> list[Task]:
    """These tasks, and every one whose words or results can reach their agents, however far."""
    found, opened, pending = dict[str, Note](), set[str](), deque(tasks)
    while pending:
        if (task := pending.popleft()).path in opened:
            continue
        opened.add(task.path)
        # The other parts of a goal above it do not reach it.
        pending += survey.parts(task)
        for note in (task.note, *survey.hive.origins_of(task.note)):
            if note.path not in found:
                found[note.path] = note
                pending += _handed_to(note, survey)
    return [Task.of(note) for note in found.values()]


def unmet(task: Task, survey: "Survey") -> str | None:
    """Why a task releases nothing, in a few words."""
    if survey.inspector.problems(task.note):
        return "it has a problem; see `hivevault check`"
    if task.agent_request:
        return (
            None if task.agent_request == "approved" else f"a request that is {task.agent_request}"
        )
    if not task.is_finished:
        return task.status
    if objection := survey.objection_to_done(task):
        return f"{task.status}, but not accepted: {objection.rstrip('.')}"
    if task.status == "archived" and (task.waiting_on or _was_given_up(task, survey)):
        return "archived unfinished"
    return None


def unmet_part(goal: Task, survey: "Survey") -> str | None:
    for part in results_for(survey.parts(goal), survey):
        if why := unmet(part, survey):
            return f"Its part {part.title} is not met ({why})."
    return None


def persons_words(task: Task, survey: "Survey") -> str:
    """Its brief, those of the goals above it, and its charter."""
    hive = survey.hive
    charter = [company.note] if (company := survey.company_of(task)) else []
    return "\n\n".join(map(hive.brief_of, [task.note, *hive.goals_above(task.note), *charter]))


def _handed_to(note: Note, survey: "Survey") -> Iterator[Task]:
    hive = survey.hive
    yield from survey.dependencies(Task.of(note))
    if cause := "fired_on" in note.properties and event.behind(hive, note):
        # The event of a task's `emits` has that task's id for its key.
        for sender in filter(None, (cause.key, cause.note.properties.get("started_in"))):
            yield from map(Task.of, hive.owners_of(sender))


def _was_given_up(task: Task, survey: "Survey") -> bool:
    """A person's own to-do may have been done by hand. What hivevault made was for an agent."""
    if not task.origin_id or task.is_only_its_parts:
        return False
    finding = survey.finding(task)
    return not (finding and finding.counts)
