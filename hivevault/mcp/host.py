"""The process that runs one subagent, and those that it asks for, when the vault has no daemon."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Thread

from hivevault.agency import delegating
from hivevault.board import keeping
from hivevault.board.asides import Asides
from hivevault.board.reconciler import Reconciler
from hivevault.board.survey import FOLDERS, Survey
from hivevault.daemon import lock
from hivevault.daemon.lookout import Events
from hivevault.daemon.observers import Vigil
from hivevault.daemon.supervisor import Supervisor
from hivevault.daemon.watcher import Watcher
from hivevault.host import strays
from hivevault.host.sandbox.choosing import open_sandbox
from hivevault.records.hive import Hive
from hivevault.records.subagent import Subagent
from hivevault.runs.retention import Retention
from hivevault.vault.layout import Kind, kind_of

_TICK_SECONDS = 0.2


class Host:
    def __init__(self, hive: Hive, job_id: str) -> None:
        self._hive = hive
        self._job_id = job_id
        self._is_ending = False
        self._events = Events()
        self._vigil = Vigil()
        sandbox, tell = open_sandbox(hive.machine, [hive.root]), self._vigil.tell
        self._supervisor = Supervisor(hive, lambda: sandbox, tell, self._events.put)
        deciders = {Kind.SUBAGENT: delegating.decide}
        asides = Asides(self._events.put)
        self._reconciler = Reconciler(hive, self._supervisor, asides, tell, deciders, patient=False)

    def serve(self) -> None:
        """Until its jobs have ended or are another's, or standard input closes.

        It prints a line after the first turn, which starts the job or fails one that was cut off.
        """
        signal.signal(signal.SIGTERM, self._end)
        Thread(target=_at_end_of_input, args=[self._end], daemon=True).start()
        strays.end_abandoned(self._hive.machine.home)
        with self._vigil, closing(Watcher(self._hive.root, self._events.put)):
            self._hive.vault.refresh(*FOLDERS)
            try:
                goes_on = self._turn(set())
                with suppress(BrokenPipeError):
                    os.write(1, b"\n")
                self._prune()
                while goes_on and not self._is_ending:
                    goes_on = self._turn(self._events.collect(_TICK_SECONDS))
            finally:
                self._wind_down()

    def _turn(self, paths: set[str]) -> bool:
        vault, supervisor, now = self._hive.vault, self._supervisor, time.time()
        vault.refresh(*(path for path in paths if kind_of(path) in FOLDERS))
        vault.writer.collect_late_saves()
        self._take_jobs()
        supervisor.adopt_abandoned_runs(among=self._hive.hosted_jobs)
        supervisor.mind(now, 0)
        supervisor.land_results(now)
        self._step(self._own_jobs())
        self._vigil.progress(list(supervisor.live.values()), 0)
        return supervisor.is_working or bool(self._own_jobs())

    def _take_jobs(self) -> None:
        """Also those that a crash cut off, which would count toward the machine's limit."""
        hive, survey, held = self._hive, Survey(self._hive), self._hive.hosted_jobs
        own_runs = {live.run.id for live in self._supervisor.live.values()}
        for job in survey.subagents:
            is_own = job.id == self._job_id or job.asked_in in own_runs
            is_wanted = (is_own or "run" in job.note.properties) and not job.note.problems
            if not is_wanted or survey.is_elsewhere(job.machine) or job.id in held:
                continue
            # A daemon locks the vault before it looks at a job's lock, so one sees the other.
            if lock.is_unattended(hive, job.id) and held.take(job.id) and lock.is_held(hive.root):
                held.release(job.id)

    def _own_jobs(self) -> list[Subagent]:
        jobs = Survey(self._hive).subagents
        return [job for job in jobs if job.id in self._hive.hosted_jobs and not job.note.problems]

    def _step(self, jobs: list[Subagent]) -> None:
        agenda = self._reconciler.agenda
        agenda.roster.forget()
        agenda.timers.clear()
        agenda.due = {job.path for job in jobs}
        self._reconciler.step(time.time())

    def _prune(self) -> None:
        retention = Retention(self._hive.local, self._hive.machine.settings)
        in_use = keeping.runs_in_use(self._hive, self._supervisor.live)
        Thread(target=retention.prune, args=(in_use, time.time()), daemon=True).start()

    def _wind_down(self) -> None:
        self._supervisor.stop_all()
        while self._supervisor.is_working:
            self._supervisor.land_results(time.time())
            self._events.collect(0.02)
        self._step([job for job in self._own_jobs() if "run" in job.note.properties])

    def _end(self, *_: object) -> None:
        self._is_ending = True
        self._events.put()


def _at_end_of_input(act: Callable[[], None]) -> None:
    with suppress(OSError):
        os.read(0, 1)
    act()
