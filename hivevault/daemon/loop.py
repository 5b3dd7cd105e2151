"""The loop behind `watch` and `run`. One thread reads and writes the vault; runs have their own."""

import math
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from threading import Thread

from hivevault.board import keeping, survey
from hivevault.board.asides import Asides
from hivevault.board.fleet import Fleet
from hivevault.board.news import News
from hivevault.board.reconciler import Reconciler
from hivevault.daemon import deciders, lock, presence
from hivevault.daemon.chores import Chores
from hivevault.daemon.committer import Committer
from hivevault.daemon.delegate import Delegate
from hivevault.daemon.lookout import FOLDERS, Events, Lookout
from hivevault.daemon.observers import Observer
from hivevault.daemon.supervisor import Supervisor
from hivevault.daemon.syncer import Syncer
from hivevault.errors import Fatal, Refusal
from hivevault.host.sandbox.base import Sandbox
from hivevault.host.sandbox.choosing import open_sandbox
from hivevault.records.hive import Hive
from hivevault.runs.retention import Retention
from hivevault.sync.repository import Repository
from hivevault.vault.absence import Away, away
from hivevault.vault.layout import Kind, is_vault

_TICK_SECONDS = 1.0
_BUSY_TICK_SECONDS = 0.2
_COMMIT_VERBS = {
    "started": "Start",
    "done": "Accept",
    "needs-you": "Hand over",
    "stopped": "Stop",
    "decided": "Close",
    "answered": "Answer",
    "queued": "Queue",
}


