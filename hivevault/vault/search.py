"""Full-text search over the notes in Hive/."""

import re
from contextlib import suppress
from typing import NamedTuple

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.names import fold
from hivevault.vault.note import Note
from hivevault.vault.store import Vault
from hivevault.vault.writing import Changed

MAX_TERMS = 50
_KIND_ORDER = {kind: position for position, kind in enumerate(Kind)}


class Hit(NamedTuple):
    note: Note
    excerpt: str


def search(vault: Vault, query: str, limit: int) -> tuple[list[Hit], int]:
    """The best notes that hold every word and "quoted phrase", and how many there are in all."""
    terms = terms_in(query)
    vault.refresh(HIVE)

    def rank(note: Note) -> tuple[int, int, str]:
        title = fold(note.title)
        return _KIND_ORDER[note.kind], -sum(term in title for term in terms), note.path

    notes = sorted(vault.index.containing(terms), key=rank)
    shown = notes[: limit or None]
    return [Hit(note, _excerpt(vault, note, terms)) for note in shown], len(notes)


def terms_in(query: str) -> list[str]:
    terms = [a or b for a, b in re.findall(r'"([^"]+)"|(\S+)', fold(query))]
    if not 0 < len(terms) <= MAX_TERMS:
        raise Refusal(f"Give between 1 and {MAX_TERMS} words to search for.")
    return terms


def _excerpt(vault: Vault, note: Note, terms: list[str]) -> str:
    with suppress(Changed):
        for line in vault.text(note).splitlines():
            for term in terms:
                if (at := fold(line).find(term)) >= 0:
                    start = line.rfind(" ", 0, max(at - 30, 0)) + 1 or max(at - 30, 0)
                    return ("…" if start else "") + wording.one_line(line[start : start + 200], 100)
    return ""
