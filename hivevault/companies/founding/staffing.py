"""Picks a crew from the agents that are free and that the privacy posture allows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hivevault import wording
from hivevault.board.roster import Need
from hivevault.board.survey import Survey
from hivevault.companies import controls
from hivevault.companies.founding import catalog
from hivevault.records.agent import Agent
from hivevault.runs.casting import account_of
from hivevault.runs.privacy import is_local

QUEEN, REVIEWER = "Queen", "Reviewer"
_RUNS_THAT_TELL = 5


class Staff(NamedTuple):
    seats: dict[str, Agent]
    """By role. The first is the one that the others report to."""
    vacant: list[str]


def is_allowed(agent: Agent, privacy: str, survey: Survey) -> bool:
    """Under `balanced`, a hosted agent that may read notes would be given no work."""
    is_open = privacy == "cloud-ok" or (privacy == "balanced" and not agent.read)
    return is_open or is_local(agent, survey.hive)


def is_paid(agent: Agent, survey: Survey) -> bool:
    if account_of(agent, survey.hive.machine).billing == "subscription":
        return False
    last = survey.hive.vault.index.last_runs_of(agent.name, _RUNS_THAT_TELL)
    if agent.cost_per_run or any(run.properties.get("cost") for run in last):
        return True
    return agent.cost_per_run is None and not is_local(agent, survey.hive)


def eligible(privacy: str, survey: Survey) -> dict[str, Agent]:
    """By path."""
    return {agent.path: agent for agent in _free(survey) if is_allowed(agent, privacy, survey)}


def pick(roles: Sequence[str], privacy: str, survey: Survey) -> Staff:
    """Specialists first. The work comes before a Queen or a Reviewer, if there are too few."""
    pool, roster, seats = eligible(privacy, survey), survey.roster, dict[str, Agent]()

    def seat(role: str, candidates: Iterable[Agent]) -> None:
        agent = None if role in seats else next((a for a in candidates if a.path in pool), None)
        if agent:
            seats[role] = pool.pop(agent.path)

    workers = {agent.path for agent in roster.workers} & pool.keys()
    seat(REVIEWER, (agent for agent in roster.reviewers if agent.path not in workers))
    if len(workers) > 1:
        seat(REVIEWER, roster.reviewers)
    for role in roles:
        seat(role, _specialists(role, survey))
    seat(QUEEN, roster.planners)
    for role in (*roles[:1], REVIEWER, *roles[1:], QUEEN):
        seat(role, (agent for agent in roster.workers if not agent.specialties))
    every = (QUEEN, *roles, REVIEWER)
    return Staff({r: seats[r] for r in every if r in seats}, [r for r in every if r not in seats])


def gaps(staff: Staff, privacy: str, has_money: bool, survey: Survey) -> Iterator[str]:
    """What the crew lacks, each with its fix."""
    if staff.vacant:
        yield f"No agent fits {wording.listed(staff.vacant, 'or')}. {_fix(staff, privacy, survey)}"
    if not staff.seats:
        yield "It can be founded without a crew, but not launched."
    if paid := [a.title for a in staff.seats.values() if not has_money and is_paid(a, survey)]:
        yield f"On $0, {wording.listed(paid)} cannot run. Choose a budget such as starter."


def _free(survey: Survey) -> list[Agent]:
    agents = map(Agent.of, controls.free_agents(survey))
    return [agent for agent in agents if agent.link and not survey.inspector.problems(agent.note)]


def _specialists(role: str, survey: Survey) -> Iterator[Agent]:
    need = Need((), " ".join(catalog.specialties_of(role)), "")
    for tier in survey.roster.tiers(need, survey.verifier):
        yield from (agent for agent, fit in tier if any(fit.rank))


def _fix(staff: Staff, privacy: str, survey: Survey) -> str:
    free = _free(survey)
    hosted = [agent.title for agent in free if not is_allowed(agent, privacy, survey)]
    if hosted:
        who = "Every free agent here is" if len(hosted) == len(free) else "These are"
        return f"{who} hosted ({wording.listed(hosted)}), so choose cloud-ok, or add a local one."
    own = {QUEEN: "planning", REVIEWER: "review"}
    wanted = [own.get(role) or catalog.specialties_of(role)[0] for role in staff.vacant]
    add = f"Add an agent whose `specialties` have {wording.listed(wanted, 'or')}, or are empty."
    if any(survey.companies.employing(agent.path) for agent in survey.agents):
        return f"{add} `hivevault agent duplicate` copies one that works for a company."
    return add
