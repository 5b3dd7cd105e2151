"""Resolves the links in typed properties, which look only in their own folder."""

from hivevault.vault import links
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


class Resolver:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._candidates: dict[tuple[str, Kind], list[Note]] = {}

    def resolve(self, link: str, kind: Kind, source: Note) -> Note | None:
        """`link` is in clean form."""
        if (link, kind) not in self._candidates:
            name = links.name_in(link[2:-2])
            found = self._index.named(kind, name)
            if kind is Kind.LOOP:  # They are also known as `code-fix`.
                found = found or self._index.named(kind, name.replace("-", " "))
            self._candidates[link, kind] = found
        notes = self._candidates[link, kind]
        if len(notes) == 1 and "/" not in link:
            return notes[0]
        path = links.best_match(link[2:-2], source.path, (note.path for note in notes))
        return next((note for note in notes if note.path == path), None)
