"""A plan: the graph of tasks that a goal is split into, before any of them is written."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from hivevault.resources import TEMPLATES

GOAL = "goal"
"""The kind of a part that is too large, and is planned in its turn."""
DEEPEST, MOST_IN_ALL = 3, 100


@dataclass(frozen=True)
class Part:
    key: str
    title: str
    kind: str
    brief: str
    done: Sequence[str]
    needs: Sequence[str] = ()
    checks: Sequence[str] = ()
    deliverables: Sequence[str] = ()
    files: Sequence[str] = ()
    assertions: Sequence[str] = ()
    pushback: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    summary: str
    parts: Sequence[Part]
    brief: str = ""
    risks: Sequence[str] = ()

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Plan":
        return cls(**{**data, "parts": [Part(**part) for part in data["parts"]]})

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def in_order(self) -> list[Part]:
        """Each after those that it needs. Raises CycleError."""
        by_key = {part.key: part for part in self.parts}
        graph = TopologicalSorter({part.key: () for part in self.parts})
        for part in self.parts:
            graph.add(part.key, *part.needs)
        return [by_key[key] for key in graph.static_order()]


@dataclass(frozen=True)
class Trade:
    loop: str
    check_kinds: Sequence[str]
    """Beyond those that its loop asks for."""
    is_in_project: bool
    """Otherwise its files go to the vault, and not into a commit."""
    meaning: str
    words: str
    """A pattern, by which a requirement is known to be of this kind."""


@cache
def trades() -> dict[str, Trade]:
    """By the kind of a part."""
    import tomllib

    kinds = tomllib.loads((TEMPLATES / "trades.toml").read_text("utf-8"))
    usual = {"check_kinds": (), "words": "", "is_in_project": True}
    return {kind: Trade(**usual | own) for kind, own in kinds.items()}
