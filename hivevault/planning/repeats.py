"""Finds work that is open or just finished, so that it is not planned again."""

import math
import re
import time
from functools import cached_property

from hivevault.board import grants
from hivevault.board.stray_links import OPEN_TASKS
from hivevault.board.survey import Survey
from hivevault.planning.plan import GOAL, Part
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in, name_of
from hivevault.vault.names import fold, words_of
from hivevault.vault.note import Note

_JUST_NOW = 24 * 3600
_FILLERS = frozenset(["a", "an", "the", "our", "my", "some", "please"])


class Repeats:
    """A near miss is other work: "chapter 1" and "chapter 2" share most of their words."""

    def __init__(self, goal: Task, survey: Survey) -> None:
        self._goal = goal
        self._survey = survey
        self._vault = survey.hive.vault

    @cached_property
    def candidates(self) -> list[Task]:
        """Of the goal's own project. None for an automation's, which is meant to come back."""
        hive, goal = self._survey.hive, self._goal
        line = [goal.note, *hive.origins_of(goal.note)]
        if any("fired_at" in note.properties for note in line):
            return []
        notes = [
            n for status in OPEN_TASKS for n in self._vault.index.with_status(Kind.TASK, status)
        ]
        notes += self._just_finished()
        # An agent's card stands in for none of the person's work, nor gets its results.
        terms = _terms(hive, goal.note)
        notes = [note for note in notes if _terms(hive, note) == terms]
        own = {note.path for note in line}
        while line:  # These wait for the goal, which would then wait for them.
            waiting = self._vault.index.depending_on(name_in(line.pop().path))
            line += [note for note in waiting if note.path not in own]
            own.update(note.path for note in waiting)
        tasks = (Task.of(n) for n in {n.path: n for n in notes}.values() if n.path not in own)
        return [t for t in tasks if not t.note.problems and self._project(t) == self._project(goal)]

    def of_goal(self, body: str) -> Task | None:
        goals = (t for t in self.candidates if t.plan and t.attachments == self._goal.attachments)
        return next(
            (t for t in goals if _gist(self._survey.hive.brief_of(t.note)) == _gist(body)), None
        )

    def of_part(self, part: Part) -> Task | None:
        """Other goals may have parts of the same title, so there the briefs must agree too."""
        for task in self._by_gist.get(_gist(part.title), ()):
            can_take_a_loop = task.status in ("ideas", "ready") and part.kind != GOAL
            if not (task.contract or task.plan or (can_take_a_loop and not part.checks)):
                continue
            theirs = words_of(self._survey.hive.brief_of(task.note).partition("\n## Done when")[0])
            ours = words_of(part.brief)
            if not task.origin_id or len(ours & theirs) >= 0.6 * len(ours | theirs):
                return task
        return None

    @cached_property
    def _by_gist(self) -> dict[tuple[str, ...], list[Task]]:
        found: dict[tuple[str, ...], list[Task]] = {}
        for task in self.candidates:
            found.setdefault(_gist(task.title), []).append(task)
        return found

    def _project(self, task: Task) -> str:
        """A part that only writes has its goal's."""
        line = (task.note, *self._survey.hive.goals_above(task.note))
        return next(
            (name_in(n.properties["project"][2:-2]) for n in line if "project" in n.properties), ""
        )

    def _just_finished(self) -> list[Note]:
        hive = self._survey.hive
        receipts = self._vault.index.ended_between(Kind.RECEIPT, time.time() - _JUST_NOW, math.inf)
        judged = [n for i in {r.properties["task_id"] for r in receipts} for n in hive.owners_of(i)]
        notes = [note for task in judged for note in (task, *hive.origins_of(task))]
        return [n for n in notes if n.kind is Kind.TASK and n.properties.get("status") == "done"]


def _terms(hive: Hive, note: Note) -> set[str]:
    bounds = (repr(grants.marks_in(each)) for each in grants.ceilings(hive, note))
    return {name_of(note.properties.get("company")), *bounds}


def _gist(text: str) -> tuple[str, ...]:
    words = re.findall(r"\w[\w+#]*", fold(text))
    # A last word is no filler, as in "variant A".
    return *(word for word in words[:-1] if word not in _FILLERS), *words[-1:]
