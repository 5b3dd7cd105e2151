"""Archetypes, roles, budgets and paces, from `templates/archetypes.toml`."""

import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from hivevault.governance.caps import MILESTONE
from hivevault.resources import TEMPLATES


class Archetype(NamedTuple):
    name: str
    words: str
    roles: list[str]
    metric: str
    charter: str
    capabilities: list[str]
    backlog: list[str]
    hypothesis: str


class Pace(NamedTuple):
    cadence: str
    within: str


def archetype_of(outcome: str) -> Archetype:
    known = [Archetype(name, **fields) for name, fields in _data()["archetypes"].items()]
    fitting = (each for each in known if re.search(rf"(?i)\b(?:{each.words})\b", outcome))
    return next(fitting, known[-1])


def caps_of(budget: str) -> dict[str, float]:
    """`budget` is a name, or else an amount."""
    return dict(_data()["budgets"].get(budget) or {MILESTONE: float(budget)})


def pace(name: str) -> Pace:
    return Pace(**_data()["paces"][name])


def specialties_of(role: str) -> list[str]:
    return list(_data()["roles"][role])


def approvals() -> list[str]:
    return list(_data()["approvals"])


def proof() -> list[str]:
    return list(_data()["proof"])


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((TEMPLATES / "archetypes.toml").read_text("utf-8"))
