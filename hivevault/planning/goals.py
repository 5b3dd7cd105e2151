"""Puts a goal on the board, or shows the plan that it would get."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hivevault.board import cards, holds
from hivevault.board.admitting import lack_of_funds
from hivevault.board.routing import planner_for
from hivevault.board.steps import Wait
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.host.sandbox.choosing import open_sandbox
from hivevault.planning import planner
from hivevault.planning.deciding import by_structure
from hivevault.planning.plan import Plan
from hivevault.planning.repeats import Repeats
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs import funding
from hivevault.runs.folders import RunFolder
from hivevault.vault import data_block
from hivevault.vault.inert import without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id, title_from
from hivevault.vault.note import Note


@dataclass(frozen=True)
class Goal:
    """One that has no note yet."""

    text: str
    properties: Mapping[str, Any]

    @property
    def title(self) -> str:
        if not (title := title_from(self.text.strip().partition("\n")[0])):
            raise Refusal("The goal must begin with a line of words. Say what you want done.")
        return title

    @property
    def as_task(self) -> Task:
        path = f"{Kind.TASK}/{self.title} {new_id('t')}.md"
        return Task.of(Note(path, Kind.TASK, "", self._properties, (), 0, 0, 0))

    def earlier(self, survey: Survey) -> Task | None:
        """The same goal, if it is open or just finished."""
        return Repeats(self.as_task, survey).of_goal(self.text)

    def check(self, survey: Survey) -> None:
        """Raises Refusal if nothing could plan it, now or later."""
        goal = self.as_task
        if not by_structure(goal, self.text, survey):
            wait = planner_for(goal, survey)
            if isinstance(wait, Wait) and wait.needs_person:
                raise Refusal(
                    f"It has no list of requirements, so it needs a planner. {wait.reason}"
                )

    def add(self, survey: Survey) -> Note:
        return cards.add(survey.hive, self.title, without_templater(self.text), **self._properties)

    def preview(self, survey: Survey) -> Plan:
        """The planner runs once, within the caps. Only what that cost is written down."""
        goal, hive = self.as_task, survey.hive
        if plan := by_structure(goal, self.text, survey):
            return plan
        if isinstance(choice := planner_for(goal, survey), Wait):
            raise Refusal(choice.reason)
        if survey.is_stopped:
            raise Refusal(holds.STOPPED.reason)
        if lack := lack_of_funds(goal, [choice.agent], survey):
            raise Refusal(lack.reason)
        own = {"id": new_id("r"), "task_id": new_id("t"), "status": "running", "role": "plan"}
        run = Run.of(Note("", Kind.RUN, "", own | {"number": 1, "attempt": 1}, (), 0, 0, 0))
        folder = RunFolder(hive.local, run.id, run.task_id)
        commission = planner.Commission.of(goal, self.text, choice.agent, "", folder, survey)
        sandbox = open_sandbox(hive.machine, [hive.root])
        with funding.on_credit(hive, survey.payer(goal), commission.turn.meter, "a preview"):
            result = planner.Planning(hive, sandbox, run, commission).perform()
        ended = result.run_properties
        if ended["status"] != "finished" or ended.get("verdict"):
            raise Refusal(ended["reason"])
        return Plan.of(data_block.read(result.run_text))

    @property
    def _properties(self) -> dict[str, Any]:
        given = {name: value for name, value in self.properties.items() if value}
        return {"status": "ready", "plan": True, **given}
