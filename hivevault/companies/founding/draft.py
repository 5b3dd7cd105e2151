"""Compiles a blueprint into all that founding would make. It writes nothing."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.board.survey import Survey
from hivevault.companies.founding import catalog, staffing
from hivevault.companies.founding.measuring import measure_in
from hivevault.errors import Refusal
from hivevault.governance.caps import MILESTONE
from hivevault.records.blueprint import Blueprint
from hivevault.records.run import body_digest
from hivevault.runs.privacy import is_local
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, inert_line, without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, safe_title

_SHORTEST, _LONGEST = 12, 2000
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\bMrs\.)\s|\n\s*\n")


class Wish(NamedTuple):
    blueprint: Blueprint
    outcome: str

    @classmethod
    def of(cls, blueprint: Blueprint, survey: Survey) -> "Wish":
        """A title alone is an outcome."""
        body = markdown.without_comments(survey.hive.vault.body(blueprint.note)).strip()
        return cls(blueprint, body or blueprint.title)

    @property
    def name(self) -> str:
        return safe_title(self.blueprint.name, 100) or safe_title(self.blueprint.title, 100)

    @property
    def terms(self) -> str:
        """All that the person has said."""
        own = self.blueprint
        return json.dumps([self.outcome, own.privacy, own.budget, own.pace, self.name])


@dataclass(frozen=True)
class Refinement:
    """A planner's words. What is empty stays as it was compiled."""

    charter: str = ""
    goal: str = ""
    metric: str = ""
    hypothesis: str = ""
    lab_metric: str = ""
    backlog: list[str] = field(default_factory=list)
    roles: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    """It is kept in its proposal as JSON, so that what is made is what was shown."""

    terms: str
    """Their digest."""
    name: str
    archetype: str
    charter: str
    company: dict[str, Any]
    """Its properties, but for the crew."""
    crew: list[dict[str, Any]]
    lab: dict[str, Any]
    capabilities: list[str]
    approvals: list[str]
    proof: list[str]
    gaps: list[str]
    refinement: str
    """Who refined it, or why nobody did."""


def check_length(outcome: str) -> None:
    if not _SHORTEST <= len(outcome) <= _LONGEST:
        raise Refusal(
            f"The outcome has {wording.counted(len(outcome), 'character')}. "
            f"Say what is to happen in {_SHORTEST} to {_LONGEST:,}."
        )


def first_sentence(outcome: str) -> str:
    return " ".join(_SENTENCE_END.split(outcome)[0].split()).rstrip(".")


def compiled(wish: Wish, said: Refinement, how: str, survey: Survey) -> Draft:
    own, archetype = wish.blueprint, catalog.archetype_of(wish.outcome)
    measure, caps = measure_in(wish.outcome, archetype.metric), catalog.caps_of(own.budget)
    staff, pace = staffing.pick(archetype.roles, own.privacy, survey), catalog.pace(own.pace)
    metric = inert_line(said.metric or measure.metric, 100)
    company = {
        "goal": inert_line(said.goal or first_sentence(wish.outcome)),
        "metric": metric,
        "target": measure.target,
        "currency": measure.currency,
        "backlog": [inert_line(item) for item in said.backlog or archetype.backlog],
        "privacy": own.privacy,
        "cadence": pace.cadence,
        **caps,
    }
    lab = {
        "hypothesis": inert_line(said.hypothesis or archetype.hypothesis),
        "metric": inert_line(said.lab_metric, 100) or metric,
        "direction": measure.direction,
        "baseline": 0 if measure.direction == "increase" else None,
        "private": True,
    }
    charter = [
        without_templater(wish.outcome),
        f"The first milestone is wanted within {pace.within}.",
        f"## Ask the person before\n\n{bullets(catalog.approvals())}",
        f"## Proof\n\n{bullets(catalog.proof())}",
        f"## Approach\n\n{as_brief(said.charter or archetype.charter)}",
    ]
    return Draft(
        terms=body_digest(wish.terms),
        name=_free_name(wish.name or "Company", survey),
        archetype=archetype.name,
        charter="\n\n".join(charter) + "\n",
        company=company,
        crew=_crew(staff, said, survey),
        lab=lab,
        capabilities=archetype.capabilities,
        approvals=catalog.approvals(),
        proof=catalog.proof(),
        gaps=list(staffing.gaps(staff, own.privacy, caps[MILESTONE] > 0, survey)),
        refinement=how,
    )


def why_outdated(draft: Draft, wish: Wish, survey: Survey) -> str | None:
    if draft.terms != body_digest(wish.terms):
        return "Its blueprint has been edited."
    if survey.hive.vault.index.named(Kind.COMPANY, fold(draft.name)):
        return f"There is a company named {draft.name} now."
    privacy = wish.blueprint.privacy
    eligible = staffing.eligible(privacy, survey)
    for member in draft.crew:
        if member["path"] not in eligible:
            return f"{member['agent']} is no longer free, or no longer allowed."
    staff = staffing.pick(catalog.archetype_of(wish.outcome).roles, privacy, survey)
    return "More of its roles can be filled now." if len(staff.seats) > len(draft.crew) else None


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _crew(staff: staffing.Staff, said: Refinement, survey: Survey) -> list[dict[str, Any]]:
    head = next(iter(staff.seats.values()), None)
    return [
        {
            "agent": agent.title,
            "path": agent.path,
            # A colon would part the entry in `roles` at the wrong place.
            "role": inert_line(said.roles.get(role, "").replace(":", " "), 60) or role,
            "reports_to": head.title if head and agent is not head else None,
            "runs_on": " ".join(filter(None, [agent.runtime, agent.model])),
            "is_local": is_local(agent, survey.hive),
        }
        for role, agent in staff.seats.items()
    ]


def _free_name(name: str, survey: Survey) -> str:
    names = (f"{name} {number}" if number else name for number in count())
    return next(n for n in names if not survey.hive.vault.index.named(Kind.COMPANY, fold(n)))