class Daemon:
    def __init__(
        self,
        hive: Hive,
        observer: Observer,
        *,
        forever: bool,
        needs_sandbox: bool = True,
        only: str | None = None,
    ) -> None:
        """With `only`, it leaves alone every note but subagents and the one at that path."""
        self.was_signalled = False
        self._hive = hive
        self._observer = observer
        self._forever = forever
        self._needs_sandbox = needs_sandbox
        self._events = Events()
        self._sandbox: Callable[[], Sandbox] = cache(self._open_sandbox)
        self._supervisor = Supervisor(hive, self._sandbox, self._tell, self._events.put)
        self._asides = Asides(self._events.put)
        self._reconciler = Reconciler(
            hive,
            self._supervisor,
            self._asides,
            self._tell,
            deciders.by_kind(math.inf if forever else time.time()),
            patient=forever,
            only=only,
        )
        self._agenda = self._reconciler.agenda
        self._retention = Retention(hive.local, hive.machine.settings)
        self._pruning = Thread()
        self._is_away = False
        self._chores = Chores(hive, self._tell, patient=forever) if only is None else None

    def serve(self) -> None:
        """Until a signal comes or, unless `forever`, nothing more can be done now."""
        try:
            with ExitStack() as cleanup:
                self._set_up(cleanup)
                self._observer.ready()
                while not self.was_signalled:
                    try:
                        if not self._turn():
                            break
                    except Away as absence:
                        self._wait_for_vault(absence)
        except Fatal as error:
            raise Refusal(str(error)) from None

    def _set_up(self, cleanup: ExitStack) -> None:
        hive = self._hive
        self._lock = cleanup.enter_context(ExitStack())
        self._is_still_there = self._lock.enter_context(lock.sole_daemon(hive.root))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:
                cleanup.callback(signal.signal, number, signal.signal(number, self._on_signal))
        if self._forever:
            self._sandbox()
            hive.vault.warm_up()
        self._lookout = Lookout(hive, self._agenda, self._events, forever=self._forever)
        cleanup.callback(self._lookout.close)
        tell, wake = self._observer.tell, self._events.put
        self._committer = Committer(Repository(hive.root), hive.machine.name, tell, wake)
        cleanup.callback(self._committer.close)
        delegate = Delegate(hive, self._reconciler, self._supervisor, forever=self._forever)
        self._syncer = Syncer(hive, delegate, self._committer, tell, wake, forever=self._forever)
        cleanup.callback(self._wind_down)
        self._committer.is_held = True
        hive.vault.writer.recover()
        self._rescan(with_done=True)
        self._committer.is_held = False
        if self._chores:
            self._chores.look_at_leftovers(survey.Survey(hive))
        if not self._syncer.link and (cut_off := Fleet(hive).cut_off):
            tell(News("problem", "Sync", cut_off))
        if self._forever:
            self._lookout.notice_arrivals()
            self._committer.after(hive.settings().settle_seconds)

    def _turn(self) -> bool:
        paths = self._events.collect(self._patience())
        if presence.has_lost(self._hive, paths):
            self._committer.is_held = True
            paths |= presence.gather_losses(self._hive, self._events.collect)
        if not (self._is_still_there() and is_vault(self._hive.root)):
            raise away(str(self._hive.root))
        if self._lookout.regain_sight(was_away=self._is_away):
            self._rescan(with_done=True)
            self._is_away = False
        self._lookout.notice_arrivals()
        if self._forever and time.time() >= self._lookout.rescan_at:
            self._rescan(with_done=False)
        self._notice(paths)
        if self._committer.is_held:
            self._committer.release(self._hive.settings().settle_seconds)
        self._hive.vault.writer.collect_late_saves()
        self._committer.whole_vault = self._hive.settings().whole_vault
        self._syncer.collect()
        now = time.time()
        if self._syncer.is_starting:
            self._syncer.tend(now)
            return True
        self._look_at_hosted_runs()
        self._supervisor.mind(now, self._hive.settings().settle_seconds if self._forever else 0)
        self._land(now)
        self._reconciler.step(now)
        self._observer.progress(list(self._supervisor.live.values()), self._reconciler.queued(now))
        self._syncer.tend(now)
        is_at_work = self._supervisor.is_working or self._agenda.has_work_now
        goes_on = self._forever or is_at_work or self._syncer.is_busy or self._asides.is_busy
        if self._chores and (not goes_on or (self._chores_due_at <= now and not self._agenda.due)):
            self._chores.do(survey.Survey(self._hive, self._agenda.roster))
        return goes_on

    @property
    def _chores_due_at(self) -> float:
        is_busy = bool(self._supervisor.live)
        return self._chores.due_at(is_busy=is_busy) if self._chores else math.inf

    def _patience(self) -> float:
        live = self._supervisor.live.values()
        if self._syncer.is_starting:
            return max(0, min(_BUSY_TICK_SECONDS, self._syncer.due_at - time.time()))
        if self._agenda.has_work_now or any(v.can_land for v in live):
            return 0
        # Short waits by the wall clock, so that a timer that passed in the laptop's sleep fires.
        is_busy = live or self._syncer.is_busy or self._asides.is_busy
        tick = _BUSY_TICK_SECONDS if is_busy else _TICK_SECONDS if self._forever else 0
        timers = [*self._agenda.timers.values(), self._chores_due_at, self._syncer.due_at]
        return max(0, min(tick, min(timers) - time.time()))

    def _notice(self, paths: set[str]) -> None:
        if not paths:
            return
        if self._chores:
            self._chores.notice_change(time.time())
        notes = self._lookout.notice(paths, time.time())
        self._committer.notice_typing(self._lookout.times_to_share(paths, notes))
        if self._forever:
            self._committer.after(self._hive.settings().settle_seconds)

    def _rescan(self, *, with_done: bool) -> None:
        # No event comes from outside Hive/.
        if self._lookout.rescan(with_done=with_done) or self._committer.whole_vault:
            self._committer.after(0)
        self._supervisor.adopt_abandoned_runs()
        self._supervisor.look_at_fences_again()
        self._supervisor.settle()
        self._prune()

    def _prune(self) -> None:
        """Aside, since it may have gigabytes to count."""
        if not self._pruning.is_alive():
            in_use = keeping.runs_in_use(self._hive, self._supervisor.live)
            self._pruning = Thread(target=self._retention.prune, args=(in_use, time.time()))
            self._pruning.start()

    def _look_at_hosted_runs(self) -> None:
        """No event says that a host has died."""
        if self._supervisor.sees_runs_of_others:
            self._supervisor.adopt_abandoned_runs()
            if not self._supervisor.sees_runs_of_others:
                self._agenda.notice_end_of_run()

    def _land(self, now: float) -> None:
        for live in self._supervisor.land_results(now):
            index = self._hive.vault.index
            self._agenda.notice_task(live.run.task_id)
            self._agenda.notice(index.below(live.path) if live.path else [], now)
            runs = index.owned_by(Kind.RUN, live.run.task_id)
            self._agenda.notice(
                [n for n in runs if n.properties.get("number") == live.run.number], now
            )
            self._agenda.notice_end_of_run()
            if not live.undertaking:
                self._supervisor.adopt_abandoned_runs()

    def _wait_for_vault(self, absence: Away) -> None:
        """Runs go on, and their results are kept on this machine until it is back."""
        live, homecoming = self._supervisor.live.values(), presence.Homecoming(self._hive)
        self._committer.is_held = self._is_away = True
        self._tell(News("problem", "The vault", f"{absence} Results are kept until then."))
        while not (self.was_signalled or homecoming.has_happened(FOLDERS)):
            if not self._forever and all(run.result for run in live):
                raise absence
            self._supervisor.mind_while_away()
            self._syncer.errands.refuse(absence)
            self._events.collect(_BUSY_TICK_SECONDS)
        if self.was_signalled:
            return
        if is_vault(self._hive.root) and not self._is_still_there():
            self._lock.close()
            self._is_still_there = self._lock.enter_context(lock.sole_daemon(self._hive.root))

    def _wind_down(self) -> None:
        self._supervisor.stop_all()
        self._asides.close()
        # With the vault away, results stay on this machine for the next start to write.
        while self._is_away and not all(live.result for live in self._supervisor.live.values()):
            self._events.collect(0.02)
        while self._supervisor.is_working and not self._is_away:
            self._supervisor.land_results(time.time())
            self._events.collect(0.02)
        wait = partial(self._events.collect, 0.02)
        if self._is_away:
            self._syncer.abandon(wait)
        else:
            self._syncer.finish(lambda: self._supervisor.land_results(time.time()), wait)

    def _open_sandbox(self) -> Sandbox:
        try:
            return open_sandbox(self._hive.machine, [self._hive.root], required=self._needs_sandbox)
        except Refusal as refusal:
            raise Fatal(str(refusal)) from None

    def _tell(self, news: News) -> None:
        if verb := _COMMIT_VERBS.get(news.kind):
            self._committer.record(f"{verb} {news.subject}")
        self._observer.tell(news)

    def _on_signal(self, *_: object) -> None:
        self.was_signalled = True
        self._events.put()
