"""Brings the index up to date with the files, reading only those that changed."""

import errno
import json
import marshal
import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from hivevault import wording
from hivevault.vault import absence, scanning, schemas
from hivevault.vault.index import Index
from hivevault.vault.index_rows import Earlier, Found, add_text_and_links, row_of
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.note import Note, Reading
from hivevault.vault.problems import Unreadable

MAX_NOTE_BYTES = 2 * wording.MB
# A record quotes a brief, an answer and the output of every check.
MAX_RECORD_BYTES = 32 * wording.MB
_LOOK_AGAIN = 0
_MANY_NOTES = 1000
_BATCH = 50
_INSERT = "INSERT INTO notes VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"
_TALLY = "INSERT INTO tallies VALUES (?,?,?3,0) ON CONFLICT DO UPDATE SET added = added + ?3"
_EARLIER = """SELECT notes.path, notes.rowid, digest, essence, status, typed_at
    FROM json_each(?) CROSS JOIN notes ON notes.path = value"""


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
        for start in range(0, len(stale), _BATCH):
            replaced += _update(index, root, stale[start : start + _BATCH], written)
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
    index: Index, root: str, files: list[str], written: dict[str, str]
) -> list[Note | None]:
    """`written` has the digests that hivevault said it would write.

    Each stage is done for all the files before the next, which is much kinder to the CPU's caches.
    """
    replaced, changed = [], []
    rows = index.db.execute(_EARLIER, [json.dumps(list(map(_storable, files)))])
    known = {path: Earlier(*fields) for path, *fields in rows}
    # Two names that are not text can be stored as one.
    for path, found in {_storable(file): _look_at(root, file) for file in files}.items():
        if found is None:
            replaced.append(_forget(index, path))
        elif path in known and known[path].digest == found.digest:
            update = "UPDATE notes SET stamp = ?, saved_at = ? WHERE rowid = ?"
            index.db.execute(update, [found.stamp, found.saved_at, known[path].row])
        else:
            changed.append(found)
    readings = [_read(found) for found in changed]
    replaced += [_forget(index, found.path) for found in changed if found.path in known]
    pairs = list(zip(changed, readings, strict=True))
    new_rows = [row_of(f, r, known.get(f.path), written.get(f.path) == f.digest) for f, r in pairs]
    row_ids = [index.db.execute(_INSERT, row).lastrowid for row in new_rows]
    for row_id, row, (found, reading) in zip(row_ids, new_rows, pairs, strict=True):
        add_text_and_links(index.db, row_id, found.kind, row[2], found.data, reading)
    # Not by a trigger, which would add a fifteenth to the time of a whole build.
    tallies = Counter((row[1], row[5] or "") for row in new_rows)
    index.db.executemany(_TALLY, [(*key, count) for key, count in tallies.items()])
    expected = [(f.path, f.digest) for f in changed if f.path in written]
    index.db.executemany("DELETE FROM written WHERE path = ? AND digest = ?", expected)
    return replaced


def _look_at(root: str, file: str) -> Found | None:
    path, now = _storable(file), time.time()
    try:
        if path != file:
            raise Unreadable(1, "the file's name is not UTF-8 text", "Rename it")
        data, status = load(root, path)
    except FileNotFoundError:
        return None
    except Unreadable as error:
        return Found(path, kind_of(path), b"", error.cause, _LOOK_AGAIN, now, 0.0, 0.0, error)
    stamp = _LOOK_AGAIN if scanning.is_racy(status, now) else scanning.stamp_of(status)
    times = now, status.st_mtime, min(now, status.st_ctime)
    return Found(path, kind_of(path), data, scanning.digest_of(data), stamp, *times, None)


def _read(found: Found) -> Reading:
    if found.failure:
        problems = [found.failure.at(found.path)] if schemas.schema(found.kind) else []
        return Reading({}, problems, "", {})
    return _reader()(found.path, found.kind, found.data)


@cache
def _reader() -> Callable[[str, Kind, bytes], Reading]:
    """Imported only when a note has changed: most commands never parse YAML."""
    from hivevault.vault.reading import read

    return read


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
