"""One branch of a company's work, with what was known when it began."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.vault.layout import Kind

Occasion = Literal["cycle", "replay", "redirect", "preview", "revenue"]
BRANCHING = ("pending", "sent", "failed")
"""The statuses of all but earnings, which may be many."""
DISPATCH_STATUSES = (*BRANCHING, "recorded")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Dispatch(Record):
    kind = Kind.DISPATCH

    id: str
    status: Literal["pending", "sent", "failed", "recorded"]
    occasion: Occasion
    origin_id: str
    fired_at: str
    progress: float
    replay: bool
    engine: str | None = None
    launch_id: str | None = None
    task_id: str | None = None
    proposal_id: str | None = None
    called_at: str | None = None
    verdict: str | None = None
    reason: str = ""
