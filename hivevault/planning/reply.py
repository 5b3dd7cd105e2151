"""Tells a planner how to answer, and makes a plan of its answer or says what is wrong with it."""

import json
from collections.abc import Callable
from graphlib import CycleError
from typing import Any

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.evaluation.answers import objects_in
from hivevault.planning.plan import GOAL, Part, Plan, trades
from hivevault.planning.scope import Scope
from hivevault.runs.brief import Section
from hivevault.vault import reading
from hivevault.vault.names import fold, safe_title

_LONGEST_TEXT, _LONGEST_LINE, _LONGEST_LIST = 10_000, 1000, 40
_FOR_A_COMPANY = (
    "This is a company's work, so each task also needs `assertions`, a list of what you claim that "
    "it will achieve for the goal; `pushback`, a list of the grounds on which a strict evaluator "
    "would refuse it; and `deliverables` or `checks` by which its outcome can be seen."
)
_SHAPE = {
    "summary": "the route to the goal, in two sentences",
    "brief": "what every worker should know. For software: what to build, framework, features, "
    "behaviour and visual direction",
    "risks": ["what could go wrong"],
    "tasks": [
        {
            "id": "a short name",
            "title": "a few words that name this work and no other",
            "kind": "one of the kinds",
            "brief": "what to do",
            "done": ["a criterion that a reviewer can check"],
            "depends_on": ["the id of a task whose result it needs"],
            "checks": ["a shell command that exits 0 only if the work is right"],
            "deliverables": ["a path that must be in its folder"],
            "files": ["a path that it is expected to touch"],
        }
    ],
}


def instructions(scope: Scope) -> Section:
    kinds = []
    for kind, checks in scope.check_kinds.items():
        meaning = trades()[kind].meaning if kind != GOAL else "is too large, and is planned later"
        needs = f" Its `checks` must hold: {wording.listed(checks)}." if checks else ""
        kinds.append(f"- {kind}: {meaning}.{needs}")
    handed = (
        "Each starts from the project's code, with the commits of the tasks that it depends on."
        if scope.has_project
        else "Each starts in an empty folder, with the answers and `deliverables` of the tasks "
        "that it depends on in inputs/. Only its `deliverables` are kept."
    )
    parts = [
        "You are the planner, and do none of the work. Split the goal into as few tasks as it "
        f"needs, at most {scope.most}. Tasks that do not depend on each other run side by side. "
        f"{handed} Plan nothing that is already on the board.",
        "The kinds:\n" + "\n".join(kinds),
        "A check is known by its program, or by a comment at its end: `# test`, `# lint`, "
        "`# types` or `# browser`.",
        _FOR_A_COMPANY if scope.is_a_companys else "",
        f"Reply with one JSON object of this shape: {json.dumps(_SHAPE)}",
    ]
    return Section("Your plan", "\n\n".join(filter(None, parts)))


def plan_in(answer: str, scope: Scope, tidy: Callable[[str, int], str]) -> Plan:
    """Raises Refusal. JSON's escapes could spell a secret, so each text goes through `tidy`."""
    replies = [found for found in objects_in(answer) if "tasks" in found]
    if not replies:
        raise Refusal("it has no JSON object with `tasks`")
    reply = _Fields(replies[-1], "the plan", tidy)
    listed = replies[-1]["tasks"]
    if not isinstance(listed, list) or not 0 < len(listed) <= scope.most:
        found = f"{len(listed):,}" if isinstance(listed, list) else "no list of"
        raise Refusal(f"it has {found} tasks, and must have 1 to {scope.most}")
    parts = [_part(_Fields(each, f"task {n}", tidy), scope) for n, each in enumerate(listed, 1)]
    plan = Plan(reply.text("summary"), parts, reply.text("brief", ""), reply.lines("risks"))
    _check_graph(plan)
    return plan


class _Fields:
    def __init__(self, fields: Any, owner: str, tidy: Callable[[str, int], str]) -> None:
        if not isinstance(fields, dict):
            raise Refusal(f"{owner} is not an object")
        self.owner, self._fields, self._tidy = owner, fields, tidy

    def text(self, name: str, default: str | None = None) -> str:
        value = self._fields.get(name)
        text = "" if value is None else self._checked(name, value, _LONGEST_TEXT)
        if not text and default is None:
            raise Refusal(f"{self.owner} has no `{name}`")
        return text or default or ""

    def lines(self, name: str) -> list[str]:
        value = self._fields.get(name)
        items = value if isinstance(value, list) else [] if value is None else [value]
        if len(items) > _LONGEST_LIST:
            raise Refusal(f"`{name}` of {self.owner} has more than {_LONGEST_LIST} entries")
        lines = (self._checked(name, item, _LONGEST_LINE) for item in items)
        return list(dict.fromkeys(filter(None, lines)))

    def properties(self, name: str) -> list[str]:
        lines = self.lines(name)
        try:
            return reading.from_an_agent(name, lines) or []
        except Refusal as error:
            raise Refusal(f"in `{name}` of {self.owner}, {str(error).rstrip('.')}") from None

    def _checked(self, name: str, value: Any, most: int) -> str:
        if type(value) not in (str, int) or len(str(value)) > most:
            raise Refusal(f"`{name}` of {self.owner} is not text of up to {most:,} characters")
        return self._tidy(str(value), 2 * most)


def _part(fields: _Fields, scope: Scope) -> Part:
    if not (title := safe_title(fields.text("title"), 100)):
        raise Refusal(f"the title of {fields.owner} has no words")
    fields.owner = f"the task {title!r}"
    part = Part(
        key=fields.text("id", fields.text("title")),
        title=title,
        kind=fields.text("kind").lower(),
        brief=fields.text("brief"),
        done=fields.lines("done"),
        needs=fields.lines("depends_on"),
        checks=fields.properties("checks"),
        deliverables=fields.properties("deliverables"),
        files=fields.lines("files"),
        assertions=fields.lines("assertions"),
        pushback=fields.lines("pushback"),
    )
    if part.kind not in scope.check_kinds:
        kinds = wording.listed(list(scope.check_kinds), "or")
        raise Refusal(f"the kind of {fields.owner} is {part.kind[:40]!r}, and not {kinds}")
    if not part.done:
        raise Refusal(f"{fields.owner} has no criteria in `done`")
    if scope.is_a_companys and part.kind != GOAL:
        is_seen = part.deliverables or part.checks or part.kind != "research"
        given = {"assertions": part.assertions, "pushback": part.pushback, "deliverables": is_seen}
        if missing := [f"`{name}`" for name, value in given.items() if not value]:
            raise Refusal(f"{fields.owner} has no {wording.listed(missing, 'or')}")
    if lacking := scope.lacking_checks(part):
        raise Refusal(f"`checks` of {fields.owner} has no {wording.listed(lacking, 'or')} check")
    return part


def _check_graph(plan: Plan) -> None:
    keys, titles = [part.key for part in plan.parts], [fold(part.title) for part in plan.parts]
    for part in plan.parts:
        if keys.count(part.key) > 1 or titles.count(fold(part.title)) > 1:
            raise Refusal(f"another task has the id or the title of {part.title!r}")
        if unknown := [need for need in part.needs if need not in keys]:
            raise Refusal(f"{part.title!r} depends on {unknown[0][:80]!r}, which no task has as id")
    try:
        _ = plan.in_order
    except CycleError as error:
        raise Refusal(f"its tasks form a cycle: {' → '.join(error.args[1])}") from None
