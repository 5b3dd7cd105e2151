"""What was reserved and spent: a note for each machine and day, summed in the index."""

import operator
import os
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import ALL_TIME as ALL_TIME
from hivevault.governance.entries import HEADING, Entry
from hivevault.governance.rows import SUMS, Rows
from hivevault.records.hive import Hive
from hivevault.sync.claims import Claims
from hivevault.vault import indexing
from hivevault.vault.layout import Kind
from hivevault.vault.names import safe_title
from hivevault.vault.problems import Problem
from hivevault.vault.writing import Changed


class Total(NamedTuple):
    spent: Amounts = Amounts()
    reserved: Amounts = Amounts()

    def plus(self, other: "Total") -> "Total":
        pairs = zip(self, other, strict=True)
        return Total._make(Amounts._make(map(operator.add, *pair)) for pair in pairs)


class Ledger(Rows):
    """As the index had the folder when this was made, and as it has appended since.

    What other machines have claimed and not yet begun counts as reserved.
    """

    def __init__(self, hive: Hive) -> None:
        super().__init__(hive)
        self._totals: dict[tuple[str, str], Total] = {}
        claims = Claims.kept_in(hive.local).standing(apart_from=hive.machine.name).values()
        self._supposed = dict(_held(tuple(row for c in claims for row in c.holds), date.today()))
        self._catch_up()

    def total(self, scope: str, period: str) -> Total:
        """`period` is a day or a month in ISO form, or ALL_TIME."""
        if (period, scope) not in self._totals:
            query = f"SELECT is_settled, {SUMS} FROM totals WHERE period = ? AND scope = ?"
            rows = self._db.execute(query, [period, scope])
            found = {"spent" if s else "reserved": Amounts.of_integers(*v) for s, *v in rows}
            self._totals[period, scope] = Total(**found)
        total, supposed = self._totals[period, scope], self._supposed.get((period, scope))
        return total.plus(supposed) if supposed else total

    def spent_by(self, noun: str, period: str) -> dict[str, Amounts]:
        """For each scope of one kind, such as `agent`."""
        query = f"""SELECT scope, {SUMS} FROM totals
            WHERE period = ?1 AND is_settled AND scope >= ?2 || ' ' AND scope < ?2 || '!'"""
        rows = self._db.execute(query, [period, noun])
        return {scope: Amounts.of_integers(*sums) for scope, *sums in rows}

    def suppose(self, entry: Entry, day: date) -> None:
        """Counts it in this object's answers, and writes nothing."""
        _count(entry, day, self._supposed)

    def open_entries(self) -> list[tuple[date, Entry]]:
        """This machine's reservations for runs that are not settled."""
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
        """Raises Changed if the ledger has, so that what was decided from it is decided again."""
        vault, machine, path = self._hive.vault, self._hive.machine.name, self._path_of(day)
        rows, note = "".join(entry.row for entry in entries), self._index.note(path)
        # The index is shared, so it may have another process's rows that this object has not.
        if self._index.changes_to([Kind.LEDGER]) != self._version:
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
        self._catch_up()

    def is_crowded(self, day: date) -> bool:
        """The other half of what can be read of a note is kept for runs."""
        note = self._index.note(self._path_of(day))
        return note is not None and note.body_length > indexing.MAX_RECORD_BYTES // 2

    def flush(self, day: date) -> None:
        """A write flushes the file, and this the folders that lead to it."""
        for folder in (self._hive.root / self._path_of(day)).parents[:3]:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _path_of(self, day: date) -> str:
        return f"{Kind.LEDGER}/{day:%Y-%m}/{day} {safe_title(self._hive.machine.name, 100)}.md"

    def _catch_up(self) -> None:
        self._version = self._index.changes_to([Kind.LEDGER])
        self._totals.clear()
        super()._catch_up()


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
