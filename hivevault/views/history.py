"""Keeps Hive/Views/Work History.md on the page that its own properties ask for."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault import document, links, schemas, values
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.note import Note
from hivevault.vault.problems import Unreadable
from hivevault.views import generated, history_text
from hivevault.views.history_entries import LAST_PAGE, Query
from hivevault.views.history_pages import History

PATH = f"{Kind.VIEW}/Work History.md"
_LOOK_SECONDS = 60.0


@dataclass
class _Memory:
    """What the last call found, so that the next has little to do."""

    digest: str | None = None
    typed: dict[str, str] | None = field(default_factory=dict)
    """The note's properties. None while they cannot be read."""
    basis: object = None
    history: History | None = None
    keys: str = ""
    look_at: float = 0.0
    text: str = ""
    published: tuple[str | None, str] = (None, "")


_memories: WeakKeyDictionary[Hive, _Memory] = WeakKeyDictionary()


def tend(survey: Survey, settle: float, tell: Callable[[News], None]) -> float | None:
    hive = survey.hive
    memory = _memories.setdefault(hive, _Memory())
    hive.vault.refresh(PATH)
    note = hive.vault.index.note(PATH)
    if note and note.typed_at + settle > time.time():
        return note.typed_at + settle
    if memory.digest != (digest := note and note.digest):
        memory.typed = _properties(hive, note, tell) if note else {}
        memory.digest = digest
    if memory.typed is None:
        return None
    # What it shows depends on one machine's checkouts, so two writers would never agree.
    writer = links.target_of(memory.typed.get("machine", "")).rpartition("/")[2]
    if writer and fold(writer) != fold(hive.machine.name):
        return None
    if note and not writer:
        hive.vault.edit(note, {"machine": hive.machine.name})
    _update(survey, memory, memory.typed, is_wanted=note is not None)
    if memory.text and memory.published != (digest, memory.text):
        new = {"project": "", "search": "", "page": 1, "machine": hive.machine.name}
        if again_at := generated.publish(hive, PATH, memory.text, settle, new):
            return again_at
        written = hive.vault.index.note(PATH)
        memory.published = written and written.digest, memory.text
    return memory.look_at if memory.history and memory.history.projects else None


def _update(survey: Survey, memory: _Memory, typed: dict[str, str], *, is_wanted: bool) -> None:
    """Leaves no text while there is neither a note nor anything to show."""
    hive = survey.hive
    projects = {(note.path, note.digest) for note in hive.vault.index.of_kind(Kind.PROJECT)}
    basis = [typed.get(name, "") for name in Query._fields], projects, is_wanted
    if basis != memory.basis:
        try:
            memory.history = History(hive, _query(typed))
        except Refusal as refusal:
            memory.history, memory.text = None, history_text.complaint(str(refusal))
        memory.basis = basis
    if (history := memory.history) is None:
        return
    has_changed = history.tasks.update(hive) or memory.keys != survey.verifier.keys_digest
    memory.keys = survey.verifier.keys_digest
    if has_changed or memory.look_at <= time.time():
        has_changed |= history.update_repositories(hive)
        memory.look_at = time.time() + _LOOK_SECONDS
    if has_changed:
        page = history.page(survey.verifier)
        memory.text = history_text.text_of(page, _query(typed)) if is_wanted or page.entries else ""


def _query(typed: dict[str, str]) -> Query:
    page = typed.get("page") or "1"
    if not (page.isdecimal() and len(page) < 10 and 1 <= int(page) <= LAST_PAGE):
        raise Refusal(f"`page` must be a whole number from 1 to {LAST_PAGE:,}.")
    project = links.target_of(typed.get("project", "")).rpartition("/")[2]
    return Query(project, typed.get("search", ""), int(page))


def _properties(hive: Hive, note: Note, tell: Callable[[News], None]) -> dict[str, str] | None:
    """The index holds no view's properties."""
    try:
        entries = document.parse(hive.vault.text(note)).entries
    except Unreadable as error:
        tell(News("problem", note.title, str(error.at(PATH))))
        return None
    return {schemas.property_name(e.key): _text(e.value) for e in entries}


def _text(value: Any) -> str:
    """As it was typed, so that `1.10` is not taken for a number. `[[Shop]]` is a nested list."""
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return "" if values.unknown(value) is None else str(value).strip()
