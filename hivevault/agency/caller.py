"""Who is calling: an agent, with its company, its grants and the task that pays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hivevault.board import employment, grants
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.host.redaction import Redactor
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.sync.terms import Terms
from hivevault.vault.inert import printable
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in, name_of, target_of, wikilink
from hivevault.vault.names import fold, safe_title, title_of
from hivevault.vault.note import Note

GUEST = "Guest"


@dataclass(frozen=True)
class Identity:
    """A run, or else an agent's name. A name that has no note has no grants."""

    agent: str | None = None
    run: str | None = None
    secrets: Mapping[str, str] = field(default_factory=dict)


class Caller:
    """Make a new one for each call."""

    def __init__(self, hive: Hive, identity: Identity) -> None:
        self.hive = hive
        self.survey = Survey(hive)
        self._secrets = identity.secrets
        self.run = _live_run(hive, identity.run) if identity.run else None
        self.place = _owner_of(hive, self.run) if self.run else None
        """The task, chat or subagent that its run is for."""
        named = title_of(target_of(self.run.agent)) if self.run else identity.agent
        self.name = safe_title(title_of(target_of(named or "")), 100) or GUEST

    @cached_property
    def agent(self) -> Agent:
        """With only the grants that it has now."""
        notes = sorted(self.hive.vault.index.named(Kind.AGENT, fold(self.name)))
        own = self.run and self.survey.agent_of(self.run)
        if len(notes := [note for note in notes if note.path == own] or notes) > 1:
            raise Refusal(f"Several agents are named {self.name}. Ask the person to rename one.")
        if notes and notes[0].problems:
            raise Refusal(f"Your note, {notes[0].path}, has a problem. Ask the person to mend it.")
        guest = Note(f"{Kind.AGENT}/{self.name}.md", Kind.AGENT, "", {}, (), 0, 0, 0)
        under = grants.ceilings(self.hive, self.place) if self.place else []
        return grants.narrowed(Agent.of(notes[0] if notes else guest), under)

    @cached_property
    def payer(self) -> Note | None:
        """The task or chat that its run spends for, or else the first subagent of its line."""
        line = [self.place, *self.hive.origins_of(self.place)] if self.place else []
        return next((n for n in line if n.kind is not Kind.SUBAGENT), line[-1] if line else None)

    @cached_property
    def company(self) -> str | None:
        if self.place:
            return self.place.properties.get("company")
        employers = self.survey.companies.employing(self.name)
        if len(employers) > 1:
            raise Refusal("You are in the crews of two companies. Ask the person to mend that.")
        return wikilink(employers[0].path) if employers else None

    @property
    def marks(self) -> dict[str, Any]:
        """The properties of whatever it starts."""
        return {
            "started_by": self.name,
            "env_within": list(self.agent.env) or None,
            "read_within": list(self.agent.read) or None,
            "company": self.company,
        }

    def sees(self, note: Note) -> bool:
        if note.problems and "company" not in note.properties:
            return "company" not in self.hive.vault.text(note).lower()
        company = note.properties.get("company")
        if company and name_of(company) != name_of(self.company):
            return False
        if not (company or note.kind is Kind.TASK):
            return True
        is_free = not employment.stakes_in(task := Task.of(note), self.survey)
        return is_free or not employment.obstacle(self.agent, task, self.survey)

    def is_concerned_with(self, note: Note) -> bool:
        """Other tasks may hold what their agents read under grants that this run lacks."""
        if self.place is None:
            return True
        return any(self.payer == each for each in (note, *self.hive.origins_of(note)))

    def find(self, name: str, kind: Kind = Kind.TASK) -> Note:
        """What it may not see is not there, and is not offered as a near miss."""
        named = self.hive.vault.index.named(kind, name_in(target_of(name)))
        notes = self.hive.vault.index.with_id(kind, name) or named
        notes = [note for note in notes if self.sees(note)]
        notes = [note for note in notes if note.path[:-3] == target_of(name)] or notes
        if len(notes) != 1:
            found = "Several are" if notes else f"No {kind.noun} is"
            raise Refusal(f"{found} named {name[:100]!r}. List them, and give an id or a path.")
        return notes[0]

    def task(self, name: str) -> Task:
        """One that can be changed."""
        if self.survey.inspector.problems(note := self.find(name)):
            raise Refusal(f"{note.title} has a problem that only the person can mend.")
        return Task.of(note)

    def told(self, text: str) -> str:
        """Its words, free of secrets. They are not inert yet."""
        scanner = Terms.of(self.hive).scanner()
        return scanner.redacted(Redactor(self._secrets).text(printable(text)))

    def all_told(self, texts: Sequence[str]) -> list[str]:
        return list(map(self.told, texts))


def _live_run(hive: Hive, run_id: str) -> Run:
    runs = [Run.of(n) for n in hive.vault.index.with_id(Kind.RUN, run_id) if not n.problems]
    if len(runs) != 1 or runs[0].status != "running":
        raise Refusal("Your run has ended, and the tools with it.")
    return runs[0]


def _owner_of(hive: Hive, run: Run) -> Note:
    notes = hive.owners_of(run.task_id)
    if len(notes) != 1 or notes[0].problems:
        raise Refusal("The note of your task cannot be read now. Try again in a moment.")
    return notes[0]
