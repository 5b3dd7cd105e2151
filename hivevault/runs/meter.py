"""Counts what one agent spends in one run, against what was reserved for it."""

import json
import time
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from hivevault.governance.amounts import CAPPED, Amounts, money
from hivevault.governance.entries import Entry
from hivevault.records.agent import Agent
from hivevault.runs import pricing
from hivevault.runs.folders import RunFolder
from hivevault.runtimes.base import Account, Usage

_SAVE_SECONDS = 5
_PATIENCE = 10
# Past any cap, and within what the ledger can add up.
_ABSURD = 10**8


class Reading(NamedTuple):
    used: Amounts = Amounts()
    is_guessed: bool = False
    """Whether the price is a stand-in for a model that no list has."""

    @classmethod
    def saved_in(cls, file: Path) -> "Reading | None":
        """Zero where the agent was never started, and None where the file is damaged."""
        try:
            (cost, notional, tokens, runs, seconds, *_), is_guessed = json.loads(file.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValueError:
            return None
        used = Amounts(Decimal(cost), Decimal(notional), tokens, runs, Decimal(seconds))
        return cls(used, is_guessed)


class Meter:
    """The run's thread calls `count`. The daemon's changes `held`, or sets `refusal`."""

    def __init__(self, agent: Agent, account: Account, folder: RunFolder, role: str) -> None:
        self.agent = agent
        self.account = account
        self.file = folder.meter(role)
        self.reading = Reading()
        self.key = f"{folder.path.name}/{role}"
        self.held: Entry | None = None
        self.day = date.today()
        self.has_ended = False
        self.credit: Amounts | None = None
        """What it may use while the ledger is away."""
        self.refusal: str | None = None
        """Why no more can be reserved."""
        self._usage: Usage | None = None
        self._saved_at = 0.0
        self._over_since: float | None = None

    def count(self, usage: Usage, seconds: float, *, was_turned_away: bool = False) -> None:
        """Saved as it goes, so that a crash does not lose what was spent."""
        is_new = usage != self._usage or was_turned_away
        reading = self._priced(usage, was_turned_away) if is_new else self.reading
        used = reading.used._replace(seconds=round(Decimal(seconds), 2))
        self.reading, self._usage = Reading(used, reading.is_guessed), usage
        if is_new or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        draft = self.file.with_suffix(".new")
        draft.write_text(json.dumps([self.reading.used, self.reading.is_guessed], default=str))
        draft.replace(self.file)
        self._saved_at = time.monotonic()

    @property
    def is_overdrawn(self) -> bool:
        used, allowed = self.reading.used, self.credit or (self.held.amounts if self.held else None)
        return bool(allowed and any(getattr(used, n) > getattr(allowed, n) for n in CAPPED))

    @property
    def objection(self) -> str | None:
        """Why the run must stop now. It may overdraw for the moment that a top-up takes."""
        if not self.is_overdrawn:
            self._over_since = None
            return None
        self._over_since = self._over_since or time.monotonic()
        if self.refusal is None and time.monotonic() - self._over_since > _PATIENCE:
            return "No more could be reserved: the caps or the ledger could not be used."
        return self.refusal

    def _priced(self, usage: Usage, was_turned_away: bool) -> Reading:
        flat, billing = self.agent.cost_per_run, self.account.billing
        price: float | Decimal | None = None if billing == "free" else usage.cost
        if price is None and flat is not None:
            price = 0 if was_turned_away and not usage.tokens else flat
        is_guessed = False
        if price is None and usage.tokens and billing != "free":
            price, is_guessed = pricing.price_of(usage)
        price = money(min(price or 0, _ABSURD))
        paid = Amounts(notional=price) if billing == "subscription" else Amounts(cost=price)
        return Reading(paid._replace(tokens=min(usage.tokens, 1000 * _ABSURD), runs=1), is_guessed)
