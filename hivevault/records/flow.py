"""A flow: each `##` heading is a step, and the list right below it has the step's settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.vault import markdown, schemas, values
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.note import Note
from hivevault.vault.problems import Invalid, Problem
from hivevault.vault.store import Vault

DONE, FAIL = "done", "fail"
_MOST_STEPS = 100
_BOX = {"type": "boolean"}
_OF_A_TASK = (
    *("assignee", "skills", "machine", "attachments", "loop", "checks", "hidden_checks"),
    *("hidden_files", "deliverables", "review", "risk", "max_attempts", "timeout"),
    *("max_cost", "max_tokens", "max_time"),
)
_CONDITION = re.compile(r"on (success|failure|always)|on score ?(<|>=|≥) ?(-?\d*\.?\d+)")
_CONDITIONS = "on success, on failure, on always, on score < 0.7 or on score >= 0.7"


class Branch(NamedTuple):
    on: str
    """success, failure, always, < or >=."""
    bar: float
    target: str
    line: int = 0

    def matches(self, has_succeeded: bool, score: float | None) -> bool:
        if self.on == "<":
            return score is not None and score < self.bar
        if self.on == ">=":
            return has_succeeded and score is not None and score >= self.bar
        return self.on in ("always", "success" if has_succeeded else "failure")


@dataclass
class FlowStep:
    name: str
    line: int
    text: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    branches: list[Branch] = field(default_factory=list)

    @property
    def is_an_approval(self) -> bool:
        return bool(self.settings.get("approval"))

    @property
    def properties(self) -> dict[str, Any]:
        return {n: v for n, v in self.settings.items() if n in (*_OF_A_TASK, "tags")}


@dataclass(frozen=True)
class Flow:
    note: Note
    steps: Sequence[FlowStep]
    problems: Sequence[Problem]

    @classmethod
    def of(cls, vault: Vault, note: Note) -> "Flow":
        if note.problems:
            return cls(note, (), note.problems)
        body = vault.body(note)
        above = vault.text(note).count("\n") - body.count("\n")
        return cls(note, *_read(note.path, body, above))

    @property
    def max_steps(self) -> int:
        return int({**schemas.defaults(Kind.FLOW), **self.note.properties}["max_steps"])

    def step(self, name: str) -> FlowStep | None:
        return next((step for step in self.steps if fold(step.name) == fold(name)), None)


@lru_cache(maxsize=64)
def _read(path: str, body: str, above: int) -> tuple[list[FlowStep], list[Problem]]:
    steps, faults = [], list[tuple[int, str, str]]()
    for section in markdown.sections(body, deepest=2):
        if section.level == 2:
            steps.append(step := FlowStep(section.title, above + section.line + 1))
            faults += _fill(step, section, above)
    if not 0 < len(steps) <= _MOST_STEPS:
        cause = f"it has {wording.counted(len(steps), 'step')}"
        faults.append((above + 1, cause, f"Write 1 to {_MOST_STEPS}, each under a ## heading"))
    else:
        faults += _connect(steps)
    return steps, [Problem(path, *fault) for fault in faults]


def _fill(step: FlowStep, section: markdown.Section, above: int) -> Iterator[tuple[int, str, str]]:
    lines, items = section.text.split("\n"), markdown.opening_list(section.text)
    if not any(_is_meant_as_setting(item.text) for item in items):
        items = []
    step.text = "\n".join(lines[items[-1].end :] if items else lines).strip()
    fenced = markdown.fenced_lines(section.text)
    for number in range(items[-1].end if items else 0, len(lines)):
        if number not in fenced and _is_a_stray_setting(lines[number]):
            cause = f"`{wording.one_line(lines[number], 80)}` would be ignored"
            fix = "Put it in a list right below its ## heading, or reword it"
            yield above + section.text_line + number + 1, cause, fix
    for item in items:
        key, _, value = item.text.partition(":")
        line = above + section.text_line + item.line + 1
        try:
            _set(step, " ".join(key.strip("*_` ").lower().split()), value.strip("* "), line)
        except Invalid as error:
            yield line, f"`{wording.one_line(item.text, 80)}` {error.cause}", error.fix


def _is_meant_as_setting(text: str) -> bool:
    key, colon, _ = text.lower().partition(":")
    key = key.strip("*_` ")
    return bool(colon) and (key.startswith("on ") or bool(get_close_matches(key, _rules(), 1, 0.8)))


def _is_a_stray_setting(line: str) -> bool:
    key, colon, value = line.lower().lstrip("-*+ \t`_").partition(":")
    key = key.strip("*_` ")
    is_known = schemas.property_name(key) in _rules() or _CONDITION.fullmatch(key)
    return bool(colon and is_known and value.strip("*_ "))


def _set(step: FlowStep, key: str, value: str, line: int) -> None:
    if not value or "\n" in value:
        raise Invalid("is not one setting", "Write each as `- name: value`, on one line")
    if found := re.fullmatch(r"(`+) ?(.*?) ?\1", value):
        value = found[2]
    if key.startswith("on "):
        if not (found := _CONDITION.fullmatch(key)):
            raise Invalid("is not a branch", f"Use {_CONDITIONS}")
        on = found[1] or found[2].replace("≥", ">=")
        target = re.sub(r"^\[\[#?|(\|.*)?\]\]$", "", value)
        step.branches.append(Branch(on, float(found[3] or 0), target, line))
        return
    if (name := schemas.property_name(key)) not in _rules():
        raise Invalid("is not a setting", f"Use {wording.listed(list(_rules()), 'or', 30)}")
    clean = values.clean(value, _rules()[name])
    is_bounded = name in _OF_A_TASK and schemas.has_constraints(Kind.TASK, name)
    if is_bounded and (violation := schemas.violation(Kind.TASK, name, clean)):
        raise Invalid(f"is not allowed: {violation}", "Change it")
    if isinstance(clean, list):
        clean = step.settings.get(name, []) + clean
    elif name in step.settings:
        raise Invalid("is repeated", "Keep one")
    step.settings[name] = clean


def _connect(steps: list[FlowStep]) -> Iterator[tuple[int, str, str]]:
    """A step that names no branch goes on to the next when it succeeds."""
    names = {DONE: DONE, FAIL: FAIL}
    for step in steps:
        if not step.name or fold(step.name) in names:
            yield step.line, f"a step cannot be named {step.name!r} here", "Give it its own name"
        if step.settings.get("independent") and "assignee" in step.settings:
            yield step.line, "an `independent` step cannot have an `assignee`", "Keep one of them"
        names.setdefault(fold(step.name), step.name)
    for step, following in zip(steps, [*(s.name for s in steps[1:]), DONE], strict=True):
        for branch in step.branches:
            if fold(branch.target) not in names:
                fix = f"Use {wording.listed(list(names.values()), 'or', 30)}"
                yield branch.line, f"no step is named {branch.target!r}", fix
        named = [b._replace(target=names.get(fold(b.target), FAIL)) for b in step.branches]
        step.branches = named or [Branch("success", 0, following)]


def _rules() -> Mapping[str, schemas.Rule]:
    tags = {"type": "array", "items": {"type": "string"}}
    own: dict[str, schemas.Rule] = {
        "approval": _BOX,
        "independent": _BOX,
        "in_project": _BOX,
        "tags": tags,
    }
    return {**own, **{name: schemas.rules(Kind.TASK)[name] for name in _OF_A_TASK}}
