"""Picks the agent for a task."""

from hivevault import wording
from hivevault.board.survey import Survey
from hivevault.records.agent import Agent
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import fold, words_of


def route(task: Task, survey: Survey, after: Run | None) -> Agent | str:
    """The agent, or a sentence on why there is none. An assignee is never swapped for another."""
    if task.assignee:
        note = survey.inspector.resolve(task.assignee, Kind.AGENT, task.note)
        candidates = [Agent.of(note)] if note else []
    else:
        candidates = [a for a in survey.agents if not _only_reviews(a)]
    if not candidates:
        return f"No agent can take it. Add one to {Kind.AGENT}/ from Hive/Templates/Agent.md."
    able = [agent for agent in candidates if not survey.obstacle_for(agent)]
    if not able:
        obstacles = [f"{a.title} cannot run: {survey.obstacle_for(a)}" for a in candidates[:3]]
        more = len(candidates) - len(obstacles)
        return " ".join(obstacles) + (f" Nor can {wording.counted(more, 'other')}." if more else "")
    if len(able) == 1:
        return able[0]
    if same := [agent for agent in able if after and agent.path == survey.agent_of(after)]:
        return same[0]
    words = words_of(f"{task.title} {task.note.properties.get('tags', '')}")
    words |= words_of(survey.hive.vault.body(task.note))
    return max(able, key=lambda agent: _fit(agent, task, words))


def reviewer_for(survey: Survey, workers: list[Agent]) -> Agent | None:
    """Never one that had a hand in the work. A reviewer by trade first, then another model."""
    others = [a for a in survey.agents if a.path not in {worker.path for worker in workers}]
    models = {(worker.runtime, worker.model) for worker in workers}
    others.sort(
        key=lambda a: ("review" not in map(fold, a.specialties), (a.runtime, a.model) in models)
    )
    return next((agent for agent in others if not survey.obstacle_for(agent)), None)


def _only_reviews(agent: Agent) -> bool:
    return set(map(fold, agent.specialties)) == {"review"}


def _fit(agent: Agent, task: Task, words: set[str]) -> tuple[int, int, bool]:
    """Shared skills, then specialties that the task mentions; failing both, a generalist."""
    skills = {name_in(link[2:-2]) for link in agent.skills}
    shared = sum(name_in(link[2:-2]) in skills for link in task.skills)
    mentioned = sum(words_of(specialty) <= words for specialty in agent.specialties)
    return shared, mentioned, not agent.specialties
