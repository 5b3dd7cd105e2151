"""What was reserved and spent: a note for each machine and day, summed in the index."""

import operator
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import HEADING, Entry, machine_scope
from hivevault.records.hive import Hive
from hivevault.sync.claims import Claims
from hivevault.vault import indexing
from hivevault.vault.layout import Kind
from hivevault.vault.names import safe_title
from hivevault.vault.problems import Problem, Unreadable
from hivevault.vault.scanning import digest_of
from hivevault.vault.writing import Changed

ALL_TIME = ""
_SUMS = ", ".join(Amounts._fields)
_ADD = f"""INSERT INTO totals VALUES (?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE
    SET ({_SUMS}) = ({", ".join(f"{name} + excluded.{name}" for name in Amounts._fields)})"""
_UNREAD = """SELECT notes.path FROM notes LEFT JOIN ledgers USING (path)
    WHERE kind = ?1 AND notes.digest IS NOT ledgers.digest
    UNION SELECT path FROM ledgers WHERE path NOT IN (SELECT path FROM notes WHERE kind = ?1)"""


class Total(NamedTuple):
    spent: Amounts = Amounts()
    reserved: Amounts = Amounts()

    def plus(self, other: "Total") -> "Total":
        pairs = zip(self, other, strict=True)
        return Total._make(Amounts._make(map(operator.add, *pair)) for pair in pairs)


class Ledger:
    """As the index had the folder when this was made, and as it has appended since.

    What other machines have claimed and not yet begun counts as reserved.
    """

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._index = hive.vault.index
        self._db = self._index.db
        self._totals: dict[tuple[str, str], Total] = {}
        claims = Claims.kept_in(hive.local).standing(apart_from=hive.machine.name).values()
        self._supposed = dict(_held(tuple(row for c in claims for row in c.holds), date.today()))
        self._length = self._catch_up()

    def total(self, scope: str, period: str) -> Total:
        """`period` is a day or a month in ISO form, or ALL_TIME."""
        if (period, scope) not in self._totals:
            query = f"SELECT is_settled, {_SUMS} FROM totals WHERE period = ? AND scope = ?"
            rows = self._db.execute(query, [period, scope])
            found = {"spent" if s else "reserved": Amounts.of_integers(*v) for s, *v in rows}
            self._totals[period, scope] = Total(**found)
        total, supposed = self._totals[period, scope], self._supposed.get((period, scope))
        return total.plus(supposed) if supposed else total

    def spent_by(self, noun: str, period: str) -> dict[str, Amounts]:
        """For each scope of one kind, such as `agent`."""
        query = (
            f"SELECT scope, {_SUMS} FROM totals WHERE period = ? AND is_settled AND scope LIKE ?"
        )
        rows = self._db.execute(query, [period, f"{noun} %"])
        return {scope: Amounts.of_integers(*sums) for scope, *sums in rows}

    def suppose(self, entry: Entry, day: date) -> None:
        """Counts it in this object's answers, and writes nothing."""
        _count(entry, day, self._supposed)

    def open_entries(self) -> list[tuple[date, Entry]]:
        """This machine's reservations that are not settled."""
        query = "SELECT day, row FROM entries WHERE open_on = ?"
        rows = self._db.execute(query, [self._hive.machine.name])
        return [(date.fromisoformat(day), e) for day, row in rows if (e := Entry.in_row(row))]

    def problems(self) -> list[Problem]:
        rows = self._db.execute("SELECT path, bad_line FROM ledgers WHERE bad_line")
        fix = "Mend it, or restore the note from git"
        found = [
            Problem(path, line, "this row of the ledger cannot be read", fix) for path, line in rows
        ]
        return sorted(
            found + [p for n in self._index.with_problems(Kind.LEDGER) for p in n.problems]
        )

    def append(self, day: date, entries: Sequence[Entry]) -> None:
        """Raises Changed if the note has, so that what was decided from it is decided again."""
        vault, machine = self._hive.vault, self._hive.machine.name
        path = f"{Kind.LEDGER}/{day:%Y-%m}/{day} {safe_title(machine, 100)}.md"
        rows = "".join(entry.row for entry in entries)
        note = self._index.note(path)
        # The index is shared, so `note` may hold rows that another process has added since.
        if self._catch_up() != self._length:
            raise Changed(path)
        if note:
            if note.problems:
                raise Refusal(str(note.problems[0]))
            text = vault.text(note)
            vault.rewrite(note, text + ("" if text.endswith("\n") else "\n") + rows)
        else:
            try:
                vault.create(path, {"day": str(day), "machine": machine}, HEADING + rows)
            except FileExistsError:
                vault.refresh(path)
                raise Changed(path) from None
        self._totals.clear()
        self._length = self._catch_up()

    def _catch_up(self) -> float:
        """Gives how many bytes the sums are made from."""
        self._read_added_rows()
        return float(self._db.execute("SELECT total(length) FROM ledgers").fetchone()[0])

    def _read_added_rows(self) -> None:
        """After any other change it reads all again."""
        if not self._unread():
            return
        self._totals.clear()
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
                    self._enter(entry, line, day, machine)
            except ValueError:
                bad_line = bad_line or number
        fields = path, digest_of(data), len(data), bad_line
        self._db.execute("REPLACE INTO ledgers VALUES (?,?,?,?)", fields)
        return True

    def _enter(self, entry: Entry, row: str, day: str, machine: str) -> None:
        query = "SELECT day, row FROM entries WHERE key = ?"
        for earlier_day, earlier_row in self._db.execute(query, [entry.key]).fetchall():
            if (earlier := Entry.in_row(earlier_row)) is None or earlier.is_settled:
                return
            self._add(earlier, earlier_day, machine, -1)
        self._add(entry, day, machine, 1)
        fields = entry.key, None if entry.is_settled else machine, day, row
        self._db.execute("REPLACE INTO entries VALUES (?,?,?,?)", fields)

    def _add(self, entry: Entry, day: str, machine: str, sign: int) -> None:
        sums = [sign * value for value in entry.amounts.as_integers()]
        places = [(period, s) for period in (day, day[:7], ALL_TIME) for s in entry.scopes]
        shared = entry.shared_scopes
        places += [(p, machine_scope(machine, s)) for p in (day, day[:7]) for s in shared]
        self._db.executemany(_ADD, [(*place, entry.is_settled, *sums) for place in places])


@lru_cache(maxsize=1)
def _held(rows: tuple[str, ...], day: date) -> dict[tuple[str, str], Total]:
    totals: dict[tuple[str, str], Total] = {}
    for entry in filter(None, map(Entry.in_row, rows)):
        _count(entry, day, totals)
    return totals


def _count(entry: Entry, day: date, totals: dict[tuple[str, str], Total]) -> None:
    own = Total(spent=entry.amounts) if entry.is_settled else Total(reserved=entry.amounts)
    for place in product((str(day), str(day)[:7], ALL_TIME), entry.scopes):
        totals[place] = totals[place].plus(own) if place in totals else own
