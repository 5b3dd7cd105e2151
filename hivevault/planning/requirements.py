"""Finds the requirements in a document, in the forms in which people write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hivevault.vault import markdown
from hivevault.vault.inert import JOINER

_WORK = r"\b(requirements?|scope|features?|user stor(y|ies)|deliverables|tasks|must[- ]haves?)\b"
_GROUP = (
    r"\b(must|should|could|nice|core|mvp|phase|milestone|release|priority|p[0-4]|v\d|functional)\b"
)
_NOT_WORK = (
    r"\b(out[- ]of[- ]scope|non[- ]?(goals?|requirements?|features?)|future|later|deferred|backlog"
    r"|not|no|never|won.?t|exclu(ded|sions)|existing|current)\b"
)
_CRITERIA = r"\b(acceptance|definition of done|done when|success criteria)\b"
_RISKS = r"\b(risks?|open questions?)\b"
# As in FR-1 or US-001.
_NUMBERED = r"\W{0,2}[A-Z]{1,5}-?\d[\d.]*\b\W"
# A document that an agent sent has been made inert.
_AS_TYPED = str.maketrans({"\u00a0": " ", JOINER: "", "☐": "[ ]", "☑": "[x]"})
_LABEL = re.compile(r"(?:\*\*|__)([^*_]{1,60}?):?(?:\*\*|__):?|([^\W\d][^:|]{0,60}):")


@dataclass
class _Heading:
    level: int
    title: str
    text: str
    below: list["_Heading"] = field(default_factory=list)

    def reads(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.title.lower()))

    @property
    def whole(self) -> str:
        return "\n\n".join([self.text.strip(), *(f"{h.title}:\n{h.whole}" for h in self.below)])


@dataclass
class Document:
    requirements: list[str] = field(default_factory=list)
    """Each is a line, and then whatever stood below it."""
    criteria: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The headings of what is not planned, though it has a list or stands among requirements."""

    @classmethod
    def of(cls, text: str) -> "Document":
        document, tops = cls(), _outline(text)
        # A document's own title, such as "Export feature", says nothing of its sections.
        is_a_title = len(tops) == 1 and any(h.reads(_WORK) for h in tops[0].below)
        for heading in tops[0].below if is_a_title else tops:
            document._read(heading, is_in_work=False)
        document.requirements = list(dict.fromkeys(document.requirements))
        return document

    def _read(self, heading: _Heading, *, is_in_work: bool) -> None:
        items = list(_items(heading.text))
        is_numbered = is_in_work and bool(re.match(_NUMBERED, f"{heading.title} "))
        is_a_group = heading.reads(f"{_WORK}|{_GROUP}|{_NOT_WORK}|{_CRITERIA}|{_RISKS}")
        if is_in_work and heading.level < 7 and (is_numbered or not is_a_group):
            title = re.sub(r"^\d[\d.]* +", "", heading.title)
            self.requirements.append(f"{title}\n\n{heading.whole}".strip())
        elif heading.reads(_CRITERIA):
            self.criteria += items
        elif heading.reads(_RISKS):
            self.risks += items
        elif heading.reads(_NOT_WORK) and (heading.level > 1 or not heading.below):
            self.passed_over.append(heading.title)
        else:
            is_work = is_in_work or heading.reads(_WORK)
            self.requirements += items if is_work else []
            is_lost = not (items or heading.below) if is_work else bool(items)
            self.passed_over += [heading.title] if is_lost else []
            for inner in heading.below:
                self._read(inner, is_in_work=is_work)


def _outline(text: str) -> list[_Heading]:
    plain = re.sub(r"(?s)\A---\n.*?(?<=\n)---", "", text).translate(_AS_TYPED)
    trail = [_Heading(0, "", "")]
    for heading in _headings(f"# \n\n{plain}"):
        while trail[-1].level >= heading.level:
            trail.pop()
        trail[-1].below.append(heading)
        trail += [heading] if heading.title else []
    return [heading for heading in trail[0].below if heading.title]


def _headings(text: str) -> Iterator[_Heading]:
    """A line in bold, or one that ends in a colon, is a heading below all others."""
    for section in markdown.sections(text):
        heading, fenced = (
            _Heading(section.level, section.title, ""),
            markdown.fenced_lines(section.text),
        )
        for number, line in enumerate(section.text.split("\n")):
            label = number not in fenced and _LABEL.fullmatch(line.rstrip())
            if label and not re.match(_NUMBERED, line):
                yield heading
                heading = _Heading(7, label[1] or label[2], "")
            else:
                heading.text += f"{line}\n"
        yield heading


def _items(text: str) -> Iterator[str]:
    """List items, numbered lines and a table's rows. What is ticked or struck out is done with."""
    fenced, lines = markdown.fenced_lines(text), text.split("\n")
    for number, line in enumerate(lines):
        if number in fenced:
            continue
        if re.match(_NUMBERED, line) and line[0] not in "-+|" and line[:2] != "* ":
            lines[number] = f"- {line}"
        elif line.startswith("|"):
            is_a_row = not re.fullmatch(r"[|:\s-]+", line) and not (
                number + 1 < len(lines) and re.fullmatch(r"\|[|:\s-]+", lines[number + 1])
            )
            lines[number] = _row(line) if is_a_row else ""
    for item in markdown.list_items("\n".join(lines)):
        if item.text and not re.match(r"\[[xX-]\] |~~.*~~(\n|$)", item.text):
            yield re.sub(r"^\[.\] +", "", item.text)


def _row(line: str) -> str:
    """It is named by its first cell that has several words."""
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line) if cell.strip()] or [""]
    name = next((cell for cell in cells if " " in cell), max(cells, key=len))
    return f"- {name}\n\n  {' · '.join(cells)}"
