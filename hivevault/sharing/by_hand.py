"""A sync that a person asks for. It links the vault to its remote, and claims nothing."""

import time
from collections.abc import Container
from contextlib import suppress
from functools import cached_property

from hivevault.errors import Refusal, cause_of
from hivevault.records.hive import Hive
from hivevault.records.member import members
from hivevault.sharing import driver, terms
from hivevault.sync.claims import Claims
from hivevault.sync.exchange import Exchange, Offer, Summary
from hivevault.sync.git import GitBusy, Unfinished
from hivevault.sync.leaks import Scanner
from hivevault.sync.link import Link
from hivevault.sync.receiving import Arrival
from hivevault.sync.remote import Remote, address, branches_on, with_upstream
from hivevault.sync.repository import Repository
from hivevault.sync.terms import Terms
from hivevault.vault.layout import HIVE, HOME, Kind

_ENROLMENT = "enrolment"
_LOCK_PATIENCE = 5.0
_SLOW_SECONDS, _LONGEST_TRANSFER = 5.0, 1800.0


def sync(hive: Hive, url: str | None = None) -> Summary:
    repository = Repository(hive.root)
    is_named_now = url is not None and _name_remote(hive, repository, url)
    try:
        return _sync(hive, repository, is_leaving=False)
    except Refusal:
        if is_named_now and not Link.kept_in(hive.local):
            repository.run("remote", "remove", "origin")
        raise


def leave(hive: Hive) -> Summary:
    """Also where the remote is gone. It then raises Refusal, which says what is left to do."""
    try:
        return _sync(hive, Repository(hive.root), is_leaving=True)
    except Refusal as refusal:
        Link.forget_in(hive.local)
        raise Refusal(
            f"This machine no longer syncs, but could not say so. {refusal} If others share the "
            f"vault, untick `syncs` in its note in {Kind.MACHINE}/ on one of them."
        ) from None


def _sync(hive: Hive, repository: Repository, *, is_leaving: bool) -> Summary:
    hive.vault.refresh(Kind.MACHINE, Kind.AGENT, Kind.PROJECT)
    if (link := Link.of(repository)) != Link.kept_in(hive.local):
        link = with_upstream(repository, link)
    party = _ByHand(hive, repository, link, is_leaving=is_leaving)
    deadline = time.monotonic() + _LOCK_PATIENCE
    while True:
        try:
            return party.exchange()
        except Refusal as refusal:
            if type(refusal) is not GitBusy or time.monotonic() > deadline:
                Claims.kept_in(hive.local).troubled_by(cause_of(refusal)).keep_in(hive.local)
                if isinstance(refusal, Unfinished):
                    advice = f"For conflicts in {HIVE}/, `hivevault run` offers a merge."
                    raise Refusal(f"{refusal} {advice}") from None
                raise
            time.sleep(0.1)


def _name_remote(hive: Hive, repository: Repository, url: str) -> bool:
    """Says whether it was added."""
    url = address(url)
    if repository.run("remote"):
        if repository.run("config", f"remote.{(name := Link.of(repository).remote)}.url") != url:
            raise Refusal(f"The vault has another remote. Change it: `git remote set-url {name}`.")
        return False
    beyond_hive = ("rev-list", "-1", "--ignore-missing", "HEAD", "--", ":/", f":(exclude){HIVE}")
    if not hive.settings().whole_vault and repository.run(*beyond_hive):
        raise Refusal(
            f"Your own commits have files outside {HIVE}/, and a push sends all of the history. "
            "To send it, run `git remote add origin URL`, and then `hivevault sync`."
        )
    repository.run("remote", "add", "--", "origin", url)
    return True


class _ByHand:
    def __init__(self, hive: Hive, repository: Repository, link: Link, *, is_leaving: bool) -> None:
        self._hive = hive
        self._repository = repository
        self._link = link
        self._is_leaving = is_leaving
        self._terms = Terms.of(hive)
        self._began_at = time.monotonic()
        remote = Remote(repository, link, self._terms.ref_prefix, self._patience)
        self._exchange = Exchange(repository, remote, self, terms.proposal_for, hive.machine.name)

    def exchange(self) -> Summary:
        summary = self._exchange.run(self._commit)
        if not self._is_leaving:
            driver.set_up(self._repository)
        return summary

    def receive(self, arrival: Arrival) -> None:
        terms.receive(self._hive, arrival)

    def offer(self, claims_text: str) -> Offer:
        hive = self._hive
        Claims.kept_in(hive.local).after_reading(claims_text).keep_in(hive.local)
        is_enrolled = any(m.syncs and m.name == hive.machine.name for m in members(hive))
        is_new = not is_enrolled or not Link.kept_in(hive.local)
        is_new |= not hive.vault.index.recalls(_ENROLMENT, basis := self._abilities())
        if is_new or self._is_leaving or HOME in self._exchange.summary.merged:
            self._bring_up_to_date()
            hive.vault.index.remembered(_ENROLMENT, basis, lambda: None)
        self._link.keep_in(hive.local)
        return Offer()

    def notice_refusal(self, cause: str) -> None:
        raise Refusal(cause)

    def confirm(self, offer: Offer) -> None:
        if self._is_leaving:
            Link.forget_in(self._hive.local)
        Claims.kept_in(self._hive.local).troubled_by("").keep_in(self._hive.local)

    def scanner(self) -> Scanner:
        return Terms.of(self._hive).scanner()

    def _patience(self) -> float:
        """A large transfer may take long, as long as the remote is there at all."""
        is_slow = time.monotonic() - self._began_at > _SLOW_SECONDS
        return _LONGEST_TRANSFER if not is_slow or self._does_answer else 0

    @cached_property
    def _does_answer(self) -> bool:
        with suppress(Refusal):
            branches_on(self._repository, self._link.remote)
            return True
        return False

    def _abilities(self) -> str:
        """Changes when what this machine can run may have. To work that out takes a while."""
        hive, machine = self._hive, self._hive.machine
        files = (*machine.secrets.files, machine.home / "settings.toml", hive.root)
        stamps = [file.stat().st_mtime_ns for file in files if file.exists()]
        changes = hive.vault.index.changes_to([Kind.AGENT, Kind.PROJECT, Kind.SETTINGS])
        return f"{changes} {stamps} {time.time() // 3600}"

    def _bring_up_to_date(self) -> None:
        """This machine's note, and Home."""
        from hivevault.board import membership, survey
        from hivevault.views import home

        self._hive.vault.refresh(*survey.FOLDERS, Kind.BOARD, Kind.PIN, Kind.RECOVERED, Kind.EVENT)
        look = survey.Survey(self._hive)
        membership.enrol(look, syncs=not self._is_leaving)
        if HOME in self._exchange.summary.merged:
            home.tend(look, 0, lambda news: None)
        self._commit()

    def _commit(self) -> None:
        self._repository.commit(
            "Record edits",
            self._hive.machine.name,
            whole_vault=self._hive.settings().whole_vault,
            leave_out=self._refuse_if_away,
        )

    def _refuse_if_away(self, changes: dict[str, str]) -> Container[str]:
        if any("D" in letters for letters in changes.values()):
            self._hive.vault.refresh(Kind.TASK, Kind.PROPOSAL, Kind.RUN, Kind.RECEIPT, Kind.LEDGER)
        return ()
