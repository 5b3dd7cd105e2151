"""What a publish did, or in a dry run would do."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Captured:
    worktree: str
    branch: str
    commit: str
    files: list[str]


@dataclass(frozen=True)
class Branch:
    name: str
    commit: str


@dataclass(frozen=True)
class LeftOut:
    what: str
    """A branch's name, or the path of a worktree or a file."""
    why: str


@dataclass
class Report:
    repository: str
    project: str | None
    remote: str
    branch: str
    dry_run: bool
    checks: list[str]
    check_runs: int = 0
    pushed: bool = False
    commit: str | None = None
    """The remote branch's tip afterwards."""
    captured: list[Captured] = field(default_factory=list)
    published: list[Branch] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    """Why nothing was pushed, although there was something to publish."""
