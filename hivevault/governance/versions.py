"""Two versions of a note that another program left unmerged: in a copy, or between markers."""

import re
from pathlib import Path
from typing import NamedTuple

from hivevault.records.hive import Hive
from hivevault.sync.merging.conflict import Conflict
from hivevault.vault import generated_part
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.scanning import digest_of

CHANGED = "One of the two versions has changed or gone since."
_MARK_LENGTH = 24
_VIEWS = (Kind.OTHER, Kind.VIEW)
_ID = re.compile(r"(?mi)\A\ufeff?---\s*\n(?:(?!---).*\n)*?(id:[^\r\n]*)")


class Pair(NamedTuple):
    note: Note
    copy: Note | None
    ours: str
    theirs: str
    shown_base: str | None = None
    """What markers in the diff3 style say."""

    @classmethod
    def of(cls, hive: Hive, note: Note, copy: Note | None) -> "Pair | None":
        """None where they cannot be told apart, or are not text. Raises Changed."""
        from hivevault.vault.reading import conflict_sides, first_conflict_marker

        texts = {n.digest: hive.vault.text(n) for n in filter(None, (note, copy))}
        if any(digest_of(text.encode()) != digest for digest, text in texts.items()):
            return None
        if copy is None:
            sides = conflict_sides(texts[note.digest])
            return cls(note, None, sides[0], sides[2], sides[1]) if sides else None
        if any(map(first_conflict_marker, texts.values())):
            return None
        ours, theirs = (_lasting(each, texts[each.digest]) for each in (note, copy))
        if (own := _ID.match(ours)) and (other := _ID.match(theirs)):
            # Its runs and receipts go by the original's id.
            theirs = theirs[: other.start(1)] + own[1] + theirs[other.end(1) :]
        return cls(note, copy, ours, theirs)

    def merged(self, base: str | None) -> tuple[str, Conflict]:
        from hivevault.sync.merging.notes import merge_note

        return merge_note(self.note.path, base, self.ours, self.theirs)


class Plan(NamedTuple):
    """A merge that was offered. It needs no history, so it gives the same on every machine."""

    copy: str
    of: list[str]
    """The marks of the note and of any copy."""
    base: list[str] | None
    """Each is a range of the two versions' lines, or `+` and a line that neither has."""
    gives: str

    @classmethod
    def for_(cls, hive: Hive, pair: Pair, base: str | None, result: str) -> "Plan":
        copy, recipe = pair.copy.path if pair.copy else "", _recipe(pair, base or "")
        marks = [mark_of(hive, note) for note in (pair.note, pair.copy) if note]
        return cls(copy, marks, None if base is None else recipe, mark_of_text(pair.note, result))

    def holds(self, hive: Hive, path: str) -> bool:
        return all(has(hive, *file) for file in zip((path, self.copy), self.of, strict=False))

    def found(self, hive: Hive, path: str) -> Pair | None:
        note, copy = map(hive.vault.index.note, (path, self.copy))
        return Pair.of(hive, note, copy) if note and self.holds(hive, path) else None

    def base_of(self, pair: Pair) -> str | None:
        known, lines = _lines_of(pair), []
        for piece in self.base or ():
            is_own = piece.startswith("+")
            lines += [piece[1:]] if is_own else known[slice(*map(int, piece.split("-")))]
        return None if self.base is None else "\n".join(lines)


def lines_in(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")


def mark_of(hive: Hive, note: Note) -> str:
    is_view = note.kind in _VIEWS
    return mark_of_text(note, hive.vault.text(note)) if is_view else note.digest[:_MARK_LENGTH]


def mark_of_text(note: Note, text: str) -> str:
    return digest_of(_lasting(note, text).encode())[:_MARK_LENGTH]


def has(hive: Hive, path: str, mark: str) -> bool:
    note = hive.vault.index.note(path)
    return note is not None and mark_of(hive, note) == mark


def remove(hive: Hive, copy: str, mark: str) -> None:
    """Only as it was. Raises Changed."""
    if (note := hive.vault.index.note(copy)) and mark_of(hive, note) == mark:
        try:
            hive.vault.writer.withdraw(copy, hive.vault.text(note).encode())
        finally:
            hive.vault.refresh(copy, is_sure=True)


def witness(hive: Hive, subject: str) -> Path:
    """There if this machine has had the versions. An offer also reaches machines that have not."""
    return hive.local / "offers" / digest_of(subject.encode())[:_MARK_LENGTH]


def _lasting(note: Note, text: str) -> str:
    """Without what is generated anyway. Home lists the offer, which must not supersede that."""
    if note.kind in _VIEWS and (part := generated_part.find(text)) and part.is_intact:
        return text[: part.start] + generated_part.marked("")[1] + text[part.end :]
    return text


def _lines_of(pair: Pair) -> list[str]:
    return lines_in(pair.ours) + lines_in(pair.theirs)


def _recipe(pair: Pair, base: str) -> list[str]:
    known = _lines_of(pair)
    first = {line: number for number, line in reversed(list(enumerate(known)))}
    pieces: list[str] = []
    start = end = len(known)
    for line in lines_in(base):
        if known[end : end + 1] == [line]:
            pieces[-1] = f"{start}-{(end := end + 1)}"
        else:
            start = first.get(line, len(known))
            end = start + 1
            pieces.append(f"{start}-{end}" if line in first else f"+{line}")
    return pieces
