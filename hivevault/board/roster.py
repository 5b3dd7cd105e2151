"""The agents, arranged so that finding the fittest costs the same among ten or five hundred."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import groupby

from hivevault.board import track_record
from hivevault.board.track_record import TrackRecord
from hivevault.evaluation.verifying import Verifier
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.resources import TEMPLATES
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in
from hivevault.vault.names import fold, words_of
from hivevault.vault.note import Note


@dataclass(frozen=True)
class Need:
    skills: Sequence[str]
    heading: str
    """The title and whatever else labels the work: tags, loop and project."""
    body: str


@dataclass
class Fit:
    """What an agent has that the work asks for, the weightiest first."""

    skills: list[str] = field(default_factory=list)
    in_heading: list[str] = field(default_factory=list)
    in_body: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)

    @property
    def rank(self) -> tuple[int, int, int, bool]:
        return len(self.skills), len(self.in_heading), len(self.in_body), bool(self.related)


Tier = Iterable[tuple[Agent, Fit]]


class _Arrangement:
    def __init__(self, agents: Sequence[Agent]) -> None:
        self.reviewers = [a for a in agents if "review" in map(fold, a.specialties)]
        self.planners = [a for a in agents if {"plan", "plann"} & _stems(" ".join(a.specialties))]
        self.workers = [a for a in agents if set(map(fold, a.specialties)) != {"review"}]
        self.generalists = [agent for agent in self.workers if not agent.specialties]
        self.specialists = [agent for agent in self.workers if agent.specialties]
        self.by_skill: dict[str, list[Agent]] = defaultdict(list)
        self.by_specialty: dict[str, list[Agent]] = defaultdict(list)
        for agent in self.workers:
            for skill in {name_in(link[2:-2]) for link in agent.skills}:
                self.by_skill[skill].append(agent)
            for specialty in set(map(fold, agent.specialties)):
                self.by_specialty[specialty].append(agent)
        self.by_stem: dict[str, list[str]] = defaultdict(list)
        for specialty in self.by_specialty:
            stems = _stems(specialty)
            for stem in {*sorted(stems)[:1], *_related(stems)}:
                self.by_stem[stem].append(specialty)


class Roster:
    """It can outlast a survey, if it is told of each note that changes."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._records: dict[str, TrackRecord] = {}
        self._sorted: set[int] = set()

    def notice(self, note: Note) -> None:
        if note.kind in (Kind.AGENT, Kind.MACHINE):
            self.forget()
        elif note.kind in (Kind.RUN, Kind.RECEIPT) and self._records:
            runs = self._hive.vault.index.owned_by(Kind.RUN, note.properties.get("task_id", ""))
            for link in {run.properties.get("agent") for run in (note, *runs)}:
                if link and self._records.pop(name_in(link[2:-2]), None):
                    self._sorted.clear()

    def forget(self) -> None:
        for name in ("agents", "_arranged"):
            self.__dict__.pop(name, None)
        self._records.clear()
        self._sorted.clear()

    @cached_property
    def agents(self) -> list[Agent]:
        return [Agent.of(note) for note in sorted(self._hive.vault.index.of_kind(Kind.AGENT))]

    @property
    def reviewers(self) -> list[Agent]:
        return self._arranged.reviewers

    @property
    def planners(self) -> list[Agent]:
        return self._arranged.planners

    @property
    def workers(self) -> list[Agent]:
        return self._arranged.workers

    def record_of(self, agent: Agent, verifier: Verifier) -> TrackRecord:
        if (name := agent.name) not in self._records:
            self._records[name] = track_record.of(self._hive, name, verifier)
        return self._records[name]

    def tiers(self, need: Need, verifier: Verifier) -> Iterator[Tier]:
        """Agents of equal fit, the best record first: specialists, generalists, then the rest."""

        def worth(agent: Agent) -> tuple[float, str]:
            return -self.record_of(agent, verifier).rate, agent.note.path

        fits = self._fits(need)
        ranked = sorted(fits, key=lambda a: (fits[a].rank, not a.specialties), reverse=True)
        for _, equals in groupby(ranked, key=lambda a: (fits[a].rank, not a.specialties)):
            yield [(agent, fits[agent]) for agent in sorted(equals, key=worth)]
        for rest in (self._arranged.generalists, self._arranged.specialists):
            if id(rest) not in self._sorted:
                rest.sort(key=worth)
                self._sorted.add(id(rest))
            yield ((agent, Fit()) for agent in rest if agent not in fits)

    @cached_property
    def _arranged(self) -> _Arrangement:
        return _Arrangement(self.agents)

    def _fits(self, need: Need) -> dict[Agent, Fit]:
        arranged, fits = self._arranged, defaultdict[Agent, Fit](Fit)
        for skill in {name_in(link[2:-2]) for link in need.skills}:
            for agent in arranged.by_skill.get(skill, ()):
                fits[agent].skills.append(skill)
        heading = _stems(need.heading)
        words = heading | {_stem(word) for word in words_of(need.body)}
        for specialty in sorted({s for word in words for s in arranged.by_stem.get(word, ())}):
            stems = _stems(specialty)
            how = "in_heading" if stems <= heading else "in_body" if stems <= words else "related"
            if how != "related" or _related(stems) & heading:
                for agent in arranged.by_specialty[specialty]:
                    getattr(fits[agent], how).append(specialty)
        return fits


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(_stem, words_of(text)))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Enough for `writer`, `writing` and `write` to meet."""
    return re.sub(r"(?<=\w{3})(?:ing|ers?|ed|es|e|(?<!s)s)$", "", word)


def _related(specialty: frozenset[str]) -> frozenset[str]:
    return _families().get(specialty, frozenset())


@cache
def _families() -> dict[frozenset[str], frozenset[str]]:
    """For each usual name of a trade, the words of its work."""
    lines = (TEMPLATES / "specialties.txt").read_text("utf-8").splitlines()
    return {_stems(name): _stems(line) for line in lines for name in line.split(":")[0].split(",")}
