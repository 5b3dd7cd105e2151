"""Finds the deletions that are one half of a move whose other half is withheld."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from hivevault.sync import objects
from hivevault.sync.git import Git


def destinations(
    git: Git, deleted: Mapping[str, str], withheld: Mapping[str, Sequence[bytes]]
) -> dict[str, str]:
    """`deleted` has each path's last id, and `withheld` the versions that could be read.

    Git records no moves, and its own guess misses a short file that a long key was added to.
    """
    if not (deleted and withheld):
        return {}
    named = {PurePosixPath(path).name: path for path in withheld}
    found = {old: new for old in deleted if (new := named.get(PurePosixPath(old).name))}
    versions = [(path, data, _words(data)) for path in withheld for data in withheld[path]]
    moved = {}
    for batch in objects.in_batches(git, list(set(deleted.values()))):
        for oid, old in zip(batch, objects.read(git, batch), strict=True):
            had = _words(old)
            for path, data, has in versions:
                if old == data or (had and 2 * len(had & has) >= len(had)):
                    moved[oid] = path
    return found | {old: moved[oid] for old, oid in deleted.items() if oid in moved}


def _words(data: bytes) -> set[bytes]:
    return set(re.findall(rb"[\w\x80-\xff]+", data))
