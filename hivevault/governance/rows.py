"""The ledger's rows in the index: the one that stands for each key, and their sums."""

from datetime import date
from typing import NamedTuple

from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import ALL_TIME, Entry, machine_scope
from hivevault.records.hive import Hive
from hivevault.vault import indexing
from hivevault.vault.layout import Kind
from hivevault.vault.problems import Unreadable
from hivevault.vault.scanning import digest_of

SUMS = ", ".join(Amounts._fields)
_ADD = f"""INSERT INTO totals VALUES (?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE
    SET ({SUMS}) = ({", ".join(f"{name} + excluded.{name}" for name in Amounts._fields)})"""
_ENTER = """REPLACE INTO entries
    VALUES (?1,?2,?3,?4,?5,?6,?7, (SELECT reservation FROM entries WHERE key = ?1))"""
_STANDING = "SELECT day, machine, row, reservation FROM entries WHERE"
_UNREAD = """SELECT notes.path FROM notes LEFT JOIN ledgers USING (path)
    WHERE kind = ?1 AND notes.digest IS NOT ledgers.digest
    UNION SELECT path FROM ledgers WHERE path NOT IN (SELECT path FROM notes WHERE kind = ?1)"""


class Standing(NamedTuple):
    """The entry that counts for a key."""

    day: date
    machine: str
    entry: Entry
    reservation: Entry | None
    """Of a call, also once it is settled."""

    @classmethod
    def of(cls, day: str, machine: str, row: str, reservation: str | None) -> "Standing":
        entry = Entry.in_row(row)
        assert entry
        return cls(date.fromisoformat(day), machine, entry, Entry.in_row(reservation or ""))


class Rows:
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._index = hive.vault.index
        self._db = self._index.db

    def standing(self, key: str) -> Standing | None:
        found = self._db.execute(f"{_STANDING} key = ?", [key]).fetchone()
        return Standing.of(*found) if found else None

    def latest_in(self, book: str, most: int) -> list[Standing]:
        rows = self._db.execute(f"{_STANDING} book = ? ORDER BY place DESC LIMIT ?", [book, most])
        return [Standing.of(*row) for row in rows]

    def _catch_up(self) -> None:
        """Reads only the rows that were added. After any other change it reads all again."""
        if not self._unread():
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if not all(map(self._read_on, self._unread())):
                for table in ("ledgers", "entries", "totals"):
                    self._db.execute(f"DELETE FROM {table}")
                for path in self._unread():
                    self._read_on(path)

    def _unread(self) -> list[str]:
        return [path for (path,) in self._db.execute(_UNREAD, [Kind.LEDGER.value])]

    def _read_on(self, path: str) -> bool:
        """False if the note does not begin with what was read of it before."""
        query = "SELECT digest, length, bad_line FROM ledgers WHERE path = ?"
        digest, length, bad_line = self._db.execute(query, [path]).fetchone() or (None, 0, 0)
        note = self._index.note(path)
        try:
            data = indexing.load(str(self._hive.root), path)[0]
        except (FileNotFoundError, Unreadable):
            data = b""
        if note is None or (digest and (bad_line or digest_of(data[:length]) != digest)):
            return False
        if note.problems:
            self._db.execute("REPLACE INTO ledgers VALUES (?,?,0,0)", [path, note.digest])
            return digest is None
        day, machine = note.properties["day"][:10], note.properties["machine"]
        lines = data[length:].decode(errors="replace").split("\n")
        for number, line in enumerate(lines, data.count(b"\n", 0, length) + 1):
            try:
                if entry := Entry.in_row(line):
                    self._enter(entry, line, number, day, machine)
            except ValueError:
                bad_line = bad_line or number
        fields = path, digest_of(data), len(data), bad_line
        self._db.execute("REPLACE INTO ledgers VALUES (?,?,?,?)", fields)
        return True

    def _enter(self, entry: Entry, row: str, line: int, day: str, machine: str) -> None:
        earlier, book = self.standing(entry.key), entry.book
        if not (earlier and earlier.entry.is_settled):
            if earlier:
                self._add(earlier.entry, str(earlier.day), earlier.machine, -1)
            self._add(entry, day, machine, 1)
            open_on = None if entry.is_settled or book else machine
            place = book and f"{day} {row.strip('| ')[:8]} {line:08}"
            self._db.execute(_ENTER, [entry.key, open_on, book, place, day, machine, row])
        if book and not entry.is_settled:
            self._db.execute("UPDATE entries SET reservation = ? WHERE key = ?", [row, entry.key])

    def _add(self, entry: Entry, day: str, machine: str, sign: int) -> None:
        sums = [sign * value for value in entry.amounts.as_integers()]
        scopes = [*entry.scopes, *(machine_scope(machine, s) for s in entry.shared_scopes)]
        places = [(period, s) for period in (day, day[:7], ALL_TIME) for s in scopes]
        self._db.executemany(_ADD, [(*place, entry.is_settled, *sums) for place in places])
