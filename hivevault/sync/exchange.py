"""One sync: fetch, merge, and push, again for as long as another machine gets there first."""

import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from hivevault.errors import Refusal
from hivevault.sync import leaks, objects
from hivevault.sync.claims import Claims
from hivevault.sync.git import GitBusy, GitError
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.receiving import Arrival, Raising
from hivevault.sync.remote import Remote, Tips, unreachable
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, Kind, kind_of

_IN_A_NEW_ONE = ("README", "LICENSE", ".GIT")
_RACES = 40
_LONGEST_PAUSE = 1.0
# A push also fails while another holds the remote's lock, before any ref has moved.
_REFUSALS = 3


@dataclass(frozen=True)
class Offer:
    """What is to go out with the vault's commits, all together or not at all."""

    claims: Claims | None = None
    files: Mapping[str, bytes | None] = field(default_factory=dict)
    """They are written here only once the remote has them."""
    message: str = ""


class Party(Protocol):
    """The vault's side of an exchange."""

    def receive(self, arrival: Arrival) -> None:
        """Has it write its files."""

    def offer(self, claims_text: str) -> Offer:
        """The vault now has all that the remote has, and these are its claims."""

    def notice_refusal(self, cause: str) -> None:
        """The remote does not take the last offer, and its files may be why."""

    def confirm(self, offer: Offer) -> None: ...

    def scanner(self) -> leaks.Scanner: ...


@dataclass
class Summary:
    FOLDED = (
        "A commit that was not yet pushed held a secret that has since been taken out. It and the "
        "later ones went out as one commit without it, and are kept under refs/hivevault-unsent/."
    )

    received: set[str] = field(default_factory=set)
    merged: set[str] = field(default_factory=set)
    """The files that both sides had changed."""
    conflicts: list[Conflict] = field(default_factory=list)
    has_pushed: bool = False
    has_folded: bool = False
    """Whether unsent commits were made into one, to leave a secret behind."""


class Exchange:
    def __init__(
        self, repository: Repository, remote: Remote, party: Party, raising: Raising, machine: str
    ) -> None:
        self.summary = Summary()
        self._repository = repository
        self._remote = remote
        self._party = party
        self._raising = raising
        self._machine = machine

    def run(self, commit: Callable[[], object] = lambda: None) -> Summary:
        """Raises Unreachable, Leak, or another Refusal. Nothing is lost in any case."""
        with self._repository.turn("sync", self._remote.patience):
            self._finish_any_arrival()
            refused: list[tuple[str, str]] = []
            for race in range(_RACES):
                began = time.monotonic()
                tips = self._remote.fetch() if race else self._remote.fetch(meanwhile=commit)
                self._take_in(tips.branch, tips.head)
                if not (error := self._send(tips, offer := self._party.offer(tips.claims_text))):
                    self._repository.tidy_up()
                    return self.summary
                refused.append((tips.branch, tips.claims))
                if refused.count(refused[-1]) >= _REFUSALS:
                    if not (offer.files and "rejected" in str(error)):
                        raise self._explained(error)
                    self._party.notice_refusal(f"The remote refuses it. {error}")
                    refused.clear()
                time.sleep(random.random() * min(time.monotonic() - began, _LONGEST_PAUSE))
            raise GitBusy("Other machines keep pushing first.")

    def _finish_any_arrival(self) -> None:
        if not self._repository.arrival_journal.exists():
            return
        with self._repository.turn():
            if arrival := Arrival.cut_off(self._repository):
                self._receive(arrival)

    def _take_in(self, theirs: str, head_was: str = "") -> None:
        repository = self._repository
        if theirs in ("", head_was) or repository.merge_base(head_was, theirs) == theirs:
            return
        with repository.turn():
            repository.refuse_if_unfinished()
            head = repository.head()
            if (base := repository.merge_base(head, theirs)) != theirs:
                if head and not base:
                    self._refuse_if_foreign(theirs)
                target = theirs if base == head else self._merged(base, head, theirs)
                self._receive(Arrival(repository, head, target))

    def _refuse_if_foreign(self, theirs: str) -> None:
        """A new repository may have a README, and a mistyped address may be of any project."""
        repository = self._repository
        names = repository.top.run("ls-tree", "-z", "--name-only", theirs).split("\0")[:-1]
        has_hive = repository.succeeds("cat-file", "-e", f"{theirs}:{repository.from_top(HIVE)}")
        if not has_hive and not all(name.upper().startswith(_IN_A_NEW_ONE) for name in names):
            raise Refusal(
                f"The remote holds other files, no {HIVE}/, and nothing of this vault's history. "
                "If it is the right one, first run `git pull --allow-unrelated-histories`."
            )

    def _merged(self, base: str, head: str, theirs: str) -> str:
        from hivevault.sync.combining import combine

        changed, conflicts = combine(self._repository, base, head, theirs)
        tree = objects.tree_with(
            self._repository, theirs, changed | dict(map(self._raising, conflicts))
        )
        self.summary.conflicts += conflicts
        self.summary.merged |= {path for path, data in changed.items() if isinstance(data, bytes)}
        message = f"Merge on {self._machine}"
        return self._repository.commit_tree(tree, [head, theirs], message, self._machine)

    def _receive(self, arrival: Arrival) -> None:
        self._party.receive(arrival)
        arrival.conclude()
        self.summary.received |= arrival.changes.keys()
        self.summary.conflicts += arrival.conflicts

    def _send(self, tips: Tips, offer: Offer) -> GitError | None:
        repository, machine = self._repository, self._machine
        tip = head = repository.head()
        if head != tips.branch:
            if repository.merge_base(head, tips.branch) != tips.branch:
                return GitBusy("Another program moved the branch.")
            tip = leaks.cleared(repository, self._party.scanner(), tips.branch, head, machine)
            self.summary.has_folded |= tip != head
        if offer.files:
            ignored = repository.ignored(p for p in offer.files if kind_of(p) is Kind.DELIVERABLE)
            files = {path: data for path, data in offer.files.items() if path not in ignored}
            tree = objects.tree_with(repository, tip, files)
            tip = repository.commit_tree(tree, [tip], offer.message, machine)
        refs = {}
        if offer.claims:
            tree = objects.empty_tree(repository)
            refs["claims"] = (
                tips.claims,
                repository.commit_tree(tree, [], offer.claims.text, machine),
            )
        if tip != tips.branch or refs:
            try:
                self._remote.push(tip, refs)
            except GitError as error:
                return error
            self.summary.has_pushed |= tip != tips.branch
        if offer.files:
            self._take_in(tip)
        self._party.confirm(offer)
        return None

    def _explained(self, error: GitError) -> GitError:
        if "rejected" not in str(error):
            return unreachable(f"The remote {self._remote.link.remote}", error)
        advice = " If the host takes no such ref, set `ref_prefix: refs/heads/hivevault`."
        is_about_refs = self._remote.refs in str(error)
        return GitError(f"The remote refuses the push. {error}{advice if is_about_refs else ''}")
