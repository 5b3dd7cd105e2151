"""Work that an agent has asked of another, and whose answer it waits for."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.vault.layout import Kind


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Subagent(Record):
    kind = Kind.SUBAGENT

    status: Literal["open", "done", "failed"]
    depth: int
    max_chars: int
    id: str = ""
    started_by: str = ""
    asked_in: str | None = None
    asked: str = ""
    runtime: str | None = None
    machine: str | None = None
    origin_id: str | None = None
    reason: str = ""

    def is_wanted(self, hive: Hive) -> bool:
        """It ends with the run that asked for it."""
        runs = hive.vault.index.with_id(Kind.RUN, self.asked_in or "")
        is_awaited = not self.asked_in or any(n.properties.get("status") == "running" for n in runs)
        return self.status == "open" and is_awaited


def open_ones(hive: Hive) -> list[Subagent]:
    return [Subagent.of(note) for note in hive.vault.index.with_status(Kind.SUBAGENT, "open")]
