"""Which agents a company's work may reach."""

import re

from hivevault import runtimes
from hivevault.records.agent import Agent
from hivevault.records.company import Companies, Company
from hivevault.records.hive import Hive
from hivevault.vault.layout import HOME, Kind

_CREDENTIAL = re.compile("(?i)key|token|secret")
_OF_NO_COMPANY = (
    *(Kind.SETTINGS, Kind.AGENT, Kind.SKILL, Kind.LOOP, Kind.PROJECT, Kind.FLOW),
    *(Kind.MACHINE, Kind.OTHER),
)
# Whole folders, since a company's records are also made while an agent runs.
_RECORDS = (HOME, *(kind for kind in Kind if kind not in _OF_NO_COMPANY))


def is_local(agent: Agent, hive: Hive) -> bool:
    """A model on a local server, or a script that is given no key. A bare name is neither."""
    if agent.runtime == "command":
        return bool(agent.command) and not any(map(_CREDENTIAL.search, agent.env))
    return runtimes.named(agent.runtime).account(agent, hive.machine).billing == "free"


def objection(company: Company, agent: Agent, hive: Hive, has_material: bool = False) -> str | None:
    """Why the agent may not see a piece of the company's work."""
    for other in Companies(hive).employing(agent.path):
        if other.path != company.path:
            return f"It works for {other.title}. `hivevault agent duplicate` makes a copy."
    if (company.privacy == "cloud-ok" and not company.note.problems) or is_local(agent, hive):
        return None
    if company.note.problems:
        return f"It is not known to stay on this machine, and {company.path} has a problem."
    if company.privacy == "private-first":
        return f"It is not known to stay on this machine, and {company.title} is private-first."
    if agent.read or has_material:
        return f"{company.title} is balanced, and gives notes and code only to local agents."
    return None


def withheld_from(agent: Agent, hive: Hive) -> tuple[str, ...]:
    """The vault paths that its `read` does not show."""
    companies = Companies(hive).all if agent.read else []
    return _RECORDS if any(objection(company, agent, hive) for company in companies) else ()
