"""Resolves the links in typed properties, which look only in their own folder."""

from collections import defaultdict
from collections.abc import Iterable

from hivevault.vault import links, schemas
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


class Resolver:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._candidates: dict[Kind, dict[str, list[Note]]] = defaultdict(dict)

    def resolve(self, link: str, kind: Kind, source: Note) -> Note | None:
        """`link` is in clean form."""
        known = self._candidates[kind]
        if link not in known:
            known[link] = self._index.named(kind, links.name_in(link[2:-2]))
        notes = known[link]
        if len(notes) == 1 and "/" not in link:
            return notes[0]
        path = links.best_match(link[2:-2], source.path, (note.path for note in notes))
        return next((note for note in notes if note.path == path), None)

    def look_ahead(self, kind: Kind, sources: Iterable[Note]) -> None:
        """Fetch all that these notes link to, in one query a folder instead of one a link."""
        targets = schemas.link_targets(kind)
        wanted: dict[Kind, set[str]] = defaultdict(set)
        for note in sources:
            for name in targets.keys() & note.properties.keys():
                wanted[targets[name]].update(links_in(note, name))
        for target, its_links in wanted.items():
            names = {link: links.name_in(link[2:-2]) for link in its_links}
            found = self._index.named_any(target, names.values())
            self._candidates[target] |= {link: found.get(name, []) for link, name in names.items()}


def links_in(note: Note, name: str) -> list[str]:
    value = note.properties.get(name, [])
    return [value] if isinstance(value, str) else value
