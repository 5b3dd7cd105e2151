"""Answers questions about notes without reading them. `indexing` keeps it true."""

import heapq
import json
import marshal
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from hivevault.vault import database, durations
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem

T = TypeVar("T")

_COLUMNS = "path, kind, digest, properties, problems, body_length, saved_at, typed_at"
_KINDS = {kind.value: kind for kind in Kind}
# Every path below a folder sorts between `folder/` and `folder0`.
_BELOW = "path > ?1 || '/' AND path < ?1 || '0'"
_EACH = "(SELECT value FROM json_each(?))"
_LAST_RUNS = "agent = ? ORDER BY finished DESC, path DESC LIMIT ?"


class Index:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.db = database.connect(file)
        self._inode = os.stat(file).st_ino

    @property
    def is_deleted(self) -> bool:
        return not self.file.exists() or os.stat(self.file).st_ino != self._inode

    def note(self, path: str) -> Note | None:
        return next(iter(self._select("path = ?", path)), None)

    def below(self, path: str) -> list[Note]:
        """The note at `path`, or all notes in the folder at `path`."""
        return self._select(f"path = ?1 OR ({_BELOW})", path)

    def stamps(self, path: str) -> dict[str, int]:
        select = "SELECT path, stamp FROM notes INDEXED BY by_stamp WHERE"
        return dict(self.db.execute(f"{select} path = ?1 UNION ALL {select} {_BELOW}", [path]))

    def of_kind(self, kind: Kind) -> list[Note]:
        return self._select("kind = ?", kind.value)

    def with_status(self, kind: Kind, status: str | None) -> list[Note]:
        """None finds the notes whose status cannot be read."""
        return self._select("kind = ? AND status IS ?", kind.value, status)

    def first_with_status(self, kind: Kind, status: str | None, most: int) -> list[Note]:
        """By path, so that every machine finds the same."""
        return self._select("kind = ? AND status IS ? ORDER BY path LIMIT ?", kind, status, most)

    def pending_apart_from(self, task_status: str, most: int) -> tuple[list[Note], int]:
        """The first pending proposals that are not of a task in that column, and how many are."""
        condition = """kind = ? AND status = 'pending' AND NOT EXISTS (
            SELECT 1 FROM notes AS task WHERE task.id = notes.owner AND +task.status = ?
        )"""
        return self._first_and_count(condition, most, Kind.PROPOSAL, task_status)

    def ended_between(self, kind: Kind, since: float, until: float) -> list[Note]:
        """Runs or receipts, oldest first."""
        condition = "kind = ? AND finished >= ? AND finished < ? ORDER BY finished, path"
        return self._select(condition, kind, since, until)

    def last_run_before(self, moment: float) -> Note | None:
        condition = "kind = ? AND finished < ? ORDER BY finished DESC, path DESC LIMIT 1"
        return next(iter(self._select(condition, Kind.RUN, moment)), None)

    def last_done(self, most: int, among: int) -> list[Note]:
        """The done tasks that one of the last `among` receipts is of, the latest first."""
        query = """
            SELECT task.path FROM (
                SELECT owner FROM notes WHERE kind = ? AND finished IS NOT NULL
                ORDER BY finished DESC, path DESC LIMIT ?
            ) AS receipt CROSS JOIN notes AS task ON task.id = receipt.owner
            WHERE +task.status = 'done'
        """
        found: dict[str, Note | None] = {}
        for (path,) in self.db.execute(query, [Kind.RECEIPT, among]):
            found[path] = self.note(path)
            if len(found) == most:
                break
        return list(filter(None, found.values()))

    def has_saved_before(self, kind: Kind, moment: float) -> bool:
        return bool(self._select("kind = ? AND saved_at BETWEEN 1 AND ? LIMIT 1", kind, moment))

    def named(self, kind: Kind, folded_name: str) -> list[Note]:
        return self._select("name = ? AND kind = ?", folded_name, kind.value)

    def with_id(self, kind: Kind, note_id: str) -> list[Note]:
        return self._select("id = ? AND +kind = ?", note_id, kind.value)

    def owned_by(self, kind: Kind, task_id: str) -> list[Note]:
        return self._select("owner = ? AND +kind = ?", task_id, kind.value)

    def with_id_among(self, kinds: Container[Kind], note_id: str) -> list[Note]:
        return [note for note in self._select("id = ?", note_id) if note.kind in kinds]

    def last_made_by(
        self, origin_id: str, statuses: Iterable[str], most: int, kind: Kind = Kind.TASK
    ) -> list[Note]:
        """The tasks of an automation or a goal that are in these columns, the latest first."""
        condition = "owner = ? AND status = ? AND +kind = ? ORDER BY finished DESC LIMIT ?"
        notes = [n for s in statuses for n in self._select(condition, origin_id, s, kind, most)]

        def fired(note: Note) -> tuple[float, float, str]:
            return durations.moment(note.properties.get("fired_at", "")), note.saved_at, note.path

        return sorted(notes, key=fired, reverse=True)[:most]

    def count_made_by(self, origin_id: str, status: str) -> int:
        query = "SELECT count(*) FROM notes WHERE owner = ? AND status = ? AND +kind = ?"
        return int(self.db.execute(query, [origin_id, status, Kind.TASK]).fetchone()[0])

    def last_runs_of(self, folded_agent: str, count: int) -> list[Note]:
        """Those that have ended, the latest first."""
        return self._select(_LAST_RUNS, folded_agent, count)

    def stamp_of_last_runs(self, folded_agent: str, count: int) -> str:
        """Changes when one of those runs does, or any record of their tasks."""
        tasks = f"SELECT owner FROM notes WHERE {_LAST_RUNS}"
        query = f"SELECT group_concat(substr(digest, 1, 8)) FROM notes WHERE owner IN ({tasks})"
        return str(self.db.execute(query, [folded_agent, count]).fetchone()[0])

    def pausing(self, now: float) -> list[Note]:
        return self._select("pauses_until > ?", now)

    def depending_on(self, folded_name: str) -> list[Note]:
        linking = "SELECT note FROM links WHERE property IN ('depends_on', 'parts') AND name = ?"
        return self._select(f"rowid IN ({linking})", folded_name)

    def parents(self) -> list[Note]:
        named = "SELECT name FROM links WHERE property = 'parent'"
        return self._select(f"name IN ({named}) AND +kind = ?", Kind.TASK.value)

    def linking(self, name: Literal["parent", "crew"], folded_name: str) -> list[Note]:
        linking = f"SELECT note FROM links WHERE property = '{name}' AND name = ?"
        return self._select(f"rowid IN ({linking})", folded_name)

    def of_company(self, folded_name: str, statuses: Iterable[str], most: int) -> list[Note]:
        """Its tasks in these columns, those that were saved last first."""
        linking = "SELECT note FROM links WHERE property = 'company' AND name = ?"
        condition = f"rowid IN ({linking}) AND +kind = ? AND +status IN {_EACH}"
        given = folded_name, Kind.TASK, json.dumps(list(statuses)), most
        return self._select(f"{condition} ORDER BY saved_at DESC LIMIT ?", *given)

    def with_doubtful_links(self, paths: Iterable[str]) -> set[str]:
        """Sifts out the notes whose links surely resolve and lead no further, which is most."""
        query = """
            SELECT source.path FROM json_each(?)
            CROSS JOIN notes AS source ON source.path = value
            CROSS JOIN links AS link ON link.note = source.rowid
            LEFT JOIN notes AS target ON target.name = link.name AND target.kind = link.kind
            WHERE link.has_folder OR target.rowid IS NULL OR EXISTS (
                SELECT 1 FROM links WHERE note = target.rowid
                AND (property = link.property OR 'parts' IN (property, link.property))
            )
        """
        return {path for (path,) in self.db.execute(query, [json.dumps(list(paths))])}

    def with_problems(self, kind: Kind) -> list[Note]:
        return self._select("problems IS NOT NULL AND kind = ?", kind.value)

    def first_with_problems(self, kind: Kind, most: int) -> tuple[list[Note], int]:
        """And how many there are."""
        return self._first_and_count("problems IS NOT NULL AND kind = ?", most, kind)

    def read_since(self, moment: float) -> list[Note]:
        return self._select("read_at >= ?", moment)

    def containing(self, folded_words: Sequence[str]) -> list[Note]:
        holds = " AND ".join(["instr(folded, ?)"] * len(folded_words))
        return self._select(f"rowid IN (SELECT note FROM texts WHERE {holds})", *folded_words)

    def tasks_after(
        self, path: str, statuses: Sequence[str], folded_words: Sequence[str]
    ) -> Iterator[Note]:
        """By path, read as they are needed. Those whose status cannot be read are among them."""
        # GLOB skips to a word's first letter, where instr steps through every character.
        patterns = ["*" + re.sub(r"[*?[]", r"[\g<0>]", word) + "*" for word in folded_words]
        holds = "".join([" AND folded GLOB ?"] * len(patterns))
        condition = f"""kind = ? AND status IS ? AND path > ?
            AND EXISTS (SELECT 1 FROM texts WHERE note = notes.rowid{holds})
            ORDER BY path LIMIT 26"""

        def column(status: str | None) -> Iterator[Note]:
            after = path
            while notes := self._select(condition, Kind.TASK, status, after, *patterns):
                yield from notes
                after = notes[-1].path

        return heapq.merge(*map(column, [None, *statuses]), key=lambda note: note.path)

    def naming_source_id(self) -> list[Note]:
        """By their text, so also the imported tasks whose properties cannot be read."""
        naming = "SELECT note FROM texts INDEXED BY by_import WHERE instr(folded, 'source_id')"
        return self._select(f"rowid IN ({naming})")

    def line_of(self, note: Note, name: str) -> int:
        """The line of a property, for a message."""
        row = self.db.execute("SELECT lines FROM notes WHERE path = ?", [note.path]).fetchone()
        return int(marshal.loads(row[0]).get(name, 1)) if row else 1

    def titles(self, kind: Kind) -> list[str]:
        """Folded, for suggesting a near miss."""
        rows = self.db.execute("SELECT name FROM notes WHERE kind = ?", [kind.value])
        return [name for (name,) in rows]

    def status_counts(self, kind: Kind) -> dict[str | None, int]:
        query = "SELECT status, added - removed FROM tallies WHERE kind = ? AND added > removed"
        return {status or None: count for status, count in self.db.execute(query, [kind.value])}

    def changes_to(self, kinds: Iterable[Kind]) -> int:
        """Grows whenever a note of one of these kinds comes, changes or goes."""
        query = f"SELECT total(added + removed) FROM tallies WHERE kind IN {_EACH}"
        return int(self.db.execute(query, [json.dumps(list(kinds))]).fetchone()[0])

    def shared_ids(self, kind: Kind) -> set[str]:
        query = "SELECT id FROM notes WHERE id IS NOT NULL GROUP BY id HAVING count(*) > 1"
        return {i for (i,) in self.db.execute(query) if len(self.with_id(kind, i)) > 1}

    def recalls(self, subject: str, basis: str) -> bool:
        query = "SELECT 1 FROM facts WHERE subject = ? AND basis = ?"
        return bool(self.db.execute(query, [subject, basis]).fetchone())

    def remembered(self, subject: str, basis: str, work_out: Callable[[], T]) -> T:
        """The result of `work_out`, kept until `basis`, which names all its inputs, changes."""
        query = "SELECT value FROM facts WHERE subject = ? AND basis = ?"
        if row := self.db.execute(query, [subject, basis]).fetchone():
            return cast(T, marshal.loads(row[0]))
        value: Any = work_out()
        self.db.execute("REPLACE INTO facts VALUES (?,?,?)", [subject, basis, marshal.dumps(value)])
        return cast(T, value)

    def _first_and_count(self, condition: str, most: int, *given: object) -> tuple[list[Note], int]:
        count = self.db.execute(f"SELECT count(*) FROM notes WHERE {condition}", given).fetchone()
        return self._select(f"{condition} ORDER BY path LIMIT ?", *given, most), count[0]

    def _select(self, condition: str, *arguments: object) -> list[Note]:
        rows = self.db.execute(f"SELECT {_COLUMNS} FROM notes WHERE {condition}", arguments)
        return [_note(*row) for row in rows]


def _note(
    path: str, kind: str, digest: str, properties: bytes, problems: bytes, *rest: Any
) -> Note:
    found = tuple(Problem(*fields) for fields in marshal.loads(problems)) if problems else ()
    return Note._make((path, _KINDS[kind], digest, marshal.loads(properties), found, *rest))
