"""A call to a provider does not wait for a sync, so each machine keeps to a share of every cap."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from hivevault.governance.amounts import MILLIONTHS
from hivevault.governance.caps import Cap
from hivevault.governance.entries import machine_scope
from hivevault.governance.ledger import Ledger


def of(cap: Cap, calls: str, machine: str, others: Sequence[str], ledger: Ledger, day: date) -> Cap:
    """An equal part of what runs leave of `cap`. `calls` is the scope of the calls under it."""

    def used_in(scope: str) -> Decimal:
        return sum(cap._replace(scope=scope, also=None).use(ledger, day), Decimal(0))

    by_runs = sum(cap.use(ledger, day)) - used_in(calls)
    unit = Decimal(1).scaleb(-MILLIONTHS if cap.measure == "cost" else 0)
    each, odd = divmod(max(cap.limit - by_runs, Decimal(0)) // unit, len(others) + 1)
    parts = {name: (each + (n < odd)) * unit for n, name in enumerate(sorted([machine, *others]))}
    over = (used_in(machine_scope(name, calls)) - parts[name] for name in others)
    beyond = sum(excess for excess in over if excess > 0)
    return cap._replace(
        owner=f"this machine's share of {cap.owner}",
        scope=machine_scope(machine, calls),
        limit=max(parts[machine] - beyond, Decimal(0)),
        is_a_share=True,
        also=None,
    )
