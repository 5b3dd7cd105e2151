"""What a task's company asks: that it may spend at all, and that only the right agents see it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from hivevault.board import groundwork
from hivevault.board.steps import Wait
from hivevault.records.agent import Agent
from hivevault.records.company import Company
from hivevault.records.task import Task
from hivevault.runs import privacy
from hivevault.vault import markdown

if TYPE_CHECKING:
    from hivevault.board.survey import Survey


class Stake(NamedTuple):
    """A company whose work a task's agents would see."""

    company: Company | None
    """None if the link to it is broken."""
    task: Task
    has_material: bool


_STAKES: "WeakKeyDictionary[Survey, dict[str, list[Stake]]]" = WeakKeyDictionary()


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
    """What a company's task produced reaches only agents that could have been given that task."""
    for stake in stakes_in(task, survey):
        if stake.company:
            reason = privacy.objection(stake.company, agent, survey.hive, stake.has_material)
        elif privacy.is_local(agent, survey.hive):
            continue
        else:
            reason = f"That company is not in the vault. Mend `company` in {stake.task.path}."
        if reason and stake.task.path != task.path:
            whose = stake.company.title if stake.company else stake.task.company
            reason = f"The task builds on {stake.task.title}, which is work of {whose}. {reason}"
        if reason:
            return Wait(reason)
    return None


def stakes_in(task: Task, survey: "Survey") -> list[Stake]:
    """Its own company's first. Found once a task, however many agents are considered."""
    if not survey.companies.all:
        return []
    known = _STAKES.setdefault(survey, {})
    if task.path not in known:
        known[task.path] = list(_stakes_in(task, survey))
    return known[task.path]


def has_material(tasks: list[Task], survey: "Survey") -> bool:
    """Notes or code, also through what they build on."""
    return any(_is_given_material(each, survey) for each in groundwork.behind(tasks, survey))


def _stakes_in(task: Task, survey: "Survey") -> Iterator[Stake]:
    by_link: dict[str, list[Task]] = {}
    for each in groundwork.behind([task], survey):
        if each.company:
            by_link.setdefault(each.company, []).append(each)
    for tasks in by_link.values():
        company = survey.company_of(tasks[0])
        is_balanced = company is not None and company.privacy == "balanced"
        yield Stake(company, tasks[0], is_balanced and has_material(tasks, survey))


def _is_given_material(task: Task, survey: "Survey") -> bool:
    if task.project or task.attachments:
        return True
    has_ended = task.status not in ("ready", "working")
    if has_ended and any(agent.read for agent in survey.workers_of(task)):
        return True
    return bool(markdown.link_targets(groundwork.persons_words(task, survey)))
