"""Which companies and dispatches the changes since the last look concern.

Triggers in the index note what any process changes. They are made when there is a first company.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hivevault.board.survey import Survey
from hivevault.governance.entries import REVENUE, origin_scope
from hivevault.records.company import Company
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_of
from hivevault.vault.note import Note

_NAMED = f"'{Kind.COMPANY}', '{Kind.AGENT}', '{Kind.PROJECT}'"
_ORIGIN = origin_scope("")
_EARNER = f"substr({{row}}.scope, {len(REVENUE) + 2})"
# The table, the sort of key, the key and the condition.
_WATCHED = (
    ("notes", "'id'", "{row}.id", "{row}.id IS NOT NULL"),
    ("notes", "'id'", "{row}.owner", "{row}.owner IS NOT NULL"),
    ("notes", "{row}.kind", "{row}.name", f"{{row}}.kind IN ({_NAMED})"),
    ("links", "{row}.kind", "{row}.name", f"{{row}}.kind = '{Kind.COMPANY}'"),
    ("links", "{row}.kind", "{row}.name", "{row}.property = 'crew'"),
    (
        "totals",
        "'id'",
        f"substr({{row}}.scope, {len(_ORIGIN) + 1})",
        f"{{row}}.period = '' AND {{row}}.scope GLOB '{_ORIGIN}*'",
    ),
    (
        "totals",
        "'id'",
        f"substr({_EARNER}, 1, instr({_EARNER}, ' ') - 1)",
        f"{{row}}.period = '' AND {{row}}.scope GLOB '{REVENUE} *'",
    ),
)
_TOUCH = "INSERT INTO touched VALUES ({}, {}, 1) ON CONFLICT DO UPDATE SET times = times + 1"


class Changes(NamedTuple):
    companies: set[str]
    """Their paths."""
    ids: set[str]
    """Of the notes that changed or whose records did, and of the goals above those."""


@contextmanager
def taken(survey: Survey) -> Iterator[Changes]:
    """They are given again unless the block ends well."""
    index = survey.hive.vault.index
    if not index.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'touched'").fetchone():
        _begin(index)
    _ = survey.ledger  # It brings its sums up to date.
    rows = index.db.execute("SELECT sort, key, times FROM touched").fetchall()
    changes = Changes(set(), set())
    for sort, key, _ in rows:
        if sort == "id":
            _follow(key, survey, changes)
        else:
            changes.companies.update(note.path for note in _naming(Kind(sort), key, survey))
    yield changes
    if rows:
        with index.db:
            index.db.execute("BEGIN IMMEDIATE")
            index.db.executemany("DELETE FROM touched WHERE (sort, key, times) = (?,?,?)", rows)


def touch(index: Index, note_id: str) -> None:
    index.db.execute(_TOUCH.format("'id'", "?"), [note_id])


def _begin(index: Index) -> None:
    with index.db:
        index.db.execute("BEGIN IMMEDIATE")
        index.db.execute(
            "CREATE TABLE IF NOT EXISTS touched "
            "(sort TEXT, key TEXT, times INTEGER, PRIMARY KEY (sort, key)) WITHOUT ROWID"
        )
        for number, (table, sort, key, condition) in enumerate(_WATCHED):
            # A note that changes is deleted and inserted.
            for event in ("INSERT", "DELETE", *["UPDATE"] * (table == "totals")):
                trigger = (
                    f"CREATE TRIGGER IF NOT EXISTS touch_{number}_{event} AFTER {event} ON {table} "
                    f"WHEN {condition} BEGIN {_TOUCH.format(sort, key)}; END"
                )
                index.db.execute(trigger.format(row="old" if event == "DELETE" else "new"))
        for note in index.of_kind(Kind.DISPATCH):
            touch(index, note.properties.get("id", ""))


def _follow(note_id: str, survey: Survey, changes: Changes) -> None:
    if not note_id or note_id in changes.ids:
        return
    changes.ids.add(note_id)
    kinds = (Kind.COMPANY, Kind.TASK, Kind.DISPATCH, Kind.PROPOSAL)
    for note in survey.hive.vault.index.with_id_among(kinds, note_id):
        if note.kind is Kind.COMPANY:
            changes.companies.add(note.path)
            continue
        further = [note.properties.get(name, "") for name in ("origin_id", "about")]
        if note.kind is Kind.TASK:
            company, dispatch = (_linked(note, k, survey) for k in (Kind.COMPANY, Kind.DISPATCH))
            changes.companies.update([company.path] if company else [])
            further += [dispatch.properties.get("id", "")] if dispatch else []
        for each in further:
            _follow(each, survey, changes)


def _linked(task: Note, kind: Kind, survey: Survey) -> Note | None:
    link = task.properties.get(kind.noun)
    return survey.inspector.resolve(link, kind, task) if link else None


def _naming(kind: Kind, name: str, survey: Survey) -> list[Note]:
    index = survey.hive.vault.index
    if kind is Kind.COMPANY:
        return index.named(kind, name)
    if kind is Kind.AGENT:
        return index.linking("crew", name)
    companies = map(Company.of, index.of_kind(Kind.COMPANY))
    return [each.note for each in companies if name_of(each.project) == name]
