"""Offers to merge the conflict copies and markers that other programs leave."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.governance import proposals, stopping, versions
from hivevault.governance.versions import Pair
from hivevault.records.hive import Hive
from hivevault.sharing import offers
from hivevault.sharing.ancestry import Ancestry
from hivevault.sharing.copies import Copies, settings_in
from hivevault.sharing.pulls import Pull
from hivevault.sync.git import GitBusy, GitError
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.note import Note
from hivevault.vault.reading import OFFER, first_conflict_marker, original_of
from hivevault.vault.writing import Changed

_BUSY_SECONDS = 1.0
# A receipt vouches for these byte for byte.
_INDIVISIBLE = (Kind.RECEIPT, Kind.DELIVERABLE)
_EDITED_AND_DELETED = ({1, 2}, {1, 3})


class Leftovers:
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._copies = Copies(hive)
        self._repository = Repository(hive.root)
        self._settle = 0.0
        self._timers: list[float] = []

    def tend(self, survey: Survey, settle: float, tell: Callable[[News], None]) -> float | None:
        self._settle, self._timers = settle, []
        found = self._copies.found()
        offered = self._still_offered(tell)
        steps = [partial(self._take_up, note, copy, offered, tell) for note, copy in found]
        failure = None
        for step in (*steps, partial(self._tend_pull, offered, tell)):
            try:
                step()
            except GitBusy:
                self._timers.append(time.time() + _BUSY_SECONDS)
            except Changed:
                self._timers.append(time.time())
            except (Refusal, OSError) as error:
                failure = error
        if failure:
            raise failure
        return min(self._timers, default=None)

    @cached_property
    def _pull(self) -> Pull | None:
        with suppress(GitError):  # The vault has no repository.
            return Pull(self._repository, self._hive.machine.name)
        return None

    def _still_offered(self, tell: Callable[[News], None]) -> set[str]:
        hive, paths = self._hive, set()
        for proposal, path, plan in offers.with_status(hive, "pending"):
            if plan.holds(hive, path):
                offers.witness(hive, proposal.id)
            elif not versions.witness(hive, proposal.id).exists():
                continue
            elif not proposal.decision and self._have_settled(proposal.note):
                proposals.close(hive, proposal, "superseded", versions.CHANGED)
                tell(News("decided", proposal.title, versions.CHANGED))
                continue
            paths.add(path)
        return paths

    def _take_up(
        self, note: Note, copy: Note | None, offered: set[str], tell: Callable[[News], None]
    ) -> None:
        """One offer at a time for a note, since each merge changes what the next would give."""
        hive, pull = self._hive, self._pull
        if copy and note.kind is Kind.SETTINGS:
            self._take_over_a_stop(copy, tell)
            note = hive.settings().note
        if pull and pull.is_off_limits:
            return
        if (not copy and note.path in offered) or not self._have_settled(note, copy):
            return
        mark = versions.mark_of(hive, copy or note)
        if not (pair := Pair.of(hive, note, copy)) or self._was_rejected(copy or note, mark):
            return
        ancestry = Ancestry(self._repository if pull else None, pair)
        text = offers.without_asking(pair, ancestry.versions)
        if text is not None and not _may_be_by_hand(pair):
            if copy:
                versions.remove(hive, copy.path, mark)
            else:
                if pull:
                    pull.take_on(note.path)
                hive.vault.rewrite(note, text)
            tell(News("decided", (copy or note).title, "Its versions differed in nothing typed."))
        elif note.path not in offered and _is_mergeable(pair) and not self._runs(note):
            proposal = offers.make(hive, pair, ancestry.base(), pull)
            offered.add(note.path)
            tell(News("needs-you", note.title, f"It has two versions. See {proposal.path}."))

    def _tend_pull(self, offered: set[str], tell: Callable[[News], None]) -> None:
        if not (pull := self._pull):
            return
        for path, stages in pull.unmerged().items() if pull.is_merging else ():
            is_ours = path.startswith(f"{HIVE}/") and kind_of(path) not in _INDIVISIBLE
            self._hive.vault.refresh(*[path] * is_ours)
            if is_ours and (note := self._hive.vault.index.note(path)):
                if stages in _EDITED_AND_DELETED:
                    pull.take_on(path)  # An edit beats a delete, and git has left the edit.
                elif not note.problems:  # Markers in a code block pass for an example.
                    self._take_up(note, None, offered, tell)
        if pull.carry_on(self._is_resolved):
            tell(News("decided", "git's merge", "Its last conflict is resolved."))

    def _is_resolved(self, path: str, proposal_id: str) -> bool:
        vault = self._hive.vault
        asked = vault.index.with_id(Kind.PROPOSAL, proposal_id)
        if proposal_id and not any(n.properties.get("status") == "applied" for n in asked):
            return False
        note = vault.index.note(path)
        return note is not None and not first_conflict_marker(vault.text(note))

    def _take_over_a_stop(self, copy: Note, tell: Callable[[News], None]) -> None:
        """It waits for no decision. Only once, so that a person can resume."""
        hive, stop = self._hive, f"stop {copy.path} {copy.digest}"
        if versions.witness(hive, stop).exists():
            return
        if settings_in(hive.vault.text(copy)).get("stopped") and not stopping.is_stopped(hive):
            stopping.switch(hive, stopped=True)
            tell(News("paused", "Work waits", f"{copy.path} has `stopped` ticked."))
        offers.witness(hive, stop)

    def _was_rejected(self, version: Note, mark: str) -> bool:
        closed = offers.with_status(self._hive, "rejected")
        return any((p.copy or path, p.of[-1]) == (version.path, mark) for _, path, p in closed)

    def _runs(self, note: Note) -> bool:
        """Its result is about to change it."""
        runs = self._hive.runs_of(note.properties.get("id"))
        return any(r.status == "running" and r.machine == self._hive.machine.name for r in runs)

    def _have_settled(self, *notes: Note | None) -> bool:
        settles_at = max(note.typed_at for note in notes if note) + self._settle
        if is_early := settles_at > time.time():
            self._timers.append(settles_at)
        return not is_early


def _may_be_by_hand(pair: Pair) -> bool:
    """`Report-v2` is named as OneDrive would, but may be a copy that is yet to be edited."""
    path = pair.copy.path if pair.copy else ""
    is_dashed = path.startswith(f"{pair.note.path[:-3]}-") and not original_of(path)
    return is_dashed and pair.note.kind in (
        Kind.TASK,
        Kind.CHAT,
        Kind.AUTOMATION,
        Kind.COMPANY,
        Kind.SETTINGS,
    )


def _is_mergeable(pair: Pair) -> bool:
    """What else is wrong with a copy is to be mended first, or the original would get it."""
    problems = pair.copy.problems if pair.copy and not pair.note.problems else ()
    return pair.note.kind not in _INDIVISIBLE and all(p.fix.startswith(OFFER) for p in problems)
