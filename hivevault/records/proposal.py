"""Something that hivevault asks and a person decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.vault.layout import Kind

APPROVE, REJECT, OPTION = "Approve", "Reject", "Option "
ProposalKind = Literal[
    "question",
    "start",
    "sign-off",
    "override",
    "recheck",
    "merge",
    "resume",
    "conflict",
    "step",
    "request",
    "spend",
    "found",
    "stalled",
    "price",
    "progress",
    "share",
    "preview",
    "redirect",
    "replay",
]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Proposal(Record):
    kind = Kind.PROPOSAL

    id: str
    status: Literal["pending", "applied", "rejected", "superseded"]
    fingerprint: str
    task: str = ""
    task_id: str | None = None
    about: str | None = None

    @property
    def asks(self) -> ProposalKind:
        asks: ProposalKind = self.note.properties["kind"]
        return asks

    @property
    def chosen(self) -> Sequence[str]:
        ticked = self.note.properties["ticked"]
        return [label.partition(": ")[2] for label in ticked if label.startswith(OPTION)]

    @property
    def decision(self) -> Literal["approve", "reject"] | None:
        """With both boxes ticked, the safer one holds."""
        ticked = {
            label.split()[0].rstrip(".,:").title() for label in self.note.properties["ticked"]
        }
        if REJECT in ticked:
            return "reject"
        return "approve" if APPROVE in ticked or self.chosen else None
