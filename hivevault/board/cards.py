"""What a person or an agent does to the board: list, add, show and move tasks."""

import re
import time
from itertools import count
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.board.inspection import LINKED_KINDS, Inspector
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault import schemas
from hivevault.vault.indexing import MAX_NOTE_BYTES
from hivevault.vault.layout import Kind
from hivevault.vault.links import is_linkable, to_be_linkable, wikilink
from hivevault.vault.names import fold, new_id, safe_title
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem
from hivevault.vault.writing import Changed

_WRITE_TRIES = 50


class Card(NamedTuple):
    note: Note
    problems: list[Problem]

    @property
    def status(self) -> str | None:
        """None where it cannot be read."""
        status: str | None = self.note.properties.get("status")
        return status or (None if self.note.problems else schemas.defaults(Kind.TASK)["status"])

    def as_json(self) -> dict[str, Any]:
        problems = [str(problem) for problem in self.problems]
        return {**self.note.as_json(), "status": self.status, "problems": problems}


def status_named(typed: str) -> str:
    """A status from its value or its column's title, in any letter case."""
    rule = schemas.rules(Kind.TASK)["status"]
    if status := schemas.choice(typed, rule):
        return status
    raise Refusal(f"{typed!r} is not a status. Use {wording.listed(rule['enum'], 'or')}.")


def list_cards(hive: Hive, status: str | None) -> list[Card]:
    """By column, then priority. A note whose status cannot be read is in every listing."""
    index = hive.vault.index
    if status:
        notes = index.with_status(Kind.TASK, status) + index.with_status(Kind.TASK, None)
    else:
        notes = index.of_kind(Kind.TASK)
    inspector = Inspector(hive, notes)
    rules = schemas.rules(Kind.TASK)
    columns = {name: place for place, name in enumerate([None, *rules["status"]["enum"]])}

    def position(card: Card) -> tuple[int, int, str]:
        return columns[card.status], -urgency(card.note), card.note.path.lower()

    return sorted((Card(note, inspector.problems(note)) for note in notes), key=position)


def urgency(note: Note) -> int:
    rule = schemas.rules(Kind.TASK)["priority"]
    return int(rule["enum"].index(note.properties.get("priority", rule["default"])))


def unreadable(hive: Hive) -> list[Problem]:
    """The problems that the index knows without following a link, for a mention in passing."""
    kinds = (Kind.SETTINGS, *LINKED_KINDS)
    return [p for kind in kinds for n in hive.vault.index.with_problems(kind) for p in n.problems]


def card_named(hive: Hive, name: str) -> Card:
    inspector = Inspector(hive)
    note = inspector.owner_of(name) if name.isascii() else None
    note = note or hive.vault.find(name, Kind.TASK)
    return Card(note, inspector.problems(note))


def add(hive: Hive, title: str, body: str, status: str, **properties: Any) -> Note:
    """A taken title gets a number, as in Obsidian. What a file name cannot hold opens the body."""
    name = safe_title(title)
    if not name:
        raise Refusal("The title has nothing that a file can be named by. Use some words.")
    if name != " ".join(title.split()):
        body = f"{title.strip()}\n\n{body}"
    body = body.rstrip() + "\n" if body.strip() else ""
    if len(body.encode()) > MAX_NOTE_BYTES - wording.KB:
        limit = wording.size(MAX_NOTE_BYTES)
        raise Refusal(f"The body is over the limit of {limit}. Attach long text as a file.")
    return create(
        hive,
        Kind.TASK,
        name,
        {"status": status, **properties, "id": properties.get("id") or new_id("t")},
        body,
    )


def create(hive: Hive, kind: Kind, name: str, properties: dict[str, Any], body: str) -> Note:
    """If a note has its `id` already, that is the one. So a made id survives a crash or a race."""
    for number in count():
        if made := hive.vault.index.with_id(kind, properties.get("id", "")):
            return made[0]
        free = f"{name} {number}" if number else name
        if not hive.vault.index.named(kind, fold(free)):
            try:
                return hive.vault.create(f"{kind}/{free}.md", properties, body)
            except FileExistsError:
                hive.vault.refresh(f"{kind}/{free}.md")
    raise AssertionError("count() never ends")


