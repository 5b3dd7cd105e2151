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
    # A file that neither has any more may have got two new names.
    differing = {path: c for path, c in our.items() if their.get(path) != c or not c.new}
    # Of a link or a submodule that both changed, the remote's version stands.
    changed: dict[str, Entry | bytes | None] = {
        path: change.new for path, change in our.items() if path not in their
    }
    both = {path for path in differing if path in their and our[path].old}
    clashing = _clashing(_new_files(differing), _new_files(their), {*our, *their})
    if not both and not clashing:
        return changed, []
    from hivevault.sync.merging.files import merge_files
    from hivevault.sync.merging.renames import has_left

    was, *sides = _states(repository, our, their, both | clashing)
    if clashing or any(has_left(p, was[p], side.get(p)) for p in was for side in sides):
        was, *sides = _states(repository, our, their, {*our, *their})
    outcome = merge_files(was, *sides)
    return changed | outcome.files, outcome.conflicts


def _states(
    repository: Repository, our: Changes, their: Changes, paths: set[str]
) -> list[dict[str, bytes]]:
    """The files among them, as they were, as we have them, and as they have them."""
    was = {path: (our.get(path) or their[path]).old for path in paths}
    sides = [was, *(was | {p: side[p].new for p in paths & side.keys()} for side in (our, their))]
    data = objects.contents(repository, (pair for side in sides for pair in side.items()))
    return [{p: data[p, e] for p, e in side.items() if (p, e) in data} for side in sides]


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
