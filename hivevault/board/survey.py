"""One read-only look at the board, from which decisions are made."""

import time
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import chain

from hivevault.board import groundwork, holds
from hivevault.board.fleet import Fleet
from hivevault.board.inspection import Inspector
from hivevault.board.roster import Roster
from hivevault.board.steps import Wait
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.verifying import Finding, Verifier
from hivevault.governance import caps, pauses, stopping
from hivevault.governance.entries import Entry, task_scope
from hivevault.governance.ledger import ALL_TIME, Ledger, Total
from hivevault.governance.proposals import Ask, of_task
from hivevault.governance.reserving import Shortfall
from hivevault.records.agent import Agent
from hivevault.records.company import Companies, Company
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.run import Run
from hivevault.records.subagent import Subagent, open_ones
from hivevault.records.task import Task
from hivevault.runs import execution, funding
from hivevault.runs.casting import account_of
from hivevault.runs.funding import Payer
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import fold
from hivevault.vault.note import Note

# Refresh these before a survey.
FOLDERS = (
    *(Kind.SETTINGS, Kind.TASK, Kind.AGENT, Kind.SKILL, Kind.LOOP, Kind.PROJECT),
    *(Kind.PROPOSAL, Kind.RUN, Kind.RECEIPT, Kind.MACHINE, Kind.LEDGER, Kind.CHAT),
    *(Kind.FLOW, Kind.AUTOMATION, Kind.COMPANY, Kind.DISPATCH, Kind.SUBAGENT),
    *(Kind.BLUEPRINT, Kind.LAB),
)


