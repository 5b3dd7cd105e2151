"""Something that happened, with a payload that is only ever data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.vault import durations
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.resolving import Resolver


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Event(Record):
    kind = Kind.EVENT

    status: Literal["pending", "delivered", "dropped", "cut"]
    depth: int
    id: str = ""
    event: str = ""
    key: str = ""
    happened: str | None = None
    reached: Sequence[str] = ()
    origin_id: str | None = None

    @property
    def happened_at(self) -> float:
        return durations.moment(self.happened) if self.happened else self.note.saved_at


def behind(hive: Hive, task: Note) -> Event | None:
    """The one that a task was made for, or a goal that it is a part of."""
    for note in (task, *hive.origins_of(task)):
        if link := note.kind is Kind.TASK and note.properties.get("fired_on"):
            hive.vault.refresh(f"{link[2:-2]}.md")
            found = Resolver(hive.vault.index).resolve(link, Kind.EVENT, note)
            return Event.of(found) if found else None
    return None
