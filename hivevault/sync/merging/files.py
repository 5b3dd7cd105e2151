"""Merges the files that both sides changed: edits, renames, deletions and names in use twice."""

import posixpath
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.records.task import UNDER_WAY
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.merging.notes import merge_note
from hivevault.sync.merging.renames import id_and_body, is_a_guess, whereabouts
from hivevault.vault import editing
from hivevault.vault.indexing import MAX_RECORD_BYTES
from hivevault.vault.layout import DIGESTS, Kind, kind_of
from hivevault.vault.line_merge import merge_text
from hivevault.vault.names import fold, is_note
from hivevault.vault.problems import Unreadable
from hivevault.vault.scanning import digest_of

Files = Mapping[str, bytes]
# A receipt vouches for these byte for byte.
_INDIVISIBLE = (Kind.DELIVERABLE, Kind.RECEIPT)
_ONE_THING_A_NOTE = tuple(
    f"{folder}/"
    for folder in (
        Kind.TASK,
        Kind.CHAT,
        Kind.PIN,
        Kind.AUTOMATION,
        Kind.EVENT,
        Kind.COMPANY,
        Kind.BLUEPRINT,
        Kind.LAB,
        Kind.MACHINE,
        DIGESTS,
    )
)
_LARGEST_TEXT = 2 * wording.MB


@dataclass
class Outcome:
    files: dict[str, bytes | None] = field(default_factory=dict)
    """None for one that goes. A file that is not named is as the side that changed it has it."""
    conflicts: list[Conflict] = field(default_factory=list)
    moves: dict[str, str] = field(default_factory=dict)
    """Where what we had under a name has gone, if not to that name."""


def files_in_the_way(paths: Collection[str]) -> set[str]:
    """Those whose name is also that of a folder."""
    folders = {path[:at] for path in paths for at, sign in enumerate(path) if sign == "/"}
    return folders.intersection(paths)


def merge_files(base: Files, ours: Files, theirs: Files) -> Outcome:
    """Three states of a part of the vault, which takes in wherever a file of it may have moved."""
    outcome = Outcome()
    our_places, their_places = whereabouts(base, ours), whereabouts(base, theirs)
    our_new = sorted(ours.keys() - our_places.values())
    their_new = theirs.keys() - their_places.values()
    outcome.files |= {path: theirs[path] for path in their_new}
    their_names = {fold(path): path for path in sorted(theirs.keys() - base.keys())}

    def place_for(path: str, data: bytes) -> str:
        """The remote's names stand, and some disks cannot tell `a` from `A`."""
        is_taken = path in outcome.files or their_names.get(fold(path)) in outcome.files
        return free_name(path, data, outcome.files) if is_taken else path

    def is_named_by_us(path: str) -> bool:
        return their_places.get(path, path) == path and (
            path not in their_places or our_places.get(path, path) != path
        )

    for path in sorted(base, key=lambda path: (is_named_by_us(path), path)):
        our_path, their_path = our_places.get(path, ""), their_places.get(path, "")
        our, their = ours.get(our_path), theirs.get(their_path)
        if our is None or their is None:
            # An edit beats a delete, and so does a rename.
            kept_path, kept = our_path or their_path, their if our is None else our
            if kept is not None and (kept_path != path or _is_edited(path, base[path], kept)):
                place = their_path or place_for(our_path, kept)
                outcome.files[place] = kept
                outcome.moves |= {our_path: place} if our_path else {}
            continue
        place = place_for(our_path, our) if is_named_by_us(path) else their_path
        outcome.moves[our_path] = place
        conflict = _merge_file(outcome, place, base[path], our, their)
        if their_path != path and fold(our_path) not in (fold(path), fold(their_path)):
            conflict.other_name = our_path
        sides = ((our_path, our, their), (their_path, their, our))
        if kind_of(place) is Kind.TASK and any(
            other != base[path] and is_a_guess(path, base[path], new_path, data)
            for new_path, data, other in sides
            if our_path != their_path
        ):
            conflict.may_not_be = path
        outcome.conflicts += [conflict] if conflict else []
    for path in our_new:
        rival = path if path in outcome.files else their_names.get(fold(path), "")
        their = outcome.files.get(rival)
        if their is None or not _are_one(rival, ours[path], their, is_new=rival in their_new):
            rival = place_for(path, ours[path])
            outcome.files[rival] = ours[path]
        elif kind_of(rival) is not Kind.RECEIPT:  # Two of one name vouch for the same decision.
            conflict = _merge_file(outcome, rival, None, ours[path], their)
            outcome.conflicts += [conflict] if conflict else []
        outcome.moves[path] = rival
    for path in files_in_the_way(outcome.files):
        data = outcome.files.pop(path) or b""
        outcome.files[free_name(path, data, outcome.files)] = data
    outcome.moves = {path: place for path, place in outcome.moves.items() if path != place}
    outcome.files = {
        path: data
        for path, data in (dict.fromkeys([*ours, *theirs]) | outcome.files).items()
        if (ours.get(path), theirs.get(path))
        not in ((base.get(path), data), (data, base.get(path)), (data, data))
    }
    return outcome


def _is_edited(path: str, was: bytes, now: bytes) -> bool:
    """That a machine has started on a task is no reason to undo its deletion."""
    if was == now or kind_of(path) is not Kind.TASK:
        return was != now
    with suppress(Unreadable, Refusal, UnicodeError):
        note_id = id_and_body(path, now)[0]
        return editing.edit(was.decode(), {**UNDER_WAY, "id": note_id}).encode() != now
    return True


def _are_one(path: str, ours: bytes, theirs: bytes, *, is_new: bool) -> bool:
    """Two tasks of one title stay two. Two daily notes become one."""
    if is_new and not path.startswith(_ONE_THING_A_NOTE):
        return True
    (our_id, our_body), (their_id, their_body) = (id_and_body(path, d) for d in (ours, theirs))
    return our_id == their_id if our_id and their_id else our_body.split() == their_body.split()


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
    copy = free_name(path, ours, outcome.files)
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


def free_name(path: str, data: bytes, taken: Mapping[str, bytes | None]) -> str:
    """By its contents, so that it is the same when a merge is done again."""
    stem, extension = posixpath.splitext(path)
    name = f"{stem} (version {digest_of(data)[:6]}){extension}"
    return name if taken.get(name, data) == data else free_name(name, data, taken)
