"""One go of one agent at one task."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.records.task import Verdict
from hivevault.vault.layout import Kind

RunStatus = Literal["running", "finished", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Run(Record):
    kind = Kind.RUN

    id: str
    status: RunStatus
    task_id: str
    number: int
    attempt: int
    interruptions: int = 0
    task: str = ""
    agent: str = ""
    machine: str = ""
    started: str = ""
    verdict: Verdict | None = None
    reason: str = ""
