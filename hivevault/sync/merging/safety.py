"""Which of two values of a property holds until a person has chosen."""

import re
from contextlib import suppress
from typing import Any

from hivevault.vault import durations

# The safest first.
_ORDERS: dict[str, tuple[Any, ...]] = {
    "status": (
        *("rejected", "applied", "superseded", "pending"),
        *("archived", "ideas", "needs-you", "done", "ready", "working"),
    ),
    **dict.fromkeys(("frozen", "stopped", "review"), (True, False)),
    "enabled": (False, True),
    "risk": ("high", "low"),
    "rating": ("down", "up"),
}
_BOUND = re.compile(r"(max|daily|monthly)_\w+|timeout")


def is_safer(name: str, value: Any, than: Any) -> bool:
    """Of clean values. False where neither is."""
    if value in (order := _ORDERS.get(name, ())):
        return than not in order or order.index(value) < order.index(than)
    with suppress(ValueError, TypeError):
        return bool(_BOUND.fullmatch(name)) and _amount(value) < _amount(than)
    return False


def _amount(value: Any) -> float:
    return durations.seconds(value) if isinstance(value, str) else float(value)
