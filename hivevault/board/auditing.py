"""Verifies the receipts of a vault, and that each task that says `done` has one."""

from dataclasses import dataclass

from hivevault.board import groundwork
from hivevault.board.survey import FOLDERS, Survey
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


@dataclass(frozen=True)
class Audit:
    note: Note
    """A receipt, or a task that lacks one."""
    verdict: str | None
    faults: list[str]
    is_current: bool
    """False where a later receipt has replaced it or its task is gone."""


def audit(hive: Hive, name: str | None) -> list[Audit]:
    """Of all notes, or of the one task or receipt that is named."""
    hive.vault.refresh(*FOLDERS)
    survey, index = Survey(hive), hive.vault.index
    if name is None:
        tasks, receipts = index.with_status(Kind.TASK, "done"), index.of_kind(Kind.RECEIPT)
    elif (note := hive.vault.find(name, Kind.TASK, Kind.RECEIPT)).kind is Kind.RECEIPT:
        tasks, receipts = [], [note]
    else:
        task = Task.of(note)
        tasks, receipts = [note], hive.receipts_of(task.id) if _owns_its_id(task, survey) else []
        for part in groundwork.results_for(survey.parts(task), survey):
            receipts += hive.receipts_of(part.id)
        if (
            not receipts
            and not (task.status == "done" and survey.needs_receipt(task))
            and not note.problems
        ):
            raise Refusal(f"{task.title} has no receipt yet. See `hivevault why {task.title!r}`.")
    audits = [_of_receipt(receipt, survey) for receipt in receipts]
    audits += filter(None, (_of_task(Task.of(note), survey) for note in tasks))
    return sorted(audits, key=lambda found: found.note.path)


def _owns_its_id(task: Task, survey: Survey) -> bool:
    owner = survey.inspector.owner_of(task.id) if task.id else task.note
    return owner is not None and owner.path == task.path


def _of_receipt(receipt: Note, survey: Survey) -> Audit:
    owner = survey.inspector.owner_of(receipt.properties.get("task_id", ""))
    task = Task.of(owner) if owner else None
    # Once its contract and verdict are gone, a task no longer rests on its receipt.
    latest = survey.finding(task) if task and (task.contract or task.verdict) else None
    is_current = latest is not None and latest.receipt.path == receipt.path
    finding = latest if latest and is_current else survey.verifier.alone(receipt)
    verdict = "overridden" if finding.signed("override") else finding.signed("verdict")
    return Audit(receipt, verdict, [f.text for f in finding.faults], is_current)


def _of_task(task: Task, survey: Survey) -> Audit | None:
    """Faults in a task's own receipt are told under that receipt."""
    if problems := survey.inspector.problems(task.note):
        cause = f"It cannot be verified: {problems[0].cause}."
        is_relevant = task.contract or task.note.problems
        return Audit(task.note, None, [cause], is_current=True) if is_relevant else None
    finding = survey.finding(task)
    objection = survey.objection_to_done(task) if task.status == "done" else None
    if objection and not (finding and finding.faults):
        return Audit(task.note, None, [f"It is marked done. {objection}"], is_current=True)
    return None
