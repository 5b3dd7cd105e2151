"""What a person does to a company. Each is also a property that can be edited in its note."""

from typing import Any

from hivevault.board import employment
from hivevault.board.survey import Survey
from hivevault.companies import engines
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, name_in, name_of, wikilink
from hivevault.vault.names import new_id, safe_title
from hivevault.vault.note import Note


def named(hive: Hive, name: str) -> Company:
    return Company.of(hive.vault.find(name, Kind.COMPANY))


def with_own_id(hive: Hive, company: Company) -> Company:
    has_one = company.id and not hive.is_a_copy(company.note)
    return company if has_one else Company.of(hive.with_own_id(company.note))


def why_not_launched(company: Company, survey: Survey) -> str | None:
    if not company.goal:
        return f"{company.title} has no goal. Give it a `goal` in {company.path}."
    spending = employment.why_it_cannot_spend(company, survey)
    return spending or engines.of(company).lack(company, survey)


def launch(company: Company, survey: Survey) -> Company:
    """From now on its cycles begin on this machine alone."""
    hive = survey.hive
    if reason := why_not_launched(company := with_own_id(hive, company), survey):
        raise Refusal(reason)
    home = wikilink(safe_title(hive.machine.name))
    launch_id = (company.launched and company.launch_id) or new_id("l")
    return change(hive, company, launched=True, home=home, launch_id=launch_id)


def change(hive: Hive, company: Company, **changes: Any) -> Company:
    return Company.of(hive.vault.edit(company.note, changes))


def free_agents(survey: Survey) -> list[Note]:
    return [agent.note for agent in survey.agents if not survey.companies.employing(agent.path)]


def hire(
    company: Company, agent: Note, role: str | None, boss: Note | None, survey: Survey
) -> Company:
    for other in survey.companies.employing(agent.path):
        if other.path != company.path:
            raise Refusal(
                f"{agent.title} works for {other.title}, and an agent has one company. "
                f"`hivevault agent duplicate` makes a separate one like it."
            )
    if not (link := link_to(agent.path)):
        raise Refusal(f"No link can name {agent.path}. Give it a plainer name.")
    if boss and name_in(boss.path) not in company.members:
        raise Refusal(f"{boss.title} is not in the crew of {company.title}. Hire it first.")
    changes: dict[str, Any] = (
        {} if name_in(agent.path) in company.members else {"crew": [*company.crew, link]}
    )
    for name, value in (("roles", role), ("reports_to", boss and boss.title)):
        if value:
            changes[name] = [*_without(company, name, agent.path), f"{agent.title}: {value}"]
    return change(survey.hive, company, **changes)


def dismiss(hive: Hive, company: Company, agent: str) -> Company:
    """By name, since its note may be gone."""
    if name_in(agent) not in company.members:
        raise Refusal(f"{agent} is not in the crew of {company.title}.")
    crew = [link for link in company.crew if name_of(link) != name_in(agent)]
    lists = {
        name: _without(company, name, agent) for name in ("roles", "reports_to", "member_budgets")
    }
    return change(
        hive, company, **{name: kept or None for name, kept in {**lists, "crew": crew}.items()}
    )


def _without(company: Company, name: str, agent: str) -> list[str]:
    return [entry for entry, key, _ in company.entries(name) if name_in(key) != name_in(agent)]
