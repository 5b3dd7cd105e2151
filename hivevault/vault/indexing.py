"""Brings the index up to date with the files, reading only those that changed."""

import errno
import json
import marshal
import math
import os
import sqlite3
import stat
import time
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from hivevault import wording
from hivevault.vault import absence, durations, links, markdown, scanning, schemas
from hivevault.vault.index import Index
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.names import fold, title_of
from hivevault.vault.note import Note, Reading
from hivevault.vault.problems import Unreadable

MAX_NOTE_BYTES = 2 * wording.MB
# A record quotes a brief, an answer and the output of every check.
MAX_RECORD_BYTES = 32 * wording.MB
_LOOK_AGAIN = 0
_MANY_NOTES = 1000
_EARLIER = """SELECT notes.path, notes.rowid, digest, essence, status, typed_at
    FROM json_each(?) CROSS JOIN notes ON notes.path = value"""
_KEYS = ("status", "id", "task_id")
# The rest of a receipt is its envelope, whose base64 would match many a short word.
_END_OF_PROSE = '{"payloadType"'


class _Earlier(NamedTuple):
    row: int
    digest: str
    essence: int | None
    status: str | None
    typed_at: float


def refresh(index: Index, root: str, paths: Iterable[str], *, is_sure: bool = False) -> list[Note]:
    """Look again at these files or folders. Returns what the index held of notes that changed.

    Raises Away, unless the caller `is_sure` that whatever is gone was deleted.
    """
    stale: list[str] = []
    gone: list[str] = []
    new: list[str] = []
    for path in paths:
        if path == HIVE or kind_of(path) is Kind.RECEIPT:
            absence.refuse_if_output_is_away(index, root, is_sure=is_sure)
        on_disk = scanning.scan(root, path)
        if (known := _stamps_unless_alike(index, _storable(path), on_disk)) is not None:
            new += on_disk.keys() - known.keys()
            stale += [found for found, stamp in on_disk.items() if known.pop(found, None) != stamp]
            gone += known
    if not stale and not gone:
        return []
    if gone and not is_sure:
        absence.refuse_if_away(index, root, set(gone), set(new))
    with index.db:
        index.db.execute("BEGIN IMMEDIATE")
        replaced = [_forget(index, path) for path in gone]
        written = dict(index.db.execute("SELECT path, digest FROM written"))
        stale = sorted(set(stale))
        rows = index.db.execute(_EARLIER, [json.dumps(list(map(_storable, stale)))])
        earlier = {path: _Earlier(*fields) for path, *fields in rows}
        replaced += [_update(index, root, path, earlier, written) for path in stale]
    return [note for note in replaced if note]


def _stamps_unless_alike(index: Index, path: str, on_disk: dict[str, int]) -> dict[str, int] | None:
    """Fetching a large folder's stamps costs more than recognising a scan that matched before."""
    if len(on_disk) < _MANY_NOTES:
        return None if (known := index.stamps(path)) == on_disk else known
    scan = f"{index.changes_to(Kind)} {scanning.digest_of(marshal.dumps(on_disk, 2))}"
    if index.recalls(f"scan of {path}", scan):
        return None
    if (known := index.stamps(path)) != on_disk:
        return known
    index.remembered(f"scan of {path}", scan, lambda: True)
    return None


def expect_write(index: Index, path: str, data: bytes) -> None:
    """Said before the write, so that no process takes it for a person's typing."""
    index.db.execute("REPLACE INTO written VALUES (?, ?)", [path, scanning.digest_of(data)])


def mark_settled(index: Index, paths: Iterable[str]) -> None:
    index.db.executemany("UPDATE notes SET typed_at = 0 WHERE path = ?", ([p] for p in paths))


