"""Reads an agent CLI's event stream, which is untrusted and may be cut short."""

import json
import math
from collections.abc import Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def events(output: bytes) -> Iterator[dict[str, Any]]:
    for line in output.splitlines():
        if line.startswith(b"{"):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def pick(value: Any, kind: type[T], *keys: str) -> T:
    """What lies under `keys` if it is of that kind, else the kind's empty value."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()


def amount(value: Any, *keys: str) -> float:
    """A count or a price. Nonsense is zero."""
    number: Any = pick(value, int, *keys) or pick(value, float, *keys)
    return float(number) if 0 <= number < 1e12 and math.isfinite(number) else 0.0
