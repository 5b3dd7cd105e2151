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
        _refuse_if_unmounted(root, kind)
        is_mass = lost[kind] >= max(_MANY, _MOST * sum(index.status_counts(kind).values()))
        if is_mass or (kind in _NEVER_MISSING and not os.path.isdir(f"{root}/{kind}")):
            first = next(path for path in gone if kind_of(path) is kind)
            _refuse_for_a_while(root, kind, first, wording.counted(lost[kind], "note"))


def refuse_if_output_is_away(index: Index, root: str, *, is_sure: bool) -> None:
    """The index holds no deliverable, so it only remembers that their folder was there."""
    folder = f"{root}/{Kind.DELIVERABLE}"
    if os.path.isdir(folder):
        index.remembered(Kind.DELIVERABLE, "there", lambda: None)
    elif index.recalls(Kind.DELIVERABLE, "there"):
        if not is_sure:
            _refuse_if_unmounted(root, Kind.DELIVERABLE)
            _refuse_for_a_while(root, Kind.DELIVERABLE, Kind.DELIVERABLE, "its files")
        index.remembered(Kind.DELIVERABLE, "deleted", lambda: None)


def _refuse_if_unmounted(root: str, kind: Kind) -> None:
    if os.path.islink(f"{root}/{kind}") and not os.path.isdir(f"{root}/{kind}"):
        raise Away(f"{kind}/ is away: it links to a place that is not there. Mount it.")


def _refuse_for_a_while(root: str, kind: Kind, gone: str, what: str) -> None:
    changed_at = next(f for f in Path(root, gone).parents if f.is_dir()).stat().st_ctime
    if time.time() - changed_at < _GRACE_SECONDS:
        raise Away(
            f"{kind}/ seems to be away: {what} went at once. If you deleted them, "
            f"run `hivevault resume`, or wait {wording.duration(_GRACE_SECONDS)}."
        )
