"""What the index stores of a note."""

import marshal
import math
import sqlite3
import zlib
from typing import Any, NamedTuple

from hivevault.vault import durations, links, markdown, schemas
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, title_of
from hivevault.vault.note import Reading
from hivevault.vault.problems import Unreadable

_KEYS = ("status", "id", "task_id", "origin_id")
_DECIDED_IN = (Kind.PROPOSAL, Kind.COMPANY)
# The rest of a receipt is its envelope, whose base64 would match many a short word.
_END_OF_PROSE = '{"payloadType"'


class Found(NamedTuple):
    path: str
    kind: Kind
    data: bytes
    digest: str
    stamp: int
    read_at: float
    saved_at: float
    changed_at: float
    failure: Unreadable | None


class Earlier(NamedTuple):
    row: int
    digest: str
    essence: int | None
    status: str | None
    typed_at: float


def row_of(
    found: Found, reading: Reading, earlier: Earlier | None, is_ours: bool
) -> tuple[Any, ...]:
    kind, properties, rules = found.kind, reading.properties, schemas.rules(found.kind)
    column, note_id, task_id, origin_id = (properties.get(n) if n in rules else None for n in _KEYS)
    if column is None and not reading.problems:
        column = schemas.defaults(kind).get("status")
    essence, typed_at = _essence(kind, reading), 0 if is_ours else found.changed_at
    if earlier and not found.data:
        # An editor that saves in place empties the file first. Compare across that instant.
        essence = earlier.essence
    elif earlier and earlier.essence == essence and not (is_ours or reading.problems):
        typed_at = 0 if earlier.status != column or kind in _DECIDED_IN else earlier.typed_at
    body_length = 0 if reading.body.isspace() else len(reading.body)
    return (
        *(found.path, str(kind), fold(title_of(found.path)), note_id, origin_id or task_id, column),
        *(found.stamp, found.digest, essence, found.read_at, marshal.dumps(properties)),
        marshal.dumps([tuple(p) for p in reading.problems]) if reading.problems else None,
        *(body_length, found.saved_at, typed_at, marshal.dumps(reading.lines)),
        *(_run_columns(reading) if kind is Kind.RUN else (None, _dated(kind, reading), None)),
    )


def _run_columns(reading: Reading) -> tuple[str | None, float | None, float | None]:
    """So that an agent's last runs, and the pauses that hold now, are found without a search."""
    properties = {} if reading.problems else reading.properties
    agent, finished = properties.get("agent"), properties.get("finished")
    until = properties.get("resume_at")
    return (
        links.name_in(agent[2:-2]) if agent and finished else None,
        # Two runs of a task can end in the same second.
        durations.moment(finished) + properties["number"] / 1e5 if finished else None,
        (durations.moment(until) if until else math.inf) if "pauses" in properties else None,
    )


def _dated(kind: Kind, reading: Reading) -> float | None:
    """So that the latest receipts, and an automation's last tasks, are found without a search."""
    if kind in (Kind.TASK, Kind.DISPATCH) and (fired := reading.properties.get("fired_at")):
        return durations.moment(fired)
    checked = kind is Kind.RECEIPT and not reading.problems and reading.properties.get("checked")
    return durations.moment(checked) + reading.properties["number"] / 1e5 if checked else None


def _essence(kind: Kind, reading: Reading) -> int | None:
    """Of all but the status, a decision and a freeze. By value, since Obsidian reformats."""
    rest = sorted(
        item for item in reading.properties.items() if item[0] not in ("status", "ticked", "frozen")
    )
    body = markdown.unticked(reading.body) if kind is Kind.PROPOSAL else reading.body
    return zlib.crc32(body.encode().replace(b"\r", b""), zlib.crc32(marshal.dumps(rest, 2)))


def add_text_and_links(
    db: sqlite3.Connection, row: int | None, kind: Kind, name: str, data: bytes, reading: Reading
) -> None:
    if kind is Kind.LEDGER:  # It would be folded anew for each line that is added.
        return
    text = data.replace(b"\0", b" ").decode(errors="replace")  # GLOB would stop there.
    if kind is Kind.RECEIPT:
        text = text.partition(_END_OF_PROSE)[0]
    db.execute("INSERT INTO texts VALUES (?, ?)", [row, f"{name}\n{fold(text)}"])
    targets = schemas.link_targets(kind)
    for key in targets.keys() & reading.properties.keys():
        for link in links.links_in(reading.properties, key):
            fields = row, key, links.name_in(link[2:-2]), str(targets[key]), int("/" in link)
            db.execute("REPLACE INTO links VALUES (?,?,?,?,?)", fields)
