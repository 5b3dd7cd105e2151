"""A machine, as its note in the vault has it."""

from collections.abc import Sequence
from dataclasses import dataclass

from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.vault.layout import Kind


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Member(Record):
    kind = Kind.MACHINE

    public_key: str = ""
    syncs: bool = False
    agents: Sequence[str] = ()
    projects: Sequence[str] = ()

    @property
    def name(self) -> str:
        return str(self.note.properties.get("machine_name", self.title))


def members(hive: Hive) -> list[Member]:
    return [Member.of(note) for note in sorted(hive.vault.index.of_kind(Kind.MACHINE))]
