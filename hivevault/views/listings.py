"""Bounded lists of notes for Home and the digest, in which nothing that is quoted can act."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from hivevault.board.survey import Survey
from hivevault.vault.index import Index
from hivevault.vault.inert import quoted
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, to_be_linkable

T = TypeVar("T")

MOST_LISTED = 10
MOST_LOOKED_AT = 100
"""Of the notes in one column, where each takes work to judge."""


class Item(NamedTuple):
    title: str
    path: str | None
    text: str = ""
    links: Sequence[tuple[str, str]] = ()
    """The label and path of each note or file that goes with it."""

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"links": [{"label": n, "path": p} for n, p in self.links]}

    def as_markdown(self) -> str:
        name = named(self.title, self.path)
        beside = " · ".join(link_to(path, label) or quoted(label) for label, path in self.links)
        text = f": {quoted(self.text)}" if self.text else ""
        return f"- {name}{text}{beside and ' → '}{beside}"


class Listing(NamedTuple):
    items: Sequence[Item]
    total: int
    merged: int = 0
    """How many are spoken for by another's item."""

    @classmethod
    def of(cls, items: Sequence[Item], total: int = 0) -> "Listing":
        return cls(items[:MOST_LISTED], max(total, len(items)))

    @property
    def more(self) -> int:
        return self.total - len(self.items) - self.merged

    def as_json(self) -> dict[str, Any]:
        return {"count": self.total, "items": [item.as_json() for item in self.items]}

    def as_markdown(self, heading: str, if_empty: str = "") -> str:
        if not self.total:
            return f"## {heading}\n\n{if_empty}" if if_empty else ""
        lines = [item.as_markdown() for item in self.items]
        lines += [f"- and {self.more:,} more"] if self.more and lines else []
        return "\n".join([f"## {heading} ({self.total:,})", "", *lines]).rstrip()


def named(title: str, path: str | None) -> str:
    """A link, or else the title and why it is none: Obsidian has no escape for a `#` in a name."""
    if path is None:
        return f"**{quoted(title)}**"
    advice = f"No link can open it. {to_be_linkable(path)}"
    return link_to(path, title) or f"**{quoted(title)}** ({quoted(advice)})"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def kept_until_changes_to(*kinds: Kind) -> Callable[[Callable[[Survey], T]], Callable[[Survey], T]]:
    """For a function of the notes of these kinds."""

    def keeping(work_out: Callable[[Survey], T]) -> Callable[[Survey], T]:
        kept: WeakKeyDictionary[Index, tuple[int, T]] = WeakKeyDictionary()

        @wraps(work_out)
        def answer(survey: Survey) -> T:
            index = survey.hive.vault.index
            changes = index.changes_to(kinds)
            if index not in kept or kept[index][0] != changes:
                kept[index] = changes, work_out(survey)
            return kept[index][1]

        return answer

    return keeping
