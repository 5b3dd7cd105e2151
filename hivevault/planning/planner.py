"""One run of a planner. The plan that it leaves in its note has been validated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hivevault.board import background, briefing, groundwork, starting
from hivevault.board.code_planning import code_plan
from hivevault.board.consulting import Consultation
from hivevault.board.material import Material
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result
from hivevault.errors import Refusal
from hivevault.evaluation import answers
from hivevault.host.sandbox.base import Sandbox
from hivevault.planning import reply
from hivevault.planning.repeats import Repeats
from hivevault.planning.scope import Scope
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.run import Run, brief_marks
from hivevault.records.task import UNDER_WAY, Task
from hivevault.runs import run_note
from hivevault.runs.brief import Brief, Section
from hivevault.runs.casting import cast
from hivevault.runs.checkout import CodePlan
from hivevault.runs.folders import RunFolder
from hivevault.runs.turn import Turn
from hivevault.vault import data_block, durations
from hivevault.vault.names import new_id

_MOST_NAMED = 200


@dataclass(frozen=True)
class Commission:
    turn: Turn
    scope: Scope
    code: CodePlan | None

    @classmethod
    def of(
        cls, goal: Task, body: str, agent: Agent, fault: str, folder: RunFolder, survey: Survey
    ) -> "Commission":
        """`fault` is what was wrong with its last plan."""
        scope, material = Scope.of(goal, survey), Material(survey, goal)
        sections = [*briefing.instructions(agent, survey), *_goal(goal, body, survey)]
        sections += material.skills(agent)
        sections += material.linked_files(f"{body}\n\n{groundwork.persons_words(goal, survey)}")
        sections += [*material.dependencies(), reply.instructions(scope)]
        sections += [Section("Your last plan was refused", data=fault)] if fault else []
        brief = Brief(sections, material.inputs, (), material.hidden[1], material.unresolved)
        timeout = durations.seconds(goal.timeout)
        turn = cast(survey.hive, folder, agent, "plan", goal.title, brief, timeout)
        return cls(turn, scope, code_plan(goal, agent, folder.path.name, None, {}, survey))


class Planning(Consultation):
    def __init__(self, hive: Hive, sandbox: Sandbox, run: Run, commission: Commission) -> None:
        super().__init__(hive, sandbox, run, commission.turn, commission.code)
        self.phase = "planning"
        self._scope = commission.scope

    def _result(self) -> Result:
        work, (turn,) = self._consulted(), self.turns
        if work.hold_up:
            return Result(*run_note.closing("suspended", work.hold_up, work))
        if failed := answers.quick_check(work, turn.timeout, has_other_evidence=True):
            return Result(*run_note.closing("finished", failed.finding, work, verdict="rejected"))
        try:
            plan = reply.plan_in(work.report.answer, self._scope, self._execution.tidy)
        except Refusal as fault:
            reason = f"{turn.agent.title}'s plan cannot be used: {fault}."
            return Result(*run_note.closing("finished", reason, work, verdict="rejected"))
        kept = data_block.written(plan.as_json())
        return Result(*run_note.closing("finished", "Its plan is sound.", work, kept))


def begin(goal: Task, agent: Agent, last: Run | None, survey: Survey, sandbox: Sandbox) -> Planning:
    """`last` is the run to carry the count on from."""
    hive, goal_id, run_id = survey.hive, goal.id or new_id("t"), new_id("r")
    body, was_refused = hive.brief_of(goal.note), bool(last and last.verdict == "rejected")
    fault = last.reason if last and was_refused else ""
    commission = Commission.of(
        goal, body, agent, fault, RunFolder(hive.local, run_id, goal_id), survey
    )
    turn, was_cut_off = commission.turn, bool(last and last.status in ("running", "interrupted"))
    own = {
        "role": "plan",
        "agent": agent.mention,
        "account": turn.meter.account.name,
        "attempt": last.attempt + was_refused if last else 1,
        "interruptions": (last and last.interruptions + was_cut_off) or None,
        **brief_marks(body),
    }
    changes = goal.sparing({**UNDER_WAY, "id": goal_id})
    payer = replace(survey.payer(goal), id=goal_id)
    run = starting.record_start(goal, changes, payer, run_id, own, [turn], turn.brief, survey)
    return Planning(hive, sandbox, run, commission)


def _goal(goal: Task, body: str, survey: Survey) -> Iterator[Section]:
    yield Section(f"Goal: {goal.title}", body, why="the task's own note")
    yield from background.occasion(goal, survey)
    if project := survey.linked(goal, "project"):
        checks = "".join(f"\n- {check}" for check in project.properties.get("checks", ()))
        text = f"Its code is in the current folder.\n\n{survey.hive.vault.body(project)}"
        text += checks and f"\n\nEvery task has these checks already:\n{checks}"
        yield Section(f"Project: {project.title}", text, why="the task's `project`")
    known = sorted(Repeats(goal, survey).candidates, key=lambda task: -task.note.saved_at)
    if listing := "\n".join(f"{task.title} ({task.status})" for task in known[:_MOST_NAMED]):
        text = "To build on one of these, give a task exactly its title. It is not made again."
        yield Section("Already on the board", text, listing, "open or just finished")
