"""A planner's run that rewords a blueprint. Only the fields of a `Refinement` come back from it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from hivevault.board import briefing, holds, starting
from hivevault.board.consulting import Consultation
from hivevault.board.steps import Launch, Rest, Wait
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result
from hivevault.companies.founding import catalog, staffing
from hivevault.companies.founding.draft import Refinement, Wish, compiled
from hivevault.errors import Refusal
from hivevault.evaluation import answers
from hivevault.governance.caps import MILESTONE
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.agent import Agent
from hivevault.records.run import MAX_INTERRUPTIONS, Run, body_digest, brief_marks
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.brief import Brief, Section
from hivevault.runs.casting import cast
from hivevault.runs.folders import RunFolder
from hivevault.runs.funding import Payer
from hivevault.vault import data_block
from hivevault.vault.names import new_id

_TIMEOUT = 600
_LONGEST_CHARTER, _LONGEST_LINE, _LONGEST_LIST = 4000, 300, 12
_LINES = ("goal", "metric", "hypothesis", "lab_metric")
_SHAPE = {
    "charter": "whom the company serves and how it works, in a few sentences",
    "goal": "one line",
    "metric": "what counts toward the target, in a few words",
    "backlog": ["one of the first things to do"],
    "roles": {"a role of the draft": "a more exact title for it"},
    "hypothesis": "what its first Lab is to test",
    "lab_metric": "what that Lab measures",
}

Refined = tuple[Refinement, str]
"""With who refined it, or why nobody did."""


def refined(wish: Wish, survey: Survey) -> Refined | Launch | Rest | Wait:
    """A planner has one go at each wording of the blueprint."""
    runs = survey.hive.runs_of(wish.blueprint.id, ["plan"])
    if runs and runs[-1].status == "running" and not survey.fleet.has_lapsed(runs[-1]):
        return Rest(f"A planner is refining it, on {runs[-1].machine}.")
    runs = [run for run in runs if run.brief == body_digest(wish.terms)]
    was_cut_off = runs and runs[-1].status in ("running", "interrupted", "cancelled")
    if runs and not (was_cut_off and len(runs) < MAX_INTERRUPTIONS):
        return _left_by(runs[-1], survey)
    waits = []
    for agent in survey.roster.planners:
        if (wait := _obstacle(agent, wish, survey)) is None:
            begin = partial(_begin, wish, agent, survey)
            return Launch(begin, agent, f"It is to be refined by {agent.title}.")
        if wait.ends_with_a_run:
            return wait
        waits.append(f"{agent.title} could not: {wait.reason}")
    return _unrefined(waits[0] if waits else "No agent has the specialty `planning`.")


class _Refining(Consultation):
    def _result(self) -> Result:
        work, (turn,) = self._consulted(), self.turns
        if work.hold_up:
            return Result(*run_note.closing("suspended", work.hold_up, work))
        if failed := answers.quick_check(work, turn.timeout, has_other_evidence=True):
            return Result(*run_note.closing("finished", failed.finding, work, verdict="rejected"))
        replies = [r for r in answers.objects_in(work.report.answer) if r.keys() & _SHAPE.keys()]
        try:
            said = _refinement(replies[-1] if replies else {}, self._execution.tidy)
        except Refusal as fault:
            reason = f"{turn.agent.title}'s reply cannot be used: {fault}."
            return Result(*run_note.closing("finished", reason, work, verdict="rejected"))
        reason, kept = f"{turn.agent.title} refined it.", data_block.written(asdict(said))
        return Result(*run_note.closing("finished", reason, work, kept))


def _obstacle(agent: Agent, wish: Wish, survey: Survey) -> Wait | None:
    privacy = wish.blueprint.privacy
    for company in survey.companies.employing(agent.path):
        return Wait(f"It works for {company.title}.")
    if obstacle := survey.obstacle_for(agent):
        return Wait(obstacle)
    if not staffing.is_allowed(agent, privacy, survey):
        return Wait(f"It is hosted, and the blueprint is {privacy}.")
    budget = wish.blueprint.budget
    most = catalog.caps_of(budget)[MILESTONE]
    if staffing.is_paid(agent, survey) and (not most or (agent.cost_per_run or 0) > most):
        return Wait(f"It costs more than the blueprint's budget, {budget}, allows.")
    if survey.is_stopped:
        return holds.STOPPED
    if survey.doubt:
        return Wait(survey.doubt)
    shortfall = survey.shortfall(_payer(wish), [agent])
    return survey.hold_on(agent) or (holds.of_shortfall(shortfall) if shortfall else None)


def _payer(wish: Wish) -> Payer:
    return Payer(wish.blueprint.id, [wish.blueprint.note])


def _begin(wish: Wish, agent: Agent, survey: Survey, sandbox: Sandbox) -> _Refining:
    hive, blueprint, run_id = survey.hive, wish.blueprint, new_id("r")
    draft, archetype = compiled(wish, Refinement(), "", survey), catalog.archetype_of(wish.outcome)
    roles = [staffing.QUEEN, *archetype.roles, staffing.REVIEWER]
    so_far = {**draft.company, "charter": archetype.charter, "roles": roles, "lab": draft.lab}
    manner = (
        "A company is to be founded for that outcome. Make the draft's wording fit it, and do none "
        "of the work. Its target, privacy, budgets, approvals and agents are settled. Reply with "
        f"one JSON object of this shape, leaving out what can stay: {json.dumps(_SHAPE)}"
    )
    sections = [
        *briefing.instructions(agent, survey),
        Section("The outcome", wish.outcome, why="the blueprint's own note"),
        Section("The draft", data=json.dumps(so_far, ensure_ascii=False)),
        Section("Your refinement", manner),
    ]
    brief, folder = Brief(sections), RunFolder(hive.local, run_id, blueprint.id)
    turn = cast(hive, folder, agent, "plan", blueprint.title, brief, _TIMEOUT)
    own = {"role": "plan", "agent": agent.mention, "account": turn.meter.account.name, "attempt": 1}
    own |= brief_marks(wish.terms)
    task = Task.of(blueprint.note)
    run = starting.record_start(task, {}, _payer(wish), run_id, own, [turn], brief, survey)
    return _Refining(hive, sandbox, run, turn, None)


def _left_by(run: Run, survey: Survey) -> Refined:
    if run.status != "finished" or run.verdict == "rejected":
        return _unrefined(f"{run.reason or 'Its run was cut off.'} See {run.path}.")
    try:
        kept = data_block.read(survey.hive.vault.body(run.note))
        return _refinement(kept, lambda text, most: text), run.reason
    except (ValueError, Refusal):
        return _unrefined(f"What is in {run.path} has been changed, and cannot be read.")


def _unrefined(why: str) -> Refined:
    return Refinement(), f"No planner refined it. {why}"


def _refinement(reply: Any, tidy: Callable[[str, int], str]) -> Refinement:
    """Raises Refusal. JSON's escapes could spell a secret, so each text goes through `tidy`."""

    def text(name: str, value: Any, most: int = _LONGEST_LINE) -> str:
        if not isinstance(value, str) or len(value) > most:
            raise Refusal(f"`{name}` is not text of up to {most:,} characters")
        return tidy(value, most).strip()

    given = {name: reply.get(name) for name in _SHAPE} if isinstance(reply, dict) else {}
    if not any(given.values()):
        raise Refusal("it has no JSON object with any of the fields that were asked for")
    backlog, roles = given["backlog"] or [], given["roles"] or {}
    if not isinstance(backlog, list) or len(backlog) > _LONGEST_LIST:
        raise Refusal(f"`backlog` is not a list of up to {_LONGEST_LIST} entries")
    if not isinstance(roles, dict) or len(roles) > _LONGEST_LIST:
        raise Refusal(f"`roles` is not an object with up to {_LONGEST_LIST} entries")
    return Refinement(
        charter=text("charter", given["charter"] or "", _LONGEST_CHARTER),
        backlog=[line for item in backlog if (line := text("backlog", item))],
        roles={text("roles", role): text("roles", title) for role, title in roles.items()},
        **{name: text(name, given[name] or "") for name in _LINES},
    )
