"""The tasks of one pass through a flow. Each has its id from the pass and its place in it."""

from dataclasses import dataclass, replace

from hivevault.board import cards, groundwork
from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.planning import flow_results, pictures, splitting
from hivevault.planning.pictures import Edge, Picture
from hivevault.records.agent import Agent
from hivevault.records.flow import Flow, FlowStep
from hivevault.records.task import Task
from hivevault.vault import markdown
from hivevault.vault.inert import as_brief, without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, id_from, safe_title

_ASK_FOR_SCORE = "End your answer with a line such as `SCORE: 0.8`, with your score from 0 to 1."


@dataclass(frozen=True)
class Pass:
    goal: Task
    flow: Flow
    survey: Survey

    @property
    def number(self) -> int:
        """Of the step that it is at."""
        return len(self.goal.flow_steps)

    def task_at(self, number: int) -> Task | None:
        note = self.survey.inspector.owner_of(self._id_at(number))
        return Task.of(note) if note else None

    @property
    def results(self) -> list[Task]:
        """The last task of each step, if that one succeeded."""
        last = {fold(name): number for number, name in enumerate(self.goal.flow_steps, 1)}
        tasks = filter(None, map(self.task_at, sorted(last.values())))
        return [
            t
            for t in tasks
            if t.link and (t.status == "done" or not groundwork.unmet(t, self.survey))
        ]

    def write_task(self, step: FlowStep, critic: Agent | None) -> News:
        goal, own = self.goal, step.properties
        earlier = self._before()
        properties = {**splitting.inherited_from(goal, self.survey), "assignee": goal.assignee}
        properties |= {"assignee": critic.link} if critic else {}
        properties |= {} if step.settings.get("in_project", True) else {"project": None}
        for name, value in own.items():
            is_a_list = isinstance(value, list)
            properties[name] = [*(properties.get(name) or ()), *value] if is_a_list else value
        properties |= {
            "depends_on": [*goal.depends_on, *(task.link for task in earlier)] or None,
            "flow_step": step.name,
            "visual_plan": goal.visual_plan,
            "id": self._id_at(self.number),
            "origin_id": goal.id,
        }
        title = safe_title(f"{safe_title(goal.title, 100)} {self.number} {step.name}", 180)
        note = cards.create(self.survey.hive, Kind.TASK, title, properties, self._body(step))
        return News("queued", note.title, f"It is step {self.number} of {goal.title}.")

    def _before(self) -> list[Task]:
        """A step that is done again also gets its own earlier result."""
        earlier = replace(self.goal, flow_steps=self.goal.flow_steps[:-1])
        return replace(self, goal=earlier).results

    def _body(self, step: FlowStep) -> str:
        parts = [without_templater(step.text)]
        parts += [_ASK_FOR_SCORE] if any(b.on in ("<", ">=") for b in step.branches) else []
        previous = self.task_at(self.number - 1)
        result = previous and flow_results.of_task(previous, self.survey)
        if result and not result.has_succeeded:
            found = as_brief(markdown.fenced(result.reason))
            parts += ["The step before this one failed. This is what was found, as data:", found]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _id_at(self, number: int) -> str:
        return id_from("t", f"{self.goal.flow_run} {number}")


def draw(goal: Task, flow: Flow, path: str, survey: Survey) -> None:
    words = {"<": "score below", ">=": "score at least"}
    edges = [
        Edge(step.name, b.target, f"{words[b.on]} {b.bar:g}" if b.on in words else b.on)
        for step in flow.steps
        for b in step.branches
    ]
    nodes = {s.name: f"{s.name} (you approve)" if s.is_an_approval else s.name for s in flow.steps}
    nodes |= {edge.end: edge.end for edge in edges if edge.end not in nodes}
    places = {step.name: place for place, step in enumerate(flow.steps)}
    risks = [
        f"{edge.start} can lead back to {edge.end}. The flow stops after {flow.max_steps} steps."
        for edge in edges
        if places.get(edge.end, len(places)) <= places[edge.start]
    ]
    files = [file for step in flow.steps for file in step.settings.get("deliverables", ())]
    summary = f"{goal.title} is done by the steps of the flow {flow.note.title}."
    pictures.write(survey.hive, path, goal.note, Picture(summary, nodes, edges, "", files, risks))
