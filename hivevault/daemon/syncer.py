"""Syncs when that is due. Git and the network get a thread; the vault's thread does the rest."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread

from hivevault.board import reviewing
from hivevault.board.fleet import Fleet
from hivevault.board.news import News
from hivevault.daemon.committer import Committer
from hivevault.daemon.delegate import Delegate
from hivevault.daemon.errands import Errands
from hivevault.daemon.timetable import Timetable
from hivevault.errors import Refusal, cause_of
from hivevault.records.hive import Hive
from hivevault.sharing.terms import proposal_for
from hivevault.sync.exchange import Exchange, Offer, Summary
from hivevault.sync.git import GitBusy
from hivevault.sync.leaks import Scanner
from hivevault.sync.link import Link
from hivevault.sync.post import Post
from hivevault.sync.receiving import Arrival
from hivevault.sync.remote import Remote, Unreachable
from hivevault.sync.repository import Repository
from hivevault.sync.terms import Terms
from hivevault.vault import durations
from hivevault.vault.writing import Changed

_PATIENCE_AT_EXIT = 15.0
_PASSING_FAILURES = 3


class Syncer:
    def __init__(
        self,
        hive: Hive,
        delegate: Delegate,
        committer: Committer,
        tell: Callable[[News], None],
        wake: Callable[[], None],
        *,
        forever: bool,
    ) -> None:
        self.errands = Errands(wake)
        self.link = Link.kept_in(hive.local)
        self.is_starting = self.link is not None
        """Until the first sync has ended, what the notes say may be old."""
        self._hive = hive
        self._delegate = delegate
        self._committer = committer
        self._tell = tell
        self._wake = wake
        self._forever = forever
        self._repository = Repository(hive.root)
        self._round: Future[Summary] | None = None
        self._summary = Summary()
        self._terms: Terms | None = None
        self._commits_seen = 0
        self._timetable = Timetable()
        self._give_up_at = math.inf
        self._is_hiccup = False

    @property
    def is_busy(self) -> bool:
        """Whether to wait for it may let more be done."""
        return self._round is not None or self._is_hiccup

    @property
    def due_at(self) -> float:
        return math.inf if self._round or not self.link else self._timetable.poll_at

    def collect(self) -> None:
        self.errands.do()
        if self._round and self._round.done():
            ended, self._round = self._round, None
            self._conclude(ended)

    def tend(self, now: float) -> None:
        if self._round:
            return
        link, self.link = self.link, Link.kept_in(self._hive.local)
        self._committer.spares_typing = self.link is not None
        has_commits = self._committer.commits != self._commits_seen and self._forever
        if link != self.link:
            self._timetable, self._is_hiccup = Timetable(), False
            self.is_starting &= self.link is not None
        if not (self.link and self._timetable.is_open(now, can_wait=self._delegate.can_wait())):
            return
        if now >= self._timetable.poll_at or has_commits or self._delegate.has_business():
            self._begin(self.link)

    def finish(self, land: Callable[[], object], wait: Callable[[], object]) -> None:
        """Sends the last results, and then gives back the claims."""
        self._delegate.is_leaving = True
        self._give_up_at = time.monotonic() + _PATIENCE_AT_EXIT
        self._await_round(wait)
        for is_first in (True, False, False):
            land()
            has_more = not self._timetable.failures and self._delegate.has_business()
            self.link = Link.kept_in(self._hive.local)
            if self.link and (is_first or has_more):
                self._give_up_at = time.monotonic() + _PATIENCE_AT_EXIT
                self._begin(self.link)
                self._await_round(wait)

    def abandon(self, wait: Callable[[], object]) -> None:
        self._give_up_at = 0
        while self._round and not self._round.done():
            self.errands.refuse(GitBusy("The vault is away."))
            wait()

    def receive(self, arrival: Arrival) -> None:
        self.errands.ask(lambda: self._delegate.receive(arrival))

    def offer(self, claims_text: str) -> Offer:
        scanner = self.scanner()
        offer = self.errands.ask(lambda: self._offer(claims_text, scanner))
        if offer.claims or self._delegate.is_leaving or not self._forever:
            self._committer.commit_now(self._delegate.claimed_paths)
        self._commits_seen = self._committer.commits
        return offer

    def notice_refusal(self, cause: str) -> None:
        self.errands.ask(lambda: self._delegate.dispatch.notice_refusal(cause))

    def confirm(self, offer: Offer) -> None:
        self.errands.ask(lambda: self._confirm(offer))

    def scanner(self) -> Scanner:
        assert self._terms
        return self._terms.scanner()

    def _offer(self, claims_text: str, scanner: Scanner) -> Offer:
        if Link.kept_in(self._hive.local) != self.link:
            raise GitBusy("The remote has been changed.")
        if self._terms and self._terms.ref_prefix != self._settled_terms().ref_prefix:
            raise GitBusy("The claims have been moved.")
        return self._delegate.offer(claims_text, scanner)

    def _confirm(self, offer: Offer) -> None:
        if self._delegate.set_trouble(""):
            self._tell(News("sync", "Sync", "It works again."))
        self._delegate.confirm(offer)

    def _settled_terms(self) -> Terms:
        settings = self._hive.settings()
        is_being_typed = settings.note.typed_at + settings.settle_seconds > time.time()
        return self._terms if self._terms and is_being_typed else Terms.of(self._hive)

    def _begin(self, link: Link) -> None:
        ended, patience = Future[Summary](), self._timetable.patience
        self._timetable.began(time.time())
        try:
            self._terms = self._settled_terms()
        except (Refusal, Changed) as error:
            ended.set_exception(error)
            self._round = ended
            return self._wake()
        remote = Remote(
            self._repository,
            link,
            self._terms.ref_prefix,
            lambda: patience if time.monotonic() < self._give_up_at else 0,
        )
        exchange = Exchange(self._repository, remote, self, proposal_for, self._hive.machine.name)
        post = Post(self._repository, self._hive.local, link, self._terms.ref_prefix)
        spent = reviewing.spent_parcels(self._hive)

        def perform() -> None:
            try:
                summary = exchange.run()
                post.remove(spent, remote.patience)
                ended.set_result(summary)
            except Exception as error:
                ended.set_exception(error)
            self._wake()

        self._round, self._summary = ended, exchange.summary
        return Thread(target=perform, name="sync", daemon=True).start()

    def _await_round(self, wait: Callable[[], object]) -> None:
        while self._round:
            wait()
            self.collect()

    def _conclude(self, ended: "Future[Summary]") -> None:
        now, error, summary = time.time(), ended.exception(), self._summary
        self._summary = Summary()
        for conflict in summary.conflicts:
            self._tell(
                News("needs-you", conflict.path, "It has a conflict. Both versions are kept.")
            )
        if summary.has_folded:
            self._tell(News("sync", "Sync", summary.FOLDED))
        if error:
            self._timetable.failed(now)
        else:
            every = durations.seconds(self._hive.settings().sync_every)
            self._timetable.succeeded(
                now, every, with_news=bool(summary.received or summary.has_pushed)
            )
        is_passing = self._timetable.failures < _PASSING_FAILURES
        self._is_hiccup = isinstance(error, GitBusy | Changed) and is_passing
        self.is_starting &= self._is_hiccup
        if isinstance(error, Exception) and not self._is_hiccup:
            self._complain(error)

    def _complain(self, error: Exception) -> None:
        """To be offline is no fault in a machine that is alone."""
        is_news = self._delegate.set_trouble(cause_of(error))
        if is_news or self._timetable.failures == 1:
            fleet = Fleet(self._hive)
            if isinstance(error, Unreachable) and not fleet.others:
                self._tell(News("sync", "Sync", f"{cause_of(error)} Work goes on."))
            else:
                self._tell(News("problem", "Sync", fleet.cut_off or cause_of(error)))
