"""Gives each run a thread, has it minded, and lands its result."""

import threading
import time
from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial

from hivevault.board import fencing, landing, minding
from hivevault.board.minding import LiveRun
from hivevault.board.news import News
from hivevault.board.reconciler import RETRY_SECONDS
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result, Undertaking
from hivevault.errors import Refusal, cause_of
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.runs import funding
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed


class Supervisor:
    def __init__(
        self,
        hive: Hive,
        sandbox: Callable[[], Sandbox],
        tell: Callable[[News], None],
        wake: Callable[[], None],
    ) -> None:
        self.live: dict[str, LiveRun] = {}
        self.on_end: Callable[[float], None] = lambda seconds: None
        """Called in a run's own thread."""
        self._hive = hive
        self._sandbox = sandbox
        self._tell = tell
        self._wake = wake
        self._complaint = ""
        self.sees_runs_of_others = False

    @property
    def is_working(self) -> bool:
        """Whether any result is still to come, leaving out those that cannot land now."""
        return any(not (live.land_at or live.is_fenced) for live in self.live.values())

    def has_room(self, *, for_a_person: bool) -> bool:
        """A question in a chat does not wait an hour behind the night's work."""
        roles = [live.run.role for live in self.live.values() if live.takes_a_place]
        has_own_place = for_a_person or "chat" in roles
        return len(roles) < self._hive.settings().max_runs + has_own_place

    def is_busy_with(self, note: Note) -> bool:
        is_by_id = note.properties.get("id") in self.live
        return is_by_id or any(live.path == note.path for live in self.live.values())

    def start(self, note: Note, begin: Callable[[Sandbox], Undertaking]) -> None:
        try:
            undertaking = begin(self._sandbox())
        except Exception:
            self.settle()
            raise
        written = self._hive.vault.index.note(note.path)
        live = LiveRun(undertaking.run, written or note, undertaking, topped_up_at=time.time())

        def perform() -> None:
            began = time.monotonic()
            try:
                live.result = undertaking.perform()
            except Exception:
                live.result = Result.stopped("interrupted")
                raise
            finally:
                self.on_end(time.monotonic() - began)
                self._wake()

        self.live[live.run.task_id] = live
        threading.Thread(target=perform, name=live.run.id, daemon=True).start()
        self._tell(News("started", undertaking.title, undertaking.announcement))

    def adopt_abandoned_runs(self, among: Container[str] | None = None) -> None:
        """Those that no process attends. `among` holds the ids of what they may be for."""
        self.sees_runs_of_others = False

        def adopts(run: Run) -> bool:
            if run.task_id in self.live or (among is not None and run.task_id not in among):
                return False
            is_taken = self._hive.attended_runs.take(run.id)
            self.sees_runs_of_others |= not is_taken
            return is_taken

        for run in landing.end_abandoned_runs(self._hive, adopts):
            self.live[run.task_id] = LiveRun(run, result=landing.result_left_by(self._hive, run))

    def mind(self, now: float, settle: float) -> None:
        survey = Survey(self._hive)
        for live in self.live.values():
            self._tried(partial(minding.mind, live, survey, now, settle))

    def mind_while_away(self) -> None:
        self._tried(partial(minding.mind_while_away, self.live.values(), Survey(self._hive)))

    def settle(self) -> None:
        """Charges the runs that have ended. If that fails, their reservations stand."""
        self._tried(lambda: funding.settle(self._hive, {v.run.id for v in self.live.values()}))

    def stop_all(self) -> None:
        for live in self.live.values():
            live.land_at = 0
            if live.undertaking:
                live.undertaking.stop("interrupted")

    def look_at_fences_again(self) -> None:
        for live in self.live.values():
            live.is_fenced = False

    def land_results(self, now: float) -> list[LiveRun]:
        landed = []
        for task_id, live in list(self.live.items()):
            is_due = live.land_at <= now and not live.is_fenced
            if live.result and is_due and self._lands(live, live.result, now):
                landed.append(self.live.pop(task_id))
        if landed:
            self.settle()
        return landed

    def _lands(self, live: LiveRun, result: Result, now: float) -> bool:
        title = live.undertaking.title if live.undertaking else live.run.title
        live.is_fenced = not fencing.may_land(live, Survey(self._hive))
        if live.is_fenced:
            return False
        if live.is_overtaken:
            result = Result.stopped("overtaken")
        try:
            landing.land(self._hive, live.run, result)
        except Changed:
            self._wake()
            return False
        except Exception as error:
            if not live.land_at:
                text = (
                    f"The result of {title} is kept, but cannot be written yet. {cause_of(error)}"
                )
                self._tell(News("problem", title, text))
            live.land_at = now + RETRY_SECONDS
            return False
        ended = result.run_properties
        if ended["status"] in ("cancelled", "interrupted", "suspended", "overtaken"):
            self._tell(News("stopped", title, ended["reason"]))
        elif result.will_retry:
            self._tell(News("retrying", title, ended["reason"]))
        return True

    def _tried(self, act: Callable[[], None]) -> None:
        """It comes round again, so an error is only told."""
        try:
            for _ in range(3):
                with suppress(Changed):
                    return act()
        except (Refusal, OSError) as error:
            if (text := cause_of(error)) != self._complaint:
                self._tell(News("problem", "A run", text))
            self._complaint = text