class Survey:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, hive: Hive, roster: Roster | None = None) -> None:
        self.hive = hive
        self.roster = roster or Roster(hive)
        self.today = date.today()
        self.inspector = Inspector(hive)
        self.companies = Companies(hive)
        self.verifier = Verifier(hive)
        self._findings: dict[str, Finding | None] = {}
        self._rules: dict[str, Rules] = {}
        self._obstacles: dict[str, str | None] = {}
        self._holds: dict[str, Wait | None] = {}
        self._affordable: set[tuple[str, ...]] = set()

    @property
    def agents(self) -> list[Agent]:
        return self.roster.agents

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.hive)

    @cached_property
    def fleet(self) -> Fleet:
        return Fleet(self.hive)

    @cached_property
    def unsettled(self) -> dict[str, Note]:
        """The open conflict of each note that holds two wordings of a passage, by its path."""
        pending = self.hive.vault.index.with_status(Kind.PROPOSAL, "pending")
        return {n.properties.get("about", ""): n for n in pending if n.properties.get("holds_work")}

    @cached_property
    def subagents(self) -> list[Subagent]:
        return open_ones(self.hive)

    @cached_property
    def pauses(self) -> dict[tuple[str, str], pauses.Pause]:
        return pauses.holding(self.hive, time.time())

    @cached_property
    def is_stopped(self) -> bool:
        return stopping.is_stopped(self.hive)

    @cached_property
    def doubt(self) -> str | None:
        return caps.doubt(self.hive, self.ledger, self.today)

    def forget_spending(self) -> None:
        """For when a run has just reserved."""
        self.__dict__.pop("ledger", None)
        self._holds.clear()
        self._affordable.clear()

    def suppose_run(self, task: Task, agents: Sequence[Agent]) -> None:
        """From now on this survey answers as if these agents had run."""
        for agent in agents:
            funding.suppose(self.hive, self.ledger, self.payer(task), agent, self.today)
        self._holds.clear()
        self._affordable.clear()

    def suppose_reserved(
        self, task: Task, agents: Sequence[Agent], *, in_full: bool
    ) -> list[Entry]:
        """From now on this survey answers as if a run of these agents had begun."""
        self._holds.clear()
        self._affordable.clear()
        payer = self.payer(task)
        return funding.suppose_reserved(
            self.hive, self.ledger, payer, agents, self.today, in_full=in_full
        )

    def overlook_holds(self) -> None:
        """For asking what would happen once they are over."""
        self._holds = dict.fromkeys(agent.path for agent in self.agents)

    def payer(self, task: Task) -> Payer:
        """A subagent spends as the task that it was asked for."""
        line = [task, *map(Task.of, self.hive.origins_of(task.note))]
        senders = {t.note.properties.get("started_in", "") for t in line} - {t.id for t in line}
        line += [Task.of(n) for i in senders - {""} for n in self.hive.owners_of(i)[:1]]
        names = {fold(t.note.properties.get("started_by", "")) for t in line} - {""}
        starters = [
            note for name in sorted(names) for note in self.hive.vault.index.named(Kind.AGENT, name)
        ]
        line = line[1:] if task.note.kind is Kind.SUBAGENT and line[1:] else line
        own, *origins = ([*filter(None, [self.linked(t, "loop")]), t.note] for t in line)
        company = self.company_of(task)
        asked = self.proposals(line[0]) if company else []
        is_approved = any(p.asks == "spend" and p.status == "applied" for p in asked)
        return Payer(line[0].id or "", own, origins, starters, company, is_approved)

    def shortfall(self, payer: Payer, agents: Sequence[Agent]) -> Shortfall | None:
        """Tasks that have spent nothing and set no cap all fare alike, so one answers for all."""
        is_plain = payer.notes and not any(map(caps.are_set_in, chain(payer.notes, *payer.origins)))
        is_plain = is_plain and not (
            payer.starters or payer.company or "started_by" in payer.notes[-1].properties
        )
        is_plain = is_plain and self.ledger.total(task_scope(payer.id), ALL_TIME) == Total()
        crew = tuple(agent.path for agent in agents)
        if not agents or (is_plain and crew in self._affordable):
            return None
        granted = funding.allowances(self.hive, self.ledger, payer, agents, self.today)
        if isinstance(granted, Shortfall):
            return granted
        self._affordable.update([crew] if is_plain else [])
        return None

    def finding(self, task: Task) -> Finding | None:
        if task.path not in self._findings:
            self._findings[task.path] = self.verifier.latest(task)
        return self._findings[task.path]

    def forget(self, task: Task) -> None:
        """For a task whose records are about to change."""
        self._findings.pop(task.path, None)

    def linked(self, task: Task, name: str) -> Note | None:
        """A task's `loop`, `project` or `flow`."""
        link = task.note.properties.get(name)
        return self.inspector.resolve(link, Kind[name.upper()], task.note) if link else None

    def company_of(self, task: Task) -> Company | None:
        note = task.company and self.inspector.resolve(task.company, Kind.COMPANY, task.note)
        return Company.of(note) if note else None

    def rules(self, task: Task) -> Rules:
        if task.path not in self._rules:
            body = self.hive.brief_of(task.note)
            loop, project = self.linked(task, "loop"), self.linked(task, "project")
            self._rules[task.path] = Rules.of(task, body, loop, project)
        return self._rules[task.path]

    def proposals(self, task: Task) -> list[Proposal]:
        return of_task(self.hive, task.id)

    def decided(self, task: Task, ask: Ask, status: str = "applied") -> Proposal | None:
        """The proposal in which exactly this was approved, or else closed with `status`."""
        same = (p for p in self.proposals(task) if p.fingerprint == ask.fingerprint)
        return next((proposal for proposal in same if proposal.status == status), None)

    def proposal(self, task: Task) -> Proposal | None:
        """The one that the task waits for. Its name ends in its id, which outlasts a rename."""
        if not task.proposal:
            return None
        name = name_in(task.proposal[2:-2])
        named = (p for p in self.proposals(task) if fold(p.title) == name or name.endswith(p.id))
        return max(named, key=lambda proposal: fold(proposal.title) == name, default=None)

    def has_lost_its_proposal(self, task: Task) -> bool:
        """Deleted, that is. One that is there and cannot be read is a problem of its own."""
        is_dangling = bool(task.proposal) and self.proposal(task) is None
        return is_dangling and not self.hive.vault.index.with_problems(Kind.PROPOSAL)

    def agent_of(self, run: Run) -> str | None:
        """The path of a run's agent."""
        note = self.inspector.resolve(run.agent, Kind.AGENT, run.note) if run.agent else None
        if note or not run.agent or "/" in run.agent:
            return note.path if note else None
        return next((agent.path for agent in self.agents if agent.mention == run.agent), None)

    def workers_of(self, task: Task) -> list[Agent]:
        """Every agent that has worked on it, also as a subagent."""
        jobs = self.hive.vault.index.owned_by(Kind.SUBAGENT, task.id or "")
        runs = [
            run for job in jobs for run in self.hive.runs_of(job.properties.get("id"), ["subagent"])
        ]
        paths = [
            self.agent_of(run) for run in reversed(runs + self.hive.runs_of(task.id, ["work"]))
        ]
        notes = (self.hive.vault.index.note(path) for path in dict.fromkeys(paths) if path)
        return [Agent.of(note) for note in notes if note]

    def needs_receipt(self, task: Task) -> bool:
        """A plain to-do does not. Code that an agent wrote does, contract or none."""
        if task.contract or not task.project:
            return bool(task.contract)
        return bool(self.hive.receipts_of(task.id)) or any(
            run.commit for run in self.hive.runs_of(task.id)
        )

    def dependencies(self, task: Task) -> list[Task]:
        return self._tasks_at(task.depends_on, task)

    def parts(self, task: Task) -> list[Task]:
        return self._tasks_at(task.parts, task)

    def _tasks_at(self, links: Sequence[str], source: Task) -> list[Task]:
        notes = (self.inspector.resolve(link, Kind.TASK, source.note) for link in links)
        return list({note.path: Task.of(note) for note in notes if note}.values())

    def objection_to_done(self, task: Task) -> str | None:
        """Why a task does not count as done, whatever its status says."""
        if task.is_only_its_parts:
            return groundwork.unmet_part(task, self)
        if not self.needs_receipt(task):
            return None
        finding = self.finding(task)
        if finding is None:
            return "It has a contract and no receipt."
        if finding.faults:
            return finding.faults[0].text
        if not finding.counts:
            return f"Its last receipt says {finding.signed('verdict')}."
        return None

    def is_elsewhere(self, machine: str | None) -> bool:
        return machine is not None and name_in(machine[2:-2]) != fold(self.hive.machine.name)

    def obstacle_for(self, agent: Agent) -> str | None:
        """Why an agent cannot work here now."""
        if agent.path not in self._obstacles:
            self._obstacles[agent.path] = self._obstacle(agent)
        return self._obstacles[agent.path]

    def hold_on(self, agent: Agent) -> Wait | None:
        """The pause or cap that keeps an agent from any work now."""
        if agent.path not in self._holds:
            self._holds[agent.path] = self._hold(agent)
        return self._holds[agent.path]

    def _hold(self, agent: Agent) -> Wait | None:
        account = account_of(agent, self.hive.machine).name if self.pauses else ""
        for key in (pauses.key_for("account", account), pauses.key_for("agent", agent.name)):
            if key in self.pauses:
                return holds.of_pause(self.pauses[key])
        shortfall = self.shortfall(Payer(), [agent])
        return holds.of_shortfall(shortfall) if shortfall else None

    def _obstacle(self, agent: Agent) -> str | None:
        if problems := self.inspector.problems(agent.note):
            return str(problems[0])
        if self.is_elsewhere(agent.machine):
            return f"It runs only on {agent.machine}, and this is {self.hive.machine.name}."
        return execution.lacks(agent, self.hive.machine, self.hive.root)
