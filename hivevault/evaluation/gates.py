"""The result of one gate."""

from dataclasses import dataclass
from typing import Literal

from hivevault.records.task import Verdict

GateKind = Literal[
    "answer",
    "file",
    "command",
    "tests",
    "claim",
    "url",
    "evidence",
    "score",
    "governance",
    "reviewer",
    "approval",
]
# Opens the finding of a gate that is optional and did not apply.
NOT_CHECKED = "Not checked"


@dataclass(frozen=True)
class Gate:
    kind: GateKind
    verdict: Verdict
    """`accepted` for a gate that passed."""
    finding: str
    agent_can_mend: bool = True

    @property
    def passed(self) -> bool:
        return self.verdict == "accepted"


def broken(kind: GateKind, finding: str) -> Gate:
    """A gate that could not run: never a pass, and never the agent's fault."""
    return Gate(kind, "evaluation-error", finding, agent_can_mend=False)
