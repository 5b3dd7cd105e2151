"""What an adapter must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from hivevault.host.machine import Machine
from hivevault.host.processes import Exit, Finished
from hivevault.records.agent import Agent

Memo = Mapping[str, Any]
"""What an adapter needs to resume a conversation, such as its id and its totals so far. JSON."""


@dataclass(frozen=True)
class Account:
    """Whoever pays. A limit or a failed login holds back every agent whose account has the name."""

    name: str
    billing: Literal["metered", "subscription", "free"]
    how_to_log_in: str
    """A sentence for the person."""
    changed_at: float = 0
    """When the login last changed on this machine. A change is taken for a mended login."""


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    login: Mapping[str, str] = field(default_factory=dict)
    """Variables too, but secret ones."""
    secrets: Sequence[str] = ()
    """Secret values that were put in files, to be redacted."""
    readable: Sequence[str] = ()
    """What the program needs to read beyond the toolchains on PATH."""


@dataclass(frozen=True)
class Context:
    machine: Machine
    workspace: Path
    home: Path
    """Private to the job. It and the workspace are hostile: use `trees.put` and `trees.read`."""
    brief: str
    granted: Mapping[str, str]
    """The values of the agent's `env`. The job gets them without the adapter's help."""
    timeout: float
    resume: Memo | None
    """Set if the files under `Runtime.remembers` are back in `home`, at their earlier paths."""
    errand: Callable[[Invocation, Path], Finished]
    """Runs a command of the adapter's own in a sandbox, with the given folder as its home."""
    tools: str | None = None
    """A program, with no arguments, that is hivevault's MCP server on stdio for this run."""


@dataclass(frozen=True)
class Failure:
    """A `crash` counts as an attempt. The others are the account's, and end the run at once."""

    kind: Literal["crash", "login", "limit", "quota"]
    detail: str
    resets_at: float | None = None


class AccountTrouble(Exception):
    """Raised where the account fails before the program is started."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(frozen=True)
class Usage:
    """Of this run alone, also where it resumes another. The four counts do not overlap."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    """US dollars, where the program knows."""
    model: str = ""
    """What to look the price up by: a model's id, with or without `provider/` before it."""
    by_model: Sequence["Usage"] = field(default=(), compare=False)
    """Its parts, where several models had a share."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Transcript:
    """Follows one run as it goes. Output and files are untrusted and may be cut short."""

    is_listening = False
    """While true, standard input stays open and `encode` is asked for further messages."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.answer = ""
        self.usage = Usage()
        self.failure: Failure | None = None
        self.commands: list[tuple[str, bool]] = []
        """The shell commands that the program ran, each with whether it succeeded."""
        self.memo: Memo | None = None

    def encode(self, message: str) -> bytes:
        """What to write to standard input for the brief, or for a later message."""
        return message.encode(errors="replace")

    def hear(self, line: bytes) -> str:
        """Takes a line of standard output, with its end. Gives what a person would want to read."""
        return line.decode(errors="replace")

    def hear_error(self, line: bytes) -> None:
        """Takes a line of standard error."""

    def look(self) -> None:
        """Called twice a second and before `close`, to read what the program keeps in files."""

    def close(self, ended: Exit) -> None:
        """The program has ended, by itself or not."""


class Runtime(Protocol):
    program: str | None
    """The CLI whose presence makes `init` add agents for this runtime."""
    remembers: Sequence[str]
    """The paths in the home that hold a conversation, and never a login or configuration."""

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        """A sentence on what is missing here and how to mend it, or None when ready. Quick."""

    def account(self, agent: Agent, machine: Machine) -> Account:
        """Quick, and reads no secret's value."""

    def installation(self) -> Sequence[str]:
        """What `program` needs to read beyond the toolchains on PATH."""
        return ()

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        """How to start the agent. May raise Refusal or AccountTrouble."""

    def transcript(self, context: Context) -> Transcript: ...
