"""The other machines that share the vault, and what they have claimed, as last seen."""

from functools import cached_property

from hivevault.records.hive import Hive
from hivevault.records.member import members
from hivevault.records.run import ROLES, Run
from hivevault.sync.claims import Claim, Claims
from hivevault.sync.link import Link
from hivevault.vault.layout import Kind

_UNLINKED = "This machine does not sync; `hivevault sync` turns that on."


def at_work(hive: Hive) -> list[Run]:
    """The runs under way on any machine, by the records alone.

    Only its own machine closes a run's note, so that of one that went silent says `running` on.
    """
    notes = sorted(hive.vault.index.with_status(Kind.RUN, "running"))
    runs = (Run.of(note) for note in notes if not note.problems)
    return [run for run in runs if not _is_left_behind(run, hive)]


def _is_left_behind(run: Run, hive: Hive) -> bool:
    if any(later.number > run.number for later in hive.runs_of(run.task_id, ROLES)):
        return True
    if not run.claim:
        return False
    owners = hive.owners_of(run.task_id)
    if run.role in ("work", "check", "plan"):
        under_way = "ready" if any(n.kind is Kind.BLUEPRINT for n in owners) else "working"
        return not any(n.problems or n.properties.get("status") == under_way for n in owners)
    proposals = hive.vault.index.with_id(Kind.PROPOSAL, run.proposal_id or "")
    return not owners or any(note.properties.get("status") != "pending" for note in proposals)


class Fleet:
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        # To overlook one whose note cannot be read would be to do its work twice.
        syncing = [m for m in members(hive) if m.syncs or (m.note.problems and self._is_linked)]
        self.others = [m for m in syncing if m.public_key != hive.machine.keys.public]

    @cached_property
    def claims(self) -> Claims:
        return Claims.kept_in(self._hive.local) if self.others else Claims()

    @cached_property
    def trouble(self) -> str:
        """Why this machine can claim nothing."""
        return _UNLINKED if self.others and not self._is_linked else self.claims.trouble

    @property
    def cut_off(self) -> str:
        """For a person. Empty unless it is so."""
        rule = "Other machines share this vault, so only what is pinned to this one goes on."
        return self.trouble and f"{self.trouble} {rule}"

    def claim_elsewhere(self, task_id: str | None) -> Claim | None:
        return self._standing.get(task_id or "")

    def own_nonce(self, task_id: str) -> str | None:
        claim = None if self.trouble else self.claims.by_task.get(task_id)
        return claim.nonce if claim and claim.machine == self._hive.machine.name else None

    def has_lapsed(self, run: Run) -> bool:
        """Whether it is another machine's that has gone silent, so that it can never land."""
        is_elsewhere = run.status == "running" and run.machine != self._hive.machine.name
        return is_elsewhere and bool(run.claim) and not self.claim_elsewhere(run.task_id)

    @cached_property
    def _is_linked(self) -> bool:
        return Link.kept_in(self._hive.local) is not None

    @cached_property
    def _standing(self) -> dict[str, Claim]:
        return self.claims.standing(apart_from=self._hive.machine.name)
