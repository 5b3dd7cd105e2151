"""Runs each attempt in a thread, ends those whose task has moved, and lands their results."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from hivevault.board import landing, starting
from hivevault.board.attempt import Attempt, Result
from hivevault.board.inspection import Inspector
from hivevault.board.news import News
from hivevault.board.reconciler import RETRY_SECONDS
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.errors import cause_of
from hivevault.host import processes
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.writing import Changed

# A rename or an editor's save can make a note absent for a moment.
_GRACE_SECONDS = 2.0


@dataclass
class LiveRun:
    run: Run
    task_path: str = ""
    attempt: Attempt | None = None
    result: Result | None = None
    missing_since: float | None = None
    land_at: float = 0


class Supervisor:
    def __init__(
        self,
        hive: Hive,
        sandbox: Callable[[], Sandbox],
        tell: Callable[[News], None],
        wake: Callable[[], None],
    ) -> None:
        self.live: dict[str, LiveRun] = {}
        self._hive = hive
        self._sandbox = sandbox
        self._tell = tell
        self._wake = wake

    @property
    def is_working(self) -> bool:
        """Whether any result is still to come, leaving out those that failed to land."""
        return any(not live.land_at for live in self.live.values())

    def has_room(self) -> bool:
        return sum(not live.land_at for live in self.live.values()) < self._hive.settings().max_runs

    def is_busy_with(self, task: Task) -> bool:
        return task.id in self.live or any(v.task_path == task.path for v in self.live.values())

    def start(self, task: Task, start: Start, survey: Survey) -> None:
        attempt = starting.begin(task, start, survey, self._sandbox())
        live = LiveRun(attempt.terms.run, task.path, attempt)

        def perform() -> None:
            try:
                live.result = attempt.perform()
            except Exception:
                live.result = Result.stopped("interrupted")
                raise
            finally:
                self._wake()

        self.live[live.run.task_id] = live
        threading.Thread(target=perform, name=live.run.id, daemon=True).start()
        most = attempt.terms.rules.max_attempts
        again = f", attempt {start.attempt} of {most}" if start.attempt > 1 else ""
        who = start.agent.title if start.agent else f"a {start.role}"
        self._tell(News("started", task.title, who + again))

    def adopt_abandoned_runs(self) -> None:
        """Runs that this machine began before a crash: end what is left of them, then land them."""
        notes = self._hive.vault.index.with_status(Kind.RUN, "running")
        runs = [Run.of(note) for note in notes if not note.problems]
        runs = [
            r for r in runs if r.machine == self._hive.machine.name and r.task_id not in self.live
        ]
        if runs:
            processes.end_strays(processes.RUN_VARIABLE, {run.id for run in runs})
        for run in runs:
            self.live[run.task_id] = LiveRun(run, result=landing.result_left_by(self._hive, run))

    def stop_unwanted(self, now: float, settle: float) -> None:
        for task_id, live in self.live.items():
            if live.attempt and not self._is_wanted(task_id, live, now, settle):
                live.attempt.stop("cancelled")

    def stop_all(self) -> None:
        for live in self.live.values():
            live.land_at = 0
            if live.attempt:
                live.attempt.stop("interrupted")

    def land_results(self, now: float) -> list[LiveRun]:
        landed = []
        for task_id, live in list(self.live.items()):
            if live.result and live.land_at <= now and self._lands(live, live.result, now):
                landed.append(self.live.pop(task_id))
        return landed

    def _lands(self, live: LiveRun, result: Result, now: float) -> bool:
        title = live.attempt.terms.task.title if live.attempt else live.run.title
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
        if ended["status"] in ("cancelled", "interrupted"):
            self._tell(News("stopped", title, ended["reason"]))
        elif result.will_retry:
            self._tell(News("retrying", title, ended["reason"]))
        return True

    def _is_wanted(self, task_id: str, live: LiveRun, now: float, settle: float) -> bool:
        index = self._hive.vault.index
        note = at_path = index.note(live.task_path)
        if note and note.problems and "status" not in note.properties:
            # Half typed, it says nothing yet. Settled with its other properties, it is no column.
            return not note.properties or now < note.typed_at + max(settle, _GRACE_SECONDS)
        if note is None or (note.properties and note.properties.get("id") != task_id):
            note = Inspector(self._hive).owner_of(task_id)
            note = note or next(iter(index.with_id(Kind.TASK, task_id)), at_path)
        if note and note.properties.get("id") == task_id:
            live.task_path, live.missing_since = note.path, None
            task = Task.of(note)
            if live.run.role == "merge":
                return task.is_finished
            return task.status == "working" and task.verdict != "unobserved"
        if note and note.properties.get("status", "working") != "working":
            return False
        live.missing_since = live.missing_since or now
        return now - live.missing_since < _GRACE_SECONDS
