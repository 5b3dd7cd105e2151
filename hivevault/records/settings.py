"""The vault's settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from hivevault.records.record import Record
from hivevault.vault import durations
from hivevault.vault.layout import Kind

FORMAT = 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Settings(Record):
    kind = Kind.SETTINGS

    format: int
    settle: str
    max_runs: int
    max_parts: int
    max_silence: str
    stopped: bool
    digest_at: str
    whole_vault: bool
    sync_every: str
    lease: str
    ref_prefix: str
    not_secrets: Sequence[str] = ()

    @property
    def lease_seconds(self) -> float:
        return durations.seconds(self.lease)

    @property
    def settle_seconds(self) -> float:
        return durations.seconds(self.settle)
