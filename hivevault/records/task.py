"""A task, and the contract that its work is held to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from hivevault.records.record import Record
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in

Status = Literal["ideas", "ready", "working", "needs-you", "done", "archived"]
Verdict = Literal[
    "accepted", "rejected", "needs-evidence", "abstained", "evaluation-error", "unobserved"
]
STATUSES: tuple[Status, ...] = get_args(Status)
UNDER_WAY = {"status": "working", **dict.fromkeys(["verdict", "receipt", "waiting_on", "proposal"])}
# Someone says that it is done, and hivevault has yet to look.
TO_BE_CHECKED = {**UNDER_WAY, "verdict": "unobserved"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Task(Record):
    kind = Kind.TASK

    status: Status
    priority: Literal["low", "normal", "high", "urgent"]
    max_attempts: int
    timeout: str
    review: bool
    id: str | None = None
    assignee: str | None = None
    depends_on: Sequence[str] = ()
    skills: Sequence[str] = ()
    machine: str | None = None
    due: str | None = None
    attachments: Sequence[str] = ()
    checks: Sequence[str] = ()
    hidden_checks: Sequence[str] = ()
    risk: Literal["low", "high"] | None = None
    proposal: str | None = None
    deliverables: Sequence[str] = ()
    loop: str | None = None
    project: str | None = None
    company: str | None = None
    verdict: Verdict | None = None
    receipt: str | None = None
    waiting_on: str | None = None
    stale_at: str | None = None
    plan: bool = False
    parts: Sequence[str] = ()
    visual_plan: str | None = None
    flow: str | None = None
    flow_run: str | None = None
    flow_steps: Sequence[str] = ()
    emits: str | None = None
    emitted: bool = False
    agent_request: Literal["open", "approved", "rejected"] | None = None
    origin_id: str | None = None

    @property
    def contract(self) -> dict[str, Any]:
        """The parts that are set, by value, so that reformatting the note changes nothing."""
        parts = {
            "checks": list(self.checks),
            "hidden_checks": list(self.hidden_checks),
            "deliverables": sorted(set(self.deliverables)),
            "review": self.review,
            "loop": self.loop and name_in(self.loop[2:-2]).replace("-", " "),
        }
        return {name: value for name, value in parts.items() if value}

    def sparing(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """`changes`, and a new name for what a person typed under a name that hivevault uses."""
        # hivevault never writes these two without a verdict or a proposal.
        typed = (
            {}
            if self.verdict or self.proposal
            else {"waiting_on": self.waiting_on, "receipt": self.receipt}
        )
        kept = {f"my_{n}": v for n, v in typed.items() if v and changes.get(n, v) != v}
        return {**changes, **kept}

    @property
    def is_to_be_split(self) -> bool:
        return bool(self.plan or self.flow) and not self.parts

    @property
    def is_only_its_parts(self) -> bool:
        """With a contract of its own, an agent has to put the parts together."""
        return bool(self.parts) and not self.contract

    @property
    def is_finished(self) -> bool:
        return self.status in ("done", "archived")
