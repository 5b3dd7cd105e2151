"""What Work History is asked for, and what it answers with."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from hivevault.host.clock import timestamp
from hivevault.records.project import Project
from hivevault.records.task import Task
from hivevault.vault.note import Note

PAGE_SIZE = 50
LAST_PAGE = 100_000
UNDATED = 0.0
_END_OF_TIME = 1e10


class Query(NamedTuple):
    project: str = ""
    search: str = ""
    page: int = 1

    @property
    def reach(self) -> int:
        """How many entries tell what is on the page, and whether another follows."""
        return self.page * PAGE_SIZE + 1


class Entry(NamedTuple):
    kind: Literal["task", "commit", "changelog"]
    at: float
    title: str
    project: Project | None
    task: Task | None = None
    receipt: Note | None = None
    commit: str | None = None
    author: str | None = None
    changes: tuple[str, ...] = ()
    is_unverified: bool = False
    """Said to have passed, without a receipt that verifies. Known for the entries of a page."""

    @property
    def day(self) -> str:
        return f"{datetime.fromtimestamp(self.at):%Y-%m-%d, %A}" if self.at else "Undated"

    @property
    def is_overridden(self) -> bool:
        is_claimed = self.receipt and self.receipt.properties.get("override")
        return bool(is_claimed) and not self.is_unverified

    def as_json(self) -> dict[str, Any]:
        always = {
            "kind": self.kind,
            "at": timestamp(self.at) if self.at else None,
            "title": self.title,
            "project": self.project and self.project.title,
        }
        own = {
            "path": self.task and self.task.path,
            "receipt": self.receipt and self.receipt.path,
            "override": self.is_overridden,
            "unverified": self.is_unverified,
            "commit": self.commit,
            "author": self.author,
            "changes": self.changes,
        }
        return always | {name: value for name, value in own.items() if value}


class Page(NamedTuple):
    entries: list[Entry]
    has_older: bool
    gaps: list[str]
    """Why a project's commits and changelog are missing."""


def believable(moment: float) -> float:
    """A commit or a note can claim a time that no calendar holds."""
    return moment if 0 < moment < _END_OF_TIME else UNDATED
