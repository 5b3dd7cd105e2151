"""Finds where a file that one side no longer has went."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from hivevault.vault import document
from hivevault.vault.names import is_note, words_of
from hivevault.vault.problems import Unreadable
from hivevault.vault.scanning import digest_of
from hivevault.vault.schemas import property_name

_IDS = ("id", "public_key")
_LEAST_ALIKE = 0.5
# Comparing words takes a pass over each pair of notes.
_MOST_PAIRS = 250_000


def renames(gone: Mapping[str, bytes], new: Iterable[tuple[str, bytes]]) -> dict[str, str]:
    """The new path by the old: of the same id, else the same bytes, else most of the words."""
    by_mark: dict[str, list[str]] = {}
    prose: dict[str, tuple[str | None, set[str]]] = {}
    for path, data in new if gone else ():
        note_id, body = id_and_body(path, data)
        for mark in filter(None, (note_id, digest_of(data))):
            by_mark.setdefault(mark, []).append(path)
        if len(gone) * len(prose) < _MOST_PAIRS:
            prose[path] = note_id, words_of(body)
    found: dict[str, str] = {}
    taken: set[str] = set()
    for is_exact in (True, False):
        for path in sorted(gone.keys() - found.keys()):
            note_id, body = id_and_body(path, gone[path])
            if is_exact:
                fitting = by_mark.get(note_id or "", []) + by_mark.get(digest_of(gone[path]), [])
            else:
                fitting = _alike(note_id, words_of(body), prose)
            if free := [other for other in fitting if other not in taken]:
                name = path.rpartition("/")[2]
                found[path] = min(free, key=lambda other: not other.endswith(f"/{name}"))
                taken.add(found[path])
    return found


def id_and_body(path: str, data: bytes) -> tuple[str | None, str]:
    text = data.decode(errors="replace") if is_note(path) else ""
    with suppress(Unreadable):
        parsed = document.parse(text)
        ids = (str(e.value) for e in parsed.entries if property_name(e.key) in _IDS and e.value)
        return next(ids, None), parsed.body
    return None, text


def _alike(
    note_id: str | None, words: set[str], prose: Mapping[str, tuple[str | None, set[str]]]
) -> list[str]:
    """The most alike first. A note that had an id, and now has another or none, is another."""
    scored = (
        (len(words & others) / len(words | others), path)
        for path, (other_id, others) in prose.items()
        if words and note_id in (None, other_id)
    )
    return [path for score, path in sorted(scored, reverse=True) if score >= _LEAST_ALIKE]
