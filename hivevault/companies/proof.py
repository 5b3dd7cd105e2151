"""A company's proof pack: all its tasks, and the dispatches that nothing was seen of."""

import sys
from dataclasses import replace
from pathlib import Path

from hivevault.board.proof import entry_of
from hivevault.board.survey import Survey
from hivevault.companies import dispatches
from hivevault.errors import Refusal
from hivevault.evaluation import proof_pack
from hivevault.evaluation.proof_pack import Entry
from hivevault.records.company import Company
from hivevault.records.task import STATUSES, Task
from hivevault.vault.note import Note

_UNOBSERVED = "It is unobserved: another system had the work, and hivevault checked none of it."


def export(company: Company, survey: Survey, target: Path) -> list[Entry]:
    hive = survey.hive
    notes = hive.vault.index.of_company(company.name, STATUSES, sys.maxsize)
    notes += hive.vault.index.with_status(Task.kind, None)
    entries = [_of_task(Task.of(n), survey) for n in sorted(notes) if _is_of(company, n, survey)]
    entries += [
        Entry(dispatch.title, f"dispatches/{dispatch.id}", None, [_UNOBSERVED])
        for dispatch in reversed(dispatches.latest(hive, company, sys.maxsize))
        if dispatch.verdict == "unobserved"
    ]
    if not entries:
        raise Refusal(f"{company.title} has no task and no dispatch to show yet. Launch it first.")
    proof_pack.write(target, entries, hive.machine, company.title)
    return entries


def _is_of(company: Company, task: Note, survey: Survey) -> bool:
    """Two companies in different folders can share a name."""
    own = survey.company_of(Task.of(task))
    return own is not None and own.path == company.path


def _of_task(task: Task, survey: Survey) -> Entry:
    entry = entry_of(task, survey)
    if survey.hive.receipts_of(task.id) or task.note.problems:
        return entry
    if task.is_only_its_parts:
        return replace(entry, gaps=["It is a goal, and only its parts have receipts."])
    said = (
        "called done, and nothing checked it" if task.is_finished else f"not done but {task.status}"
    )
    return replace(entry, gaps=[*entry.gaps, f"The task is {said}."])
