"""Speaks for this machine in a sync: which claims it keeps, gives back and asks for."""

import time
from collections.abc import Iterable
from dataclasses import replace

from hivevault import wording
from hivevault.board import fencing, membership
from hivevault.board.reconciler import Reconciler
from hivevault.board.survey import Survey
from hivevault.daemon.dispatch import Dispatch
from hivevault.daemon.supervisor import Supervisor
from hivevault.records.hive import Hive
from hivevault.sharing import terms
from hivevault.sync.claims import PRESENCE_SECONDS, Claim, Claims, Presence
from hivevault.sync.exchange import Offer
from hivevault.sync.leaks import Scanner
from hivevault.sync.receiving import Arrival
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id
from hivevault.vault.note import Note

_ENROL_SECONDS = 60
_RENEW_AT = 0.25


class Delegate:
    """Only for the vault's thread."""

    def __init__(
        self,
        hive: Hive,
        reconciler: Reconciler,
        supervisor: Supervisor,
        *,
        forever: bool,
    ) -> None:
        self.is_leaving = False
        self.claimed_paths: set[str] = set()
        """The notes that the last offer has claims on."""
        self.dispatch = Dispatch()
        self._hive = hive
        self._reconciler = reconciler
        self._agenda, self._claimant = reconciler.agenda, reconciler.claimant
        self._supervisor = supervisor
        supervisor.on_end = self._claimant.notice_end_of_run
        self._forever = forever
        self._claims = Claims.kept_in(hive.local)
        self._enrolled_for: object = None
        self._offered_at = 0.0

    def has_business(self) -> bool:
        """Whether a sync now would let something go on."""
        held, is_ageing = self._claimant.held, not self._claimant.was_renewed_within(_RENEW_AT)
        return (
            any(live.is_fenced for live in self._supervisor.live.values())
            or self._claimant.wants_more(self._running + len(self._reconciler.queue))
            or bool(
                held and (is_ageing or held.keys() - self._in_use(held, self._reconciler.queue))
            )
        )

    def can_wait(self) -> bool:
        """Whether to put a sync off, so that more goes out with it."""
        is_fresh = self._claimant.was_renewed_within(_RENEW_AT)
        if any(live.result and live.takes_a_place for live in self._supervisor.live.values()):
            return False
        return is_fresh and self._claimant.has_enough(self._running, len(self._reconciler.queue))

    def receive(self, arrival: Arrival) -> None:
        self._agenda.notice(terms.receive(self._hive, arrival), time.time())
        self._supervisor.look_at_fences_again()
        self._agenda.notice_end_of_run()

    def offer(self, claims_text: str, scanner: Scanner) -> Offer:
        hive, name = self._hive, self._hive.machine.name
        self._offered_at = time.time()
        self._adopt(claims := self._claims.after_reading(claims_text))
        self._enrol()
        own, survey = claims.held_by(name), Survey(hive)
        others = {member.name for member in survey.fleet.others}
        if not others and not claims.by_task:
            return Offer()
        self._give_up_the_overtaken(claims)
        chosen = self._chosen(own)
        files = self.dispatch.files(self._supervisor.live.values(), survey, scanner)
        theirs = {key: c for key, c in claims.by_task.items() if c.machine in others}
        is_watching = self._forever and not self.is_leaving
        has_news = files or theirs | chosen != claims.by_task or self.dispatch.needs_a_trial
        if not (has_news or self._is_beat_due(claims, chosen, is_watching)):
            return Offer()
        machines = {key: presence for key, presence in claims.machines.items() if key in others}
        beat = Presence(new_id("b"), int(time.time()), hive.settings().lease_seconds, is_watching)
        after = replace(claims, by_task=theirs | chosen, machines=machines | {name: beat})
        titles = wording.listed([live.run.title for live in self.dispatch.sent])
        return Offer(after, files, wording.one_line(f"Record {titles}", 72))

    def confirm(self, offer: Offer) -> None:
        if offer.claims:
            self._adopt(self._claims.after_seeing(offer.claims))
            self._claimant.confirm(offer.claims.held_by(self._hive.machine.name), self._offered_at)
            self.dispatch.notice_push()

    def set_trouble(self, trouble: str) -> bool:
        """Says whether that is news."""
        self._supervisor.look_at_fences_again()
        was, self._claims = self._claims.trouble, self._claims.troubled_by(trouble)
        self._claims.keep_in(self._hive.local)
        if trouble:
            self._claimant.has_news = True
            self.dispatch.notice_trouble()
        if bool(was) != bool(trouble):
            self._claimant.reconsider()
        return was != trouble

    @property
    def _running(self) -> int:
        return sum(not live.result for live in self._supervisor.live.values())

    def _adopt(self, claims: Claims) -> None:
        before, after = (c.standing(self._hive.machine.name) for c in (self._claims, claims))
        self._claims = claims
        claims.keep_in(self._hive.local)
        for task_id in before.keys() ^ after.keys():
            self._agenda.notice_task(task_id)
        if before != after:
            self._agenda.notice_end_of_run()

    def _enrol(self) -> None:
        changes = self._hive.vault.index.changes_to(
            [Kind.AGENT, Kind.PROJECT, Kind.MACHINE, Kind.SETTINGS]
        )
        # No note tells of a new login or checkout.
        if (basis := (changes, time.time() // _ENROL_SECONDS)) != self._enrolled_for:
            membership.enrol(Survey(self._hive, self._agenda.roster))
            self._enrolled_for = basis

    def _give_up_the_overtaken(self, claims: Claims) -> None:
        for live in self._supervisor.live.values():
            if not live.is_overtaken and fencing.is_overtaken(live.run, claims, self._hive):
                fencing.give_up(live, self._hive)

    def _chosen(self, own: dict[str, Claim]) -> dict[str, Claim]:
        """From here on, nothing is done under a claim that is being given back."""
        claimant = self._claimant
        claimant.keep_only(own)
        if not self.is_leaving:
            self._reconciler.step(time.time())
        queue = [] if self.is_leaving else self._reconciler.queue
        room = max(claimant.room(self._running), 0)
        queue, too_many = queue[:room], queue[room:]
        kept = {key: own[key]._replace(holds=()) for key in self._in_use(own, queue)}
        claimant.keep_only(kept)
        self._agenda.due.update(too_many)
        if not self.is_leaving:
            kept = claimant.choose(kept, queue, self._running, self._reconciler.consider)
        self.claimed_paths = {
            note.path
            for key in kept.keys() - claimant.held.keys()
            for note in self._hive.owners_of(key)
        }
        return kept

    def _in_use(self, claimed: Iterable[str], queue: list[str]) -> set[str]:
        """Also where the note is being typed in, and so may not be committed as it is."""

        def is_pending(note: Note) -> bool:
            is_due = self._agenda.is_due(note.path) or self._claimant.is_to_start(note.path)
            is_due &= not self.is_leaving
            return is_due or note.path in queue or self._agenda.settles_at(note) > time.time()

        live = self._supervisor.live
        return {
            key for key in claimed if key in live or any(map(is_pending, self._hive.owners_of(key)))
        }

    def _is_beat_due(self, claims: Claims, chosen: dict[str, Claim], is_watching: bool) -> bool:
        last, now = claims.machines.get(self._hive.machine.name), time.time()
        if chosen:
            is_confirmed = chosen.keys() == self._claimant.held.keys()
            return not (is_confirmed and self._claimant.was_renewed_within(_RENEW_AT))
        if last and last.is_watching != is_watching:
            return True
        return is_watching and not (last and abs(now - last.at) < PRESENCE_SECONDS)
