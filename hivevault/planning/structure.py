"""Breaks a requirements document down by its headings and lists alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.planning.plan import Part, Plan, trades
from hivevault.planning.scope import Scope
from hivevault.vault import markdown
from hivevault.vault.names import fold, safe_title

_WORK = r"\b(requirements?|scope|features?|user stor(y|ies)|deliverables|tasks|must[- ]haves?)\b"
_NOT_WORK = (
    r"\b(out[- ]of[- ]scope|not in scope|non[- ]?(goals?|requirements?|features?)|future|later"
    r"|won.?t|exclu(ded|sions)|open questions?|existing|current)\b"
)
_CRITERIA = r"\b(acceptance|definition of done|done when|success criteria)\b"
_RISKS = r"\b(risks?|open questions?)\b"
_LONGEST_TITLE = 70


def has_requirements(text: str) -> bool:
    return any(_requirements(text))


def plan_of(title: str, text: str, scope: Scope) -> Plan:
    """Raises Refusal. No requirement is left out in silence."""
    wanted = dict.fromkeys(_requirements(text))
    if len(wanted) > scope.most:
        raise Refusal(
            f"{title} has {len(wanted):,} requirements, and a plan may have {scope.most} tasks. "
            "Split it, or raise `max_parts` in the settings."
        )
    parts: list[Part] = []
    for number, item in enumerate(wanted, 1):
        part = _part(str(number), item)
        is_taken = any(fold(other.title) == fold(part.title) for other in parts)
        parts.append(replace(part, title=f"{part.title} {number}") if is_taken else part)
    if missing := next((part.kind for part in parts if part.kind not in scope.check_kinds), None):
        raise Refusal(f"The loop {trades()[missing].loop} is missing. `hivevault init` adds it.")
    built = [part.key for part in parts if part.kind == "code"]
    parts = [replace(part, needs=built) if part.kind == "qa" else part for part in parts]
    criteria = "".join(f"\n- {item}" for item in _items_under(_CRITERIA, _NOT_WORK, text))
    return Plan(
        f"{title}, broken down by its structure into {wording.counted(len(parts), 'task')}.",
        parts,
        criteria and f"The whole is accepted when:\n{criteria}",
        list(_items_under(_RISKS, "", text)),
    )


def _requirements(text: str) -> Iterator[str]:
    return _items_under(_WORK, f"{_NOT_WORK}|{_CRITERIA}|{_RISKS}", text)


def _items_under(pattern: str, unless: str, text: str) -> Iterator[str]:
    """Subheadings belong to their heading. What is ticked or struck out is done with."""
    sections = markdown.sections(re.sub(r"(?s)\A---\n.*?(?<=\n)---", "", text))
    # A document's own title, such as "Export feature", says nothing of its sections.
    if len(sections) > 1 and all(other.level > sections[0].level for other in sections[1:]):
        is_a_section = re.fullmatch(rf"\W*(\w+ )?{pattern}\W*", sections[0].title.lower())
        is_named_below = any(re.search(pattern, other.title.lower()) for other in sections[1:])
        sections = sections if is_a_section and not is_named_below else sections[1:]
    trail: list[markdown.Section] = []
    for section in sections:
        trail = [*(above for above in trail if above.level < section.level), section]
        titles = "\n".join(above.title.lower() for above in trail)
        if re.search(pattern, titles) and not (unless and re.search(unless, titles)):
            for item in markdown.list_items(section.text):
                if item.text and not re.match(r"\[[^ \]]\] |~~.*~~(\n|$)", item.text):
                    yield item.text.removeprefix("[ ]").strip()


def _part(key: str, item: str) -> Part:
    first = re.split(r"\n(?=\s*(?:[-+*]|\d+[.)]) )|\n\n", item)[0]
    line = " ".join(re.sub(r"\*\*|__|`|\[\[|\]\]|\]\([^)]*\)", "", first).split())
    fitting = (k for k, t in trades().items() if t.words and re.search(t.words, line.lower()))
    kind = next(fitting, "code")
    words = line if len(line) <= _LONGEST_TITLE else line[:_LONGEST_TITLE].rsplit(" ", 1)[0]
    below = [inner.text.removeprefix("[ ]") for inner in markdown.list_items(item[len(first) :])]
    done = [wording.one_line(text, 1000) for text in (f"This is met: {line}", *below)]
    return Part(key, safe_title(words) or f"Requirement {key}", kind, item, done)
