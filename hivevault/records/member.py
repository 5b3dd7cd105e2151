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
    has_unshared_notes: bool = False
    agents: Sequence[str] = ()
    projects: Sequence[str] = ()

    @property
    def name(self) -> str:
        return str(self.note.properties.get("machine_name", self.title))


def members(hive: Hive) -> list[Member]:
    return [Member.of(note) for note in sorted(hive.vault.index.of_kind(Kind.MACHINE))]


def note_keepers(hive: Hive) -> list[Member]:
    """Those that have the person's other notes, if some machine has only what git carries."""
    syncing = [member for member in members(hive) if member.syncs]
    keepers = [member for member in syncing if member.has_unshared_notes]
    return keepers if len(keepers) < len(syncing) else []


def lacks_notes(hive: Hive) -> bool:
    """Whether a link that leads nowhere on this machine may lead somewhere on another."""
    keepers = note_keepers(hive)
    return bool(keepers) and all(member.name != hive.machine.name for member in keepers)
