"""Makes a plan of a requirements document, with no agent."""

import re
from dataclasses import replace

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.planning.plan import Part, Plan, trades
from hivevault.planning.requirements import Document
from hivevault.planning.scope import Scope
from hivevault.vault import markdown
from hivevault.vault.names import fold, title_from

_WAITS_FOR = {"qa": ("code",), "operations": ("code", "qa")}


def plan_of(title: str, document: Document, scope: Scope) -> Plan:
    """Raises Refusal. No requirement is left out in silence."""
    if (count := len(document.requirements)) > scope.most:
        raise Refusal(
            f"{title} has {count:,} requirements, and a plan may have {scope.most} tasks. "
            "Split it, or raise `max_parts` in the settings."
        )
    parts: list[Part] = []
    for number, item in enumerate(document.requirements, 1):
        part = _part(str(number), item)
        is_taken = any(fold(other.title) == fold(part.title) for other in parts)
        parts.append(replace(part, title=f"{part.title} {number}") if is_taken else part)
    if missing := next((part.kind for part in parts if part.kind not in scope.check_kinds), None):
        raise Refusal(f"The loop {trades()[missing].loop} is missing. `hivevault init` adds it.")
    criteria = "".join(f"\n- {item}" for item in document.criteria)
    passed_over = wording.listed(list(dict.fromkeys(document.passed_over)), most=20)
    return Plan(
        f"{title}, broken down by its structure into {wording.counted(count, 'task')}.",
        [replace(part, needs=_needs(part, parts)) for part in parts],
        criteria and f"The whole is accepted when:\n{criteria}",
        [*document.risks, *([f"No task was made of: {passed_over}."] if passed_over else [])],
    )


def _needs(part: Part, parts: list[Part]) -> list[str]:
    return [other.key for other in parts if other.kind in _WAITS_FOR.get(part.kind, ())]


def _part(key: str, item: str) -> Part:
    first = re.split(r"\n(?=\s*(?:[-+*]|\d+[.)]) )|\n\n", item)[0]
    line = " ".join(re.sub(r"\*\*|__|`|\[\[|\]\]|\]\([^)]*\)", "", first).split())
    words = re.sub(r"^[a-z]{1,5}-?\d[\d.]*\W+", "", line.lower())
    kind = next((k for k, t in trades().items() if t.words and re.search(t.words, words)), "code")
    below = [inner.text.removeprefix("[ ]") for inner in markdown.list_items(item[len(first) :])]
    done = [wording.one_line(text, 1000) for text in (f"This is met: {line}", *below)]
    return Part(key, title_from(line) or f"Requirement {key}", kind, item, done)
