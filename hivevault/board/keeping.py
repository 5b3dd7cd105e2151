"""Which runs' files a task may yet go on from."""

from collections.abc import Iterable

from hivevault.records.hive import Hive
from hivevault.records.run import ROLES, Run
from hivevault.vault.layout import Kind

# A run that was cut off early leaves the files of one before it to go on from.
_LAST = 3


def runs_in_use(hive: Hive, tasks_under_way: Iterable[str]) -> set[str]:
    index = hive.vault.index
    waiting = index.with_status(Kind.TASK, "working") + index.with_status(Kind.TASK, "ready")
    running = (note.properties for note in index.with_status(Kind.RUN, "running"))
    asked = (note.properties for note in index.with_status(Kind.PROPOSAL, "pending"))
    ids = {*tasks_under_way, *(note.properties.get("id") for note in waiting)}
    ids |= {run.get("task_id") for run in running}
    ids |= {proposal.get("task_id") for proposal in asked if proposal.get("kind") == "question"}
    return {run.id for task_id in ids for run in _own_runs(hive, task_id)[-_LAST:]}


def _own_runs(hive: Hive, task_id: str | None) -> list[Run]:
    return [run for run in hive.runs_of(task_id, ROLES) if run.machine == hive.machine.name]
