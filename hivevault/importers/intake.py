"""Keeps each board's intake note current, and makes ideas of what is ticked in it."""

import math
import time
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.importers import checklist, mending, offers, retiring
from hivevault.importers.offers import Board, Offers
from hivevault.importers.sources import Sources
from hivevault.records.hive import Hive
from hivevault.records.member import lacks_notes
from hivevault.vault.layout import Kind
from hivevault.vault.problems import Problem
from hivevault.vault.writing import Changed
from hivevault.views import generated

SWEEP_SECONDS = 60.0
SLICE_SECONDS = 0.03
_SLICE_WHILE_A_TICK_WAITS = 1.0
_WHILE_WRITING = 60.0

_Ticks = dict[str, tuple[str, list[checklist.Tick]]]
"""By list: its digest, and what is ticked in it."""


def tend(survey: Survey, settle: float, tell: Callable[[News], None]) -> float | None:
    hive = survey.hive
    if lacks_notes(hive):
        return None
    boards = offers.boards_with_intake(hive)
    again_at = retiring.retire_lists(hive, boards, settle)
    if not boards:
        _KEEPERS.pop(hive, None)
        return again_at
    if hive not in _KEEPERS:
        _KEEPERS[hive] = _Keeper(Sources(hive.root))
    due_at = _KEEPERS[hive].tend(hive, boards, settle, tell)
    return min(due_at, again_at or due_at)


class _Keeper:
    """All that it holds can be worked out again from the notes."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._sweep: Iterator[None] | None = None
        self._sweep_at = 0.0
        self._boards: list[tuple[str, frozenset[str]]] = []
        self._basis: object = None
        self._texts: dict[str, str] = {}
        self._unwritten: set[str] = set()
        self._served: dict[str, str] = {}
        """The digest of each list as it was when it last had no tick left to import."""
        self._told: set[Problem] = set()

    def tend(
        self, hive: Hive, boards: list[Board], settle: float, tell: Callable[[News], None]
    ) -> float:
        # Two boards of one name would take turns to rewrite one note.
        lists = {checklist.path_of(board): board for board in reversed(boards)}
        ticks = {path: found for path in lists if (found := self._new_ticks(hive, path))}
        chosen = [(board.note.path, board.folders) for board in boards]
        if ticks and chosen == self._boards and self._are_in_place(boards, ticks):
            self._take_stock(hive, lists, ticks, settle, tell)
            ticks = {}
        is_due = bool(ticks) or time.time() >= self._sweep_at
        if chosen != self._boards or (is_due and not self._sweep):
            if chosen != self._boards:
                # A list may have been retired since it was last written.
                self._unwritten.update(lists)
            self._boards, self._sweep_at = chosen, 0
            self._sweep = self._sources.sweep(offers.folders_of(boards))
        if self._sweep:
            seconds = _SLICE_WHILE_A_TICK_WAITS if ticks else SLICE_SECONDS
            # `run` does not wait for a note to settle, and has no later turn to go on in.
            if not self._advance(self._sweep, seconds if settle else math.inf):
                return time.time()
            self._take_stock(hive, lists, ticks, settle, tell)
            self._sweep_at = time.time() + SWEEP_SECONDS
        retries = [self._write(hive, path, settle) for path in lists if path in self._unwritten]
        return min([self._sweep_at, *filter(None, retries)])

    def _new_ticks(self, hive: Hive, path: str) -> tuple[str, list[checklist.Tick]] | None:
        hive.vault.refresh(path)
        if (note := hive.vault.index.note(path)) is None:
            self._unwritten.add(path)
        elif note.digest != self._served.get(path):
            if ticks := checklist.ticks_in(hive.vault.body(note)):
                return note.digest, ticks
            self._served[path] = note.digest
        return None

    def _are_in_place(self, boards: list[Board], ticks: _Ticks) -> bool:
        """Whether each item is still in its note. Only a sweep can tell where else it went."""
        listed = [tick.as_listed for _, ticked in ticks.values() for tick in ticked]
        if self._sources.folders != offers.folders_of(boards):
            return False
        paths = {item.source for item in listed}
        there = {c.id for path in paths for c in self._sources.look_again(path)}
        return all(item.id in there for item in listed)

    def _advance(self, sweep: Iterator[None], seconds: float) -> bool:
        """Says whether it has ended."""
        deadline, self._sweep = time.monotonic() + seconds, None
        for _ in sweep:
            if time.monotonic() > deadline:
                self._sweep = sweep
                return False
        return True

    def _take_stock(
        self,
        hive: Hive,
        lists: dict[str, Board],
        ticks: _Ticks,
        settle: float,
        tell: Callable[[News], None],
    ) -> None:
        with offers.sole_importer(hive):
            changes = hive.vault.index.changes_to([Kind.TASK])
            basis = self._sources.edition, self._boards, changes
            if basis == self._basis and not ticks:
                return
            offered = Offers(hive, self._sources)
            for path, (digest, ticked) in ticks.items():
                _take(offered, ticked, lists[path])
                self._served[path] = digest
                self._unwritten.add(path)
        for path, board in lists.items():
            problems = offered.problems(board)
            for problem in sorted(set(problems) - self._told):
                tell(News("problem", problem.path, str(problem)))
            self._told.update(problems)
            text = checklist.text_of(board, offered.to(board), problems)
            if text != self._texts.get(path):
                self._texts[path] = text
                self._unwritten.add(path)
        mended = [mending.mend(hive.vault, *pair, settle) for pair in offered.strayed()]
        self._basis = basis if all(mended) else None

    def _write(self, hive: Hive, path: str, settle: float) -> float | None:
        vault, text = hive.vault, self._texts[path]
        if note := vault.index.note(path):
            if note.digest != self._served.get(path):
                raise Changed(path)
            if note.typed_at + settle > time.time():
                return note.typed_at + settle
            body = vault.body(note)
            text = checklist.with_declined(text, body)
            if (cleared := checklist.unticked(body)) != body:
                vault.splice(note, 0, len(body), cleared)
            vault.mark_settled([path])
        # The version that was read is settled, so this holds back only one with a newer tick.
        if generated.publish(hive, path, text, _WHILE_WRITING):
            raise Changed(path)
        self._unwritten.discard(path)
        return None


def _take(offered: Offers, ticks: list[checklist.Tick], board: Board) -> None:
    ticks = [tick for tick in ticks if tick.trace.id not in offered.ideas]
    now = offered.now([tick.trace for tick in ticks])
    for tick, candidate in zip(ticks, now, strict=True):
        offered.take(candidate or tick.as_listed, board)


_KEEPERS: WeakKeyDictionary[Hive, _Keeper] = WeakKeyDictionary()
