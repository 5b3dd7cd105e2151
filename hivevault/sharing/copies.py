"""Finds the conflict copies under Hive/, and the notes that may have conflict markers."""

import json
from collections.abc import Iterator
from contextlib import suppress

from hivevault.board import inspection
from hivevault.records.hive import Hive
from hivevault.vault import generated_part, reading, schemas
from hivevault.vault.index import Index
from hivevault.vault.layout import HOME, Kind
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed

_WITH_IDS = (Kind.TASK, Kind.CHAT, Kind.AUTOMATION, Kind.COMPANY, Kind.PROPOSAL, Kind.RUN)
# A note that changes gets a new row, so the last rows have all that changed.
_SHARED_IDS = """
    SELECT id FROM notes WHERE id IN (
        SELECT id FROM (SELECT id FROM notes ORDER BY rowid DESC LIMIT ?)
        UNION SELECT value FROM json_each(?)
    ) GROUP BY id HAVING count(*) > 1
"""


class Copies:
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._index: Index | None = None
        self._changes = 0
        self._shared_ids: list[str] = []

    def found(self) -> list[tuple[Note, Note | None]]:
        """Each note with a copy of it, or with None."""
        index, pairs = self._hive.vault.index, list[tuple[Note, Note | None]]()
        troubled = inspection.plain_with_problems(self._hive)
        troubled += [n for kind in inspection.CHECKED_KINDS for n in index.with_problems(kind)]
        for note in troubled:
            if original := index.note(reading.original_of(note.path) or ""):
                pairs.append((original, note))
            if any(problem.cause == reading.HAS_MARKERS for problem in note.problems):
                pairs.append((note, None))
        pairs += [*self._twins_by_id(), *self._twins_at_the_top()]
        pairs = [pair for pair in pairs if pair[0].kind is not Kind.RECOVERED]
        return sorted(pairs, key=lambda pair: (pair[0].path, pair[1].path if pair[1] else ""))

    def _twins_by_id(self) -> Iterator[tuple[Note, Note]]:
        index = self._hive.vault.index
        changes = index.changes_to(Kind)
        rows = changes - self._changes if index is self._index else -1
        found = index.db.execute(_SHARED_IDS, [rows, json.dumps(self._shared_ids)])
        self._index, self._changes, self._shared_ids = index, changes, [i for (i,) in found]
        for notes in (index.with_id(kind, i) for i in self._shared_ids for kind in _WITH_IDS):
            yield from ((a, b) for a in notes for b in notes if self._is_twin(b.path, a.path))

    def _twins_at_the_top(self) -> Iterator[tuple[Note, Note]]:
        """These have no id, but there is only one of each."""
        vault = self._hive.vault
        for path in inspection.notes_at_the_top(self._hive):
            for original in filter(None, map(vault.index.note, (Kind.SETTINGS.value, HOME))):
                if self._is_twin(path, original.path) and (copy := vault.index.note(path)):
                    with suppress(Changed):
                        if _is_alike(original, vault.text(copy)):
                            yield original, copy

    def _is_twin(self, path: str, original: str) -> bool:
        is_named_so = inspection.is_named_as_twin(self._hive, path, original)
        return is_named_so and not reading.original_of(path)


def settings_in(text: str) -> dict[str, object]:
    found = reading.read(Kind.SETTINGS, Kind.SETTINGS, text.encode()).properties
    return {name: value for name, value in found.items() if name in schemas.rules(Kind.SETTINGS)}


def _is_alike(original: Note, text: str) -> bool:
    return bool(settings_in(text) if original.kind is Kind.SETTINGS else generated_part.find(text))
