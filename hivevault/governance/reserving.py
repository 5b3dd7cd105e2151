"""Sets money, tokens, runs and time aside before they are spent, so that caps hold in a race."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_DOWN, Decimal

from hivevault.governance.amounts import CAPPED, MILLIONTHS, Amounts, spoken
from hivevault.governance.caps import Cap
from hivevault.governance.entries import Entry
from hivevault.governance.ledger import Ledger


@dataclass(frozen=True)
class Claim:
    caps: Sequence[Cap]
    least: Amounts
    wanted: Amounts


@dataclass(frozen=True)
class Shortfall:
    cap: Cap
    spent: Decimal
    needed: Decimal
    day: date

    @property
    def is_only_reserved(self) -> bool:
        """Whether it may end as soon as a run does."""
        return self.spent + self.needed <= self.cap.limit

    @property
    def ends_at(self) -> float | None:
        """None if only a higher cap can end it."""
        return self.cap.renews_at(self.day) if self.needed <= self.cap.limit else None

    def __str__(self) -> str:
        if self.is_only_reserved:
            return f"What is left of {self.cap} is reserved by runs in flight or `limit reserve`."
        spent, needed = (spoken(self.cap.measure, value) for value in (self.spent, self.needed))
        if self.spent >= self.cap.limit or self.cap.measure in ("tokens", "seconds"):
            return f"It has reached {self.cap}, with {spent} spent."
        return f"It needs {needed}, and {self.cap} leaves less, with {spent} spent."


def allowances(ledger: Ledger, claims: Sequence[Claim], day: date) -> list[Amounts] | Shortfall:
    """What each claim can have now. They get at least their `least` together, or nothing."""
    spare: dict[Cap, Decimal] = {}
    shortfalls = []
    for cap in dict.fromkeys(cap for claim in claims for cap in claim.caps):
        needed = sum((getattr(c.least, cap.measure) for c in claims if cap in c.caps), Decimal(0))
        spent, reserved = cap.use(ledger, day) if needed else (0, 0)
        spare[cap] = cap.limit - spent - reserved - needed
        if spare[cap] < 0:
            shortfalls.append(Shortfall(cap, Decimal(spent), needed, day))
    if shortfalls:
        return max(shortfalls, key=lambda s: (not s.is_only_reserved, s.ends_at or float("inf")))
    return [_with_extra(claim, spare) for claim in claims]


def regrant(
    ledger: Ledger, caps: Sequence[Cap], held: Entry, wanted: Amounts, day: date
) -> tuple[Amounts, dict[str, Cap]]:
    """As much of `wanted` as a run in flight can have, and the cap that binds in each measure."""
    granted, binding = wanted._asdict(), {}
    for cap in caps:
        spent, reserved = cap.use(ledger, day)
        room = max(cap.limit - spent - reserved + getattr(held.amounts, cap.measure), Decimal(0))
        if room < granted[cap.measure]:
            granted[cap.measure], binding[cap.measure] = _in_units(cap.measure, room), cap
    return Amounts(**granted), binding


def _with_extra(claim: Claim, spare: dict[Cap, Decimal]) -> Amounts:
    granted = claim.least._asdict()
    for measure in CAPPED:
        caps = [cap for cap in claim.caps if cap.measure == measure]
        bounds = [spare[cap] for cap in caps]
        extra = _in_units(
            measure, min([getattr(claim.wanted, measure) - granted[measure], *bounds])
        )
        granted[measure] += extra
        for cap in caps:
            spare[cap] -= extra
    return Amounts(**granted)


def _in_units(measure: str, value: Decimal | int) -> Decimal | int:
    if measure in ("tokens", "runs"):
        return int(value)
    return Decimal(value).quantize(Decimal(1).scaleb(-MILLIONTHS), ROUND_DOWN)
