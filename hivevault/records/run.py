"""One go of one agent at one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hivevault.records.record import Record
from hivevault.records.task import Verdict
from hivevault.vault.layout import Kind
from hivevault.vault.scanning import digest_of

RunStatus = Literal[
    "running",
    "finished",
    "blocked",
    "suspended",
    "failed",
    "cancelled",
    "interrupted",
    "overtaken",
    "submitted",
]
Role = Literal["work", "review", "check", "merge", "chat", "plan", "subagent"]
ROLES = ("work", "check", "merge", "chat", "plan", "subagent")
"""Those that have a folder and a log of their own. A review shares its work's."""
# An interruption costs no attempt, yet a task that takes hivevault down must not do so for ever.
MAX_INTERRUPTIONS = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Run(Record):
    kind = Kind.RUN

    id: str
    status: RunStatus
    task_id: str
    number: int
    attempt: int
    role: Role
    proposal_id: str | None = None
    options: Sequence[str] = ()
    target: str | None = None
    roots: Sequence[str] = ()
    branch: str | None = None
    base: str | None = None
    commit: str | None = None
    interruptions: int = 0
    task: str = ""
    agent: str = ""
    machine: str = ""
    claim: str | None = None
    started: str = ""
    verdict: Verdict | None = None
    reason: str = ""
    brief: str = ""
    brief_length: int = 0
    account: str = ""
    failure: Literal["crash", "login", "limit", "quota"] | None = None
    pauses: Literal["account", "agent"] | None = None
    resume_at: str | None = None
    after: str | None = None
    needs_you: bool = False
    review_due: bool = False
    sent_for_review: bool = False
    reviews: str | None = None
    reviewer: str = ""
    outside: bool = False
    posted: bool = False
    rating: Literal["up", "down"] | None = None
    unrated_verdict: Verdict | None = None

    def was_asked_the_start_of(self, text: str) -> bool:
        return self.brief == body_digest(text[: self.brief_length])


def body_digest(body: str) -> str:
    """Short, and led by a letter: it only has to tell a task from a reworded copy."""
    return "b" + digest_of(body.strip().encode())[:10]


def brief_marks(body: str) -> dict[str, str | int]:
    """The properties by which a run knows what it was asked."""
    return {"brief": body_digest(body), "brief_length": len(body.strip())}
