"""An outcome that a person wants a company for, and their terms."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.vault.layout import Kind


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Blueprint(Record):
    kind = Kind.BLUEPRINT

    status: Literal["draft", "ready", "founded", "rejected"]
    privacy: Literal["private-first", "balanced", "cloud-ok"]
    budget: str
    pace: str
    name: str = ""
    id: str = ""
