"""All that one task's work is held to: its contract, its loop's gates and its project's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, NamedTuple

from hivevault.records.task import Task
from hivevault.resources import TEMPLATES
from hivevault.vault import durations, schemas
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

Level = Literal["quick", "verified", "high-assurance"]

# An order to do such a thing, not a mention of it: "Fix the payment form" is ordinary work.
_RISKY = re.compile(
    r"(?im)(?:^[\s>*#\d.-]{0,12}|[.!;] +|\b(?:and|then|please) )"
    r"(?:publish|deploy|pay|refund|purchase|go live|wire|transfer (?:the )?(?:money|funds|[$€£\d])"
    r"|(?:send|e-?mail|reply|write)\b[^.\n]{0,60}\bto (?:\w+ ){0,2}(?:customer|client|subscriber)s?"
    r"|e-?mail (?:\w+ ){0,2}(?:customer|client|subscriber)s?)\b(?! attention| heed)"
    r"|\bcustomer[- ]facing\b|\b(?:ship|release|push|roll out)\b[^.\n]{0,40}\bto production\b"
)


# A company's work that others will see is judged by a rubric.
_FOR_OTHERS = re.compile(
    r"(?i)\b(product|app|design|brand|logo|content|copy|blog|post|article|newsletter|video|writing"
    r"|(web ?)?site|landing|page|customer|client|e-?mail|outreach|campaign|marketing|pitch"
    r"|letter|faq|pricing|tweet|ad|announcement|brochure|flyer|guide|script|offer)s?\b"
)
_FOR_ITSELF = re.compile(r"(?i)\b(research|analysis|internal)\b")


class Axis(NamedTuple):
    name: str
    weight: float = 1
    floor: float = 0


@dataclass(frozen=True)
class Rules:
    """The fields up to `governance` are properties of a loop, and mean what they mean there."""

    goal: str = ""
    done_criteria: Sequence[str] = ()
    max_attempts: int = 1
    timeout: str = "1h"
    checks_before: Sequence[str] = ()
    checks: Sequence[str] = ()
    hidden_checks: Sequence[str] = ()
    check_kinds: Sequence[str] = ()
    optional_check_kinds: Sequence[str] = ()
    deliverables: Sequence[str] = ()
    urls: Sequence[str] = ()
    hosts: Sequence[str] = ()
    evidence: Sequence[str] = ()
    score: str | None = None
    score_goal: str = "higher"
    score_target: float | None = None
    review: bool = False
    rubric: Sequence[str] = ()
    pass_score: float = 0.8
    approval: Sequence[str] = ()
    protected: Sequence[str] = ()
    governance: bool = False
    is_risky: bool = False
    is_chat: bool = False

    @classmethod
    def of(cls, task: Task, body: str, loop: Note | None, project: Note | None) -> "Rules":
        """Lists add up and a box ticked anywhere holds. Otherwise the task has the last word."""
        merged: dict[str, Any] = {**schemas.defaults(Kind.LOOP), **schemas.defaults(Kind.TASK)}
        for note in filter(None, (loop, project, task.note)):
            for name in schemas.rules(note.kind).keys() & note.properties.keys():
                value = note.properties[name]
                if isinstance(value, list):
                    value = list(dict.fromkeys([*merged.get(name, ()), *value]))
                merged[name] = (value or merged.get(name)) if isinstance(value, bool) else value
        is_risky = task.risk == "high" or (
            not task.risk and bool(_RISKY.search(f"{task.title}\n{body}"))
        )
        if task.company:
            merged["evidence"] = list(dict.fromkeys([*merged.get("evidence", ()), "outcome"]))
            labels = f"{task.title} {task.note.properties.get('tags', '')} {task.loop}"
            # No list of words is whole, so work that nothing else would judge is reviewed too.
            is_judged = merged.get("checks") or _FOR_ITSELF.search(labels)
            needs_rubric = is_risky or _FOR_OTHERS.search(labels) or not is_judged
            if needs_rubric and not merged.get("rubric"):
                merged["rubric"] = ["default"]
        known = {field.name for field in fields(cls)} & merged.keys()
        return cls(**{name: merged[name] for name in known}, is_risky=is_risky)

    @property
    def level(self) -> Level:
        """From the contract and the task. Nothing that the worker says can move it."""
        if self.review or self.rubric or self.is_risky:
            return "high-assurance"
        return "quick" if self.is_chat else "verified"

    @property
    def timeout_seconds(self) -> float:
        return durations.seconds(self.timeout)

    @property
    def axes(self) -> list[Axis]:
        lines = [line for typed in self.rubric for line in _named_rubrics().get(typed, [typed])]
        return [Axis(name, *map(float, numbers)) for name, *numbers in map(str.split, lines)]


def snapshot(note: Note | None) -> Mapping[str, Any] | None:
    """A loop's or project's rules as they stand, without where it is on this machine."""
    if note is None:
        return None
    known = schemas.rules(note.kind).keys() - {"path", "repo"}
    return {"title": note.title, "rules": {n: v for n, v in note.properties.items() if n in known}}


@cache
def _named_rubrics() -> dict[str, list[str]]:
    files = (TEMPLATES / "rubrics").iterdir()
    return {file.stem: file.read_text("utf-8").splitlines() for file in files}
