"""Watches for the vault going away, and for its being whole again."""

import os
import time
from collections.abc import Callable

from hivevault.records.hive import Hive
from hivevault.vault import scanning
from hivevault.vault.absence import Away
from hivevault.vault.layout import HIVE, Kind, is_vault

_FIRST_GAP, _LATER_GAP, _LONGEST_GATHERING = 0.4, 1.5, 60.0
_STILL_SECONDS = 1.0


def has_lost(hive: Hive, paths: set[str]) -> bool:
    gone = (path for path in paths if not os.path.lexists(hive.root / path))
    return any(path == Kind.DELIVERABLE or hive.vault.index.stamps(path) for path in gone)


def gather_losses(hive: Hive, more_events: Callable[[], set[str]]) -> set[str]:
    """A sync tool takes notes one by one, and they must be judged together."""
    paths, deadline = set[str](), time.monotonic() + _LONGEST_GATHERING
    while time.monotonic() < deadline:
        time.sleep(_LATER_GAP if paths else _FIRST_GAP)
        paths |= (more := more_events())
        if not has_lost(hive, more):
            break
    return paths


class Homecoming:
    """A folder that is being copied back lacks most of its notes at first."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._seen: dict[str, int] | None = None
        self._look_at = 0.0

    def has_happened(self, folders: tuple[str, ...]) -> bool:
        if time.monotonic() < self._look_at or not is_vault(self._hive.root):
            return False
        earlier, self._seen = self._seen, scanning.scan(str(self._hive.root), HIVE)
        self._look_at = time.monotonic() + _STILL_SECONDS
        if earlier is None or earlier.keys() != self._seen.keys():
            return False
        try:
            self._hive.vault.refresh(*folders)
        except Away:
            return False
        return True
