"""The crew engine: each cycle is a goal on the board, which is planned into the crew's tasks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hivevault.board import cards, employment
from hivevault.board.admitting import lack_of_funds
from hivevault.board.fleet import at_work
from hivevault.board.news import News
from hivevault.board.routing import planner_for
from hivevault.board.steps import Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.companies import dispatches
from hivevault.companies.engines import Engine
from hivevault.planning.goals import Goal
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, name_of, wikilink
from hivevault.vault.names import id_from, safe_title

_OPEN = ("working", "ready")
_BRIEF = "Do the next few things that move the company toward its goal.\n"


class Crew(Engine):
    def lack(self, company: Company, survey: Survey) -> str | None:
        if not company.crew:
            return f"It has no agent. Add one to `crew` in {company.path}."
        goal = Goal(_BRIEF, _properties(company)).as_task
        crew = [agent for agent in survey.agents if agent.name in company.members]
        waits = [wait for agent in crew if (wait := employment.obstacle(agent, goal, survey))]
        if not crew or len(waits) < len(crew):
            return None
        return (
            f"No member of its crew may see its work. {crew[0].title}: {waits[0].reason} "
            f"Hire a local agent, or change `privacy` in {company.path}."
        )

    def busy(self, company: Company, survey: Survey, horizon: float) -> Step | None:
        for task in _under_way(company, survey):
            return Rest(f"Its next cycle waits for its board to be idle, as for {task.title}.")
        goal = Goal(_BRIEF, _properties(company)).as_task
        if isinstance(choice := planner_for(goal, survey), Wait):
            return choice
        if lack := lack_of_funds(goal, [choice.agent], survey):
            return lack if isinstance(lack, Wait) else Wait(lack.reason)
        working = {name_of(run.agent) for run in at_work(survey.hive)}
        if working.issuperset(company.members):
            return Wait("No member is free.", False, is_a_hold=True, ends_with_a_run=True)
        return None

    def send(self, company: Company, dispatch: Dispatch, survey: Survey, horizon: float) -> Step:
        return Write(
            partial(_put_on_board, company, dispatch, survey), "Its goal is to be planned."
        )


def _under_way(company: Company, survey: Survey) -> Iterator[Task]:
    """Not what only waits for other tasks, which may never end."""
    hive = survey.hive
    notes = hive.vault.index.of_company(company.name, _OPEN, dispatches.MOST_TASKS)
    # After a rename, their links name it only once they are mended.
    last = dispatches.latest(hive, company, 1, ["sent"])
    notes += [note for dispatch in last for note in dispatches.tasks_of(hive, dispatch)]
    for task in map(Task.of, notes):
        awaited = [*survey.dependencies(task), *survey.parts(task)]
        if task.status in _OPEN and all(other.status == "done" for other in awaited):
            yield task


def _properties(company: Company) -> dict[str, Any]:
    return {"plan": True, "company": wikilink(company.path), "project": company.project}


def _put_on_board(company: Company, dispatch: Dispatch, survey: Survey) -> News:
    own = {"dispatch": link_to(dispatch.path), "id": id_from("t", dispatch.id)}
    when = dispatch.fired_at[:16].replace("T", " ").replace(":", ".")
    title = f"{safe_title(company.title, 120)} {dispatch.occasion} {when}"
    properties = {"status": "ready", **_properties(company), **own}
    task = cards.create(survey.hive, Kind.TASK, title, properties, _BRIEF)
    survey.hive.vault.edit(
        dispatch.note, {"status": "sent", "task": link_to(task.path), "task_id": own["id"]}
    )
    return News("queued", task.title, f"It is {company.title}'s next {dispatch.occasion}.")


ENGINE = Crew()
