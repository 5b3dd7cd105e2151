"""A note that makes a task on a schedule, or for each event of a name."""

from collections.abc import Sequence
from dataclasses import dataclass

from hivevault.records.record import Record
from hivevault.vault.layout import Kind


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Automation(Record):
    kind = Kind.AUTOMATION

    enabled: bool
    run_now: bool
    status: str
    stale_after: str
    recent_results: int
    id: str = ""
    schedule: str | None = None
    timezone: str | None = None
    event: str | None = None
    understood_as: str = ""
    next_runs: Sequence[str] = ()
