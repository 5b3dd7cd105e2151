"""Keeps a generated part of a note current, and loses nothing that a person types in or by it."""

import time
from collections import Counter

from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault.editing import Changes
from hivevault.vault.generated_part import OPENING, Part, find, marked, words
from hivevault.vault.scanning import digest_of

_KEPT = "You had edited the part above, which hivevault rewrites. These lines were in it:"
# By path. It tells a person's lines from those of ours that have gone out of date.
_last_published: dict[str, str] = {}
_repeats: Counter[str] = Counter()
_MOST_REPEATS = 3


def publish(
    hive: Hive, path: str, text: str, settle: float, properties: Changes | None = None
) -> float | None:
    """Writes only if `text` differs. While the note is being typed in, gives when to try again.

    `properties` are for a new note. `text` must be inert already. Raises Changed.
    """
    vault = hive.vault
    vault.refresh(path)
    text = f"\n{text.strip()}\n\n"
    mark, part = marked(text)
    ours = text + _last_published.get(path, "")
    if (note := vault.index.note(path)) is None:
        vault.create(path, properties or {}, f"{part}\n")
    elif note.problems:
        return None
    elif not (
        (found := find(body := vault.body(note), ours)) and found.is_closed and found.mark == mark
    ):
        if found and found.is_intact and _is_outvoted(path, text):
            return None
        if note.typed_at + settle > time.time():
            return note.typed_at + settle
        if digest_of(vault.text(note).encode()) != note.digest:
            raise Refusal(f"{path} is a link, too large or not UTF-8 text. Move it away.")
        if found:
            vault.splice(note, found.start, found.end, part + _typed_in(found, ours))
        else:
            vault.splice(note, len(body), len(body), f"\n\n{part}\n" if body else f"{part}\n")
    _last_published[path] = text
    return None


def retired(path: str, body: str, notice: str, known: str) -> str | None:
    """`body` with `notice` for its generated part, or None if nothing in it is a person's.

    `known` holds lines that are surely not a person's.
    """
    ours = f"{known}\n{_last_published.get(path, '')}"
    if not (found := find(body, ours)):
        return body
    before, typed, after = body[: found.start], _typed_in(found, ours), body[found.end :]
    if not (before + typed + after).strip():
        return None
    return before + marked(f"\n{notice}\n\n")[1] + typed + after


def text_in(body: str) -> str:
    """What stands in the generated part."""
    return found.text if (found := find(body)) else ""


def _is_outvoted(path: str, text: str) -> bool:
    """Another machine, as with another version, would go on writing its text over ours for ever."""
    _repeats[path] = _repeats[path] + 1 if _last_published.get(path) == text else 0
    return _repeats[path] > _MOST_REPEATS


def _typed_in(part: Part, ours: str) -> str:
    lines = [part.beside] if part.beside else []
    if not part.has_our_words:
        known = set(map(words, ours.split("\n")))
        inside = OPENING.sub("\\2\n", part.text).split("\n")
        lines += [line for line in inside if words(line) not in known]
    return "\n".join(["", "", _KEPT, "", *lines]) if lines else ""