def unclaimed_name(hive: Hive, name: str) -> str:
    """For a title from an agent, which must not capture the links to a note of that name."""
    names = (f"{name} {number}" if number else name for number in count())
    index = hive.vault.index

    def is_taken(name: str) -> bool:
        is_awaited = index.depending_on(fold(name)) or index.named(Kind.TASK, fold(name))
        return bool(is_awaited) or hive.vault.files.has_name(name)

    return next(free for free in names if not is_taken(free))


def link_to(hive: Hive, kind: Kind, name: str) -> str:
    """By its title where that is enough, as a person would write it."""
    hive.vault.refresh(kind)
    note = hive.vault.find(name, kind)
    if not is_linkable(note.path):
        raise Refusal(f"No link can name {note.path}. {to_be_linkable(note.path)}.")
    is_unique = len(hive.vault.index.named(kind, fold(note.title))) == 1
    return wikilink(note.title if is_unique else note.path)


def change(hive: Hive, names: list[str], changes: dict[str, Any]) -> list[Note]:
    """If one may not be changed, none is."""
    found = [card_named(hive, name) for name in names]
    for card in found:
        if card.note.problems:
            raise Refusal(f"{card.note.problems[0]} Until then it is not rewritten.")
    return [
        hive.vault.edit(note, changes) for note in {c.note.path: c.note for c in found}.values()
    ]


def attached(note: Note, links: list[str]) -> dict[str, Any]:
    whole = dict.fromkeys([*note.properties.get("attachments", ()), *links])
    return {"attachments": list(whole)} if links else {}


def comment(hive: Hive, name: str, text: str, changes: dict[str, Any]) -> Note:
    """At the end of the body, where a person would type it."""
    note = card_named(hive, name).note
    body = hive.vault.body(note)
    if not text.strip():
        raise Refusal("The comment is empty. Write what the agent should know.")
    if len(f"{body}{text}".encode()) > MAX_NOTE_BYTES - 64 * wording.KB:
        limit = wording.size(MAX_NOTE_BYTES)
        raise Refusal(f"The note would be over the limit of {limit}. Attach long text as a file.")
    headings = re.findall(r"(?m)^#{1,6} +(.*\S)", body)
    heading = "" if headings[-1:] == ["Comments"] else "\n## Comments\n\n"
    item = "\n  ".join(text.strip().splitlines())
    return hive.vault.edit(note, changes, f"{heading}- {time.strftime('%Y-%m-%d %H:%M')}: {item}\n")


def move(hive: Hive, names: list[str], status: str) -> list[tuple[Card, Card]]:
    """Each card as it was and as it is. If one may not move, none does."""
    for card in [card_named(hive, name) for name in names]:
        if card.problems:
            raise Refusal(f"{card.problems[0]} Until then it is not rewritten.")
    return [_move(hive, name, status) for name in names]


def _move(hive: Hive, name: str, status: str) -> tuple[Card, Card]:
    for _ in range(_WRITE_TRIES):
        card = card_named(hive, name)
        if card.status == status:
            return card, card
        changes = _changes_for_done(hive, card) if status == "done" else {"status": status}
        try:
            return card, Card(hive.vault.edit(card.note, changes), [])
        except Changed:
            hive.vault.refresh(Kind.TASK)
    raise Refusal(f"{name} keeps changing. Try again when its editor has finished.")


def _changes_for_done(hive: Hive, card: Card) -> dict[str, Any]:
    """Work without a passing result is not called done, even until the next pass."""
    from hivevault.records.task import TO_BE_CHECKED, Task

    task = Task.of(card.note)
    if task.contract or task.project or task.parts:
        from hivevault.board.survey import Survey

        hive.vault.refresh(Kind.RUN, Kind.RECEIPT, Kind.MACHINE)
        if objection := Survey(hive).objection_to_done(task):
            if task.is_only_its_parts:
                raise Refusal(f"{objection} Finish it, or take it out of {task.title}'s `parts`.")
            return task.sparing(TO_BE_CHECKED)
    return {"status": "done"}
