"""What a plan for one goal may hold, and what each kind of part has to bring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hivevault.board.survey import Survey
from hivevault.evaluation.commands import kinds_of
from hivevault.planning.plan import DEEPEST, GOAL, MOST_IN_ALL, Part, trades
from hivevault.records.task import STATUSES, Task
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


@dataclass(frozen=True)
class Scope:
    most: int
    check_kinds: Mapping[str, Sequence[str]]
    """For each kind of part that can be had, the kinds of check that nothing else gives it."""
    has_project: bool
    is_a_companys: bool

    @classmethod
    def of(cls, goal: Task, survey: Survey) -> "Scope":
        above = survey.hive.goals_above(goal.note)
        room = MOST_IN_ALL - count_below(above[-1], survey) if above else MOST_IN_ALL
        project = survey.linked(goal, "project")
        needed: dict[str, Sequence[str]] = {}
        for kind, trade in trades().items():
            if loop := survey.inspector.resolve(f"[[{trade.loop}]]", Kind.LOOP, goal.note):
                given = _kinds_in([c for n in (loop, project) if n for c in _checks_of(n)])
                wanted = [*loop.properties.get("check_kinds", ()), *trade.check_kinds]
                needed[kind] = [name for name in dict.fromkeys(wanted) if name not in given]
        needed |= {GOAL: ()} if len(above) + 1 < DEEPEST else {}
        return cls(
            min(survey.hive.settings().max_parts, room),
            needed,
            project is not None,
            bool(goal.company),
        )

    def lacking_checks(self, part: Part) -> list[str]:
        given = _kinds_in(part.checks)
        return [kind for kind in self.check_kinds.get(part.kind, ()) if kind not in given]


def _checks_of(note: Note) -> list[str]:
    return [*note.properties.get("checks", ()), *note.properties.get("hidden_checks", ())]


def _kinds_in(checks: Sequence[str]) -> set[str]:
    return {kind for check in checks for kind in kinds_of(check)}


def count_below(top: Note, survey: Survey) -> int:
    seen, pending = {top.path}, [top]
    while pending and len(seen) <= MOST_IN_ALL:
        goal_id = pending.pop().properties.get("id", "")
        made = survey.hive.vault.index.last_made_by(goal_id, STATUSES, MOST_IN_ALL)
        pending += [note for note in made if note.path not in seen]
        seen.update(note.path for note in made)
    return len(seen) - 1
