"""Makes the tree that has both sides' commits."""

from collections.abc import Mapping

from hivevault.sync import objects
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.objects import Change, Entry
from hivevault.sync.repository import Repository
from hivevault.vault.names import fold

Changes = Mapping[str, Change]


def combine(
    repository: Repository, base: str, ours: str, theirs: str
) -> tuple[dict[str, Entry | bytes | None], list[Conflict]]:
    """The changes to make to `theirs`. `base` is empty where the two share no commit."""
    our, their = (objects.changes(repository, base, tip) for tip in (ours, theirs))
    our = {path: change for path, change in our.items() if their.get(path) != change}
    # Of a link or a submodule that both changed, the remote's version stands.
    changed: dict[str, Entry | bytes | None] = {
        path: change.new for path, change in our.items() if path not in their
    }
    both = [path for path in our if path in their and our[path].old]
    our_new, their_new = (_new_files(side) for side in (our, their))
    clashing = _clashing(our_new, their_new, {*our, *their})
    if not both and not clashing:
        return changed, []
    from hivevault.sync.merging.files import merge_files

    sides: list[dict[str, Entry | None]] = [{path: our[path].old for path in both}]
    for side, new in ((our, our_new), (their, their_new)):
        may_have_moved = any(side[path].new is None for path in both)
        paths = [*both, *(path for path in new if may_have_moved or path in clashing)]
        sides.append({path: side[path].new for path in paths})
    data = objects.contents(repository, (pair for side in sides for pair in side.items()))
    outcome = merge_files(*({p: data[p, e] for p, e in s.items() if (p, e) in data} for s in sides))
    return changed | outcome.files, outcome.conflicts


def _new_files(side: Changes) -> list[str]:
    return [path for path, change in side.items() if change.old is None]


def _clashing(ours: list[str], theirs: list[str], changed: set[str]) -> set[str]:
    """New files that have the name of a new file or a folder of the other side."""
    shared = set(map(fold, ours)) & set(map(fold, theirs))
    folders = {path: {path[:at] for at, sign in enumerate(path) if sign == "/"} for path in changed}
    blocked = set().union(*folders.values()) & changed
    return {
        path
        for path in (*ours, *theirs)
        if fold(path) in shared or path in blocked or folders[path] & blocked
    }
