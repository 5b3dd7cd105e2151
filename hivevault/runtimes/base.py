"""What an adapter must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from hivevault.host.machine import Machine
from hivevault.host.processes import Finished
from hivevault.records.agent import Agent


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    login: Mapping[str, str] = field(default_factory=dict)
    """Variables too, but secret ones."""


@dataclass(frozen=True)
class Context:
    machine: Machine
    home: Path
    """The job's private home."""
    timeout: float
    errand: Callable[[Invocation, Path], Finished]
    """Runs a command of the adapter's own in a sandbox, with the given folder as its home."""


@dataclass(frozen=True)
class Failure:
    """A `crash` counts as an attempt. Trying again at once would not help with the others."""

    kind: Literal["crash", "login", "limit", "quota"]
    detail: str


@dataclass(frozen=True)
class Report:
    """What the program said of its run."""

    answer: str
    failure: Failure | None = None
    cost: float | None = None
    tokens: int | None = None
    commands: Sequence[tuple[str, bool]] = ()
    """The shell commands that the runtime ran, each with whether it succeeded."""


class Runtime(Protocol):
    program: str | None
    """The CLI whose presence makes `init` add agents for this runtime."""

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        """A sentence on what is missing here and how to mend it, or None when ready."""

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        """How to start the agent. The brief comes on standard input. May raise Refusal."""

    def report(self, finished: Finished) -> Report:
        """Must cope with any output, also one that was cut short."""
