"""One read-only look at the board, from which decisions are made."""

from functools import cached_property

from hivevault.board.inspection import Inspector
from hivevault.evaluation.verifying import Finding, Verifier
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.runs import execution
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import fold

# Refresh these before a survey.
FOLDERS = (
    *(Kind.SETTINGS, Kind.TASK, Kind.AGENT, Kind.SKILL),
    *(Kind.RUN, Kind.RECEIPT, Kind.MACHINE),
)


class Survey:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, hive: Hive) -> None:
        self.hive = hive
        self.inspector = Inspector(hive)
        self.verifier = Verifier(hive)
        self._findings: dict[str, Finding | None] = {}
        self._obstacles: dict[str, str | None] = {}

    @cached_property
    def agents(self) -> list[Agent]:
        return sorted(
            map(Agent.of, self.hive.vault.index.of_kind(Kind.AGENT)), key=lambda a: a.path
        )

    def finding(self, task: Task) -> Finding | None:
        if task.path not in self._findings:
            self._findings[task.path] = self.verifier.latest(task)
        return self._findings[task.path]

    def dependencies(self, task: Task) -> list[Task]:
        notes = (self.inspector.resolve(link, Kind.TASK, task.note) for link in task.depends_on)
        return list({note.path: Task.of(note) for note in notes if note}.values())

    def objection_to_done(self, task: Task) -> str | None:
        """Why a task does not count as done, whatever its status says."""
        if not task.contract:
            return None
        finding = self.finding(task)
        if finding is None:
            return "It has a contract and no receipt."
        if finding.faults:
            return finding.faults[0].text
        if not finding.is_accepted:
            return f"Its last receipt says {finding.signed('verdict')}."
        return None

    def is_elsewhere(self, machine: str | None) -> bool:
        return machine is not None and name_in(machine[2:-2]) != fold(self.hive.machine.name)

    def obstacle_for(self, agent: Agent) -> str | None:
        """Why an agent cannot work here now."""
        if agent.path not in self._obstacles:
            self._obstacles[agent.path] = self._obstacle(agent)
        return self._obstacles[agent.path]

    def _obstacle(self, agent: Agent) -> str | None:
        if problems := self.inspector.problems(agent.note):
            return str(problems[0])
        if self.is_elsewhere(agent.machine):
            return f"It runs only on {agent.machine}, and this is {self.hive.machine.name}."
        return execution.lacks(agent, self.hive.machine, self.hive.root)
