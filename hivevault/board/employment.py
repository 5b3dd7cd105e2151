"""What a task's company asks: that it may spend at all, and that only the right agents see it."""

from typing import TYPE_CHECKING

from hivevault.board import groundwork
from hivevault.board.steps import Wait
from hivevault.records.agent import Agent
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.runs.casting import account_of
from hivevault.runtimes.model_keys import ANY_PROVIDERS
from hivevault.vault import markdown

if TYPE_CHECKING:
    from hivevault.board.survey import Survey


def frozen(company: Company) -> str:
    return f"{company.title} is frozen. `hivevault company unfreeze` ends that."


def why_it_cannot_spend(company: Company, survey: "Survey") -> str | None:
    if company.frozen:
        return frozen(company)
    if problems := survey.inspector.problems(company.note):
        return f"{company.title} spends nothing until this is mended: {problems[0]}"
    if not company.id or survey.hive.is_a_copy(company.note):
        return f"{company.title} is yet to get the id under which it spends."
    return None


def hold_on(task: Task, survey: "Survey") -> Wait | None:
    if not task.company:
        return None
    company = survey.company_of(task)
    lack = f"Its company, {task.company}, is not in the vault. Mend the link."
    reason = why_it_cannot_spend(company, survey) if company else lack
    return Wait(reason, False, is_a_hold=True) if reason else None


def is_of_the_crew(agent: Agent, task: Task, survey: "Survey") -> bool:
    """Whether work that names nobody may go to it."""
    company = survey.company_of(task)
    return company is None or not company.crew or agent.name in company.members


def obstacle(agent: Agent, task: Task, survey: "Survey") -> Wait | None:
    if (company := survey.company_of(task)) is None:
        return None
    for other in survey.companies.employing(agent.path):
        if other.path != company.path:
            return Wait(f"It works for {other.title}. `hivevault agent duplicate` makes a copy.")
    if company.privacy == "cloud-ok" or is_local(agent, survey.hive):
        return None
    if company.privacy == "private-first":
        return Wait(
            f"It is not known to stay on this machine, and {company.title} is private-first."
        )
    if agent.read or _has_material(task, survey):
        return Wait(f"{company.title} is balanced, and gives notes and code only to local agents.")
    return None


def is_local(agent: Agent, hive: Hive) -> bool:
    """A model on a local server, or a script that has no model's key."""
    if agent.runtime == "command":
        return set(agent.env).isdisjoint(ANY_PROVIDERS)
    return account_of(agent, hive.machine).billing == "free"


def _has_material(task: Task, survey: "Survey") -> bool:
    """Also through the results that it builds on."""
    seen, pending = {task.path}, [task]
    while pending:
        each = pending.pop()
        if each.project or each.attachments:
            return True
        if markdown.link_targets(groundwork.persons_words(each, survey)):
            return True
        pending += (earlier := [t for t in groundwork.of(each, survey) if t.path not in seen])
        seen.update(other.path for other in earlier)
    return False
