"""Plans the writes that merge an arrival with what has been changed here and not committed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from hivevault.sync import objects
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.objects import Change, Entry
from hivevault.sync.repository import Repository

_State = dict[str, bytes | None]


class Write(NamedTuple):
    path: str
    present: bytes | None
    data: bytes | None


def plan(
    repository: Repository, head: str, changes: Mapping[str, Change], contested: list[str]
) -> tuple[list[Write], list[Conflict]]:
    """All of `changes` but the `contested` are on disk already."""
    from hivevault.sync.merging.files import merge_files
    from hivevault.sync.merging.renames import has_left

    base, ours, theirs = _State(), _State(), _State()
    for path, (old, new) in versions(repository, changes, contested).items():
        base[path], ours[path], theirs[path] = old, on_disk(repository, path), new
    present = dict(ours)
    if any(was is None or has_left(p, was, theirs[p]) for p, was in base.items()):
        for path, (old, _) in versions(repository, changes, changes.keys() - base.keys()).items():
            base[path] = ours[path] = old
            present[path] = theirs[path] = on_disk(repository, path)
    if any(has_left(p, was, ours[p]) if was is not None else ours[p] for p, was in base.items()):
        edited = _edited_notes(repository, head)
        for path, (old, _) in versions(repository, edited, edited.keys() - changes.keys()).items():
            base[path] = theirs[path] = old
            present[path] = ours[path] = on_disk(repository, path)
    states = ({p: d for p, d in side.items() if d is not None} for side in (base, ours, theirs))
    outcome = merge_files(*states)
    files = {p: theirs[p] for p in contested if ours[p] == base[p]} | outcome.files
    # A merge that was cut off may have made a copy already.
    files = {p: d for p, d in files.items() if p in present or on_disk(repository, p) is None}
    return _in_safe_order(files, present, outcome.moves), outcome.conflicts


def versions(
    repository: Repository, changes: Mapping[str, Change], paths: Iterable[str]
) -> dict[str, tuple[bytes | None, bytes | None]]:
    """Old and new. Links and submodules count as absent."""
    wanted = {path: changes[path] for path in paths}
    data = objects.contents(repository, ((p, e) for p, c in wanted.items() for e in c))
    return {p: (data.get((p, c.old)), data.get((p, c.new))) for p, c in wanted.items()}


def on_disk(repository: Repository, path: str) -> bytes | None:
    file = repository.root / path
    with suppress(FileNotFoundError):
        return file.read_bytes() if file.is_file() and not file.is_symlink() else None
    return None


def _edited_notes(repository: Repository, head: str) -> dict[str, Change]:
    """Each with what `head` has of it."""
    notes, tree = ("-z", "--", "*.md"), head or objects.empty_tree(repository)
    untracked = repository.run("ls-files", "--others", "--exclude-standard", *notes)
    edited = dict.fromkeys(untracked.split("\0")[:-1], Change(None, None))
    fields = repository.run("diff-index", "--relative", tree, *notes).split("\0")[:-1]
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        mode, _, oid, *_ = line[1:].split()
        edited[path] = Change(Entry(mode, oid), None)
    return edited


def _in_safe_order(files: _State, present: _State, moves: Mapping[str, str]) -> list[Write]:
    """What was typed is in its new place before its old one changes, whenever this is cut off."""
    from hivevault.sync.merging.files import free_name

    def way_of(path: str) -> list[str]:
        way = [path]
        while way[-1] in moves and way[-1] not in way[:-1]:
            way.append(moves[way[-1]])
        return way

    order = sorted(files, key=lambda p: (len(way_of(p)), files[p] is None, bool(present.get(p)), p))
    in_a_ring = {p: data for p in files if p in way_of(p)[1:] and (data := present.get(p))}
    spares = {free_name(path, data, present): data for path, data in in_a_ring.items()}
    return [
        *(Write(path, present.get(path), data) for path, data in spares.items()),
        *(Write(path, present.get(path), files[path]) for path in order),
        *(Write(path, data, None) for path, data in spares.items()),
    ]
