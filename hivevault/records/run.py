"""One go of one agent at one task."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.records.task import Verdict
from hivevault.vault.layout import Kind
from hivevault.vault.scanning import digest_of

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
    brief: str = ""


def body_digest(body: str) -> str:
    """Short, and led by a letter: it only has to tell a task from a reworded copy."""
    return "b" + digest_of(body.strip().encode())[:10]
