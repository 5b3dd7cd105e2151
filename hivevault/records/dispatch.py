"""One branch of a company's work, with what was known when it began."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.vault.layout import Kind

Occasion = Literal["cycle", "replay", "redirect", "preview", "revenue"]
DISPATCH_STATUSES = ("pending", "sent", "failed")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Dispatch(Record):
    kind = Kind.DISPATCH

    id: str
    status: Literal["pending", "sent", "failed"]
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
