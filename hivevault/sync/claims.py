"""Which machine works on which task, and who is about. It is one commit, on a ref of its own.

A lease runs by the clock of whoever watches it: a machine whose beat has stayed the same for a
whole lease has lapsed. So no two clocks need agree.
"""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from hivevault.errors import Refusal

PRESENCE_SECONDS = 600.0
"""How often a machine that watches and has no claim says so."""
_FILE = "claims.json"
_FORMAT = 1


class Claim(NamedTuple):
    machine: str
    nonce: str
    title: str
    holds: Sequence[str] = ()
    """Rows for the ledger: what a run that has not begun is going to reserve."""


class Presence(NamedTuple):
    beat: str
    at: float
    lease: float
    is_watching: bool


@dataclass(frozen=True)
class Claims:
    by_task: Mapping[str, Claim] = field(default_factory=dict)
    machines: Mapping[str, Presence] = field(default_factory=dict)
    beats_seen_at: Mapping[str, float] = field(default_factory=dict)
    """When this machine first saw each machine's present beat."""
    seen_at: float = 0
    trouble: str = ""
    """Why this machine's last sync failed."""

    @classmethod
    def kept_in(cls, local: Path) -> "Claims":
        """As this machine last saw them."""
        try:
            return cls._parsed((local / _FILE).read_bytes())
        except (FileNotFoundError, ValueError):
            return cls()

    def keep_in(self, local: Path) -> None:
        if self == self.kept_in(local):
            return
        draft = local / f"{_FILE}.{os.getpid()}"
        draft.write_text(json.dumps(vars(self)))
        draft.replace(local / _FILE)

    @property
    def text(self) -> str:
        """The message of its commit."""
        shared = {"format": _FORMAT, "by_task": self.by_task, "machines": self.machines}
        return f"Claims\n\n{json.dumps(shared)}\n"

    def after_reading(self, body: str) -> "Claims":
        try:
            fields = json.loads(body) if body else {"format": _FORMAT}
            if fields.pop("format") != _FORMAT:
                raise ValueError(body)
            return self.after_seeing(self._of(fields))
        except (ValueError, TypeError, LookupError, AttributeError):
            raise Refusal("The claims on the remote cannot be read. Upgrade hivevault.") from None

    def after_seeing(self, newer: "Claims") -> "Claims":
        now = time.time()
        beats = {
            name: min(self.beats_seen_at.get(name, now), now)
            if self.machines.get(name) == p
            else now
            for name, p in newer.machines.items()
        }
        return replace(newer, beats_seen_at=beats, seen_at=now, trouble=self.trouble)

    def troubled_by(self, trouble: str) -> "Claims":
        return replace(self, trouble=trouble)

    def has_lapsed(self, machine: str) -> bool:
        presence = self.machines.get(machine)
        return not presence or self.seen_at - self.beats_seen_at[machine] >= presence.lease

    def held_by(self, machine: str) -> dict[str, Claim]:
        return {key: claim for key, claim in self.by_task.items() if claim.machine == machine}

    def standing(self, apart_from: str) -> dict[str, Claim]:
        """The claims of other machines that still hold."""
        return {
            task_id: claim
            for task_id, claim in self.by_task.items()
            if claim.machine != apart_from and not self.has_lapsed(claim.machine)
        }

    @staticmethod
    @lru_cache(maxsize=1)
    def _parsed(data: bytes) -> "Claims":
        return Claims._of(json.loads(data))

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> "Claims":
        by_task = {
            key: Claim(machine, nonce, title, tuple(holds))
            for key, (machine, nonce, title, holds) in fields.get("by_task", {}).items()
        }
        machines = {name: Presence(*row) for name, row in fields.get("machines", {}).items()}
        return replace(cls(**fields), by_task=by_task, machines=machines)
