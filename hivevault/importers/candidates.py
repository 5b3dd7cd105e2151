"""An open item of a note, as intake offers it."""

import re
from collections.abc import Sequence
from hashlib import blake2s
from typing import NamedTuple

from hivevault import wording
from hivevault.importers import fields, items
from hivevault.vault import links
from hivevault.vault.inert import linkless
from hivevault.vault.names import fold

ID = r"c-[0-9a-f]{14}"
_LONGEST = 300
_WIKILINK = re.compile(rf"!?{links.WIKILINK}")


class Candidate(NamedTuple):
    id: str
    text: str
    source: str
    line: int
    due: str | None
    priority: str | None
    block: str | None = None
    details: Sequence[str] = ()

    @property
    def wording(self) -> str:
        """One harmless line, which is how the list shows it and how an idea remembers it."""
        return defused(wording.one_line(self.text, _LONGEST))


def candidates_in(source: str, text: str) -> list[Candidate]:
    """The same words twice in one note are one candidate."""
    if not items.may_have_open(text):
        return []
    found: dict[bytes, Candidate] = {}
    place = fold(source).encode()
    for item in items.items_in(text):
        if not item.is_open:
            continue
        words, due, priority, block = fields.of_task(item.text)
        if (key := " ".join(fold(words).split()).encode()) and key not in found:
            # Imported tasks keep this name, so how it is made must never change.
            name = f"c-{_digest(key, 3)}{_digest(place + key, 4)}"
            due = item.due or due
            found[key] = Candidate(
                name, words, source, item.line, due, priority, block, item.details
            )
    return list(found.values())


def words_in(name: str) -> str:
    """The part of an id that depends on the item's words alone, and so outlasts a rename."""
    return name[:8]


def source_of(candidate: Candidate) -> str:
    """A link to it, or its note's path where that allows none."""
    return links.link_to(candidate.source, block=candidate.block) or defused(candidate.source)


def closed_in(text: str) -> list[str]:
    return [fields.of_task(item.text)[0] for item in items.items_in(text) if not item.is_open]


def defused(text: str) -> str:
    """Inert, and with no link into the vault, since a task's links hand notes to its agent."""
    text = _WIKILINK.sub(lambda link: link[1].rpartition("|")[2], text)
    return linkless(text)


def _digest(data: bytes, size: int) -> str:
    return blake2s(data, digest_size=size).hexdigest()
