"""What can be decided about a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any, Literal

from hivevault.board.news import News
from hivevault.board.undertaking import Undertaking
from hivevault.evaluation.verifying import Finding
from hivevault.governance.proposals import Ask
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.proposal import Proposal
from hivevault.records.run import Run
from hivevault.vault.inert import inert_line
from hivevault.vault.links import wikilink
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem


@dataclass(frozen=True)
class Broken:
    problems: Sequence[Problem]

    @property
    def reason(self) -> str:
        return " ".join(map(str, self.problems))


@dataclass(frozen=True)
class Rest:
    """Nothing is to be done."""

    reason: str
    awaits: Proposal | None = None
    until: float | None = None
    """When to look again, even if nothing has changed."""


@dataclass(frozen=True)
class Wait:
    """It wants to run and cannot."""

    reason: str
    needs_person: bool = True
    awaits: Proposal | None = None
    is_a_hold: bool = False
    """Whether a stop, a pause or a cap is the cause, which many tasks may share."""
    until: float | None = None
    ends_with_a_run: bool = False
    for_tasks: Sequence[str] = ()
    """The paths of the dependencies that it waits for."""
    is_for_another_machine: bool = False


@dataclass(frozen=True)
class Rewrite:
    changes: Mapping[str, Any]
    reason: str
    ask: Ask | None = None
    """It is proposed first, and linked from the task."""


@dataclass(frozen=True)
class Close:
    proposal: Proposal
    status: Literal["applied", "rejected", "superseded"]
    reason: str


@dataclass(frozen=True)
class Endorse:
    """Sign a receipt for a person's decision."""

    proposal: Proposal
    finding: Finding
    reason: str = "Your approval is to be recorded in a receipt."


@dataclass(frozen=True)
class Start:
    role: Literal["work", "check", "merge"]
    agent: Agent | None = None
    attempt: int = 1
    interruptions: int = 0
    after: Run | None = None
    """The run to carry on from."""
    proposal: Proposal | None = None
    changes_asked: str = ""
    """What the person added to a task that had a result, before they made it ready again."""
    reviewer: Agent | None = None
    sends_for_review: bool = False
    """Whether only another machine has a reviewer."""
    reviews: Run | None = None
    """The run that sent work for review, if that review is all that is to be done."""
    reasons: Sequence[str] = ()
    """Why this agent."""
    is_outside: bool = False
    """Whether `agent` has asked for the task, and is not run by hivevault."""

    @property
    def reason(self) -> str:
        if self.reviews and self.reviewer:
            return f"It is to be reviewed by {self.reviewer.title}."
        if self.agent is None:
            return "It is to be merged." if self.role == "merge" else "It is to be checked."
        again = f", attempt {self.attempt}" if self.attempt > 1 else ""
        return f"It is ready to run with {self.agent.title}{again}."


@dataclass(frozen=True)
class Write:
    """A write that a package above the board has decided on."""

    do: Callable[[], News | None]
    reason: str
    rests_on: Sequence[Note] = ()
    """Other notes, which must not be half typed."""

    @classmethod
    def of(cls, do: Callable[[], object], reason: str) -> "Write":
        """For a write that is no news."""

        def quietly() -> None:
            do()

        return cls(quietly, reason)


@dataclass(frozen=True)
class Launch:
    """A run that a package above the board has decided on."""

    begin: Callable[[Sandbox], Undertaking]
    agent: Agent
    reason: str
    is_awaited: bool = True
    """Whether a person waits for it, so that it does not queue."""
    takes_a_place: bool = True
    """Whether it counts toward `max_runs`."""


@dataclass(frozen=True)
class Aside:
    """Slow work that is no run. When it has ended, the note is decided anew."""

    key: str
    """One at a time runs for each."""
    work: Callable[[Event], None]
    """Is given the signal to stop. It touches neither the vault nor the index."""
    reason: str
    first: Callable[[], None] | None = None
    """A write to the vault that must come before it."""


@dataclass(frozen=True)
class Split:
    """It is to be done in parts, which a package above the board decides on."""

    reason: str = "It is to be done in parts."


Step = Broken | Rest | Wait | Rewrite | Close | Endorse | Start | Write | Launch | Aside | Split


def hand_over(
    cause: str, advice: str, finding: Finding | None = None, ask: Ask | None = None
) -> Rewrite:
    """To `needs-you`, with one line on what the task waits for."""
    waiting_on = f"{inert_line(cause, 500)} {advice}"
    verdict = (
        None if ask and ask.kind in ("question", "start", "step", "spend") else "needs-evidence"
    )
    changes = {
        "status": "needs-you",
        "verdict": finding.signed("verdict") if finding and not finding.faults else verdict,
        "receipt": wikilink(finding.receipt.title) if finding else None,
        "waiting_on": waiting_on,
        "proposal": None,
    }
    return Rewrite(changes, waiting_on, ask)
