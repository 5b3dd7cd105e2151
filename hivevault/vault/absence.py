"""Tells a vault that is away, as on an unmounted drive or in mid-sync, from an emptied one."""

import os
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.vault.index import Index
from hivevault.vault.layout import HIVE, Kind, is_vault, kind_of

_GRACE_SECONDS = 600
_MANY, _MOST = 10, 0.9
_STATE = (Kind.TASK, Kind.PROPOSAL, Kind.RUN, Kind.RECEIPT, Kind.LEDGER)
# Without these, attempts and caps would begin again, and finished work would be checked again.
_NEVER_MISSING = (Kind.TASK, Kind.RUN, Kind.RECEIPT, Kind.LEDGER)


class Away(Refusal):
    """The index has been left as it was."""


def away(root: str) -> Away:
    return Away(f"{root} is away: it has no {HIVE}/ now. Mount it, or let its sync finish.")


def refuse_if_away(index: Index, root: str, gone: Collection[str], new: Collection[str]) -> None:
    """`gone` and `new` are paths. A note that was only moved is in both."""
    if not is_vault(Path(root)):
        raise away(root)
    lost = Counter(map(kind_of, gone)) - Counter(map(kind_of, new))
    for kind in (kind for kind in _STATE if lost[kind]):
        folder = f"{root}/{kind}"
        is_missing = not os.path.isdir(folder)
        if is_missing and os.path.islink(folder):
            raise Away(f"{kind}/ is away: it links to a place that is not there. Mount it.")
        is_mass = lost[kind] >= max(_MANY, _MOST * sum(index.status_counts(kind).values()))
        if is_mass or (is_missing and kind in _NEVER_MISSING):
            went_at = _last_change_above(root, next(p for p in gone if kind_of(p) is kind))
            if time.time() - went_at < _GRACE_SECONDS:
                notes, grace = wording.counted(lost[kind], "note"), wording.duration(_GRACE_SECONDS)
                raise Away(
                    f"{kind}/ seems to be away: {notes} went at once. "
                    f"If you deleted them, run `hivevault resume`, or wait {grace}."
                )


def awaited_until(root: Path, kind: Kind) -> float | None:
    """For a folder that has gone whole: when it is taken for deleted, unless that has passed."""
    if (root / kind).is_dir():
        return None
    is_unmounted = (root / kind).is_symlink()
    went_at = time.time() if is_unmounted else _last_change_above(str(root), kind)
    return went_at + _GRACE_SECONDS if time.time() < went_at + _GRACE_SECONDS else None


def _last_change_above(root: str, path: str) -> float:
    folder = next(f for f in Path(root, path).parents if f.is_dir())
    return folder.stat().st_ctime
