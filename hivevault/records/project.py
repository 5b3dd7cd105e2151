"""A git repository that tasks work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Project(Record):
    kind = Kind.PROJECT

    repo: str | None = None
    branch: str | None = None
    setup: Sequence[str] = ()

    def place_on(self, hive: Hive) -> Path | None:
        """Where this machine's checkout should be. A relative `path` starts at the vault."""
        local = {fold(title): path for title, path in hive.machine.settings.projects.items()}
        path = local.get(fold(self.title)) or self.note.properties.get("path")
        return (hive.root / Path(path).expanduser()).resolve() if path else None

    def checkout_on(self, hive: Hive) -> Path | None:
        place = self.place_on(hive)
        return place if place and (place / ".git").exists() else None
