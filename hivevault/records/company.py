"""A company: a charter, a goal, a crew, and the caps on what they spend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in, name_of, target_of
from hivevault.vault.note import Note


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Company(Record):
    kind = Kind.COMPANY

    engine: Literal["crew", "aeon"]
    privacy: Literal["private-first", "balanced", "cloud-ok"]
    stage: str
    cadence: str
    launched: bool
    frozen: bool
    progress: float
    id: str = ""
    goal: str = ""
    metric: str = ""
    target: float | None = None
    currency: str | None = None
    directives: Sequence[str] = ()
    backlog: Sequence[str] = ()
    crew: Sequence[str] = ()
    project: str | None = None
    workspace: str = ""
    skill: str = ""
    home: str | None = None
    launch_id: str | None = None
    approve_above: float | None = None

    @property
    def name(self) -> str:
        """As links give it."""
        return name_in(self.path)

    @cached_property
    def members(self) -> list[str]:
        return list(dict.fromkeys(map(name_of, self.crew)))

    def entries(self, name: str) -> Iterator[tuple[str, str, str]]:
        """Of a list of `Name: value`: each whole, its name and its value."""
        for entry in self.note.properties.get(name, ()):
            # A role may have a colon in it, and elsewhere the name may.
            key, _, value = entry.partition(": ") if name == "roles" else entry.rpartition(": ")
            yield entry, target_of(key), value

    def pairs(self, name: str) -> dict[str, str]:
        return {key: value for _, key, value in self.entries(name)}

    def of_member(self, name: str, agent_path: str) -> str | None:
        own = name_in(agent_path)
        return next((value for key, value in self.pairs(name).items() if name_in(key) == own), None)


class Companies:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, hive: Hive) -> None:
        self._index = hive.vault.index

    @cached_property
    def all(self) -> list[Company]:
        return [Company.of(note) for note in sorted(self._index.of_kind(Kind.COMPANY))]

    def employing(self, agent_path: str) -> list[Company]:
        """More than one is a conflict."""
        return [Company.of(n) for n in sorted(self._index.linking("crew", name_in(agent_path)))]

    def conflicts_of(self, company: Company) -> list[tuple[str, Note]]:
        """Each member's link with the other company that has it."""
        return [
            (link, other.note)
            for link in company.crew
            for other in self.employing(link[2:-2])
            if other.path != company.path
        ]
