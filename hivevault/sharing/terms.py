"""What a sync takes from the vault and from this machine, read once for any thread to use."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.host.secrets import Secrets
from hivevault.records.hive import Hive
from hivevault.sync.leaks import Scanner
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.receiving import Arrival
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.note import Note

# A shorter value may be an ordinary word, and would hold back every note that has it.
_SHORTEST_STORED, _SHORTEST_VARIABLE = 8, 16


class Terms(NamedTuple):
    machine: Machine
    ref_prefix: str
    variables: frozenset[str]
    """The names that agents are given."""
    not_secrets: frozenset[str]

    @classmethod
    def of(cls, hive: Hive) -> "Terms":
        settings = hive.settings()
        is_unread = settings.note.problems and "ref_prefix" not in settings.note.properties
        if is_unread and "ref_prefix" in hive.vault.text(settings.note):
            raise Refusal(f"Where the claims are kept cannot be read. {settings.note.problems[0]}")
        agents = hive.vault.index.of_kind(Kind.AGENT)
        variables = frozenset(name for note in agents for name in note.properties.get("env", ()))
        return cls(hive.machine, settings.ref_prefix, variables, frozenset(settings.not_secrets))

    def scanner(self) -> Scanner:
        stamps = tuple(map(_stamp, self.machine.secrets.files))
        return Scanner(_values(self.machine.secrets, self.variables, stamps), self.not_secrets)


def proposal_for(conflict: Conflict) -> tuple[str, bytes]:
    """Most syncs have none, and need not import what it takes."""
    from hivevault.governance import conflicts

    return conflicts.proposal_for(conflict)


def receive(hive: Hive, arrival: Arrival) -> list[Note]:
    """Writes its files, to be acted on at once. Gives each of its notes as it was and as it is."""
    arrival.write_files(proposal_for)
    vault, paths = hive.vault, arrival.changes.keys() | arrival.merged
    paths = {p for p in paths if p.startswith(f"{HIVE}/") and kind_of(p) is not Kind.DELIVERABLE}
    former = vault.refresh(*paths, is_sure=True)
    being_typed = {note.path for note in former if note.typed_at} & arrival.merged
    vault.mark_settled(paths - being_typed)
    return former + [note for path in paths if (note := vault.index.note(path))]


def _stamp(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


@lru_cache(maxsize=1)
def _values(secrets: Secrets, variables: frozenset[str], stamps: object) -> dict[str, str]:
    """A keyring is slow, and a locked one must not stop the sync."""
    values = {}
    shortest = dict.fromkeys(variables, _SHORTEST_VARIABLE)
    for name, least in (shortest | dict.fromkeys(secrets.names(), _SHORTEST_STORED)).items():
        with suppress(Refusal):
            if len(value := secrets.get(name) or "") >= least:
                values[name] = value
    return values
