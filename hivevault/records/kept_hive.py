"""One open Hive for a process that lasts, on a thread of its own."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self, TypeVar

from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault import database
from hivevault.vault.absence import away
from hivevault.vault.layout import Kind, is_vault
from hivevault.vault.writing import Changed

Result = TypeVar("Result")
_TRIES = 20
# Longer than the writer keeps a displaced file open.
_LULL_SECONDS = 2.5


class KeptHive:
    """It is opened for the first errand, and again after its index is deleted or damaged."""

    def __init__(self, root: Path, machine: Machine) -> None:
        self.root = root
        self._machine = machine
        self._hive: Hive | None = None
        self._errands: SimpleQueue[tuple[Callable[[Hive], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = Thread(target=self._work, name="hive")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._errands.put(None)
        self._thread.join()

    def submit(self, errand: Callable[[Hive], Result]) -> "Future[Result]":
        """The errand starts again if a note changes under it."""
        future: Future[Result] = Future()
        self._errands.put((errand, future))
        return future

    def _work(self) -> None:
        while item := self._next():
            errand, future = item
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._persist(errand))
                except Exception as error:
                    future.set_exception(error)
        self._close()

    def _next(self) -> "tuple[Callable[[Hive], Any], Future[Any]] | None":
        self._collect_late_saves()
        try:
            return self._errands.get(timeout=_LULL_SECONDS)
        except Empty:
            self._collect_late_saves()
            return self._errands.get()

    def _persist(self, errand: Callable[[Hive], Result]) -> Result:
        for _ in range(_TRIES - 1):
            try:
                return errand(self._opened())
            except Changed:
                continue
            except sqlite3.DatabaseError as error:
                self._close()
                if not database.is_damage(error):
                    raise
                database.discard(Hive.index_file_for(self.root, self._machine))
        return errand(self._opened())

    def _opened(self) -> Hive:
        if not is_vault(self.root):
            raise away(str(self.root))
        if self._hive and self._hive.vault.index.is_deleted:
            self._close()
        if self._hive is None:
            self._hive = Hive(self.root, self._machine)
            self._hive.vault.follow()
        self._hive.vault.refresh(Kind.SETTINGS)
        self._hive.settings()
        return self._hive

    def _collect_late_saves(self) -> None:
        if self._hive:
            with suppress(OSError, Changed):
                self._hive.vault.writer.collect_late_saves()

    def _close(self) -> None:
        hive, self._hive = self._hive, None
        if hive:
            with suppress(OSError, Changed):
                hive.vault.close()
