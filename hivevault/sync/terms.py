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
from hivevault.vault.layout import Kind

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