def load(root: str, path: str) -> tuple[bytes, os.stat_result]:
    """A note's bytes. Raises FileNotFoundError if it has gone, Unreadable for any other failure."""
    try:
        descriptor = os.open(f"{root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(path) from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise Unreadable(1, "this is a symbolic link", "Move the real thing here") from None
        raise Unreadable(1, f"it cannot be opened: {error.strerror}", "Mend its access") from None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(1, "this is not an ordinary file", "Move it out of Hive/")
        if status.st_size > MAX_NOTE_BYTES:
            is_record = kind_of(path) in (Kind.RUN, Kind.RECEIPT, Kind.LEDGER)
            limit = MAX_RECORD_BYTES if is_record else MAX_NOTE_BYTES
            if status.st_size > limit:
                cause = f"its size, {wording.size(status.st_size)}, is over the limit of "
                raise Unreadable(1, cause + wording.size(limit), "Attach long text as a file")
        return os.read(descriptor, status.st_size + 4096), status
    except OSError as error:
        raise Unreadable(1, f"it cannot be read: {error.strerror}", "Check the disk") from None
    finally:
        os.close(descriptor)


def _update(
    index: Index, root: str, file: str, known: dict[str, _Earlier], written: dict[str, str]
) -> Note | None:
    """`written` has the digests that hivevault said it would write."""
    path, now = _storable(file), time.time()
    kind, earlier, failure = kind_of(path), known.get(path), None
    try:
        if path != file:
            _forget(index, path)  # Two such names can be stored as one.
            earlier = None
            raise Unreadable(1, "the file's name is not UTF-8 text", "Rename it")
        data, status = load(root, path)
        digest = scanning.digest_of(data)
        stamp = _LOOK_AGAIN if scanning.is_racy(status, now) else scanning.stamp_of(status)
        saved_at, changed_at = status.st_mtime, min(now, status.st_ctime)
    except FileNotFoundError:
        return _forget(index, path)
    except Unreadable as error:
        failure, data, digest = error, b"", error.cause
        stamp, saved_at, changed_at = _LOOK_AGAIN, 0.0, 0.0
    if earlier and earlier.digest == digest:
        update = "UPDATE notes SET stamp = ?, saved_at = ? WHERE rowid = ?"
        index.db.execute(update, [stamp, saved_at, earlier.row])
        return None

    reading = _read(path, kind, data, failure)
    ours = {name: reading.properties.get(name) for name in _KEYS if name in schemas.rules(kind)}
    column = ours.get("status")
    if column is None and not reading.problems:
        column = schemas.defaults(kind).get("status")
    essence = _essence(kind, reading)
    if earlier and not data:
        # An editor that saves in place empties the file first. Compare across that instant.
        essence = earlier.essence
    if digest == written.get(path):
        index.db.execute("DELETE FROM written WHERE path = ?", [path])
        changed_at = 0
    elif earlier and data and earlier.essence == essence and not reading.problems:
        changed_at = 0 if earlier.status != column or kind is Kind.PROPOSAL else earlier.typed_at
    replaced = _forget(index, path) if earlier else None
    name = fold(title_of(path))
    body_length = 0 if reading.body.isspace() else len(reading.body)
    row_id = index.db.execute(
        "INSERT INTO notes VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
        (
            *(path, kind.value, name, ours.get("id"), ours.get("task_id"), column),
            *(stamp, digest, essence, now, marshal.dumps(reading.properties)),
            marshal.dumps([tuple(p) for p in reading.problems]) if reading.problems else None,
            *(body_length, saved_at, changed_at, marshal.dumps(reading.lines)),
            *(_run_columns(reading) if kind is Kind.RUN else (None, _checked(kind, reading), None)),
        ),
    ).lastrowid
    _add_text_and_links(index.db, row_id, kind, name, data, reading)
    return replaced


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


def _checked(kind: Kind, reading: Reading) -> float | None:
    """So that the latest receipts are found without a search."""
    checked = kind is Kind.RECEIPT and not reading.problems and reading.properties.get("checked")
    return durations.moment(checked) + reading.properties["number"] / 1e5 if checked else None


def _read(path: str, kind: Kind, data: bytes, failure: Unreadable | None) -> Reading:
    if failure:
        return Reading({}, [failure.at(path)] if schemas.schema(kind) else [], "", {})
    return _reader()(path, kind, data)


@cache
def _reader() -> Callable[[str, Kind, bytes], Reading]:
    """Imported only when a note has changed: most commands never parse YAML."""
    from hivevault.vault.reading import read

    return read


def _essence(kind: Kind, reading: Reading) -> int | None:
    """A checksum of all but the status and a decision. By value, since Obsidian reformats."""
    rest = sorted(
        item for item in reading.properties.items() if item[0] not in ("status", "ticked")
    )
    body = markdown.unticked(reading.body) if kind is Kind.PROPOSAL else reading.body
    return zlib.crc32(body.encode().replace(b"\r", b""), zlib.crc32(repr(rest).encode()))


def _add_text_and_links(
    db: sqlite3.Connection, row: int | None, kind: Kind, name: str, data: bytes, reading: Reading
) -> None:
    if kind is Kind.LEDGER:  # It would be folded anew for each line that is added.
        return
    text = data.decode(errors="replace")
    if kind is Kind.RECEIPT:
        text = text.partition(_END_OF_PROSE)[0]
    db.execute("INSERT INTO texts VALUES (?, ?)", [row, f"{name}\n{fold(text)}"])
    for key, target in schemas.link_targets(kind).items():
        for link in links.links_in(reading.properties, key) if key in reading.properties else ():
            fields = row, key, links.name_in(link[2:-2]), target.value, "/" in link
            db.execute("REPLACE INTO links VALUES (?,?,?,?,?)", fields)


def _forget(index: Index, path: str) -> Note | None:
    note = index.note(path)
    for table in ("texts", "links"):
        row = "(SELECT rowid FROM notes WHERE path = ?)"
        index.db.execute(f"DELETE FROM {table} WHERE note = {row}", [path])
    index.db.execute("DELETE FROM notes WHERE path = ?", [path])
    return note


def _storable(path: str) -> str:
    """SQLite takes only valid text, and a file name on Linux can be any bytes."""
    return path if path.isascii() else os.fsencode(path).decode(errors="replace")
