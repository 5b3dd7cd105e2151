"""Picks the agent for a task, and says why."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hivevault import wording
from hivevault.board import employment, grants, placing
from hivevault.board.fleet import at_work
from hivevault.board.roster import Fit, Need, Tier
from hivevault.board.steps import Wait
from hivevault.board.survey import Survey
from hivevault.records.agent import Agent
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import links_in, name_in
from hivevault.vault.note import Note

# A run in flight weighs as much as this gap between two rates of acceptance.
_LOAD_WEIGHT = 0.3
_MOST_NAMED = 3
_NO_AGENT = Wait(f"No agent can take it. Add one to {Kind.AGENT}/ from Hive/Templates/Agent.md.")


class Choice(NamedTuple):
    agent: Agent
    reasons: Sequence[str] = ()


def route(task: Task, survey: Survey, after: Run | None) -> Choice | Wait:
    """An assignee is never swapped for another, and work under way stays with its agent."""
    if task.assignee:
        note = survey.inspector.resolve(task.assignee, Kind.AGENT, task.note)
        return _only(task, Agent.of(note), "It is the assignee.", survey) if note else _NO_AGENT
    note = survey.hive.vault.index.note(survey.agent_of(after) or "") if after else None
    if note and not survey.obstacle_for(Agent.of(note)):
        return _only(task, Agent.of(note), "It did the work so far.", survey)
    if len(workers := survey.roster.workers) == 1 and not task.company:
        return _only(task, workers[0], "It is the only agent that takes unassigned work.", survey)
    return best_among(task, survey, lambda agent: True)


def best_among(task: Task, survey: Survey, is_eligible: Callable[[Agent], bool]) -> Choice | Wait:
    passed: list[tuple[Agent, Wait]] = []
    for tier in survey.roster.tiers(_need(task, survey), survey.verifier):
        eligible = (
            (agent, fit)
            for agent, fit in tier
            if is_eligible(agent) and employment.is_of_the_crew(agent, task, survey)
        )
        if choice := _best_in(task, eligible, survey, passed):
            skipped = [f"{a.title} was passed over: {w.reason}" for a, w in passed[:_MOST_NAMED]]
            return choice._replace(reasons=[*choice.reasons, *skipped])
    return _nobody(task, passed, survey) if passed else _NO_AGENT


def planner_for(task: Task, survey: Survey) -> Choice | Wait:
    """Its assignee, else a planner by trade, else whoever would get the work."""
    planners = [a for a in survey.roster.planners if employment.is_of_the_crew(a, task, survey)]
    if task.assignee or not planners:
        return route(task, survey, None)
    passed: list[tuple[Agent, Wait]] = []
    tier = [(agent, Fit(in_heading=["planning"])) for agent in planners]
    return _best_in(task, tier, survey, passed) or _nobody(task, passed, survey)


def reviewer_for(task: Task, survey: Survey, workers: Sequence[Agent]) -> Agent | Wait | None:
    """Never one that had a hand in the work. A reviewer by trade first, then another model."""
    paths, models = {w.path for w in workers}, {(w.runtime, w.model) for w in workers}
    held, under = [], grants.ceilings(survey.hive, task.note)
    groups = [survey.roster.reviewers, survey.roster.agents]
    if task.company:
        own = ([a for a in g if employment.is_of_the_crew(a, task, survey)] for g in groups)
        groups = list(chain(*zip(own, groups, strict=True)))
    for group in groups:
        others = (a for a in group if (a.runtime, a.model) not in models)
        for agent in chain(others, group):
            if agent.path not in paths and not _obstacle(agent, task, under, survey):
                if not (wait := survey.hold_on(agent)):
                    return grants.narrowed(agent, under)
                held.append(wait)
        if held:
            return _soonest(held)
    return None


def _only(task: Task, agent: Agent, reason: str, survey: Survey) -> Choice | Wait:
    under = grants.ceilings(survey.hive, task.note)
    if wait := _obstacle(agent, task, under, survey) or survey.hold_on(agent):
        return _nobody(task, [(agent, wait)], survey)
    return Choice(grants.narrowed(agent, under), [reason])


def _best_in(
    task: Task, tier: Tier, survey: Survey, passed: list[tuple[Agent, Wait]]
) -> Choice | None:
    """They come in order of record, so none after the first idle one can do better."""
    running = (run for run in at_work(survey.hive) if not survey.fleet.has_lapsed(run))
    load = Counter(name_in(run.agent[2:-2]) for run in running if run.agent)
    able, under = [], grants.ceilings(survey.hive, task.note)
    for agent, fit in tier:
        if wait := _obstacle(agent, task, under, survey) or survey.hold_on(agent):
            passed.append((agent, wait))
            continue
        record = survey.roster.record_of(agent, survey.verifier)
        able.append((record.rate - _LOAD_WEIGHT * load[agent.name], agent, fit, record))
        if not load[agent.name]:
            break
    if not able:
        return None
    _, agent, fit, record = max(able, key=lambda scored: scored[0])
    results = f"{record.accepted} of its last {wording.counted(record.judged, 'result')}"
    busy = f"It has {wording.counted(load[agent.name], 'run')} in flight."
    history = f"Its record: {results} accepted." if record.judged else "It has no record yet."
    return Choice(
        grants.narrowed(agent, under),
        [*_fitness(agent, fit), history, busy if load[agent.name] else "It is idle."],
    )


def _fitness(agent: Agent, fit: Fit) -> Iterator[str]:
    if fit.skills:
        yield f"It prefers the skill {wording.listed(sorted(fit.skills))}."
    if named := fit.in_heading + fit.in_body:
        yield f"The task names its specialty, {wording.listed(named)}."
    elif fit.related:
        yield f"The task reads like its specialty, {wording.listed(fit.related)}."
    elif not fit.skills:
        yield "No specialist fits, and " + (
            "no generalist is free." if agent.specialties else "it is a generalist."
        )


def _need(task: Task, survey: Survey) -> Need:
    labels = [task.title, str(task.note.properties.get("tags", "")), task.loop or ""]
    labels += ["code", name_in(task.project[2:-2])] if task.project else []
    loop = survey.linked(task, "loop")
    skills = [*task.skills, *(links_in(loop.properties, "skills") if loop else ())]
    return Need(skills, " ".join(labels), survey.hive.brief_of(task.note))


def _obstacle(agent: Agent, task: Task, under: Sequence[Note], survey: Survey) -> Wait | None:
    if wait := employment.obstacle(agent, task, survey):
        return wait
    obstacle = survey.obstacle_for(agent)
    return Wait(obstacle) if obstacle else grants.obstacle(survey.hive, agent, under)


def _nobody(task: Task, passed: Sequence[tuple[Agent, Wait]], survey: Survey) -> Wait:
    if held := [wait for _, wait in passed if wait.is_a_hold]:
        return _soonest(held)
    obstacles = [f"{agent.title} cannot run: {wait.reason}" for agent, wait in passed[:_MOST_NAMED]]
    more = len(passed) - len(obstacles)
    reason = " ".join(obstacles) + (f" Nor can {wording.counted(more, 'other')}." if more else "")
    return placing.lacking(reason, task, (agent for agent, _ in passed), survey)


def _soonest(holds: Sequence[Wait]) -> Wait:
    return min(holds, key=lambda wait: (not wait.ends_with_a_run, wait.until or float("inf")))
