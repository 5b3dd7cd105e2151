"""A task's `delivered`: links to its accepted deliverables, and to those of the tasks below it."""

from typing import Any

from hivevault.board.survey import Survey
from hivevault.evaluation.verifying import Finding
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in, target_of, wikilink

_MOST_LINKS = 50
_OURS = f"[[{Kind.DELIVERABLE}/"


def changes_for(task: Task, accepted: Finding | None, survey: Survey) -> dict[str, Any]:
    """Nothing where it is right already, or where the person uses that property for their own."""
    present = task.note.properties.get("delivered", [])
    if not all(link.startswith(_OURS) for link in present):
        return {}
    below = (link for child in _children(task, survey) for link in child.get("delivered", ()))
    paths = [*_own(accepted, survey), *(link[2:-2] for link in below if link.startswith(_OURS))]
    targets = list(dict.fromkeys(map(target_of, paths)))[:_MOST_LINKS]
    # As they read back, which for a name such as `a .md` is not as they are written.
    if present == [f"[[{target_of(wikilink(target))}]]" for target in targets]:
        return {}
    return {"delivered": [wikilink(target, _label(target, task)) for target in targets] or None}


def _label(target: str, task: Task) -> str:
    """A child's file is named with its task, whose title and id are the folder's name."""
    folder, _, inside = target.removeprefix(f"{Kind.DELIVERABLE}/").partition("/")
    title, _, task_id = folder.rpartition(" ")
    return inside if task_id == task.id else f"{title}: {inside}"


def upkeep(task: Task, survey: Survey) -> dict[str, Any]:
    """For a task at rest. One without the property, a parent or children is left alone."""
    if task.note.properties.keys().isdisjoint(("delivered", "parent")) and not _children(
        task, survey
    ):
        return {}
    finding = survey.finding(task) if task.is_finished else None
    if finding and finding.is_from_stranger:
        return {}
    return changes_for(task, finding if finding and finding.counts else None, survey)


def _own(accepted: Finding | None, survey: Survey) -> list[str]:
    signed = accepted.predicate if accepted else None
    if not signed or not signed["folder"] or not signed["deliverables"]:
        return []
    folder = survey.verifier.folder_of(signed).relative_to(survey.hive.root)
    return [f"{folder}/{entry['shown'] or entry['file']}" for entry in signed["deliverables"]]


def _children(task: Task, survey: Survey) -> list[Any]:
    """Their properties."""
    return [
        note.properties
        for note in sorted(survey.hive.vault.index.linking("parent", name_in(task.path)))
        if note.path != task.path
        and survey.inspector.resolve(note.properties["parent"], Kind.TASK, note) == task.note
    ]
