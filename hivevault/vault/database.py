"""The index's SQLite file. It is only a cache: a stale or damaged one is thrown away."""

import sqlite3
import sys
import zlib
from functools import cache
from pathlib import Path

from hivevault import __version__
from hivevault.resources import SCHEMAS

# Nothing in an insert into `notes` may ABORT: SQLite would journal each one.
_TABLES = """
CREATE TABLE notes (
    path TEXT NOT NULL ON CONFLICT FAIL UNIQUE ON CONFLICT FAIL,
    kind TEXT, name TEXT, id TEXT, owner TEXT, status TEXT,
    stamp INTEGER, digest TEXT, essence INTEGER, read_at REAL,
    properties BLOB, problems BLOB, body_length INTEGER, saved_at REAL, typed_at REAL, lines BLOB,
    agent TEXT, finished REAL, pauses_until REAL
);
CREATE INDEX by_stamp ON notes (path, stamp);
CREATE INDEX by_name ON notes (name, kind);
CREATE INDEX by_status ON notes (kind, status, path);
CREATE INDEX by_id ON notes (id) WHERE id IS NOT NULL;
CREATE INDEX by_owner ON notes (owner, status, finished) WHERE owner IS NOT NULL;
CREATE INDEX by_problems ON notes (kind, path) WHERE problems IS NOT NULL;
CREATE INDEX by_agent ON notes (agent, finished, path) WHERE agent IS NOT NULL;
CREATE INDEX by_pause ON notes (pauses_until) WHERE pauses_until IS NOT NULL;
CREATE INDEX by_finish ON notes (kind, finished, path, owner) WHERE finished IS NOT NULL;
CREATE TABLE tallies (
    kind TEXT, status TEXT, added INTEGER, removed INTEGER, PRIMARY KEY (kind, status)
) WITHOUT ROWID;
CREATE TRIGGER tally_removed AFTER DELETE ON notes BEGIN
    INSERT INTO tallies VALUES (old.kind, ifnull(old.status, ''), 0, 1)
    ON CONFLICT DO UPDATE SET removed = removed + 1;
END;
CREATE TABLE texts (note INTEGER PRIMARY KEY, folded TEXT);
CREATE INDEX by_import ON texts (note) WHERE instr(folded, 'source_id');
CREATE TABLE links (
    note INTEGER, property TEXT, name TEXT, kind TEXT, has_folder INTEGER,
    PRIMARY KEY (note, property, name, has_folder)
) WITHOUT ROWID;
CREATE INDEX by_target ON links (name) WHERE property IN ('depends_on', 'parts');
CREATE INDEX by_parent ON links (name) WHERE property = 'parent';
CREATE INDEX by_crew ON links (name) WHERE property = 'crew';
CREATE INDEX by_company ON links (name) WHERE property = 'company';
CREATE TABLE written (path TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID;
CREATE TABLE ledgers (
    path TEXT PRIMARY KEY, digest TEXT, length INTEGER, bad_line INTEGER
) WITHOUT ROWID;
CREATE TABLE entries (
    key TEXT PRIMARY KEY, open_on TEXT, book TEXT, place TEXT,
    day TEXT, machine TEXT, row TEXT, reservation TEXT
) WITHOUT ROWID;
CREATE INDEX by_book ON entries (book, place) WHERE book IS NOT NULL;
CREATE INDEX by_openness ON entries (open_on) WHERE open_on IS NOT NULL;
CREATE TABLE totals (
    period TEXT, scope TEXT, is_settled INTEGER,
    cost INTEGER, notional INTEGER, tokens INTEGER, runs INTEGER, seconds INTEGER, requests INTEGER,
    PRIMARY KEY (period, scope, is_settled)
) WITHOUT ROWID;
CREATE TABLE facts (subject TEXT PRIMARY KEY, basis TEXT, value BLOB) WITHOUT ROWID
"""


def connect(file: Path) -> sqlite3.Connection:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        return _connect(file)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        discard(file)
        return _connect(file)


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def discard(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _connect(file: Path) -> sqlite3.Connection:
    if not file.exists():
        _create(file)
    connection = sqlite3.connect(file, timeout=120, isolation_level=None)
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")
    if connection.execute("PRAGMA user_version").fetchone()[0] == _edition():
        return connection
    connection.close()
    discard(file)
    return _connect(file)


def _create(file: Path) -> None:
    """Appears whole or not at all, however many commands start at once."""
    import fcntl

    with open(file.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if file.exists():
            return
        draft = file.with_suffix(".new")
        discard(file)
        discard(draft)
        connection = sqlite3.connect(draft)
        connection.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA page_size = 16384; BEGIN; {_TABLES};"
            f"PRAGMA user_version = {_edition()}; COMMIT; PRAGMA journal_mode = WAL"
        )
        connection.close()
        draft.rename(file)


@cache
def _edition() -> int:
    """Changes with whatever decides how a note is read or stored."""
    schemas = b"".join(file.read_bytes() for file in sorted(SCHEMAS.iterdir()))
    return zlib.crc32(f"{__version__}{sys.version_info[:2]}{_TABLES}".encode() + schemas) >> 1
