"""Merges the files that both sides changed: edits, renames, deletions and names in use twice."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from hivevault import wording
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.merging.notes import merge_note
from hivevault.sync.merging.renames import id_and_body, renames
from hivevault.vault.indexing import MAX_RECORD_BYTES
from hivevault.vault.layout import DIGESTS, Kind, kind_of
from hivevault.vault.line_merge import merge_text
from hivevault.vault.names import fold, is_note
from hivevault.vault.scanning import digest_of

Files = Mapping[str, bytes]
# A receipt vouches for these byte for byte.
_INDIVISIBLE = (Kind.DELIVERABLE, Kind.RECEIPT)
_ONE_THING_A_NOTE = tuple(
    f"{folder}/" for folder in (Kind.TASK, Kind.CHAT, Kind.PIN, Kind.MACHINE, DIGESTS)
)
_LARGEST_TEXT = 2 * wording.MB


@dataclass
class Outcome:
    files: dict[str, bytes | None] = field(default_factory=dict)
    """None for one that goes. A file that is not named is as the side that changed it has it."""
    conflicts: list[Conflict] = field(default_factory=list)


def name_clashes(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """Their path by ours, for new files that some device could not keep apart."""
    names = {fold(path): path for path in theirs}
    return {path: names[fold(path)] for path in ours if fold(path) in names}


def files_in_the_way(paths: Collection[str]) -> set[str]:
    """Those whose name is also that of a folder."""
    folders = {path[:at] for path in paths for at, sign in enumerate(path) if sign == "/"}
    return folders.intersection(paths)


def merge_files(base: Files, ours: Files, theirs: Files) -> Outcome:
    """`base` has the files that both changed. A side has what is left of them, and its new ones."""
    outcome = Outcome()
    our_new, their_new = (sorted(side.keys() - base.keys()) for side in (ours, theirs))
    our_moves, their_moves = (
        renames({p: base[p] for p in base.keys() - side.keys()}, ((p, side[p]) for p in new))
        for side, new in ((ours, our_new), (theirs, their_new))
    )
    clashes = name_clashes(our_new, their_new)
    for path in sorted(base):
        our_path, their_path = our_moves.get(path, path), their_moves.get(path, path)
        if our_path not in ours or their_path not in theirs:
            # An edit beats a delete.
            side = ours if our_path in ours else theirs
            outcome.files[path] = side.get(path)
            continue
        place = our_path if their_path == path else their_path
        outcome.files |= dict.fromkeys({path, our_path} - {*their_new})
        if clashes.get(our_path) == their_path:
            del clashes[our_path]
        if place in clashes and place == our_path:
            # We gave it a name that they gave to another file.
            del clashes[place]
            outcome.files[place] = theirs.get(place)
            place = _free_name(place, base[path])
        elif our_path in clashes:
            del clashes[our_path]
            outcome.files[our_path] = theirs.get(our_path)
        conflict = _merge_file(outcome, place, base[path], ours[our_path], theirs[their_path])
        if their_path != path and fold(our_path) not in (fold(path), fold(their_path)):
            conflict.other_name = our_path
        outcome.conflicts += [conflict] if conflict else []
    for our_path, their_path in clashes.items():
        _merge_new(outcome, our_path, ours[our_path], their_path, theirs[their_path])
    for path in files_in_the_way(
        {*our_new, *their_new, *(p for p in base if outcome.files.get(p))}
    ):
        data = outcome.files.get(path) or (ours if path in ours else theirs)[path]
        outcome.files |= {path: None, _free_name(path, data): data}
    return outcome


def _merge_new(outcome: Outcome, our_path: str, ours: bytes, path: str, theirs: bytes) -> None:
    """Two tasks of one title stay two. Two daily notes become one."""
    theirs = outcome.files.get(path) or theirs
    outcome.files |= {our_path: None, path: theirs}
    (our_id, our_body), (their_id, their_body) = (id_and_body(path, d) for d in (ours, theirs))
    is_same = our_id == their_id if our_id and their_id else our_body.split() == their_body.split()
    if not is_same and path.startswith(_ONE_THING_A_NOTE):
        outcome.files[_free_name(path, ours)] = ours
    elif kind_of(path) is not Kind.RECEIPT:  # Two of one name vouch for the same decision.
        conflict = _merge_file(outcome, path, None, ours, theirs)
        outcome.conflicts += [conflict] if conflict else []


def _merge_file(
    outcome: Outcome, path: str, base: bytes | None, ours: bytes, theirs: bytes
) -> Conflict:
    if base in (ours, theirs) or ours == theirs:
        outcome.files[path] = theirs if ours == base else ours
        return Conflict(path)
    texts = [_text(path, data) for data in (base or b"", ours, theirs)]
    was, our, their = texts
    if was is not None and our is not None and their is not None:
        if is_note(path):
            text, conflict = merge_note(path, None if base is None else was, our, their)
            outcome.files[path] = text.encode(errors="surrogateescape")
            return conflict
        if base is not None and (whole := _if_apart(was, our, their)) is not None:
            outcome.files[path] = whole.encode(errors="surrogateescape")
            return Conflict(path)
    copy = _free_name(path, ours)
    outcome.files |= {path: theirs, copy: ours}
    return Conflict(path, copy=copy)


def _if_apart(base: str, ours: str, theirs: str) -> str | None:
    """In JSON, YAML or code, two additions in one place need not make sense together."""
    text, clashes = merge_text(base, theirs, ours)
    is_apart = not clashes and merge_text(base, ours, theirs)[0].split() == text.split()
    return text if is_apart else None


def _text(path: str, data: bytes) -> str | None:
    limit = MAX_RECORD_BYTES if kind_of(path) in (Kind.RUN, Kind.LEDGER) else _LARGEST_TEXT
    is_text = kind_of(path) not in _INDIVISIBLE and len(data) <= limit and b"\0" not in data
    return data.decode(errors="surrogateescape") if is_text else None


def _free_name(path: str, data: bytes) -> str:
    """By its contents, so that it is the same when a merge is done again."""
    stem, extension = posixpath.splitext(path)
    return f"{stem} (version {digest_of(data)[:6]}){extension}"
